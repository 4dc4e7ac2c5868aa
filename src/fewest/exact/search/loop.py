"""The one search loop: passes raise the lower bound, while a walk lowers the upper bound.

It runs in rounds of short tasks. Those depend only on the rounds before, never on the clock or the
number of threads, so every run finds the same set.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from fewest.core.bitsets import Bits, bitset_of
from fewest.core.run import Deadline, OutOfTimeError, Run
from fewest.exact.search.space import NO_SET, Goal, SearchSpace, Slice, Task

_FIRST_WALK, _BRIEF_WALK = 100_000_000, 300_000
_SLICES_BEFORE_PARTS = 8

_SHORT_SLICE, _LONG_SLICE = 2_000_000, 20_000_000
_WORK_PER_ROW = 200  # so that a slice can check some dozens of sets
_MAX_TASKS = 128


@dataclass(frozen=True)
class Schedule(Run):
    """A run cut into slices, which `slice_scale` lengthens for a cluster.

    `max_tasks` ends a search at the same point on any machine.
    """

    on_bounds: Callable[[int, int | None], None] | None = None
    slice_scale: int = 1
    max_tasks: float = math.inf

    def work_per_task(self, n_slices: int, n_rows: int) -> int:
        """Slices start short, and lengthen as more of them use up their work."""
        short = max(_SHORT_SLICE, _WORK_PER_ROW * n_rows)
        return min(_LONG_SLICE, short * (1 + n_slices // 8)) * self.slice_scale

    def slices_of(self, tasks: list[Task]) -> list[Slice]:
        """The outcomes of the tasks that could start in time."""
        outcomes = self.executor.map(partial(_run_in_time, self.deadline), tasks)
        return [piece for piece in outcomes if piece is not None]


class SubsetSearch:
    """Closes in on the cheapest accepted set. Costs and sizes leave out the kept columns.

    Attributes
    ----------
    best : bitset or None
        The cheapest set so far that has at most `max_size` columns.
    lower, upper : int
        No set costs less than `lower`. `upper` is the cost of `best`, or more than any set's.
    """

    def __init__(
        self, space: SearchSpace, run: Schedule, max_size: int | None = None, lower: int = 0
    ) -> None:
        self.space, self.run, self.lower = space, run, lower
        costs = space.costs
        self.max_size = len(costs) if max_size is None else min(max_size, len(costs))
        self.best: Bits | None = None
        self.upper = int(np.sort(costs)[len(costs) - self.max_size :].sum()) + 1
        self._open = bitset_of(range(len(costs)), len(costs)) & ~space.rows.kept
        self._n_slices, self._stride, self._n_last_pass, self._void = 0, 1, 0, False
        self._cheapest, self._uneven = int(costs.min()), costs.min() < costs.max()
        self._floors: dict[bytes, int] = {}  # per part: what any set spends on its columns
        self._n_tasks = self._improved_at = 0
        self.offer(self._open)

    @property
    def finished(self) -> bool:
        """Whether `best` is proved cheapest, or proved not to exist."""
        return self.lower >= self.upper

    def solve(self) -> None:
        """Search until finished or out of time. An exception leaves the bounds valid."""
        try:
            if not self.finished:
                self._start()
                self._hand_over()
            step = self._try_one_pass
            while not (self.finished or self._must_stop):
                self._raise_lower(self.space.lower_bound())
                if not self.finished:
                    step()
                step = self._run_pass
        except OutOfTimeError:  # one check alone would outlast the deadline
            self.run.deadline.cancel()

    def settle(self, columns: Bits) -> None:
        """Finish with a set that an earlier search proved cheapest."""
        self.best = columns
        self.lower = self.upper = self.space.cost_of(columns)

    def all_cheapest(self) -> Iterator[Bits]:
        """Every cheapest set, in batches that may be empty. Raises TimeoutError if cut short."""
        self.solve()
        if not self.finished:
            raise TimeoutError
        if self.best is None:
            return
        self.space.start_pass(self._set_size())
        lanes = [self._root()]
        while lanes:
            slices = self._explore(lanes, self.upper, every=True)
            if slices is None:
                raise TimeoutError
            yield self._without_padded(np.concatenate([piece.found for piece in slices]))

    @property
    def _must_stop(self) -> bool:
        return self._n_tasks >= self.run.max_tasks or self.run.deadline.expired

    def _raise_lower(self, bound: int) -> None:
        self.lower = min(self.upper, max(self.lower, bound))

    def _hand_over(self) -> None:
        """Let another solver have its turns. What it learns does not void a pass."""
        while not (self.finished or self._must_stop) and self.best is not None:
            turn = self.space.relax(self.best, self.lower, self._n_slices, self.run.deadline)
            if turn is None:
                return
            has_stalled = turn[0] <= self.lower
            self._raise_lower(turn[0])
            self._take_in([turn[1]])
            if has_stalled and not self.finished:
                self._walk_briefly(_SHORT_SLICE)

    def _without_padded(self, sets: Bits) -> Bits:
        """A column that costs nothing can ride along in a cheapest set without being needed."""
        costs = self.space.costs
        for column in np.flatnonzero(costs == 0).tolist():
            bit = bitset_of([column], len(costs))
            sets = sets[[not ((s & bit).any() and self.space.accepts(s ^ bit)) for s in sets]]
        return sets

    def _start(self) -> None:
        """Get a first good set, so that a time limit has something to return."""
        for _ in range(64):
            piece = self.space.improver(NO_SET, _FIRST_WALK, 0)()
            self._take_in([piece])
            if len(piece.found) or self.run.deadline.expired:
                return

    def _walk_briefly(self, work: int = _BRIEF_WALK) -> None:
        self._take_in([self.space.improver(self._cost_to_beat(), work, NO_SET)()])

    def _try_one_pass(self) -> None:
        """Where conflicts are sparse or a set needs most columns, one slice often settles all."""
        self.space.start_pass(self._set_size())
        if not self.space.gradual and 2 * self._set_size() <= len(self.space.costs):
            self._run_pass()
            return
        lanes, self._void = [self._root()], False
        if self._explore(lanes, self.upper - 1, every=False) and not (lanes or self._void):
            self.lower = self.upper

    def _run_pass(self) -> None:
        """Raise the lower bound by a step, or else settle one independent part of the columns."""
        if self.space.gradual:
            self._walk_briefly()
        self.space.start_pass(self._set_size())
        parts = self._parts()
        if self.best is not None:
            for part in parts:
                if self.space.cost_of(self.best & part) > self._floors.get(part.tobytes(), 0):
                    rest = self.best & ~part
                    if (bound := self._refute(rest, part, self.upper - 1)) is not None:
                        self._floors[part.tobytes()] = bound - self.space.cost_of(rest)
                    return
        settled = np.bitwise_or.reduce([np.zeros_like(self._open), *parts])
        chosen, n_before = settled if self.best is None else self.best & settled, self._n_slices
        if (bound := self._refute(chosen, self._open & ~settled, self._next_limit())) is not None:
            self._raise_lower(bound)
            self._adapt_stride(self._n_slices - n_before)

    def _refute(self, chosen: Bits, open_columns: Bits, limit: int) -> int | None:
        """Search below a node, and return a cost that its sets reach. None if nothing is proved."""
        lanes, self._void = [np.array([[chosen, open_columns]])], False
        divided = self._n_slices >= _SLICES_BEFORE_PARTS
        while lanes and not self.finished:
            self._hand_over()
            if self.finished or self._must_stop:
                return None
            if self._explore(lanes, min(limit, self.upper - 1), every=False) is None or self._void:
                return None
            if not divided and self._n_slices >= _SLICES_BEFORE_PARTS and self.space.gradual:
                divided = True
                if self._parts():
                    return None
        return min(limit + 1, self.upper)

    def _parts(self) -> list[Bits]:
        """Parts are worth their passes only in a long search, and a size limit ties them."""
        tied = self._uneven and self.max_size < len(self.space.costs)
        worthwhile = self.space.gradual and self._n_slices >= _SLICES_BEFORE_PARTS
        return self.space.parts() if worthwhile and not tied and self.best is not None else []

    def _next_limit(self) -> int:
        """Some columns' worth; with uneven costs, a step that keeps the passes few."""
        step = max(1, self._cheapest, self.lower // 4 if self._uneven else 0)
        return self.lower + self._stride * step - 1

    def _adapt_stride(self, n_slices: int) -> None:
        """Aim for passes that grow about fourfold, so that all but the last cost little."""
        if self.space.gradual:
            cheap = n_slices <= 4 * self._n_last_pass
            self._stride = self._stride + 1 if cheap else max(1, self._stride // 2)
            self._n_last_pass = n_slices

    def _root(self) -> Bits:
        return np.array([[np.zeros_like(self._open), self._open]])

    def _cost_to_beat(self) -> int:
        return NO_SET if self.best is None else self.upper

    def _set_size(self) -> int:
        return self.max_size if self.best is None else int(np.bitwise_count(self.best).sum())

    def _explore(self, lanes: list[Bits], limit: int, *, every: bool) -> list[Slice] | None:
        """Run one round, and leave the unfinished stacks in `lanes`. None if time ran out."""
        n_tasks = tasks_per_round(self._n_slices)
        work = self.run.work_per_task(self._n_slices, len(self.space.rows.labels))
        walks = not every and n_tasks >= 4
        spread(lanes, n_tasks - walks)
        goal = Goal(limit, self.max_size, every, work)
        tasks = [self.space.explorer(goal, nodes) for nodes in lanes]
        if walks:
            # While the bounds are far apart, a proof is far off and a better set is worth more,
            # and most of all while the walk keeps finding them.
            share = min(8, n_tasks // 4) if self.upper > 1.1 * self.lower + 2 else 1
            if self._n_slices < 2 * self._improved_at:
                share = min(16, n_tasks)
            tasks.insert(0, self.space.improver(self._cost_to_beat(), work * share, NO_SET))
        slices, self._n_tasks = self.run.slices_of(tasks), self._n_tasks + len(tasks)
        self._take_in(slices)
        lanes[:] = [piece.nodes for piece in slices if piece.nodes is not None and len(piece.nodes)]
        self._n_slices += len(lanes)  # those that used up their work
        return slices if len(slices) == len(tasks) else None

    def _take_in(self, slices: list[Slice]) -> None:
        for piece in slices:
            if len(piece.found):
                self.offer(piece.found[-1])
        self._void |= not self.space.learn(slices)
        if self.run.on_bounds:
            self.run.on_bounds(self.lower, None if self.best is None else self.upper)

    def offer(self, columns: Bits) -> None:
        """Take an accepted set as the best, if it is."""
        cost = self.space.cost_of(columns)
        if cost < self.upper and np.bitwise_count(columns).sum() <= self.max_size:
            self.best, self.upper, self._improved_at = columns.copy(), cost, self._n_slices


def tasks_per_round(n_slices: int) -> int:
    """Short searches stay in one lane; long ones widen so that threads have work."""
    return min(_MAX_TASKS, 1 << max(0, (n_slices // 2).bit_length() - 1))


def spread(lanes: list[Bits], n_lanes: int) -> None:
    """Start new lanes with the nodes nearest the root, which have the most below them."""
    while len(lanes) < n_lanes:
        deepest = max(range(len(lanes)), key=lambda lane: len(lanes[lane]))
        nodes = lanes[deepest]
        if len(nodes) == 1:
            return
        lanes[deepest] = nodes[1:]
        lanes.append(nodes[:1])


def _run_in_time(deadline: Deadline, task: Task) -> Slice | None:
    return None if deadline.expired else task()
