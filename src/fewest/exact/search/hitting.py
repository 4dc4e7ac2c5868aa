"""The search space of exact determination: sets that hit every conflict."""

import sys
from collections.abc import Callable
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from fewest.core.bitsets import Bits
from fewest.core.run import Deadline
from fewest.exact.search.checker import PATIENCE, Checker, check, logged, new_checker
from fewest.exact.search.dense import explore, packing_bound
from fewest.exact.search.graph import explore_graph, neighbours_in
from fewest.exact.search.integer_program import MAX_TOTAL_COST, solve_program
from fewest.exact.search.local_search import new_walk, walk_on
from fewest.exact.search.pool import (
    Demands,
    all_pairs,
    demands_of,
    members_in,
    parts_of,
    sizes_of,
    tidy,
)
from fewest.exact.search.rows import PackedRows, Pairs
from fewest.exact.search.space import NO_PAIRS, Goal, SearchSpace, Slice, Task
from fewest.exact.search.sparse import explore_sparse

_MAX_POOL_WORDS = 2**17
_MAX_PATH_WORDS = 2**11  # a set's size times its words, which the dense search stores per conflict
_FEW_ROWS = 2048  # so that the checks of void passes cost little
_MAX_VERTICES = 2048
_MIN_SPARSE_SIZE = 12
_MAX_SPARSE_SHARE = 0.12
_SEEDS_PER_COLUMN = 4
_LATE_TURN = 48  # slices, or about a third of a second
_MEMBERS_PER_SLICE, _GROWTH = 500, 8  # of the conflicts that HiGHS is given, at first and at most
_RECENT, _MISSED_PER_ANSWER = 256, 12
_MAX_PAIRS = 20_000  # among which witnesses are sought
_NODES = 50  # for HiGHS at the least, where pairs must be separated more than once


class HittingSpace(SearchSpace):
    """Holds the conflicts known so far, and makes the tasks that use and add to them.

    The search starts with the method for dense conflicts and small sets, and changes to one for
    sparse conflicts if that does not finish at once. Their rules of dominance hold only for one
    pool, so a pass keeps the pool that it began with, and is void if a set slips through it.

    Attributes
    ----------
    pairs : list of arrays
        The pairs of rows behind the conflicts, on which the lower bound rests.
    """

    def __init__(self, rows: PackedRows, costs: NDArray[np.int64]) -> None:
        self.rows, self.costs = rows, costs
        self.pool = np.empty((len(rows.kept), 0), dtype=np.uint64)
        self.pairs: list[Pairs] = [NO_PAIRS]
        self._n_tidy = self._n_thorough = self._set_size = 0
        self._parts: list[Bits] | None = None
        self._walk = new_walk(self.pool, len(costs))
        # HiGHS is quick on the few conflicts that decide a panel, and needs seconds on others.
        self._next_turn, self._missed = 1 if len(costs) > len(rows.labels) else _LATE_TURN, NO_PAIRS
        if rows.min_separation > 1:  # which only it can bound well
            self._next_turn = 0
        if costs.sum() > MAX_TOTAL_COST:
            self._next_turn = sys.maxsize
        self._sparse_pass: Callable[[Goal, Bits], Slice] | None = None

    @cached_property
    def checker(self) -> Checker:
        return new_checker(self.rows)

    def objection(self, columns: Bits) -> tuple[int, int] | None:
        if not check(self.checker, columns, 1):
            return None
        row, other = logged(self.checker)[0][-1].tolist()
        return row, other

    def witnesses(self, columns: Bits) -> dict[int, tuple[int, int]]:
        """The conflicts that prove a set cheapest include a witness for each of its columns."""
        recent = np.concatenate(self.pairs[-_RECENT:])[-_MAX_PAIRS:]
        pairs, pool, needs = demands_of(self.rows, recent)
        (tight,) = (sizes_of(pool := pool & columns[:, None]) == needs).nonzero()
        conflicts, members = members_in(pool[:, tight])
        members, firsts = np.unique(members, return_index=True)
        found = map(tuple, pairs[tight[conflicts[firsts]]].tolist())
        return dict(zip(members.tolist(), found, strict=True))

    def lower_bound(self) -> int:
        return packing_bound(self.pool, self.costs)

    def start_pass(self, set_size: int) -> None:
        self._set_size = set_size
        if not self.gradual and self._is_plainly_sparse():
            self._turn_sparse()
        if not self.gradual or (self._sparse_pass and self.pool.shape[1] == self._n_thorough):
            return
        self.pool = tidy(self.pool, thoroughly=not self._is_graph())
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

    def relax(
        self, best: Bits, lower: int, n_slices: int, deadline: Deadline
    ) -> tuple[int, Slice] | None:
        """Let HiGHS solve for the smallest conflicts, and those that its earlier answers missed.

        Its turn lasts while it solves them all, keeps up with the bound, and they stay few.
        """
        if n_slices < self._next_turn or (self.gradual and self._is_graph()):
            return None
        room, is_multiple = _MEMBERS_PER_SLICE * (4 + n_slices), self.rows.min_separation > 1
        _, pool, needs = self._program(room)
        # An equal share of every column may meet large conflicts too cheaply for a good bound.
        share = (needs / sizes_of(pool)).max(initial=0)
        if not self.gradual and share * self.costs.sum() < self.cost_of(best):
            self._next_turn = max(8, 8 * n_slices)
            return None
        n_nodes = max(_NODES if is_multiple else 1, (n_slices // _LATE_TURN) ** 2)
        bound, found = solve_program(pool, needs, self.costs, best, n_nodes, deadline)
        is_valid = not check(checker := new_checker(self.rows), found, PATIENCE)
        self._missed = np.concatenate([self._missed, logged(checker)[0][:_MISSED_PER_ANSWER]])
        has_room = is_multiple or sizes_of(pool).sum() < _GROWTH * room
        if self.cost_of(found) == bound >= lower and has_room and not is_valid:
            self._walk = self._walk._replace(chosen=found)  # which is often a few swaps from done
        else:
            self._next_turn = max(_LATE_TURN, n_slices * (8 if bound >= lower else 32))
        return bound, Slice(found[None][: int(is_valid)], None, *logged(checker))

    def _program(self, n_members: int) -> Demands:
        pairs = np.unique(np.sort(np.concatenate(self.pairs[-_RECENT:])).view(np.int64))
        known = self._smallest(pairs.view(np.int32).reshape(-1, 2), n_members)
        n_first = 1 + np.searchsorted(np.cumsum(sizes_of(known.pool)), n_members)
        return demands_of(self.rows, np.concatenate([known.pairs[:n_first], self._missed]))

    def learn(self, slices: list[Slice]) -> bool:
        void = unfinished = False
        for piece in slices:
            self._walk = piece.walk or self._walk
            if piece.nodes is not None:
                void |= self.gradual and len(piece.pairs) > 0
                unfinished |= len(piece.nodes) > 0
        if met := [(piece.pairs, piece.conflicts) for piece in slices if len(piece.pairs)]:
            pairs, conflicts = map(np.concatenate, zip(*met, strict=True))
            self._add(pairs, conflicts.T)
        if unfinished and not self.gradual and self._looks_sparse():
            self._turn_sparse()
            return False
        return not void

    def _add(self, pairs: Pairs, pool: Bits) -> None:
        self.pairs.append(pairs)
        self.pool = np.ascontiguousarray(np.concatenate([self.pool, pool], axis=1))
        if not self.gradual and self.pool.shape[1] > 1.1 * self._n_tidy:
            most = max(4096, _MAX_POOL_WORDS // len(self.pool))
            self.pool = np.ascontiguousarray(tidy(self.pool, thoroughly=False)[:, :most])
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
        if (pairs := all_pairs(self.rows)) is not None:
            self._add(*self._smallest(pairs, _SEEDS_PER_COLUMN * len(self.costs))[:2])

    def _smallest(self, pairs: Pairs, n_wanted: int) -> Demands:
        demands = demands_of(self.rows, pairs)
        sizes = sizes_of(demands.pool)
        n_wanted = max(int(np.count_nonzero(sizes <= 2)), n_wanted)
        return demands.take(np.argsort(sizes, kind="stable")[:n_wanted])

    def _is_graph(self) -> bool:
        small = len(self.costs) <= _MAX_VERTICES and (self.costs == 1).all()
        return bool(small and (sizes_of(self.pool) <= 2).all())
