"""The search space of approximate determination: sets that make few enough errors.

Errors are no sum over conflicts, so this space splits groups of rows instead. Columns are tried
in one fixed order, the most useful first. Adding a column never adds an error, so a branch ends
as soon as all the columns still open to it would together make too many.
"""

from functools import cached_property, partial
from itertools import takewhile
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewest.core.bitsets import ZERO, Bits, bitset_of, copy_bits, flip, has, next_member, unpack
from fewest.core.jit import inner_kernel, lean_kernel
from fewest.core.run import Deadline
from fewest.exact.search.partitions import (
    Cases,
    Ints,
    Partitions,
    cases_of,
    count_errors,
    new_partitions,
    split,
)
from fewest.exact.search.rows import PackedRows
from fewest.exact.search.space import (
    CHOSEN,
    OPEN,
    Frontier,
    Goal,
    SearchSpace,
    Slice,
    Task,
    depth_for,
    new_frontier,
    push,
    report,
    slice_of,
)

_MAX_TAILS, _MAX_TAIL_CELLS = 512, 2**24


class _Columns(NamedTuple):
    order: NDArray[np.int64]
    tails: Ints  # row i codes `order[i * step :]` jointly; the last row, only the kept columns
    step: int
    costs: NDArray[np.int64]
    max_errors: int


class _Branch(NamedTuple):
    """Per level: the place in the order to try next, and the cost so far."""

    place: NDArray[np.int64]
    cost: NDArray[np.int64]
    chosen: Bits
    open: Bits


class _Swaps(NamedTuple):
    """Where a walk stands."""

    chosen: Bits
    flipped_at: NDArray[np.int64]  # per column: the step that last added or dropped it


class ApproximateSpace(SearchSpace):
    """Accepts the sets that make at most `extra_errors` more errors than all columns do.

    Those are `least_errors` where the columns have been coarsened since.
    """

    max_errors: int

    def __init__(
        self,
        rows: PackedRows,
        costs: NDArray[np.int64],
        extra_errors: int,
        least_errors: int | None,
        deadline: Deadline,
    ) -> None:
        self._cases, self._deadline = cases_of(rows, len(costs)), deadline
        self.rows, self.costs = self._cases.rows, costs
        least = self._cases.errors(~np.zeros_like(rows.kept))
        base = least if least_errors is None else least_errors
        self.max_errors = max(least, base + extra_errors)
        self._walk: _Swaps | None = None

    def objection(self, columns: Bits) -> int | None:
        return errors if (errors := self._cases.errors(columns)) > self.max_errors else None

    def explorer(self, goal: Goal, nodes: Bits) -> Task:
        return partial(_explore_slice, self._cases, self._columns, goal, nodes)

    def improver(self, cost_to_beat: int, work: int, patience: int) -> Task:
        if self._walk is None:
            order, n_greedy = self._greedy
            greedy = bitset_of(order[:n_greedy], len(self.costs))
            return partial(Slice, greedy[None], walk=_Swaps(greedy, np.zeros_like(self.costs)))
        return partial(_walk_on, self._cases, self._columns, self._walk, cost_to_beat, work)

    def learn(self, slices: list[Slice]) -> bool:
        for piece in slices:
            self._walk = piece.walk or self._walk
        return True

    @cached_property
    def _greedy(self) -> tuple[list[int], int]:
        """The columns as a greedy search adds them, then the rest; and how many it needs."""
        rest = np.flatnonzero(~unpack(self.rows.kept, len(self.costs)))
        added: list[int] = []
        while True:
            chosen = bitset_of(added, len(self.costs))
            if (errors := self._cases.errors(chosen)) <= self.max_errors:
                return added + rest.tolist(), len(added)
            counts = self._cases.errors_with(chosen, rest.tolist())
            after = np.array(list(takewhile(lambda _: not self._deadline.expired, counts)))
            if len(after) < len(rest):
                return added + rest.tolist(), len(added) + len(rest)
            rest = rest[np.argsort((after - errors) / (self.costs[rest] + 0.5), kind="stable")]
            added, rest = [*added, int(rest[0])], rest[1:]

    @cached_property
    def _columns(self) -> _Columns:
        """A tail of more columns is a weaker bound but a valid one, so a few serve all places."""
        order, n_cases = self._greedy[0], len(self.rows.labels)
        step = -(-max(1, len(order)) // min(_MAX_TAILS, max(1, _MAX_TAIL_CELLS // n_cases)))
        places = [*range(0, len(order), step), len(order)]
        tails = np.empty((len(places), n_cases), dtype=np.int32)
        tails[:] = np.arange(n_cases)  # bounds nothing, in case time runs out
        for tail, place in zip(tails, places, strict=True):
            if place == len(order) or not self._deadline.expired:
                tail[:] = self._cases.joint(bitset_of(order[place:], len(self.costs)))
        return _Columns(np.array(order, dtype=np.int64), tails, step, self.costs, self.max_errors)


def _walk_on(cases: Cases, columns: _Columns, walk: _Swaps, best_cost: int, work: int) -> Slice:
    """Look below `best_cost`: drop the least useful column, add the most useful, and repeat.

    On a large table, a step weighs only the columns that have been left alone the longest.
    """
    costs, chosen, flipped_at = columns.costs, walk.chosen, walk.flipped_at.copy()
    per_column = 5000 + len(cases.labels) * (10 + cases.rows.planes[..., 0].size // 2)
    best = chosen[None][:0]
    for _ in range(1 + work // (per_column * len(costs))):
        flags, errors, step = unpack(chosen, len(costs)), cases.errors(chosen), flipped_at.max()
        cost = int(costs[flags].sum())
        if errors <= columns.max_errors and cost < best_cost:
            best, best_cost = chosen[None], cost
        adding = errors > columns.max_errors and cost + costs.min() < best_cost
        movable = columns.order[flags[columns.order] != adding]
        movable = movable[np.argsort(flipped_at[movable], kind="stable")]
        rested = movable[flipped_at[movable] <= max(0, step - 1 - step * step % 11 // 2)]
        if not len(some := (rested if len(rested) else movable)[: max(2, work // per_column)]):
            break
        without = (cases.errors(chosen ^ bitset_of([c], len(costs))) for c in some)
        after = np.fromiter(cases.errors_with(chosen, some) if adding else without, np.int64)
        column = some[np.argmin((after - errors) / (costs[some] + 1e-9))]
        chosen, flipped_at[column] = chosen ^ bitset_of([column], len(costs)), step + 1
    return Slice(best, walk=_Swaps(chosen, flipped_at))


def _explore_slice(cases: Cases, columns: _Columns, goal: Goal, nodes: Bits) -> Slice:
    depth = depth_for(columns.costs, goal, nodes)
    parts, frontier = new_partitions(cases, depth + 2), new_frontier(nodes, depth, goal)
    path = _Branch(*np.zeros((2, depth + 2), np.int64), *np.zeros((2, nodes.shape[2]), np.uint64))
    split(cases, parts, 0, columns.tails[-1])
    _explore(cases, columns, parts, path, goal, frontier)
    return slice_of(frontier)


@lean_kernel
def _explore(
    cases: Cases,
    columns: _Columns,
    parts: Partitions,
    path: _Branch,
    goal: Goal,
    frontier: Frontier,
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
        size = parts.starts[level + 1, parts.n_groups[level + 1]]
        ended = place == len(order) or n_left <= 0
        if not ended and n_left > 1:
            tail = columns.tails[place // columns.step]
            ended = count_errors(cases, parts, level + 1, tail, limit) > limit
            work += 6 * size
        if ended:
            level -= 1
            if level >= top:
                flip(path.chosen, order[path.place[level] - 1])
            continue
        column, path.place[level], work = order[place], place + 1, work + 20 + size // 2
        if costs[column] > budget:
            continue
        flip(path.chosen, column)
        if count_errors(cases, parts, level + 1, cases.codes[column], limit) <= limit:
            report(frontier, path.chosen)
            max_cost = max_cost if goal.every else path.cost[level] + costs[column] - 1
        elif n_left > 1:
            split(cases, parts, level + 1, cases.codes[column])
            path.place[level + 1] = place + 1
            path.cost[level + 1] = path.cost[level] + costs[column]
            level += 1
            continue
        flip(path.chosen, column)
    _leave(order, path, top, level, frontier)


@inner_kernel
def _enter(
    cases: Cases, columns: _Columns, parts: Partitions, path: _Branch, frontier: Frontier
) -> int:
    """Pop a node, split the groups by its columns, and return its level."""
    frontier.counts[0] -= 1
    node, level, cost = frontier.nodes[frontier.counts[0]], 0, 0
    copy_bits(node[CHOSEN], path.chosen)
    column = next_member(path.chosen, 0)
    while column >= 0:
        level, cost = level + 1, cost + columns.costs[column]
        split(cases, parts, level, cases.codes[column])
        column = next_member(path.chosen, column + 1)
    place = len(columns.order)
    while place > 0 and has(node[OPEN], columns.order[place - 1]):
        place -= 1
    path.place[level], path.cost[level] = place, cost
    return level


@inner_kernel
def _leave(
    order: NDArray[np.int64], path: _Branch, top: int, level: int, frontier: Frontier
) -> None:
    """Push what each level has yet to try, the deepest last."""
    for deeper in range(top, level):
        flip(path.chosen, order[path.place[deeper] - 1])
    for unfinished in range(top, level + 1):
        for word in range(len(path.open)):
            path.open[word] = ZERO
        for column in order[path.place[unfinished] :]:
            flip(path.open, column)
        if path.place[unfinished] < len(order):
            push(frontier, path.chosen, path.open)
        if unfinished < level:
            flip(path.chosen, order[path.place[unfinished] - 1])
