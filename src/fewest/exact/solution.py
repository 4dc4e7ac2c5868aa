"""A coded problem, its cheapest set, and the evidence for that set."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from fewest.core.bitsets import Bits, bitset_of, members_of, pack, unpack
from fewest.core.jit import lean_kernel
from fewest.core.run import Deadline
from fewest.exact.search.approximate import ApproximateSpace
from fewest.exact.search.checker import clashing_pair
from fewest.exact.search.hitting import HittingSpace
from fewest.exact.search.loop import Schedule, SubsetSearch
from fewest.exact.search.planes import take_columns
from fewest.exact.search.pool import demands_of, sizes_of
from fewest.exact.search.rows import (
    NONE_MISSING,
    Merged,
    PackedRows,
    column_leaders,
    group_leaders,
    merge,
)
from fewest.exact.search.space import Space

MAX_ALTERNATIVES = 5
_FEW_ROWS = 10
_MAX_PAIRS = 20_000  # among which witnesses are sought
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
    least_errors: int | None = None
    lower_bound: int = 0

    @cached_property
    def merged(self) -> Merged:
        return merge(self.rows)

    def distinct_rows(self, deadline: Deadline) -> PackedRows:
        return self.merged.distinct._replace(max_work=int(1e9 * min(1 + deadline.remaining, 1e9)))

    def search(self, run: Schedule) -> SubsetSearch:
        space: Space
        if self.extra_errors is None:
            space = HittingSpace(self.distinct_rows(run.deadline), self.costs)
        else:
            errors = (self.extra_errors, self.least_errors)
            space = ApproximateSpace(self.rows, self.costs, *errors, run.deadline)
        return SubsetSearch(space, run, self.max_size, self.lower_bound)

    def reading(self, missing_as: str) -> "Problem":
        """The problem with one plain meaning of a missing value."""
        change = {"known": NONE_MISSING} if missing_as == "value" else {"missing_separates": False}
        return replace(self, rows=self.rows._replace(**change))

    def without_copies(self) -> tuple["Problem", Positions, Positions]:
        """A short, wide table with only as many copies of a column as a set can use.

        Also the columns that are left, and for every column the first of its copies.
        """
        rows, leaders = self.rows, np.arange(len(self.costs))
        has_mixed_groups = len(rows.known) and (rows.known != rows.known[:, :1]).any()
        if len(leaders) <= len(rows.labels) or has_mixed_groups:
            return self, leaders, leaders
        kept = unpack(rows.kept, len(leaders))
        leaders = np.where(kept, -1 - leaders, column_leaders(rows, len(leaders)))
        order = np.lexsort((self.costs, leaders))
        ranks = np.arange(len(order)) - np.searchsorted(leaders[order], leaders[order])
        left = np.sort(order[ranks < rows.min_separation])
        if len(left) == len(leaders):
            return self, left, leaders
        known = take_columns(rows.known, left) if len(rows.known) else rows.known
        rows = rows._replace(
            planes=take_columns(rows.planes, left), known=known, kept=pack(kept[left])
        )
        return replace(self, rows=rows, costs=self.costs[left]), left, leaders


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
    rare_memorised : bool
        Whether most rows outside the commonest label are alone, and not just a few.
    """

    contradictory: int
    memorised: int
    errors: int
    rare_memorised: bool = False


@dataclass(frozen=True)
class Solution:
    """The best set found, less the kept columns; None if none within the size was found.

    `reasons` maps a column to two rows that only it separates or, where errors are allowed, to
    the errors without it. `copies` has those columns that could stand in for a chosen one.
    """

    columns: tuple[int, ...] | None
    lower_bound: int
    finished: bool
    interrupted: bool
    reasons: dict[int, tuple[int, int] | int]
    counts: RowCounts
    max_errors: int | None
    alternatives: tuple[tuple[int, ...], ...] = ()
    copies: dict[int, tuple[int, ...]] = field(default_factory=dict)


def solve(problem: Problem, run: Schedule, *, seek_alternatives: bool = False) -> Solution:
    """Search until done, or until the deadline ends it."""
    narrow, left, leaders = problem.without_copies()
    search, costs, places = narrow.search(run), problem.costs, left.tolist()
    search.solve()
    solution = explain(narrow, search)
    if not solution.columns:
        return solution
    columns = tuple(places[column] for column in solution.columns)
    copies, sets = {}, []
    for column in columns if narrow is not problem else ():
        alike = np.flatnonzero((leaders == leaders[column]) & (costs == costs[column])).tolist()
        if others := tuple(other for other in alike if other not in columns):
            copies[column] = others
            sets.append(tuple(sorted({*columns, others[0]} - {column})))
    if seek_alternatives and search.finished and search.best is not None:
        found = _first_sets(search, search.best)
        sets += [tuple(places[c] for c in each) for each in found if each != solution.columns]
    reasons = {places[column]: reason for column, reason in solution.reasons.items()}
    alternatives = tuple(dict.fromkeys(sets))[:MAX_ALTERNATIVES]
    return replace(
        solution, columns=columns, reasons=reasons, copies=copies, alternatives=alternatives
    )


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
        try:
            reason = _reason(problem, search, fewer)
        except TimeoutError:
            break
        if reason is None:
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
    pairs, pool, needs = demands_of(space.rows, np.concatenate(space.pairs[-256:])[-_MAX_PAIRS:])
    (tight,) = (sizes_of(pool & best[:, None]) == needs).nonzero()
    flags = unpack((pool.take(tight, axis=1) & best[:, None]).T, len(space.costs))
    columns = np.flatnonzero(flags.any(axis=0))
    firsts = tight[flags[:, columns].argmax(axis=0)] if len(tight) else tight
    return dict(zip(columns.tolist(), pairs[firsts].tolist(), strict=True))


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
    if _FEW_ROWS <= counts.memorised <= len(groups) / 2:
        sizes = np.bincount(labels := merged.labels)
        n_alone = np.count_nonzero((np.bincount(groups)[groups] == 1) & (labels != sizes.argmax()))
        counts = replace(
            counts, rare_memorised=bool(max(_FEW_ROWS, (len(groups) - sizes.max()) / 2) < n_alone)
        )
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


def _first_sets(search: SubsetSearch, best: Bits) -> list[tuple[int, ...]]:
    """The cheapest sets that a few short rounds turn up."""
    sets: list[tuple[int, ...]] = []
    again = SubsetSearch(search.space, Schedule(), search.max_size)
    again.settle(best)
    with suppress(TimeoutError):
        for batch in islice(again.all_cheapest(), 10):
            sets += map(members_of, batch[: MAX_ALTERNATIVES + 1])
            if len(sets) > MAX_ALTERNATIVES:
                break
    return sets
