"""The search space of exact determination: sets that hit every conflict."""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from fewest.core.bitsets import Bits
from fewest.exact.branching import explore, packing_bound
from fewest.exact.conflicts import Checker, clashing_pair, new_checker, tidy
from fewest.exact.frontier import Goal, Slice
from fewest.exact.local_search import Walk, new_walk, walk_on
from fewest.exact.rows import Rows

_MAX_POOL_WORDS = 2**17


class HittingSpace:
    """Holds the conflicts known so far, and makes the tasks that use and add to them."""

    def __init__(self, rows: Rows, costs: NDArray[np.int64]) -> None:
        self.rows, self.costs = rows, costs
        self.pool = np.empty((len(rows.kept), 0), dtype=np.uint64)
        self._n_tidy = 0
        self._walk = new_walk(self.pool, len(costs))

    @cached_property
    def checker(self) -> Checker:
        return new_checker(self.rows)

    def accepts(self, columns: Bits) -> bool:
        return clashing_pair(self.checker, columns) is None

    def lower_bound(self) -> int:
        return packing_bound(self.pool, self.costs)

    def explorer(self, goal: Goal, nodes: Bits) -> Callable[[], Slice]:
        return partial(explore, self.rows, self.pool, self.costs, goal, nodes)

    def improver(self, cost_to_beat: int, work: int, patience: int) -> Callable[[], Slice]:
        walk = self._walk._replace(best_cost=min(cost_to_beat, self._walk.best_cost))
        return partial(walk_on, self.rows, self.costs, walk, work, patience)

    def learn(self, slices: list[Slice]) -> None:
        pools = [self.pool]
        for piece in slices:
            if isinstance(piece.lesson, Walk):
                pools.append(piece.lesson.pool[:, len(self._walk.weights) :])
                self._walk = piece.lesson
            else:
                pools.append(piece.lesson)
        self.pool = np.concatenate(pools, axis=1)
        if self.pool.shape[1] > 1.1 * self._n_tidy:
            most = max(4096, _MAX_POOL_WORDS // len(self.pool))
            self.pool = np.ascontiguousarray(tidy(self.pool)[:, :most])
            self._n_tidy = self.pool.shape[1]
