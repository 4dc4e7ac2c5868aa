"""The search space of approximate determination: sets that make few enough errors.

Errors are no sum over conflicts, so this space splits groups of rows instead. Columns are tried
in one fixed order, the most useful first. Adding a column never adds an error, so a branch ends
as soon as all the columns still open to it would together make too many.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewest.core.bitsets import ZERO, Bits, bit_of, bitset_of, members_of, next_member
from fewest.core.deadline import Deadline
from fewest.core.jit import inner_kernel, lean_kernel
from fewest.exact.frontier import (
    CHOSEN,
    OPEN,
    Frontier,
    Goal,
    Slice,
    depth_for,
    new_frontier,
    push,
    report,
    slice_of,
)
from fewest.exact.partitions import (
    Cases,
    Ints,
    Partitions,
    count_errors,
    n_members,
    new_partitions,
    split,
)
from fewest.exact.rows import Rows, group_leaders


class _Columns(NamedTuple):
    codes: Ints  # (columns, cases)
    order: NDArray[np.int64]
    tails: Ints  # row i codes the columns `order[i:]` jointly; the last row, the kept ones
    costs: NDArray[np.int64]
    max_errors: int


class _Path(NamedTuple):
    """Per level: the place in the order to try next, and the cost so far."""

    place: NDArray[np.int64]
    cost: NDArray[np.int64]
    chosen: Bits
    open: Bits


class ApproximateSpace:
    """Accepts the sets that make at most `extra_errors` more errors than all columns do."""

    gradual = False

    def __init__(
        self, rows: Rows, costs: NDArray[np.int64], extra_errors: int, deadline: Deadline
    ) -> None:
        everything = bitset_of(range(len(costs)), len(costs))
        keys = rows.labels * len(rows.labels) + group_leaders(rows, everything)
        _, firsts, counts = np.unique(keys, return_index=True, return_counts=True)
        self.rows, self.costs, self._deadline = rows.take(firsts), costs, deadline
        self._cases = Cases(self.rows.labels.astype(np.int32), counts.astype(np.int32))
        self._parts = new_partitions(len(firsts), 1)
        self.max_errors = self.errors(everything) + extra_errors
        codes = np.array([self._joint(bitset_of([c], len(costs))) for c in range(len(costs))])
        order, self._n_greedy = self._order(codes)
        self._columns = _Columns(codes, order, self._tails(codes, order), costs, self.max_errors)

    def errors(self, columns: Bits) -> int:
        return self._errors_of(self._joint(columns))

    def accepts(self, columns: Bits) -> bool:
        return self.errors(columns) <= self.max_errors

    def lower_bound(self) -> int:
        return 0

    def start_pass(self, set_size: int) -> None:
        """Every pass uses the same method."""

    def parts(self) -> list[Bits]:
        return []

    def explorer(self, goal: Goal, nodes: Bits) -> Callable[[], Slice]:
        return partial(_explore_slice, self._cases, self._columns, goal, nodes)

    def improver(self, cost_to_beat: int, work: int, patience: int) -> Callable[[], Slice]:
        greedy = bitset_of(self._columns.order[: self._n_greedy], len(self.costs))
        return partial(Slice, greedy[None])

    def learn(self, slices: list[Slice]) -> bool:
        """Groups are split afresh in every slice, so there is nothing to keep."""
        return True

    def _joint(self, columns: Bits) -> Ints:
        return group_leaders(self.rows, columns).astype(np.int32)

    def _errors_of(self, codes: Ints, level: int = 0, limit: int = 1 << 62) -> int:
        return count_errors(self._cases, self._parts, level, codes, limit)

    def _order(self, codes: Ints) -> tuple[NDArray[np.int64], int]:
        """The columns as a greedy search adds them, then the rest; and how many it added."""
        rest = sorted(set(range(len(codes))) - set(members_of(self.rows.kept)))
        added: list[int] = []
        while rest and not self._deadline.expired:
            joint = self._joint(bitset_of(added, len(codes)))
            if (errors := self._errors_of(joint)) <= self.max_errors:
                return np.array(added + rest), len(added)
            split(self._cases, self._parts, 0, joint)
            rest.sort(key=lambda c: (self._errors_of(codes[c], 1) - errors) / (self.costs[c] + 0.5))
            added.append(rest.pop(0))
        return np.array(added + rest, dtype=np.int64), len(added) + len(rest)

    def _tails(self, codes: Ints, order: NDArray[np.int64]) -> Ints:
        n_cases = codes.shape[1]
        tails = np.empty((len(order) + 1, n_cases), dtype=np.int32)
        tails[-1] = self._joint(np.zeros_like(self.rows.kept))
        for place in reversed(range(len(order))):
            both = tails[place + 1].astype(np.uint64) << np.uint64(32) | codes[order[place]].view(
                np.uint32
            )
            pairs = Rows(both[None, None], self.rows.labels, np.zeros(1, np.uint64))
            tails[place] = group_leaders(pairs, ~pairs.kept)
        return tails


def _explore_slice(cases: Cases, columns: _Columns, goal: Goal, nodes: Bits) -> Slice:
    depth = depth_for(columns.costs, goal, nodes)
    parts, frontier = new_partitions(len(cases.labels), depth + 2), new_frontier(nodes, depth, goal)
    path = _Path(*np.zeros((2, depth + 2), np.int64), *np.zeros((2, nodes.shape[2]), np.uint64))
    split(cases, parts, 0, columns.tails[-1])
    _explore(cases, columns, parts, path, goal, frontier)
    return slice_of(frontier)


@lean_kernel
def _explore(
    cases: Cases, columns: _Columns, parts: Partitions, path: _Path, goal: Goal, frontier: Frontier
) -> None:
    """A set of k columns stands at level k of the path, and its groups at level k + 1."""
    order, costs, limit, max_cost = columns.order, columns.costs, columns.max_errors, goal.max_cost
    cheapest = costs[0]
    for cost in costs:
        cheapest = min(cheapest, cost)
    level, top, work = -1, 0, 0
    while not (goal.every and frontier.counts[1] == len(frontier.found)) and work <= goal.work:
        if level < top:
            if frontier.counts[0] == 0:
                return
            level = top = _enter(cases, columns, parts, path, frontier)
            if count_errors(cases, parts, level + 1, columns.tails[-1], limit) <= limit:
                if level <= goal.max_size and path.cost[level] <= max_cost:
                    report(frontier, path.chosen)
                    max_cost = max_cost if goal.every else path.cost[level] - 1
                level -= 1
                continue
        place, budget = path.place[level], max_cost - path.cost[level]
        n_left = min(goal.max_size - level, budget // cheapest if cheapest else len(costs))
        size = n_members(parts, level + 1)
        ended = place == len(order) or n_left <= 0
        if not ended and n_left > 1:
            ended = count_errors(cases, parts, level + 1, columns.tails[place], limit) > limit
            work += 6 * size
        if ended:
            level -= 1
            if level >= top:
                _flip(path.chosen, order[path.place[level] - 1])
            continue
        column, path.place[level], work = order[place], place + 1, work + 20 + size // 2
        if costs[column] > budget:
            continue
        _flip(path.chosen, column)
        if count_errors(cases, parts, level + 1, columns.codes[column], limit) <= limit:
            report(frontier, path.chosen)
            max_cost = max_cost if goal.every else path.cost[level] + costs[column] - 1
        elif n_left > 1:
            split(cases, parts, level + 1, columns.codes[column])
            path.place[level + 1], path.cost[level + 1] = (
                place + 1,
                path.cost[level] + costs[column],
            )
            level += 1
            continue
        _flip(path.chosen, column)
    _leave(order, path, top, level, frontier)


@inner_kernel
def _flip(bits: Bits, column: int) -> None:
    bits[column >> 6] ^= bit_of(column)


@inner_kernel
def _enter(
    cases: Cases, columns: _Columns, parts: Partitions, path: _Path, frontier: Frontier
) -> int:
    """Pop a node, split the groups by its columns, and return its level."""
    frontier.counts[0] -= 1
    node, level, cost = frontier.nodes[frontier.counts[0]], 0, 0
    for word in range(len(path.chosen)):
        path.chosen[word] = node[CHOSEN, word]
    column = next_member(path.chosen, 0)
    while column >= 0:
        level, cost = level + 1, cost + columns.costs[column]
        split(cases, parts, level, columns.codes[column])
        column = next_member(path.chosen, column + 1)
    place = len(columns.order)
    while place > 0 and node[OPEN, columns.order[place - 1] >> 6] & bit_of(
        columns.order[place - 1]
    ):
        place -= 1
    path.place[level], path.cost[level] = place, cost
    return level


@inner_kernel
def _leave(order: NDArray[np.int64], path: _Path, top: int, level: int, frontier: Frontier) -> None:
    """Push what each level has yet to try, the deepest last."""
    for deeper in range(top, level):
        _flip(path.chosen, order[path.place[deeper] - 1])
    for unfinished in range(top, level + 1):
        for word in range(len(path.open)):
            path.open[word] = ZERO
        for column in order[path.place[unfinished] :]:
            _flip(path.open, column)
        if path.place[unfinished] < len(order):
            push(frontier, path.chosen, path.open)
        if unfinished < level:
            _flip(path.chosen, order[path.place[unfinished] - 1])
