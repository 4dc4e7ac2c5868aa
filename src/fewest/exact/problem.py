"""The engine's front: a problem, its cheapest set with the evidence, and its lists of sets."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fewest.core.bitsets import Bits, bitset_of, members_of
from fewest.core.deadline import Deadline
from fewest.exact.approximate.space import ApproximateSpace
from fewest.exact.conflicts import clashing_pair
from fewest.exact.evidence import Fit, Merged, fit_of, witnesses_among
from fewest.exact.frontier import NO_PAIRS
from fewest.exact.hitting import HittingSpace
from fewest.exact.rows import Rows, distinct_rows
from fewest.exact.search import Run, Search, Space

_GRACE_SECONDS = 0.15  # for the evidence, once the search or its time has been cut short


@dataclass(frozen=True)
class Problem:
    """Find sets of columns that determine the labels.

    `costs` and `max_size` cover the columns beyond the kept ones. `extra_errors` is None for
    exact determination. `lower_bound` is a cost that is already known to be needed.
    """

    rows: Rows
    costs: NDArray[np.int64]
    max_size: int
    extra_errors: int | None = None
    lower_bound: int = 0

    @cached_property
    def merged(self) -> Merged:
        return Merged(self.rows.labels, *distinct_rows(self.rows))

    def search(self, run: Run) -> Search:
        space: Space
        if self.extra_errors is None:
            space = HittingSpace(self.merged.distinct, self.costs)
        else:
            space = ApproximateSpace(self.rows, self.costs, self.extra_errors, run.deadline)
        return Search(space, run, self.max_size, self.lower_bound)


@dataclass(frozen=True)
class Solution:
    """The best set found, less the kept columns; None if none within the size was found.

    `reasons` maps a column to two rows that only it separates or, where errors are allowed, to
    the errors without it.
    """

    columns: tuple[int, ...] | None
    lower_bound: int
    finished: bool
    interrupted: bool
    reasons: dict[int, tuple[int, int] | int]
    fit: Fit
    max_errors: int | None
    alternatives: tuple[tuple[int, ...], ...] = ()


def solve(problem: Problem, run: Run, n_alternatives: int = 0) -> Solution:
    """Search until done, out of time or interrupted by Ctrl-C."""
    search, interrupted = problem.search(run), False
    try:
        search.solve()
    except KeyboardInterrupt:
        interrupted = True
    solution = explain(problem, search, interrupted)
    if n_alternatives and search.finished and solution.columns and search.best is not None:
        others = _first_sets(search, search.best, n_alternatives + 1)
        others = [columns for columns in others if columns != solution.columns]
        return replace(solution, alternatives=tuple(others[:n_alternatives]))
    return solution


def explain(problem: Problem, search: Search, interrupted: bool = False) -> Solution:
    """Give the reason for each column of the best set, and drop those that have none."""
    best, costs = search.best, problem.costs
    reasons: dict[int, tuple[int, int] | int] = {}
    grace = Deadline(_GRACE_SECONDS + (search.run.deadline.remaining if search.finished else 0))
    known = _known_witnesses(search)
    for column in sorted(() if best is None else members_of(best), key=lambda c: -costs[c]):
        if best is None or grace.expired:
            break
        if column in known:
            reasons[column] = problem.merged.differently_labelled(*known[column])
            continue
        fewer = best & ~bitset_of([column], len(costs))
        if (reason := _reason(problem, search, fewer)) is None:
            best = fewer
        else:
            reasons[column] = reason
    space = search.space
    return Solution(
        columns=None if best is None else members_of(best),
        lower_bound=search.lower,
        finished=search.finished or (best is not None and search.cost_of(best) == search.lower),
        interrupted=interrupted,
        reasons=reasons,
        fit=fit_of(problem.merged, best),
        max_errors=space.max_errors if isinstance(space, ApproximateSpace) else None,
    )


def explain_cheapest(problem: Problem, columns: Bits) -> Solution:
    """The evidence for a set that is already known to be cheapest."""
    search = problem.search(Run())
    search.settle(columns)
    return explain(problem, search)


def cheapest_sets(search: Search) -> Iterator[Bits]:
    """Every cheapest set, less the kept columns, in batches. Raises TimeoutError if cut short."""
    search.solve()
    if not search.finished:
        raise TimeoutError
    yield from _without_padded_sets(search)


def core_columns(problem: Problem, run: Run) -> tuple[int, ...]:
    """The columns that no accepted set can do without."""
    space, n_columns = problem.search(run).space, len(problem.costs)

    def needed(columns: range) -> tuple[int, ...]:
        # Halving rules out a whole range with one check, and most columns are not in the core.
        if run.deadline.expired:
            raise TimeoutError
        if space.accepts(~bitset_of(columns, n_columns)):
            return ()
        half = len(columns) // 2
        return needed(columns[:half]) + needed(columns[half:]) if half else tuple(columns)

    return needed(range(n_columns))


def _known_witnesses(search: Search) -> dict[int, list[int]]:
    """The conflicts that prove a set cheapest include a witness for each of its columns."""
    space, best = search.space, search.best
    if best is None or not isinstance(space, HittingSpace):
        return {}
    return witnesses_among(space.rows, np.concatenate([NO_PAIRS, *space.pairs]), best)


def _reason(problem: Problem, search: Search, fewer: Bits) -> tuple[int, int] | int | None:
    space = search.space
    if isinstance(space, ApproximateSpace):
        return errors if (errors := space.errors(fewer)) > space.max_errors else None
    assert isinstance(space, HittingSpace)
    pair = clashing_pair(space.checker, fewer)
    return pair and problem.merged.differently_labelled(*pair)


def _without_padded_sets(search: Search) -> Iterator[Bits]:
    """A column that costs nothing can ride along in a cheapest set without being needed."""
    costs = search.space.costs
    free = [bitset_of([column], len(costs)) for column in np.flatnonzero(costs == 0).tolist()]

    def is_padded(columns: Bits) -> bool:
        return any((columns & bit).any() and search.space.accepts(columns ^ bit) for bit in free)

    for batch in search.all_cheapest():
        yield batch[[not is_padded(columns) for columns in batch]] if free else batch


def _first_sets(search: Search, best: Bits, n_sets: int) -> list[tuple[int, ...]]:
    """The cheapest sets that a few short rounds turn up."""
    sets: list[tuple[int, ...]] = []
    again = Search(search.space, Run(), search.max_size)
    again.settle(best)
    for _, batch in zip(range(10), _without_padded_sets(again), strict=False):
        sets += map(members_of, batch[:n_sets])
        if len(sets) >= n_sets:
            break
    return sets
