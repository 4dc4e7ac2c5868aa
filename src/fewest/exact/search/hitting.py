"""The search space of exact determination: sets that hit every conflict."""

from collections import deque
from collections.abc import Callable
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from fewest.core.bitsets import Bits
from fewest.exact.search.checker import Checker, clashing_pair, new_checker
from fewest.exact.search.dense import explore, packing_bound
from fewest.exact.search.graph import explore_graph, neighbours_in
from fewest.exact.search.local_search import new_walk, walk_on
from fewest.exact.search.pool import (
    all_conflicts,
    conflicts_of,
    parts_of,
    sizes_of,
    tidy,
    tidy_thoroughly,
)
from fewest.exact.search.rows import PackedRows, Pairs
from fewest.exact.search.space import NO_PAIRS, Goal, Slice, Task
from fewest.exact.search.sparse import explore_sparse

_MAX_POOL_WORDS = 2**17
_MAX_PATH_WORDS = 2**11  # a set's size times its words, which the dense search stores per conflict
_FEW_ROWS = 2048  # so that the checks of void passes cost little
_MAX_VERTICES = 2048
_MIN_SPARSE_SIZE = 12
_MAX_SPARSE_SHARE = 0.12
_SEEDS_PER_COLUMN = 4


class HittingSpace:
    """Holds the conflicts known so far, and makes the tasks that use and add to them.

    The search starts with the method for dense conflicts and small sets, and changes to one for
    sparse conflicts if that does not finish at once. Their rules of dominance hold only for one
    pool, so a pass keeps the pool that it began with, and is void if a set slips through it.

    Attributes
    ----------
    pairs : deque of arrays
        The pairs of rows behind the latest conflicts.
    """

    def __init__(self, rows: PackedRows, costs: NDArray[np.int64]) -> None:
        self.rows, self.costs = rows, costs
        self.pool = np.empty((len(rows.kept), 0), dtype=np.uint64)
        self.pairs: deque[Pairs] = deque(maxlen=256)
        self.gradual = False
        self._n_tidy = self._n_thorough = self._set_size = 0
        self._parts: list[Bits] | None = None
        self._walk = new_walk(self.pool, len(costs))
        self._sparse_pass: Callable[[Goal, Bits], Slice] | None = None

    @cached_property
    def checker(self) -> Checker:
        return new_checker(self.rows)

    def accepts(self, columns: Bits) -> bool:
        return clashing_pair(self.checker, columns) is None

    def lower_bound(self) -> int:
        return packing_bound(self.pool, self.costs)

    def start_pass(self, set_size: int) -> None:
        self._set_size = set_size
        if not self.gradual and self._is_plainly_sparse():
            self._turn_sparse()
        if not self.gradual or (self._sparse_pass and self.pool.shape[1] == self._n_thorough):
            return
        self.pool = tidy(self.pool) if self._is_graph() else tidy_thoroughly(self.pool)
        self._n_tidy = self._n_thorough = self.pool.shape[1]
        self._parts = None
        if self._is_graph():
            neighbours = neighbours_in(self.pool, len(self.costs))
            self._sparse_pass = partial(explore_graph, self.rows, neighbours)
        else:
            self._sparse_pass = partial(explore_sparse, self.rows, self.pool, self.costs)

    def parts(self) -> list[Bits]:
        if self._parts is None:
            self._parts = parts_of(self.pool, len(self.costs))
        return self._parts

    def explorer(self, goal: Goal, nodes: Bits) -> Task:
        if self._sparse_pass and not goal.every:
            return partial(self._sparse_pass, goal, nodes)
        method = explore_sparse if self.gradual else explore
        return partial(method, self.rows, self.pool, self.costs, goal, nodes)

    def improver(self, cost_to_beat: int, work: int, patience: int) -> Task:
        walk = self._walk._replace(best_cost=min(cost_to_beat, self._walk.best_cost))
        return partial(walk_on, self.rows, self.costs, walk, work, patience)

    def learn(self, slices: list[Slice]) -> bool:
        void = unfinished = False
        for piece in slices:
            self._walk = piece.walk or self._walk
            if piece.nodes is not None:
                void |= self.gradual and len(piece.pairs) > 0
                unfinished |= len(piece.nodes) > 0
        self._add(np.concatenate([piece.pairs for piece in slices] or [NO_PAIRS]))
        if unfinished and not self.gradual and self._looks_sparse():
            self._turn_sparse()
            return False
        return not void

    def _add(self, pairs: Pairs) -> None:
        if not len(pairs):
            return
        self.pairs.append(pairs)
        self.pool = np.concatenate([self.pool, conflicts_of(self.rows, pairs)], axis=1)
        if not self.gradual and self.pool.shape[1] > 1.1 * self._n_tidy:
            most = max(4096, _MAX_POOL_WORDS // len(self.pool))
            self.pool = np.ascontiguousarray(tidy(self.pool)[:, :most])
            self._n_tidy = self.pool.shape[1]

    def _is_plainly_sparse(self) -> bool:
        """Whether the dense method is not even worth a first slice."""
        if self._set_size < _MIN_SPARSE_SIZE:
            return False
        path_words = self._set_size * len(self.pool)
        if path_words > _MAX_PATH_WORDS // 8:
            return path_words > _MAX_PATH_WORDS or self._looks_sparse()
        return len(self.rows.labels) <= _FEW_ROWS and sizes_of(self.pool).max(initial=0) == 2

    def _looks_sparse(self) -> bool:
        sizes = sizes_of(self.pool[:, : 2 * len(self.costs)])
        largest = max(4, _MAX_SPARSE_SHARE * len(self.costs))
        return self._set_size >= _MIN_SPARSE_SIZE and sizes.sum() <= largest * len(sizes)

    def _turn_sparse(self) -> None:
        """Where all pairs of rows can be listed, the smallest of them save many void passes."""
        self.gradual = True
        if listed := all_conflicts(self.rows):
            sizes = sizes_of(listed[0])
            wanted = max(np.count_nonzero(sizes <= 2), _SEEDS_PER_COLUMN * len(self.costs))
            self._add(listed[1][np.argsort(sizes, kind="stable")[:wanted]])

    def _is_graph(self) -> bool:
        small = len(self.costs) <= _MAX_VERTICES and (self.costs == 1).all()
        return bool(small and (sizes_of(self.pool) <= 2).all())
