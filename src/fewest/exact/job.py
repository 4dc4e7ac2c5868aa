"""The exact job: code the table, search it, and put the answer in the table's terms."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from fewest.core.errors import setting
from fewest.core.executor import executor_for
from fewest.core.run import Deadline, Progress, silent
from fewest.core.wording import counted, listed
from fewest.data.frames import is_in_parts
from fewest.data.levels import shown
from fewest.data.target import Labelled
from fewest.exact.coding import Coding, RowNumbers, code_table, read_rows
from fewest.exact.options import ExactOptions, kept_units, offered_units, read_costs, read_max_size
from fewest.exact.proof import Proof
from fewest.exact.result import ExactResult, Witness
from fewest.exact.rules import rule_of
from fewest.exact.search.close_pairs import close_pairs
from fewest.exact.search.loop import Schedule
from fewest.exact.search.planes import codes_at
from fewest.exact.search.rows import NONE_MISSING, PackedRows
from fewest.exact.solution import ExactProblem, ExactSolution, solve

MAX_INSEPARABLE = 1000
_TASKS_PER_READING = 48
_READINGS = {"value": "missing is one more value", "unknown": "a missing value separates nothing"}
_GRACE_SECONDS = 0.2  # for the inseparable pairs
_NOTHING_COUNTED = (
    "The search ended before the table was read through, so no column was set aside, and errors "
    "and contradictory rows were not counted."
)


def run_exact(
    X: Any,
    y: Any,
    options: ExactOptions,
    *,
    progress: Progress = silent,
    seek_alternatives: bool = False,
) -> ExactResult:
    """Search until the answer is proved, the time limit passes or Ctrl-C is pressed.

    With `seek_alternatives`, it also lists other sets as small that turn up quickly.
    """
    if is_in_parts(X):
        from fewest.exact.distributed import run_exact_in_parts

        return run_exact_in_parts(X, y, options, progress)
    return search_in_memory(X, y, options, progress, seek_alternatives)[0]


def search_in_memory(
    X: Any,
    y: Any,
    options: ExactOptions,
    progress: Progress = silent,
    seek_alternatives: bool = False,
) -> tuple[ExactResult, tuple[Coding, ExactProblem] | None]:
    """The result, and the coded table unless the search ended before it was coded."""
    deadline = Deadline(options.time_limit)
    data = read_rows(X, y, options)
    with deadline.ended_by_ctrl_c():
        try:
            progress("Coding the columns")
            coding, problem = code_table(data, options, deadline)
        except TimeoutError:
            return every_column(data, options, interrupted=deadline.interrupted), None
        run, plain = new_schedule(coding, progress, deadline), {}
        brief = replace(run, on_bounds=None, max_tasks=_TASKS_PER_READING)
        if either_way := len(problem.rows.known) and options.missing_as == "auto":
            plain["value"] = solve(problem.reading("value"), brief)
            # A set that is valid either way is valid in this one, so its bound holds too.
            problem = replace(problem, lower_bound=plain["value"].lower_bound)
        solution = solve(problem, run, seek_alternatives=seek_alternatives)
        if either_way and solution.finished:
            plain["unknown"] = solve(replace(problem.reading("unknown"), lower_bound=0), brief)
    result = describe(coding, problem, solution, Deadline(deadline.remaining + _GRACE_SECONDS))
    return _with_smaller_sets(result, coding, solution, plain), (coding, problem)


def new_schedule(
    coding: Coding, progress: Progress = silent, deadline: Deadline | None = None
) -> Schedule:
    on_bounds = None if progress is silent else partial(_tell_bounds, coding, progress)
    deadline = deadline or Deadline(coding.options.time_limit)
    return Schedule(deadline, executor_for(coding.options.n_jobs), progress, on_bounds)


def describe(
    coding: Coding, problem: ExactProblem, solution: ExactSolution, deadline: Deadline | None = None
) -> ExactResult:
    """Name a solution. Its witnesses are among the problem's rows, which may not be all."""
    options, coder, rows = coding.options, coding.coder, problem.rows
    chosen, counts, priced = solution.columns, solution.counts, options.costs is not None
    units = sorted([*(chosen or ()), *coding.kept]) if chosen is not None else []
    proved = solution.finished and chosen is not None
    cost = None if chosen is None else _rounded(coding.prices[units].sum())
    lower = cost if cost is not None and proved else _full_cost(coding, solution.lower_bound)
    stop = "interrupt" if solution.interrupted else "time_limit"
    reasons = sorted(solution.reasons.items())
    cuts = {
        coding.labels[column]: tuple(map(shown, edges))
        for column in (coding.positions(units) if coder.edges and units else ())
        if len(edges := coder.edges.get(column, ()))
    }
    names_rows, separation = _names_rows(coding, rows), rows.min_separation
    closer_than = partial(_close_pairs, coding, problem, deadline or Deadline())
    are_separable = rows.missing_separates and not counts.contradictory
    inseparable, has_all = ((), True) if are_separable else closer_than(1)
    too_close, has_all_close = closer_than(separation) if separation > 1 else ((), True)
    missing_as: str | None = options.missing_as if len(rows.known) else None
    if options.max_errors and uses_missing(coding, chosen, rows):
        missing_as = "value"
    memorises = solution.memorises_rare or 2 * counts.memorised > coding.n_rows
    result = ExactResult(
        rows=coding.n_rows,
        columns=None if chosen is None else coding.names(chosen),
        size=None if chosen is None else len(units),
        cost=cost if priced else None,
        lower_bound=lower if priced else round(lower),
        proved=proved,
        stopped_by=None if solution.finished else stop,
        offered=sum(map(len, coder.units)),
        max_size=None if options.max_size is None else int(options.max_size),
        witnesses=tuple(_witnesses(coding, rows, solution)),
        errors_without={coding.name_of(unit): n for unit, n in reasons if isinstance(n, int)},
        errors=counts.errors,
        errors_allowed=solution.max_errors,
        contradictory_rows=counts.contradictory,
        memorised_rows=counts.memorised,
        set_aside=tuple(coding.labels[column] for column in coder.identifiers),
        binned=tuple(coding.labels[column] for column in coder.edges),
        alternatives=tuple(map(coding.names, solution.alternatives)),
        equivalents={
            coding.name_of(unit): tuple(map(coding.name_of, others))
            for unit, others in solution.copies.items()
        },
        inseparable=inseparable,
        too_close=too_close,
        has_all_pairs=has_all and has_all_close,
        cuts=cuts,
        rule=rule_of(coding, rows, units) if cuts and len(rows.labels) == coding.n_rows else None,
        is_key=coding.is_key,
        names_rows=names_rows,
        target_binned=bool(coding.target_coder.edges),
        min_separation=separation,
        missing_as=missing_as,
        memorises=bool(chosen) and memorises and not names_rows,
        proof=None
        if options.max_errors
        else Proof(
            problem,
            solution.lower_bound,
            coder.units,
            coding.labels,
            coder.edges,
            coding.prices,
            coding.row_positions,
        ),
    )
    return replace(result, notes=(*coding.notes(), *_cautions(result)))


def uses_missing(coding: Coding, chosen: tuple[int, ...] | None, rows: PackedRows) -> bool:
    """Whether a set that was found with missing as a value, unasked, may rest on that."""
    if chosen is None or coding.options.missing_as != "auto":
        return False
    return any(coding.missing_cells(rows.planes, unit)[1].any() for unit in (*chosen, *coding.kept))


def _with_smaller_sets(
    result: ExactResult, coding: Coding, solution: ExactSolution, plain: dict[str, ExactSolution]
) -> ExactResult:
    def price(columns: tuple[int, ...] | None) -> float:
        return np.inf if columns is None else _rounded(coding.prices[list(columns)].sum())

    smaller = {
        reading: coding.names(other.columns)
        for reading, other in plain.items()
        if other.columns is not None and price(other.columns) < price(solution.columns)
    }
    notes = [
        f"With {setting('missing_as', reading)}, where {_READINGS[reading]}, a "
        f"{'smaller' if coding.options.costs is None else 'cheaper'} set does: "
        f"{listed(columns, 30)} ({counted(len(columns), 'column')})."
        for reading, columns in smaller.items()
    ]
    return replace(result, smaller_sets=smaller, notes=(*result.notes, *notes)) if plain else result


def _names_rows(coding: Coding, rows: PackedRows) -> bool:
    """Whether the target is a name for each row, as in a panel, rather than a class or a number."""
    return coding.is_key or (
        4 * (rows.labels.max() + 1) > 3 * coding.n_rows > 6
        and not isinstance(coding.label_of(0), float)
    )


def _close_pairs(
    coding: Coding, problem: ExactProblem, deadline: Deadline, separation: int
) -> tuple[tuple[tuple[Any, Any], ...], bool]:
    """Pairs of rows that all the columns separate fewer times than this, and whether it is all."""
    rows = problem.rows._replace(min_separation=separation)
    places = np.arange(len(rows.labels))
    if separation == 1 and rows.missing_separates:
        (places,) = (problem.merged.distinct.labels[problem.merged.places] < 0).nonzero()
        rows = rows._replace(known=NONE_MISSING).take(places)
    found, has_all = close_pairs(rows, MAX_INSEPARABLE, deadline)
    pairs = places[found[np.lexsort(found.T[::-1])]]
    if _names_rows(coding, problem.rows) and not coding.is_key:
        name = coding.label_of
        return tuple((name(a), name(b)) for a, b in problem.rows.labels[pairs].tolist()), has_all
    return tuple(zip(*coding.row_positions[pairs.T].tolist(), strict=True)), has_all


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
        is_key=isinstance(data.y, RowNumbers),
        min_separation=int(options.min_separation),
        has_all_pairs=False,
        notes=(*data.notes, _NOTHING_COUNTED),
    )


def _witnesses(coding: Coding, rows: PackedRows, solution: ExactSolution) -> Iterator[Witness]:
    units = sorted(unit for unit, why in solution.reasons.items() if isinstance(why, tuple))
    pairs = np.sort(np.array([solution.reasons[unit] for unit in units], np.intp).reshape(-1, 2))
    codes = codes_at(
        rows.planes[:, : coding.n_bits], np.array(units, np.intp)[:, None], pairs
    ).tolist()
    positions, labels = coding.row_positions[pairs].tolist(), rows.labels[pairs].tolist()
    label_of = coding.label_of
    for unit, where, (a, b), (p, q) in zip(units, positions, codes, labels, strict=True):
        value_of = partial(coding.coder.decode, coding.coder.units[unit])
        values = (value_of(a), value_of(b))
        yield Witness(coding.name_of(unit), tuple(where), values, (label_of(p), label_of(q)))


def _cautions(result: ExactResult) -> Iterator[str]:
    def some(pairs: tuple[tuple[Any, Any], ...]) -> str:
        are_names = result.names_rows and not result.is_key
        first = (f"{a} and {b}" if are_names else f"{a + 1} and {b + 1}" for a, b in pairs[:3])
        more = "; and more" * (len(pairs) > 3)
        return "rows (from 1) " * (not are_names) + "; ".join(first) + more

    at_cuts = ", at the thresholds chosen," if result.binned else ""
    if result.contradictory_rows and not result.is_key:
        yield (
            f"{result.contradictory_rows:,} rows contradict each other: they agree in every "
            f"usable column{at_cuts} but not in the target."
        )
    if result.inseparable:
        yield f"No usable column{at_cuts} separates {some(result.inseparable)}."
    if pairs := result.too_close:
        yield f"Fewer than {result.min_separation} columns are known to differ for {some(pairs)}."
    if not result.has_all_pairs and MAX_INSEPARABLE not in map(len, (result.inseparable, pairs)):
        yield "Time ran out before all pairs of rows were compared, so some may not be listed."


def _tell_bounds(coding: Coding, progress: Progress, lower: int, upper: int | None) -> None:
    measure = "Size" if coding.options.costs is None else "Cost"
    best = "" if upper is None else f" and at most {_full_cost(coding, upper):,.15g}"
    progress(f"{measure} at least {_full_cost(coding, lower):,.15g}{best}")


def _full_cost(coding: Coding, engine_cost: int) -> float:
    return _rounded(engine_cost * coding.cost_unit + coding.prices[list(coding.kept)].sum())


def _rounded(cost: float) -> float:
    return float(f"{cost:.15g}")
