"""Branch and reduce for a smallest vertex cover: the case of conflicts of at most two columns.

A vertex with just two neighbours, which are not adjacent, is folded: some smallest cover has
either it or both of them, so the three become one vertex and the cover grows by one.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewest.core.bitsets import (
    ZERO,
    Bits,
    bit_of,
    copy_bits,
    count_common,
    flip,
    has,
    next_member,
)
from fewest.core.jit import inner_kernel, lean_kernel
from fewest.exact.checker import missed_pairs
from fewest.exact.frontier import (
    CHOSEN,
    OPEN,
    Frontier,
    Goal,
    Slice,
    new_frontier,
    push,
    report,
    slice_of,
)
from fewest.exact.rows import Rows
from fewest.exact.sparse.cliques import Cliques, may_leave_out, new_cliques

_MAX_DOMINATED_DEGREE = 4


class _Graph(NamedTuple):
    """The folded graph, and a stack of states in it, of which the last is being searched."""

    neighbours: Bits
    alive: Bits
    cover: Bits
    n_folds: NDArray[np.int64]
    folds: NDArray[np.int64]  # the middle vertex, the neighbour that stands for all, the other
    gained: Bits  # per fold: the new neighbours of the vertex that stands for all
    changed: Bits  # the vertices to which a rule may newly apply
    near: Bits  # scratch


def neighbours_in(pool: Bits, n_columns: int) -> Bits:
    """Each column's neighbours as a bitset. A conflict of one column is a loop."""
    neighbours = np.zeros((n_columns, len(pool)), dtype=np.uint64)
    _link(np.ascontiguousarray(pool.T), neighbours)
    return neighbours


def explore_graph(rows: Rows, neighbours: Bits, goal: Goal, nodes: Bits) -> Slice:
    """Search from a stack of nodes, where every column costs 1."""
    n_vertices, n_words = neighbours.shape
    alive, cover, gained = np.empty((3, n_vertices + 1, n_words), dtype=np.uint64)
    n_folds, folds = np.zeros(n_vertices + 1, np.int64), np.empty((n_vertices, 3), np.int64)
    scratch = np.empty((2, n_words), dtype=np.uint64)
    graph = _Graph(neighbours.copy(), alive, cover, n_folds, folds, gained, *scratch)
    frontier = new_frontier(nodes, n_vertices, goal)
    _explore(graph, new_cliques(n_vertices, n_words), goal, frontier)
    if frontier.counts[1] and len(pairs := missed_pairs(rows, frontier.found[0])):
        frontier.counts[1] = 0
        return slice_of(frontier, pairs)
    return slice_of(frontier)


@lean_kernel
def _link(edges: Bits, neighbours: Bits) -> None:
    for edge in range(len(edges)):
        first = next_member(edges[edge], 0)
        second = max(first, next_member(edges[edge], first + 1))
        neighbours[first, second >> 6] |= bit_of(second)
        neighbours[second, first >> 6] |= bit_of(first)


@lean_kernel
def _explore(graph: _Graph, cliques: Cliques, goal: Goal, frontier: Frontier) -> None:
    level, work, max_size = -1, 0, min(goal.max_cost, goal.max_size)
    while work <= goal.work and (level >= 0 or frontier.counts[0] > 0):
        if level < 0:
            level = 0 if _enter(graph, frontier) else -1
            continue
        _reduce(graph, level)
        alive, cover = graph.alive[level], graph.cover[level]
        n_alive, vertex = count_common(alive, alive), _busiest(graph, alive, cliques.degrees)
        size = count_common(cover, cover) + graph.n_folds[level]
        work += 200 + n_alive * (30 + 6 * len(alive))
        if n_alive == 0 and size <= max_size:
            _unfold(graph, level)
            report(frontier, cover)
            max_size = size - 1
        elif n_alive and may_leave_out(graph.neighbours, alive, cliques, size + n_alive - max_size):
            _branch(graph, level, vertex)
            level += 1
            continue
        _undo_folds(graph, graph.n_folds[level], graph.n_folds[level - 1] if level else 0)
        level -= 1
        copy_bits(graph.alive[max(level, 0)], graph.changed)
    for unfinished in range(level + 1):
        _unfold(graph, unfinished)
        push(frontier, graph.cover[unfinished], graph.alive[unfinished])


@inner_kernel
def _enter(graph: _Graph, frontier: Frontier) -> bool:
    """Pop a node, and cover its loops and the edges of its closed columns, if that can be done."""
    frontier.counts[0] -= 1
    node, alive, cover = frontier.nodes[frontier.counts[0]], graph.alive[0], graph.cover[0]
    copy_bits(node[CHOSEN], cover)
    for vertex in range(len(graph.neighbours)):
        if not (has(node[CHOSEN], vertex) or has(node[OPEN], vertex)):
            for word in range(len(cover)):
                cover[word] |= graph.neighbours[vertex, word]
        cover[vertex >> 6] |= graph.neighbours[vertex, vertex >> 6] & bit_of(vertex)
    closed = ZERO
    for word in range(len(cover)):
        alive[word] = graph.changed[word] = node[OPEN, word] & ~cover[word]
        closed |= cover[word] & ~(node[CHOSEN, word] | node[OPEN, word])
    graph.n_folds[0] = 0
    return bool(closed == ZERO)


@inner_kernel
def _busiest(graph: _Graph, alive: Bits, degrees: NDArray[np.int64]) -> int:
    """Note every degree, and return a vertex of the highest."""
    busiest = vertex = next_member(alive, 0)
    while vertex >= 0:
        degrees[vertex] = count_common(graph.neighbours[vertex], alive)
        busiest = vertex if degrees[vertex] > degrees[busiest] else busiest
        vertex = next_member(alive, vertex + 1)
    return busiest


@inner_kernel
def _branch(graph: _Graph, level: int, vertex: int) -> None:
    """The next level covers the vertex; this one is left to cover its neighbours instead."""
    alive, cover = graph.alive[level], graph.cover[level]
    copy_bits(alive, graph.alive[level + 1])
    copy_bits(cover, graph.cover[level + 1])
    graph.n_folds[level + 1] = graph.n_folds[level]
    _take(graph, level + 1, vertex)
    for word in range(len(alive)):
        cover[word] |= alive[word] & graph.neighbours[vertex, word]
        alive[word] &= ~cover[word]
    flip(alive, vertex)


@inner_kernel
def _take(graph: _Graph, level: int, vertex: int) -> None:
    flip(graph.alive[level], vertex)
    flip(graph.cover[level], vertex)
    for word in range(len(graph.changed)):
        graph.changed[word] |= graph.neighbours[vertex, word]


@lean_kernel
def _reduce(graph: _Graph, level: int) -> None:
    """Drop lone vertices, take dominating ones and fold, until no changed vertex is left."""
    alive, near = graph.alive[level], graph.near
    while True:
        vertex = next_member(graph.changed, 0)
        if vertex < 0:
            return
        flip(graph.changed, vertex)
        degree = count_common(graph.neighbours[vertex], alive)
        if degree > _MAX_DOMINATED_DEGREE or not has(alive, vertex):
            continue
        for word in range(len(alive)):
            near[word] = graph.neighbours[vertex, word] & alive[word]
        other = next_member(near, 0)
        while other >= 0 and count_common(graph.neighbours[other], near) < degree - 1:
            other = next_member(near, other + 1)
        if other >= 0:
            _take(graph, level, other)
        elif degree == 0:
            flip(alive, vertex)
        elif degree == 2:
            first = next_member(near, 0)
            _fold(graph, level, (vertex, first, next_member(near, first + 1)))


@inner_kernel
def _fold(graph: _Graph, level: int, path: tuple[int, int, int]) -> None:
    (middle, kept, other), alive, fold = path, graph.alive[level], graph.n_folds[level]
    graph.folds[fold, 0], graph.folds[fold, 1], graph.folds[fold, 2] = path
    graph.n_folds[level] += 1
    flip(alive, middle)
    flip(alive, other)
    for word in range(len(alive)):
        theirs = graph.neighbours[other, word] & alive[word]
        graph.gained[fold, word] = theirs & ~graph.neighbours[kept, word]
        graph.changed[word] |= theirs
    graph.changed[kept >> 6] |= bit_of(kept)
    _flip_gained_edges(graph, fold)


@inner_kernel
def _undo_folds(graph: _Graph, n_folds: int, n_kept: int) -> None:
    for fold in range(n_folds - 1, n_kept - 1, -1):
        _flip_gained_edges(graph, fold)


@inner_kernel
def _flip_gained_edges(graph: _Graph, fold: int) -> None:
    kept, vertex = graph.folds[fold, 1], next_member(graph.gained[fold], 0)
    while vertex >= 0:
        flip(graph.neighbours[vertex], kept)
        flip(graph.neighbours[kept], vertex)
        vertex = next_member(graph.gained[fold], vertex + 1)


@inner_kernel
def _unfold(graph: _Graph, level: int) -> None:
    """Rewrite a state in the vertices of the graph as it was given."""
    alive, cover = graph.alive[level], graph.cover[level]
    for fold in range(graph.n_folds[level] - 1, -1, -1):
        middle, kept, other = graph.folds[fold, 0], graph.folds[fold, 1], graph.folds[fold, 2]
        if has(alive, kept):
            flip(alive, middle)
            flip(alive, other)
        else:
            flip(cover, other if has(cover, kept) else middle)
