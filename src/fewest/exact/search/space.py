"""What the search loop asks of the sets that it chooses among, one slice of work at a time.

A node is two bitsets: the columns chosen, and those still open. A stack of nodes is all the state
that a search has, so any slice can run on any thread or machine.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewest.core.bitsets import Bits, copy_bits, unpack
from fewest.core.jit import inner_kernel
from fewest.core.run import Deadline
from fewest.exact.search.rows import PackedRows, Pairs

CHOSEN, OPEN = 0, 1
NO_SET = 1 << 62
"""The cost to beat while no set is known."""
NO_PAIRS = np.empty((0, 2), dtype=np.int32)
_MAX_FOUND_PER_SLICE = 4096


class Goal(NamedTuple):
    """What a slice looks for, and how much work it may do, in about nanoseconds.

    With `every`, it reports all sets within the limits; otherwise each set that it finds lowers
    the limit of cost.
    """

    max_cost: int
    max_size: int
    every: bool
    work: int


class Frontier(NamedTuple):
    """A kernel's stack of nodes and the sets that it found; `counts` has the length of each."""

    nodes: Bits
    found: Bits
    counts: NDArray[np.int64]


class Slice(NamedTuple):
    """The outcome of one task: sets found, nodes left, and what its space can learn from it.

    `pairs` are the rows behind the `conflicts` that it met. Only an improver leaves no nodes, and
    `walk` is where the next one goes on from.
    """

    found: Bits
    nodes: Bits | None = None
    pairs: Pairs = NO_PAIRS
    conflicts: Bits | None = None
    walk: Any = None


def new_frontier(nodes: Bits, depth: int, goal: Goal) -> Frontier:
    roomy = np.empty((len(nodes) + depth + 1, *nodes.shape[1:]), dtype=np.uint64)
    roomy[: len(nodes)] = nodes
    found = np.empty((_MAX_FOUND_PER_SLICE if goal.every else 1, nodes.shape[2]), dtype=np.uint64)
    return Frontier(roomy, found, np.array([len(nodes), 0]))


def slice_of(frontier: Frontier, *missed: Any) -> Slice:
    n_nodes, n_found = frontier.counts
    return Slice(frontier.found[:n_found], frontier.nodes[:n_nodes], *missed)


def depth_for(costs: NDArray[np.int64], goal: Goal, nodes: Bits) -> int:
    """The size of the largest set that the goal allows, or that a node already has."""
    affordable = np.searchsorted(np.cumsum(np.sort(costs)), goal.max_cost, side="right")
    deepest = np.bitwise_count(nodes[:, CHOSEN]).sum(axis=1).max()
    return max(min(int(affordable), goal.max_size), int(deepest))


@inner_kernel
def push(frontier: Frontier, chosen: Bits, open_columns: Bits) -> None:
    copy_bits(chosen, frontier.nodes[frontier.counts[0], CHOSEN])
    copy_bits(open_columns, frontier.nodes[frontier.counts[0], OPEN])
    frontier.counts[0] += 1


@inner_kernel
def report(frontier: Frontier, chosen: Bits) -> None:
    """Record a set. With room for only one, it replaces the dearer one before it."""
    place = min(frontier.counts[1], len(frontier.found) - 1)
    copy_bits(chosen, frontier.found[place])
    frontier.counts[1] = place + 1


Task = Callable[[], Slice]


class SearchSpace(ABC):
    """The sets to choose among. A superset of an accepted set is accepted too.

    It is `gradual` while one more column adds little to the work of a pass. `max_errors` is None
    where sets must determine the labels exactly.
    """

    rows: PackedRows
    costs: NDArray[np.int64]
    gradual = False
    max_errors: int | None = None

    @abstractmethod
    def objection(self, columns: Bits) -> tuple[int, int] | int | None:
        """Two rows that a set does not separate, or its errors if too many; None if accepted."""

    @abstractmethod
    def explorer(self, goal: Goal, nodes: Bits) -> Task:
        """A task that searches below a stack of nodes."""

    @abstractmethod
    def improver(self, cost_to_beat: int, work: int, patience: int) -> Task:
        """A task that looks for a cheaper set by any means."""

    @abstractmethod
    def learn(self, slices: list[Slice]) -> bool:
        """Take in one round's tasks. False if their pass has to begin again to prove anything."""

    def accepts(self, columns: Bits) -> bool:
        return self.objection(columns) is None

    def cost_of(self, columns: Bits) -> int:
        return int(self.costs[unpack(columns, len(self.costs))].sum())

    def lower_bound(self) -> int:
        """A cost that every accepted set reaches, from what is known without searching."""
        return 0

    def start_pass(self, set_size: int) -> None:
        """Choose how to search from the root, for sets of up to about this size."""
        return

    def parts(self) -> list[Bits]:
        """Sets of columns whose choice, as far as this pass knows, has no bearing on the others."""
        return []

    def relax(
        self, best: Bits, lower: int, n_slices: int, deadline: Deadline
    ) -> tuple[int, Slice] | None:
        """A lower bound, and perhaps a better set, from another solver if it is now its turn."""
        return None

    def witnesses(self, columns: Bits) -> dict[int, tuple[int, int]]:
        """For some columns of a set, the `objection` to leaving one out, where that is at hand."""
        return {}
