"""Branch and reduce for a smallest vertex cover: the case of conflicts of at most two columns.

A vertex with just two neighbours, which are not adjacent, is folded: some smallest cover has
either it or both of them, so the three become one vertex and the cover grows by one.

At most one vertex of a clique can stay out of a cover, and cliques that cannot all have one out
together count one less. Unit propagation finds such groups, as in Li and Quan's bound.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewest.core.bitsets import (
    ONE,
    ZERO,
    Bits,
    bit_of,
    copy_bits,
    count_common,
    flip,
    has,
    lowest_bit,
    next_member,
    pack,
    signed,
)
from fewest.core.jit import inner_kernel, lean_kernel
from fewest.exact.search.checker import PATIENCE, check, logged, new_checker
from fewest.exact.search.pool import members_in
from fewest.exact.search.rows import PackedRows
from fewest.exact.search.space import (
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

_MAX_DOMINATED_DEGREE = 4

Ints = NDArray[np.int64]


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


class _Cliques(NamedTuple):
    """Scratch space. Clique k is `members[starts[k] : starts[k + 1]]`."""

    degrees: Ints
    order: Ints
    members: Ints
    starts: Ints
    clique_of: Ints
    n_left: Ints  # per clique: the members that may still stay out
    blamed: Ints  # per vertex: the clique whose choice put it in the cover
    queue: Ints
    unused: Bits  # the vertices in no clique yet; later, in no contradictory group yet
    candidates: Bits


def neighbours_in(pool: Bits, n_columns: int) -> Bits:
    """Each column's neighbours as a bitset. A conflict of one column is a loop."""
    (edges, ends), linked = members_in(pool), np.zeros((n_columns, n_columns), dtype=bool)
    linked[ends[np.diff(edges, prepend=-1) > 0], ends[np.diff(edges, append=-1) != 0]] = True
    return pack(linked | linked.T)


def explore_graph(rows: PackedRows, neighbours: Bits, goal: Goal, nodes: Bits) -> Slice:
    """Search from a stack of nodes, where every column costs 1."""
    n_vertices, n_words = neighbours.shape
    alive, cover, gained = np.empty((3, n_vertices + 1, n_words), dtype=np.uint64)
    n_folds, folds = np.zeros(n_vertices + 1, np.int64), np.empty((n_vertices, 3), np.int64)
    scratch = np.empty((4, n_words), dtype=np.uint64)
    graph = _Graph(neighbours.copy(), alive, cover, n_folds, folds, gained, *scratch[:2])
    cliques = _Cliques(*np.empty((8, n_vertices + 2), dtype=np.int64), *scratch[2:])
    frontier = new_frontier(nodes, n_vertices, goal)
    _explore(graph, cliques, goal, frontier)
    if frontier.counts[1] and check(checker := new_checker(rows), frontier.found[0], PATIENCE):
        frontier.counts[1] = 0
        return slice_of(frontier, *logged(checker))
    return slice_of(frontier)


@lean_kernel
def _explore(graph: _Graph, cliques: _Cliques, goal: Goal, frontier: Frontier) -> None:
    level, work, max_size = signed(-1), 0, min(goal.max_cost, goal.max_size)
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
        elif n_alive and _may_leave_out(
            graph.neighbours, alive, cliques, size + n_alive - max_size
        ):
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


@inner_kernel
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


@inner_kernel
def _may_leave_out(neighbours: Bits, alive: Bits, cliques: _Cliques, n_wanted: int) -> bool:
    """False if fewer than `n_wanted` of the living vertices can stay out. Needs their `degrees`."""
    n_cliques = _partition(neighbours, alive, cliques)
    copy_bits(alive, cliques.unused)
    bound = n_cliques
    for clique in range(n_cliques - 1, -1, -1):
        if bound < n_wanted:
            break
        first = cliques.starts[clique]
        vertex = cliques.members[first]
        if cliques.starts[clique + 1] == first + 1 and has(cliques.unused, vertex):
            emptied = _propagate(neighbours, cliques, n_cliques, clique)
            if emptied >= 0:
                _retire_group(cliques, emptied)
                bound -= 1
    return bound >= n_wanted


@inner_kernel
def _partition(neighbours: Bits, alive: Bits, cliques: _Cliques) -> int:
    """Grow cliques greedily, always by the vertex of lowest degree, and count them."""
    unused, candidates, degrees = cliques.unused, cliques.candidates, cliques.degrees
    copy_bits(alive, unused)
    n_cliques = n_placed = 0
    for vertex in cliques.order[: _sort_by_degree(alive, cliques)]:
        if not has(unused, vertex):
            continue
        cliques.starts[n_cliques] = n_placed
        copy_bits(unused, candidates)
        while vertex >= 0:
            cliques.members[n_placed], cliques.clique_of[vertex] = vertex, n_cliques
            flip(unused, vertex)
            n_placed, lowest = n_placed + 1, 1 << 62
            for word in range(len(unused)):
                others = candidates[word] = candidates[word] & neighbours[vertex, word]
                while others:
                    other = 64 * word + lowest_bit(others)
                    others &= others - ONE
                    lowest = min(lowest, degrees[other] << 32 | other)
            vertex = lowest & 0xFFFFFFFF if lowest < 1 << 62 else -1
        n_cliques += 1
    cliques.starts[n_cliques] = n_placed
    return n_cliques


@inner_kernel
def _sort_by_degree(alive: Bits, cliques: _Cliques) -> int:
    """A counting sort into `order`. Returns the number of vertices."""
    listed, places, degrees, n_alive = cliques.members, cliques.queue, cliques.degrees, 0
    vertex = next_member(alive, 0)
    while vertex >= 0:
        listed[n_alive], places[n_alive + 1] = vertex, 0
        vertex, n_alive = next_member(alive, vertex + 1), n_alive + 1
    places[0] = 0
    for vertex in listed[:n_alive]:
        places[degrees[vertex] + 1] += 1
    for degree in range(n_alive):
        places[degree + 1] += places[degree]
    for vertex in listed[:n_alive]:
        cliques.order[places[degrees[vertex]]] = vertex
        places[degrees[vertex]] += 1
    return n_alive


@inner_kernel
def _propagate(neighbours: Bits, cliques: _Cliques, n_cliques: int, single: int) -> int:
    """Leave out the last member of each clique in turn. Returns a clique with none left, or -1."""
    free, n_left, queue = cliques.candidates, cliques.n_left, cliques.queue
    copy_bits(cliques.unused, free)
    for clique in range(n_cliques):
        n_left[clique] = cliques.starts[clique + 1] - cliques.starts[clique]
    queue[0], n_done, n_queued = single, 0, 1
    while n_done < n_queued:
        clique, n_done = queue[n_done], n_done + 1
        place = cliques.starts[clique]
        while not has(free, cliques.members[place]):
            place += 1
        vertex = cliques.members[place]
        cliques.blamed[vertex] = clique
        for word in range(len(free)):
            covering = free[word] & neighbours[vertex, word]
            free[word] ^= covering
            while covering:
                other = 64 * word + lowest_bit(covering)
                covering &= covering - ONE
                shrunk, cliques.blamed[other] = cliques.clique_of[other], clique
                n_left[shrunk] -= 1
                if n_left[shrunk] == 0:
                    return int(shrunk)
                queue[n_queued] = shrunk
                n_queued += n_left[shrunk] == 1
    return -1


@inner_kernel
def _retire_group(cliques: _Cliques, emptied: int) -> None:
    """Take the cliques that emptied one out of use, so that groups never overlap."""
    queue, n_queued = cliques.queue, 1
    queue[0], cliques.n_left[emptied] = emptied, -1
    while n_queued:
        n_queued -= 1
        clique = queue[n_queued]
        for vertex in cliques.members[cliques.starts[clique] : cliques.starts[clique + 1]]:
            cliques.unused[vertex >> 6] &= ~bit_of(vertex)
            cause = cliques.blamed[vertex]
            if cliques.n_left[cause] >= 0:
                queue[n_queued], cliques.n_left[cause] = cause, -1
                n_queued += 1
