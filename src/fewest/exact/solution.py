"""A coded problem, its cheapest set, and the evidence for that set."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from fewest.core.bitsets import Bits, bitset_of, members_of, pack, unpack
from fewest.core.run import Deadline
from fewest.exact.groups import RowCounts, row_counts
from fewest.exact.search.approximate import ApproximateSpace
from fewest.exact.search.hitting import HittingSpace
from fewest.exact.search.loop import Schedule, SubsetSearch
from fewest.exact.search.planes import take_columns
from fewest.exact.search.rows import (
    NONE_MISSING,
    Merged,
    PackedRows,
    column_leaders,
    group_leaders,
    merge,
)
from fewest.exact.search.space import SearchSpace

MAX_ALTERNATIVES = 5
_FEW_ROWS = 10
_GRACE_SECONDS = 0.15  # for the evidence, once the search or its time has been cut short

Positions = NDArray[np.intp]


@dataclass(frozen=True)
class ExactProblem:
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
        space: SearchSpace
        if self.extra_errors is None:
            space = HittingSpace(self.distinct_rows(run.deadline), self.costs)
        else:
            errors = (self.extra_errors, self.least_errors)
            space = ApproximateSpace(self.rows, self.costs, *errors, run.deadline)
        return SubsetSearch(space, run, self.max_size, self.lower_bound)

    def reading(self, missing_as: str) -> "ExactProblem":
        """The problem with one plain meaning of a missing value."""
        change = {"known": NONE_MISSING} if missing_as == "value" else {"missing_separates": False}
        return replace(self, rows=self.rows._replace(**change))

    def without_copies(self) -> tuple["ExactProblem", Positions, Positions]:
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
class ExactSolution:
    """The best set found, less the kept columns; None if none within the size was found.

    `reasons` maps a column to two rows that only it separates or, where errors are allowed, to
    the errors without it. `copies` has those columns that could stand in for a chosen one.
    """

    columns: tuple[int, ...] | None
    lower_bound: int
    finished: bool
    interrupted: bool
    counts: RowCounts
    max_errors: int | None
    reasons: dict[int, tuple[int, int] | int] = field(default_factory=dict)
    memorises_rare: bool = False
    alternatives: tuple[tuple[int, ...], ...] = ()
    copies: dict[int, tuple[int, ...]] = field(default_factory=dict)


def solve(
    problem: ExactProblem, run: Schedule, *, seek_alternatives: bool = False
) -> ExactSolution:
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


def explain(problem: ExactProblem, search: SubsetSearch) -> ExactSolution:
    """Give the reason for each column of the best set, and drop those that have none."""
    best, space, merged, deadline = search.best, search.space, problem.merged, search.run.deadline
    counts = RowCounts(int(np.count_nonzero(merged.distinct.labels[merged.places] < 0)))
    solution = ExactSolution(
        None, search.lower, search.finished, deadline.interrupted, counts, space.max_errors
    )
    if best is None:
        return solution
    grace = Deadline(_GRACE_SECONDS + (deadline.remaining if search.finished else 0))
    witnesses = space.witnesses(best)
    with suppress(TimeoutError):
        for column in sorted(members_of(best), key=lambda column: -space.costs[column]):
            grace.check()
            fewer = best & ~bitset_of([column], len(space.costs))
            if (reason := witnesses.get(column) or space.objection(fewer)) is None:
                best = fewer
            elif isinstance(reason, tuple):
                solution.reasons[column] = merged.differently_labelled(*reason)
            else:
                solution.reasons[column] = reason
    groups = group_leaders(merged.distinct, best)[merged.places]
    counts = row_counts(groups, merged.labels)._replace(contradictory=counts.contradictory)
    return replace(
        solution,
        columns=members_of(best),
        finished=search.finished or space.cost_of(best) == search.lower,
        counts=counts,
        memorises_rare=counts.memorised > _FEW_ROWS and _memorises_rare(groups, merged.labels),
    )


def _memorises_rare(groups: NDArray[np.intp], labels: NDArray[np.int64]) -> bool:
    """Whether most rows outside the commonest label are alone in their groups, and not few."""
    (rare,) = (labels != np.bincount(labels).argmax()).nonzero()
    n_alone = int(np.count_nonzero(np.bincount(groups)[groups[rare]] == 1))
    return n_alone > max(_FEW_ROWS, len(rare) / 2)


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
