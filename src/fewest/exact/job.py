"""The exact job: code the table, search it, and put the answer in the table's terms."""

from collections.abc import Hashable, Iterator
from functools import partial
from typing import Any

import numpy as np

from fewest.core.executor import executor_for
from fewest.core.run import Deadline, Progress, silent
from fewest.data.frames import is_in_parts
from fewest.data.target import Labelled, labelled
from fewest.exact.coding import Coding, code_table
from fewest.exact.options import ExactOptions, kept_units, offered_units, read_costs, read_max_size
from fewest.exact.result import ExactResult, Witness
from fewest.exact.search.loop import Schedule
from fewest.exact.search.planes import codes_at
from fewest.exact.search.rows import PackedRows
from fewest.exact.solution import Problem, Solution, solve

_NOTHING_COUNTED = (
    "The search ended before the table was read through, so no column was set aside, and errors "
    "and contradictory rows were not counted."
)


def run_exact(
    X: Any, y: Any, options: ExactOptions, *, progress: Progress = silent, n_alternatives: int = 0
) -> ExactResult:
    """Search until the answer is proved, the time limit passes or Ctrl-C is pressed.

    Also lists up to `n_alternatives` other sets as small, if they turn up quickly.
    """
    if is_in_parts(X):
        from fewest.exact.distributed import run_exact_in_parts

        return run_exact_in_parts(X, y, options, progress)
    return search_in_memory(X, y, options, progress, n_alternatives)[0]


def search_in_memory(
    X: Any, y: Any, options: ExactOptions, progress: Progress = silent, n_alternatives: int = 0
) -> tuple[ExactResult, tuple[Coding, Problem] | None]:
    """The result, and the coded table unless the search ended before it was coded."""
    deadline = Deadline(options.time_limit)
    data = labelled(X, y)
    with deadline.ended_by_ctrl_c():
        try:
            progress("Coding the columns")
            coding, problem = code_table(data, options, deadline)
        except TimeoutError:
            return every_column(data, options, interrupted=deadline.interrupted), None
        solution = solve(problem, new_schedule(coding, progress, deadline), n_alternatives)
    return describe(coding, problem.rows, solution), (coding, problem)


def new_schedule(
    coding: Coding, progress: Progress = silent, deadline: Deadline | None = None
) -> Schedule:
    on_bounds = None if progress is silent else partial(_tell_bounds, coding, progress)
    deadline = deadline or Deadline(coding.options.time_limit)
    return Schedule(deadline, executor_for(coding.options.n_jobs), progress, on_bounds)


def describe(coding: Coding, rows: PackedRows, solution: Solution) -> ExactResult:
    """Name a solution, whose witnesses are among `rows`."""
    n_rows = coding.n_rows
    chosen, counts, priced = solution.columns, solution.counts, coding.options.costs is not None
    proved = solution.finished and chosen is not None
    cost = None if chosen is None else _rounded(coding.prices[[*chosen, *coding.kept]].sum())
    lower = cost if cost is not None and proved else _full_cost(coding, solution.lower_bound)
    stop = "interrupt" if solution.interrupted else "time_limit"
    reasons = sorted(solution.reasons.items())
    return ExactResult(
        rows=n_rows,
        columns=None if chosen is None else coding.names(chosen),
        size=None if chosen is None else len(chosen) + len(coding.kept),
        cost=cost if priced else None,
        lower_bound=lower if priced else round(lower),
        proved=proved,
        stopped_by=None if solution.finished else stop,
        offered=sum(map(len, coding.coder.units)),
        max_size=None if coding.options.max_size is None else int(coding.options.max_size),
        witnesses=tuple(_witnesses(coding, rows, solution)),
        errors_without={_name(coding, unit): n for unit, n in reasons if isinstance(n, int)},
        errors=counts.errors,
        errors_allowed=solution.max_errors,
        contradictory_rows=counts.contradictory,
        memorised_rows=counts.memorised,
        set_aside=tuple(coding.labels[column] for column in coding.coder.identifiers),
        binned=tuple(coding.labels[column] for column in coding.coder.binned),
        alternatives=tuple(map(coding.names, solution.alternatives)),
        notes=(*coding.notes(), *_cautions(solution, n_rows)),
    )


def every_column(data: Labelled, options: ExactOptions, *, interrupted: bool) -> ExactResult:
    """The answer if coding is cut short: all the columns determine the target by definition."""
    table = data.table
    units, kept_columns = offered_units(
        table, options.keep, options.exclude, options.feature_groups
    )
    kept, prices = kept_units(units, kept_columns), read_costs(table, units, options.costs)[0]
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


def _witnesses(coding: Coding, rows: PackedRows, solution: Solution) -> Iterator[Witness]:
    units = sorted(unit for unit, why in solution.reasons.items() if isinstance(why, tuple))
    pairs = np.sort(np.array([solution.reasons[unit] for unit in units], np.intp).reshape(-1, 2))
    codes = codes_at(rows.planes, np.array(units, np.intp)[:, None], pairs).tolist()
    positions, labels = coding.row_positions[pairs].tolist(), rows.labels[pairs].tolist()
    label_of = partial(coding.target_coder.decode, coding.target_coder.units[0])
    for unit, where, (a, b), (p, q) in zip(units, positions, codes, labels, strict=True):
        value_of = partial(coding.coder.decode, coding.coder.units[unit])
        values = (value_of(a), value_of(b))
        yield Witness(_name(coding, unit), tuple(where), values, (label_of(p), label_of(q)))


def _cautions(solution: Solution, n_rows: int) -> Iterator[str]:
    if solution.counts.contradictory:
        yield (
            f"{solution.counts.contradictory:,} rows contradict each other: they agree in every "
            "usable column but not in the target."
        )
    if solution.columns and 2 * solution.counts.memorised > n_rows:
        yield (
            f"{solution.counts.memorised:,} of {n_rows:,} rows are alone in their group, so the "
            "set mostly memorises them and may not hold for new rows."
        )


def _tell_bounds(coding: Coding, progress: Progress, lower: int, upper: int | None) -> None:
    measure = "Size" if coding.options.costs is None else "Cost"
    best = "" if upper is None else f" and at most {_full_cost(coding, upper):g}"
    progress(f"{measure} at least {_full_cost(coding, lower):g}{best}")


def _full_cost(coding: Coding, engine_cost: int) -> float:
    return _rounded(engine_cost * coding.cost_unit + coding.prices[list(coding.kept)].sum())


def _rounded(cost: float) -> float:
    return float(f"{cost:.15g}")


def _name(coding: Coding, unit: int) -> Hashable:
    names = tuple(coding.labels[column] for column in coding.coder.units[unit])
    return names[0] if len(names) == 1 else names
