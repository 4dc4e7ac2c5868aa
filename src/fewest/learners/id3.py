"""A tree that ID3 has grown, and the way of rows through it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewest.core.jit import lean_kernel

Ints = NDArray[np.int64]


@dataclass(frozen=True)
class Tree:
    """Nodes in breadth-first order from the root, with siblings in order of code.

    Attributes
    ----------
    parents, codes : ndarray of shape (n_nodes,)
        Each node's parent, and the code that leads from there to it; -1 at the root.
    columns : ndarray of shape (n_nodes,)
        The column that a node splits on; -1 at a leaf.
    counts : ndarray of shape (n_nodes, n_classes)
        The training rows that reach a node.
    """

    parents: Ints
    codes: Ints
    columns: Ints
    counts: NDArray[np.int32]

    @cached_property
    def columns_used(self) -> list[int]:
        return np.unique(self.columns[self.columns >= 0]).tolist()

    @cached_property
    def majorities(self) -> Ints:
        """The commonest label at each node."""
        return self.counts.argmax(axis=1)

    def nodes_of(self, codes: NDArray[Any]) -> Ints:
        """Where each row stops, given its codes in `columns_used`: at a leaf, or an unseen code."""
        nodes = np.zeros(len(codes), dtype=np.int64)
        _descend(codes, *self._branches, self.codes, nodes)
        return nodes

    def shares(self, nodes: Ints) -> NDArray[np.float64]:
        """The distribution of labels at each of these nodes."""
        if len(nodes) > 2 * len(self.counts):
            return (self.counts / self._sizes).take(nodes, axis=0)
        return self.counts.take(nodes, axis=0) / self._sizes.take(nodes, axis=0)

    @cached_property
    def _sizes(self) -> NDArray[np.float64]:
        return self.counts.sum(axis=1, keepdims=True, dtype=float)

    @cached_property
    def _branches(self) -> tuple[Ints, Ints]:
        """Per node: its column's place among those used, and the first of its children."""
        places = np.where(self.columns < 0, -1, np.searchsorted(self.columns_used, self.columns))
        return places, np.searchsorted(self.parents, np.arange(len(self.parents) + 1))

    def leaves(self) -> Iterator[tuple[list[tuple[int, int]], NDArray[np.int32]]]:
        """Each leaf's tests, as pairs of column and code from the root down, and its counts."""
        tests: list[list[tuple[int, int]]] = [[]]
        for parent, code in zip(self.parents[1:].tolist(), self.codes[1:].tolist(), strict=True):
            tests.append([*tests[parent], (int(self.columns[parent]), code)])
        for leaf in sorted(np.flatnonzero(self.columns < 0).tolist(), key=tests.__getitem__):
            yield tests[leaf], self.counts[leaf]


@lean_kernel
def _descend(
    codes: NDArray[Any], places: Ints, first_children: Ints, node_codes: Ints, nodes: Ints
) -> None:
    for row in range(len(nodes)):
        node = 0
        while places[node] >= 0:
            code, child = codes[row, places[node]], first_children[node]
            # Siblings' codes rise, so the child is at most `code` places on, and most often there.
            last = min(child + max(code, 0), first_children[node + 1] - 1)
            while node_codes[last] > code and child < last:
                middle = (child + last) // 2
                child, last = (middle + 1, last) if node_codes[middle] < code else (child, middle)
            if node_codes[last] != code:
                break
            node = last
        nodes[row] = node
