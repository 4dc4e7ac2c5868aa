"""The one search loop: raise the lower bound pass by pass, while a walk lowers the upper bound.

A pass runs in rounds of short tasks. The tasks of a round depend only on the rounds before it,
never on the clock or the number of threads, so every run finds the same set.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from fewest.core.bitsets import Bits, bitset_of, unpack
from fewest.core.deadline import Deadline
from fewest.core.executor import Executor, Threads
from fewest.exact.frontier import Goal, Slice
from fewest.exact.local_search import NO_SET
from fewest.exact.rows import Rows

Task = Callable[[], Slice]

_SHORT_SLICE, _LONG_SLICE = 2_000_000, 20_000_000
_MAX_LANES = 128


class Space(Protocol):
    """The sets to choose among. A superset of an accepted set is accepted too."""

    rows: Rows
    costs: NDArray[np.int64]

    def accepts(self, columns: Bits) -> bool: ...

    def lower_bound(self) -> int:
        """A cost that every accepted set reaches, from what is known without searching."""
        ...

    def explorer(self, goal: Goal, nodes: Bits) -> Task:
        """A task that searches below a stack of nodes."""
        ...

    def improver(self, cost_to_beat: int, work: int, patience: int) -> Task:
        """A task that looks for a cheaper set by any means."""
        ...

    def learn(self, slices: list[Slice]) -> None:
        """Take in the lessons of one round's tasks."""
        ...


@dataclass(frozen=True)
class Run:
    """Where and for how long a search runs. `slice_scale` lengthens tasks for a cluster."""

    deadline: Deadline = field(default_factory=Deadline)
    executor: Executor = field(default_factory=Threads)
    on_bounds: Callable[[int, int | None], None] | None = None
    slice_scale: int = 1


class Search:
    """Closes in on the cheapest accepted set. Costs and sizes leave out the kept columns.

    Attributes
    ----------
    best : bitset or None
        The cheapest set so far that has at most `max_size` columns.
    lower, upper : int
        No set costs less than `lower`. `upper` is the cost of `best`, or more than any set's.
    """

    def __init__(self, space: Space, run: Run, max_size: int | None = None, lower: int = 0) -> None:
        self.space, self.run, self.lower = space, run, lower
        costs = space.costs
        self.max_size = len(costs) if max_size is None else min(max_size, len(costs))
        self.best: Bits | None = None
        self.upper = int(np.sort(costs)[len(costs) - self.max_size :].sum()) + 1
        self._open = bitset_of(range(len(costs)), len(costs)) & ~space.rows.kept
        self._n_slices = 0
        self._offer(self._open)

    @property
    def finished(self) -> bool:
        """Whether `best` is proved cheapest, or proved not to exist."""
        return self.lower >= self.upper

    def solve(self) -> None:
        """Search until finished or out of time. An exception leaves the bounds valid."""
        if not self.finished:
            self._start()
        while not self.finished and not self.run.deadline.expired:
            self.lower = min(self.upper, max(self.lower, self.space.lower_bound()))
            if not self.finished:
                self._run_pass(self._next_limit())

    def settle(self, columns: Bits) -> None:
        """Finish with a set that an earlier search proved cheapest."""
        self.best = columns
        self.lower = self.upper = self.cost_of(columns)

    def all_cheapest(self) -> Iterator[Bits]:
        """After `solve`, every set as cheap as `best`, in batches that may be empty."""
        lanes = [self._root()] if self.best is not None else []
        while lanes:
            slices = self._explore(lanes, self.upper, every=True)
            if slices is None:
                raise TimeoutError
            yield np.concatenate([piece.found for piece in slices])

    def cost_of(self, columns: Bits) -> int:
        return int(self.space.costs[unpack(columns, len(self.space.costs))].sum())

    def _start(self) -> None:
        """Get a first good set, so that a time limit has something to return."""
        for _ in range(64):
            piece = self.space.improver(NO_SET, 5 * _LONG_SLICE, 0)()
            self._take_in([piece])
            if len(piece.found) or self.run.deadline.expired:
                return

    def _next_limit(self) -> int:
        """One more column's worth; with uneven costs, a step that keeps the passes few."""
        costs = self.space.costs
        step = max(1, int(costs.min()), self.lower // 4 if costs.min() < costs.max() else 0)
        return self.lower + step - 1

    def _run_pass(self, limit: int) -> None:
        lanes = [self._root()]
        while lanes and not self.finished:
            if self._explore(lanes, min(limit, self.upper - 1), every=False) is None:
                return
        self.lower = min(limit + 1, self.upper)

    def _root(self) -> Bits:
        return np.array([[np.zeros_like(self._open), self._open]])

    def _explore(self, lanes: list[Bits], limit: int, *, every: bool) -> list[Slice] | None:
        """Run one round, and leave the unfinished stacks in `lanes`. None if time ran out."""
        # Short searches stay in one short lane; long ones widen so that threads have work.
        n_tasks = min(_MAX_LANES, 1 << max(0, (self._n_slices // 2).bit_length() - 1))
        work = min(_LONG_SLICE, _SHORT_SLICE * (1 + self._n_slices // 8)) * self.run.slice_scale
        walks = not every and n_tasks >= 4
        _spread(lanes, n_tasks - walks)
        goal = Goal(limit, self.max_size, every, work)
        tasks = [self.space.explorer(goal, nodes) for nodes in lanes]
        if walks:
            cost_to_beat = NO_SET if self.best is None else self.upper
            tasks.insert(0, self.space.improver(cost_to_beat, work, NO_SET // 2))
        answers = self.run.executor.map(partial(_run_in_time, self.run.deadline), tasks)
        slices = [piece for piece in answers if piece is not None]
        self._take_in(slices)
        lanes[:] = [piece.nodes for piece in slices if piece.nodes is not None and len(piece.nodes)]
        self._n_slices += len(lanes)  # those that used up their work
        return slices if len(slices) == len(tasks) else None

    def _take_in(self, slices: list[Slice]) -> None:
        for piece in slices:
            if len(piece.found):
                self._offer(piece.found[-1])
        self.space.learn(slices)
        if self.run.on_bounds:
            self.run.on_bounds(self.lower, None if self.best is None else self.upper)

    def _offer(self, columns: Bits) -> None:
        cost = self.cost_of(columns)
        if cost < self.upper and np.bitwise_count(columns).sum() <= self.max_size:
            self.best, self.upper = columns.copy(), cost


def _run_in_time(deadline: Deadline, task: Task) -> Slice | None:
    return None if deadline.expired else task()


def _spread(lanes: list[Bits], n_lanes: int) -> None:
    """Start new lanes with the nodes nearest the root, which have the most below them."""
    while len(lanes) < n_lanes:
        deepest = max(range(len(lanes)), key=lambda lane: len(lanes[lane]))
        nodes = lanes[deepest]
        if len(nodes) == 1:
            return
        lanes[deepest] = nodes[1:]
        lanes.append(nodes[:1])
