"""Quinlan's ID3 tree (1986), which splits on every value of the most informative column."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewest.core.jit import inner_kernel, lean_kernel

Ints = NDArray[np.int64]

_PARENT, _CODE, _COLUMN, _START, _STOP = range(5)
_TIE = 1e-9
_CELLS_PER_SLICE = 2**24


@dataclass(frozen=True)
class ID3Tree:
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


class _Examples(NamedTuple):
    codes: NDArray[Any]  # by column
    n_levels: Ints
    labels: Ints
    n_log_n: NDArray[np.float64]
    rare_rows: Ints  # where a column that is mostly 0 is not, column after column
    rare_starts: Ints


class _Growth(NamedTuple):
    """A node's rows are `order[start:stop]`. `cells` is all zeros between uses."""

    nodes: Ints
    counts: NDArray[np.int32]
    order: Ints
    spare: Ints  # the labels of the node's rows, then room to sort them
    homes: Ints  # per row: its deepest node so far
    cells: NDArray[np.int32]  # per code: the rows of each label, then of all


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


def grow_tree(blocks: list[NDArray[Any]], labels: Ints) -> ID3Tree:
    """Split until each node has one label, or rows that none of the blocks' columns tell apart."""
    n_rows, n_labels = len(labels), labels.max() + 1
    examples = _examples(blocks, labels)
    growth = _Growth(
        np.empty((2 * n_rows, 5), dtype=np.int64),
        np.zeros((2 * n_rows, n_labels), dtype=np.int32),
        np.arange(n_rows),
        np.empty(n_rows, dtype=np.int64),
        np.zeros(n_rows, dtype=np.int64),
        np.zeros((examples.n_levels.max(), n_labels + 1), dtype=np.int32),
    )
    growth.nodes[0] = -1, -1, -1, 0, n_rows
    n_done, n_nodes = 0, 1
    while n_done < n_nodes:
        n_done, n_nodes = _grow(examples, growth, n_done, n_nodes)
    parents, codes, columns = growth.nodes[:n_nodes, :_START].T.copy()
    return ID3Tree(parents, codes, columns, growth.counts[:n_nodes].copy())


def _examples(blocks: list[NDArray[Any]], labels: Ints) -> _Examples:
    n_rows, sizes = len(labels), np.arange(len(labels) + 1.0)
    n_levels = np.concatenate([codes.max(axis=0) for codes in blocks]).astype(np.int64) + 1
    codes = np.empty((len(n_levels), n_rows), np.uint8 if n_levels.max() <= 256 else np.int32)
    np.concatenate([block.T for block in blocks], out=codes, casting="unsafe")
    rare = [
        (column != 0).nonzero()[0] if 8 * np.count_nonzero(column) < n_rows else labels[:0]
        for column in codes
    ]
    starts = np.cumsum([0, *map(len, rare)])
    n_log_n = sizes * np.log(np.maximum(sizes, 1))
    return _Examples(codes, n_levels, labels, n_log_n, np.concatenate(rare), starts)


@lean_kernel
def _grow(examples: _Examples, growth: _Growth, node: int, n_nodes: int) -> tuple[int, int]:
    """Split some nodes from this one on, then let Python hear of Ctrl-C."""
    nodes, counts, n_cells = growth.nodes, growth.counts, 0
    while node < n_nodes and n_cells < _CELLS_PER_SLICE:
        rows = growth.order[nodes[node, _START] : nodes[node, _STOP]]
        labels = growth.spare[: len(rows)]
        for i in range(len(rows)):
            labels[i] = examples.labels[rows[i]]
            counts[node, labels[i]] += 1
            growth.homes[rows[i]] = node
        least = 0.0 if counts[node, labels[0]] == len(rows) else np.inf
        for column in range(len(examples.codes)):
            if least < _TIE:  # no later column can do better
                break
            if examples.n_levels[column] * counts.shape[1] > 2 * len(rows):
                entropy = _entropy_by_rows(examples, growth, column, rows)
            else:
                _fill_cells(examples, growth, column, rows, node)
                entropy = _entropy_by_cells(examples, growth, column, len(rows))
            if entropy < least - _TIE:
                nodes[node, _COLUMN], least = column, entropy
            n_cells += len(rows)
        if nodes[node, _COLUMN] >= 0:
            n_nodes = _add_children(examples, growth, node, n_nodes)
        node += 1
    return node, n_nodes


@inner_kernel
def _fill_cells(examples: _Examples, growth: _Growth, column: int, rows: Ints, node: int) -> None:
    """Count a node's rows by code and label, through the column's rare rows if those are fewer."""
    codes, cells = examples.codes[column], growth.cells
    rare = examples.rare_rows[examples.rare_starts[column] : examples.rare_starts[column + 1]]
    if not 0 < len(rare) < len(rows):
        for i in range(len(rows)):
            cells[np.uint64(codes[np.uint64(rows[i])]), np.uint64(growth.spare[i])] += 1
        return
    for label in range(growth.counts.shape[1]):
        cells[0, label] = growth.counts[node, label]
    for row in rare:
        if growth.homes[row] == node:
            cells[codes[row], examples.labels[row]] += 1
            cells[0, examples.labels[row]] -= 1


@inner_kernel
def _entropy_by_cells(examples: _Examples, growth: _Growth, column: int, n_rows: int) -> float:
    """The rows times the entropy of the label given the column; infinite if it is constant."""
    cells, n_log_n, entropy, largest = growth.cells, examples.n_log_n, 0.0, 0
    for code in range(examples.n_levels[column]):
        size = 0
        for label in range(growth.counts.shape[1]):
            size, entropy = size + cells[code, label], entropy - n_log_n[cells[code, label]]
            cells[code, label] = 0
        entropy, largest = entropy + n_log_n[size], max(largest, size)
    return np.inf if largest == n_rows else entropy


@inner_kernel
def _entropy_by_rows(examples: _Examples, growth: _Growth, column: int, rows: Ints) -> float:
    """The same where most cells would be empty, so that the rows lead to those that are not."""
    codes, labels, cells = examples.codes[column], growth.spare, growth.cells
    n_log_n, total = examples.n_log_n, cells.shape[1] - 1
    for i in range(len(rows)):
        cells[codes[rows[i]], labels[i]] += 1
        cells[codes[rows[i]], total] += 1
    entropy = np.inf if cells[codes[rows[0]], total] == len(rows) else 0.0
    for i in range(len(rows)):
        code = codes[rows[i]]
        entropy += n_log_n[cells[code, total]] - n_log_n[cells[code, labels[i]]]
        cells[code, total] = cells[code, labels[i]] = 0
    return entropy


@inner_kernel
def _add_children(examples: _Examples, growth: _Growth, node: int, first: int) -> int:
    """Sort a node's rows by code, and add a node for each code. Returns the new count."""
    nodes, places, n = growth.nodes, growth.cells[:, 0], first
    codes, place = examples.codes[nodes[node, _COLUMN]], nodes[node, _START]
    rows = growth.order[place : nodes[node, _STOP]]
    for row in rows:
        places[codes[row]] += 1
    for code in range(examples.n_levels[nodes[node, _COLUMN]]):
        size = places[code]
        if size:
            nodes[n, _PARENT], nodes[n, _CODE], nodes[n, _COLUMN] = node, code, -1
            nodes[n, _START], nodes[n, _STOP], places[code] = place, place + size, place
            place += size
            n += 1
    for row in rows:
        growth.spare[places[codes[row]]] = row
        places[codes[row]] += 1
    for i in range(len(rows)):
        rows[i] = growth.spare[nodes[node, _START] + i]
    for child in range(first, n):
        places[nodes[child, _CODE]] = 0
    return n
