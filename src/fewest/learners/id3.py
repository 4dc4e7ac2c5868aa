"""Quinlan's ID3 (1986): split on every value of the column that gains the most information."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewest.core.jit import inner_kernel, kernel

Ints = NDArray[np.int64]
_PARENT, _CODE, _COLUMN, _START, _STOP = range(5)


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

    def nodes_of(self, codes: NDArray[np.int32]) -> Ints:
        """Where each row stops: at a leaf, or at a node with no branch for its code."""
        stride = max(self.codes.max(), codes.max()) + 2  # leaves a gap for the unseen code, -1
        branches = self.parents * stride + self.codes
        nodes, moving = np.zeros(len(codes), dtype=np.int64), np.arange(len(codes))
        while len(moving := moving[self.columns[nodes[moving]] >= 0]):
            wanted = nodes[moving] * stride + codes[moving, self.columns[nodes[moving]]]
            children = np.searchsorted(branches, wanted).clip(max=len(branches) - 1)
            known = branches[children] == wanted
            moving = moving[known]
            nodes[moving] = children[known]
        return nodes

    def leaves(self) -> Iterator[tuple[list[tuple[int, int]], NDArray[np.int32]]]:
        """Each leaf's tests, as pairs of column and code from the root down, and its counts."""
        tests: list[list[tuple[int, int]]] = [[]]
        for parent, code in zip(self.parents[1:].tolist(), self.codes[1:].tolist(), strict=True):
            tests.append([*tests[parent], (int(self.columns[parent]), code)])
        for leaf in sorted(np.flatnonzero(self.columns < 0).tolist(), key=tests.__getitem__):
            yield tests[leaf], self.counts[leaf]


def grow_tree(codes: NDArray[Any], labels: Ints) -> Tree:
    """Split until each node has one label, or rows that no column tells apart."""
    by_column = np.ascontiguousarray(codes.T, dtype=np.int32)
    sizes = np.arange(len(labels) + 1.0)
    n_log_n = sizes * np.log(np.maximum(sizes, 1))
    cells = np.zeros((by_column.max() + 1, labels.max() + 2), dtype=np.int64)
    nodes = np.full((2 * len(labels), 5), -1, dtype=np.int64)
    counts = np.zeros((len(nodes), labels.max() + 1), dtype=np.int32)
    n_nodes = _grow(by_column, labels, n_log_n, cells, nodes, counts)
    parents, node_codes, columns = nodes[:n_nodes, :_START].T.copy()
    return Tree(parents, node_codes, columns, counts[:n_nodes].copy())


@kernel
def _grow(
    codes: NDArray[np.int32],
    labels: Ints,
    n_log_n: NDArray[np.float64],
    cells: Ints,
    nodes: Ints,
    counts: NDArray[np.int32],
) -> int:
    """A node's rows are `order[start:stop]`. `cells` is all zeros between uses."""
    order, spare = np.arange(len(labels)), np.empty(len(labels), dtype=np.int64)
    nodes[0, _START], nodes[0, _STOP] = 0, len(labels)
    node, n_nodes = 0, 1
    while node < n_nodes:
        rows = order[nodes[node, _START] : nodes[node, _STOP]]
        for row in rows:
            counts[node, labels[row]] += 1
        least = np.inf
        for column in range(len(codes) if counts[node, labels[rows[0]]] < len(rows) else 0):
            entropy = _entropy_left(codes[column], labels, rows, n_log_n, cells)
            if entropy < least - 1e-9:
                nodes[node, _COLUMN], least = column, entropy
        if nodes[node, _COLUMN] >= 0:
            n_nodes = _add_children(
                codes[nodes[node, _COLUMN]], rows, spare, cells, nodes, node, n_nodes
            )
        node += 1
    return n_nodes


@inner_kernel
def _entropy_left(
    codes: NDArray[np.int32], labels: Ints, rows: Ints, n_log_n: NDArray[np.float64], cells: Ints
) -> float:
    """The rows times the entropy of the label given the column; infinite if it is constant."""
    total = cells.shape[1] - 1
    for row in rows:
        cells[codes[row], labels[row]] += 1
        cells[codes[row], total] += 1
    entropy = np.inf if cells[codes[rows[0]], total] == len(rows) else 0.0
    for row in rows:
        entropy += n_log_n[cells[codes[row], total]] - n_log_n[cells[codes[row], labels[row]]]
        cells[codes[row], total] = cells[codes[row], labels[row]] = 0
    return entropy


@inner_kernel
def _add_children(
    codes: NDArray[np.int32], rows: Ints, spare: Ints, cells: Ints, nodes: Ints, node: int, n: int
) -> int:
    """Sort a node's rows by code, and add a node for each code. Returns the new count."""
    first, place, offset = n, 0, nodes[node, _START]
    for row in rows:
        cells[codes[row], 0] += 1
    for code in range(len(cells)):
        size = cells[code, 0]
        if size:
            nodes[n, _PARENT], nodes[n, _CODE] = node, code
            nodes[n, _START], nodes[n, _STOP] = offset + place, offset + place + size
            cells[code, 0] = place
            place += size
            n += 1
    for row in rows:
        spare[cells[codes[row], 0]] = row
        cells[codes[row], 0] += 1
    for place in range(len(rows)):
        rows[place] = spare[place]
    for child in range(first, n):
        cells[nodes[child, _CODE], 0] = 0
    return n
