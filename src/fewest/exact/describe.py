"""Put the exact engine's bounds and solutions in the table's terms."""

from collections.abc import Hashable, Iterator
from functools import partial

import numpy as np

from fewest.core.executor import executor_for
from fewest.core.run import Deadline, Progress, silent
from fewest.data.target import Labelled
from fewest.exact.constraints import kept_units, offered_units, read_max_size, read_prices
from fewest.exact.planes import codes_at
from fewest.exact.result import ExactResult, Witness
from fewest.exact.rounds import Run
from fewest.exact.rows import Rows
from fewest.exact.setup import ExactOptions, Setup
from fewest.exact.solution import Solution

_NOTHING_COUNTED = (
    "The search ended before the table was read through, so no column was set aside, and errors "
    "and contradictory rows were not counted."
)


def new_run(setup: Setup, progress: Progress = silent, deadline: Deadline | None = None) -> Run:
    on_bounds = None if progress is silent else partial(_tell_bounds, setup, progress)
    deadline = deadline or Deadline(setup.options.time_limit)
    return Run(deadline, executor_for(setup.options.n_jobs), on_bounds)


def describe(setup: Setup, rows: Rows, solution: Solution) -> ExactResult:
    """Name a solution, whose witnesses are among `rows`."""
    n_rows = setup.n_rows
    chosen, fit, priced = solution.columns, solution.fit, setup.options.costs is not None
    proved = solution.finished and chosen is not None
    cost = None if chosen is None else _rounded(setup.prices[[*chosen, *setup.kept]].sum())
    lower = cost if cost is not None and proved else _full_cost(setup, solution.lower_bound)
    stop = "interrupt" if solution.interrupted else "time_limit"
    reasons = sorted(solution.reasons.items())
    return ExactResult(
        rows=n_rows,
        columns=None if chosen is None else setup.names(chosen),
        size=None if chosen is None else len(chosen) + len(setup.kept),
        cost=cost if priced else None,
        lower_bound=lower if priced else round(lower),
        proved=proved,
        stopped_by=None if solution.finished else stop,
        offered=sum(map(len, setup.coder.units)),
        max_size=None if setup.options.max_size is None else int(setup.options.max_size),
        witnesses=tuple(_witnesses(setup, rows, solution)),
        errors_without={_name(setup, unit): n for unit, n in reasons if isinstance(n, int)},
        errors=fit.errors,
        errors_allowed=solution.max_errors,
        contradictory_rows=fit.contradictory,
        memorised_rows=fit.memorised,
        set_aside=tuple(setup.labels[column] for column in setup.coder.identifiers),
        binned=tuple(setup.labels[column] for column in setup.coder.binned),
        alternatives=tuple(map(setup.names, solution.alternatives)),
        notes=(*setup.notes(), *_cautions(solution, n_rows)),
    )


def every_column(data: Labelled, options: ExactOptions, *, interrupted: bool) -> ExactResult:
    """The answer if coding is cut short: all the columns determine the target by definition."""
    table = data.table
    units, kept_columns = offered_units(
        table, options.keep, options.exclude, options.feature_groups
    )
    kept, prices = kept_units(units, kept_columns), read_prices(table, units, options.costs)
    fits = read_max_size(options.max_size, len(kept), len(units)) >= len(units) - len(kept)
    priced = options.costs is not None
    positions = sorted(column for unit in units for column in unit)
    return ExactResult(
        rows=table.n_rows,
        columns=tuple(table.labels[column] for column in positions) if fits else None,
        size=len(units) if fits else None,
        cost=_rounded(prices.sum()) if fits and priced else None,
        lower_bound=_rounded(prices[list(kept)].sum()) if priced else len(kept),
        proved=False,
        stopped_by="interrupt" if interrupted else "time_limit",
        offered=len(positions),
        max_size=None if options.max_size is None else int(options.max_size),
        notes=(*data.notes, _NOTHING_COUNTED),
    )


def _witnesses(setup: Setup, rows: Rows, solution: Solution) -> Iterator[Witness]:
    units = sorted(unit for unit, why in solution.reasons.items() if isinstance(why, tuple))
    pairs = np.sort(np.array([solution.reasons[unit] for unit in units], np.intp).reshape(-1, 2))
    codes = codes_at(rows.planes, np.array(units, np.intp)[:, None], pairs).tolist()
    positions, labels = setup.row_positions[pairs].tolist(), rows.labels[pairs].tolist()
    label_of = partial(setup.target_coder.decode, setup.target_coder.units[0])
    for unit, where, (a, b), (p, q) in zip(units, positions, codes, labels, strict=True):
        value_of = partial(setup.coder.decode, setup.coder.units[unit])
        values = (value_of(a), value_of(b))
        yield Witness(_name(setup, unit), tuple(where), values, (label_of(p), label_of(q)))


def _cautions(solution: Solution, n_rows: int) -> Iterator[str]:
    if solution.fit.contradictory:
        yield (
            f"{solution.fit.contradictory:,} rows contradict each other: they agree in every "
            "usable column but not in the target."
        )
    if solution.columns and 2 * solution.fit.memorised > n_rows:
        yield (
            f"{solution.fit.memorised:,} of {n_rows:,} rows are alone in their group, so the set "
            "mostly memorises them and may not hold for new rows."
        )


def _tell_bounds(setup: Setup, progress: Progress, lower: int, upper: int | None) -> None:
    measure = "Size" if setup.options.costs is None else "Cost"
    best = "" if upper is None else f" and at most {_full_cost(setup, upper):g}"
    progress(f"{measure} at least {_full_cost(setup, lower):g}{best}")


def _full_cost(setup: Setup, engine_cost: int) -> float:
    return _rounded(engine_cost * setup.cost_unit + setup.prices[list(setup.kept)].sum())


def _rounded(cost: float) -> float:
    return float(f"{cost:.15g}")


def _name(setup: Setup, unit: int) -> Hashable:
    names = tuple(setup.labels[column] for column in setup.coder.units[unit])
    return names[0] if len(names) == 1 else names
