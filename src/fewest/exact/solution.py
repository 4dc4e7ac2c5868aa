"""A coded problem, its cheapest set, and the evidence for that set."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fewest.core.bitsets import Bits, bitset_of, lowest_bit, members_of, popcount
from fewest.core.jit import lean_kernel
from fewest.core.run import Deadline
from fewest.exact.search.approximate import ApproximateSpace
from fewest.exact.search.checker import clashing_pair
from fewest.exact.search.hitting import HittingSpace
from fewest.exact.search.loop import Schedule, SubsetSearch
from fewest.exact.search.rows import Merged, PackedRows, Pairs, difference, group_leaders, merge
from fewest.exact.search.space import NO_PAIRS, Space

_GRACE_SECONDS = 0.15  # for the evidence, once the search or its time has been cut short

Positions = NDArray[np.intp]
Counts = NDArray[np.int64]


@dataclass(frozen=True)
class Problem:
    """Find sets of columns that determine the labels.

    `costs` and `max_size` cover the columns beyond the kept ones. `extra_errors` is None for
    exact determination. `lower_bound` is a cost that is already known to be needed.
    """

    rows: PackedRows
    costs: NDArray[np.int64]
    max_size: int
    extra_errors: int | None = None
    lower_bound: int = 0

    @cached_property
    def merged(self) -> Merged:
        return merge(self.rows)

    def search(self, run: Schedule) -> SubsetSearch:
        space: Space
        if self.extra_errors is None:
            space = HittingSpace(self.merged.distinct, self.costs)
        else:
            space = ApproximateSpace(self.rows, self.costs, self.extra_errors, run.deadline)
        return SubsetSearch(space, run, self.max_size, self.lower_bound)


@dataclass(frozen=True)
class RowCounts:
    """Counts of given rows.

    Attributes
    ----------
    contradictory : int
        Equal in every column to a row with another label.
    memorised : int
        Alone in their group under the set.
    errors : int
        Not of their group's majority label under the set.
    """

    contradictory: int
    memorised: int
    errors: int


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
    counts: RowCounts
    max_errors: int | None
    alternatives: tuple[tuple[int, ...], ...] = ()


def solve(problem: Problem, run: Schedule, n_alternatives: int = 0) -> Solution:
    """Search until done, or until the deadline ends it."""
    search = problem.search(run)
    search.solve()
    solution = explain(problem, search)
    if n_alternatives and search.finished and solution.columns and search.best is not None:
        others = _first_sets(search, search.best, n_alternatives + 1)
        others = [columns for columns in others if columns != solution.columns]
        return replace(solution, alternatives=tuple(others[:n_alternatives]))
    return solution


def explain(problem: Problem, search: SubsetSearch) -> Solution:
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
        interrupted=search.run.deadline.interrupted,
        reasons=reasons,
        counts=row_counts(problem.merged, best),
        max_errors=space.max_errors if isinstance(space, ApproximateSpace) else None,
    )


def explain_cheapest(problem: Problem, columns: Bits) -> Solution:
    """The evidence for a set that is already known to be cheapest."""
    search = problem.search(Schedule())
    search.settle(columns)
    return explain(problem, search)


def _known_witnesses(search: SubsetSearch) -> dict[int, list[int]]:
    """The conflicts that prove a set cheapest include a witness for each of its columns."""
    space, best = search.space, search.best
    if best is None or not isinstance(space, HittingSpace):
        return {}
    return witnesses_among(space.rows, np.concatenate([NO_PAIRS, *space.pairs]), best)


def _reason(problem: Problem, search: SubsetSearch, fewer: Bits) -> tuple[int, int] | int | None:
    space = search.space
    if isinstance(space, ApproximateSpace):
        return errors if (errors := space.errors(fewer)) > space.max_errors else None
    assert isinstance(space, HittingSpace)
    pair = clashing_pair(space.checker, fewer)
    return pair and problem.merged.differently_labelled(*pair)


def row_counts(merged: Merged, columns: Bits | None) -> RowCounts:
    """The counts for the given rows; without a set, only the contradictory ones."""
    contradictory = int(np.count_nonzero(merged.distinct.labels[merged.places] < 0))
    if columns is None:
        return RowCounts(contradictory, 0, 0)
    groups = merged.firsts[group_leaders(merged.distinct, columns)][merged.places]
    counts = counts_of_groups(groups, merged.labels, np.ones_like(groups))
    return replace(counts, contradictory=contradictory)


def counts_of_groups(groups: Positions, labels: Counts, counts: Counts) -> RowCounts:
    """The counts for rows that name their group's first row, and stand for `counts` rows each.

    Every row in a group of mixed labels is taken as contradictory, as it is if the set determines.
    """
    sizes, mixed = np.zeros_like(counts), np.zeros(len(groups), dtype=bool)
    _measure_groups(groups, labels, counts, sizes, mixed)
    memorised = int(np.count_nonzero(sizes == 1))
    if not mixed.any():
        return RowCounts(0, memorised, 0)
    rows, n_labels = np.flatnonzero(mixed[groups]), labels.max() + 1
    cells, places = np.unique(groups[rows] * n_labels + labels[rows], return_inverse=True)
    sizes = np.bincount(places, counts[rows])
    majorities = np.maximum.reduceat(sizes, np.flatnonzero(np.diff(cells // n_labels, prepend=-1)))
    return RowCounts(int(sizes.sum()), memorised, int(sizes.sum() - majorities.sum()))


@lean_kernel
def _measure_groups(
    groups: Positions, labels: Counts, counts: Counts, sizes: Counts, mixed: NDArray[np.bool_]
) -> None:
    for row in range(len(groups)):
        leader = np.uint64(groups[row])
        sizes[leader] += counts[row]
        mixed[leader] |= labels[row] != labels[leader]


def witnesses_among(rows: PackedRows, pairs: Pairs, columns: Bits) -> dict[int, list[int]]:
    """For each of `columns` that is alone in separating one of the pairs, the first such pair."""
    places = np.full(64 * len(columns), -1)
    _find_witnesses(rows.planes, pairs, columns, places)
    (found,) = (places >= 0).nonzero()
    return dict(zip(found.tolist(), pairs[places[found]].tolist(), strict=True))


@lean_kernel
def _find_witnesses(planes: Bits, pairs: Pairs, columns: Bits, places: NDArray[np.int64]) -> None:
    for place in range(len(pairs)):
        n_separating, column, word = 0, 0, 0
        while n_separating < 2 and word < len(columns):
            bits = columns[word] & difference(planes, word, pairs[place, 0], pairs[place, 1])
            if bits:
                n_separating, column = n_separating + popcount(bits), 64 * word + lowest_bit(bits)
            word += 1
        if n_separating == 1 and places[column] < 0:
            places[column] = place


def _first_sets(search: SubsetSearch, best: Bits, n_sets: int) -> list[tuple[int, ...]]:
    """The cheapest sets that a few short rounds turn up."""
    sets: list[tuple[int, ...]] = []
    again = SubsetSearch(search.space, Schedule(), search.max_size)
    again.settle(best)
    for _, batch in zip(range(10), again.all_cheapest(), strict=False):
        sets += map(members_of, batch[:n_sets])
        if len(sets) >= n_sets:
            break
    return sets
