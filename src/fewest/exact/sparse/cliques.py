"""How many vertices of a graph can stay out of a cover: at most one from each clique.

Cliques that cannot all have one out together count one less. Unit propagation finds such groups,
as in Li and Quan's bound for maximum cliques.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewest.core.bitsets import ONE, Bits, bit_of, copy_bits, flip, has, lowest_bit, next_member
from fewest.core.jit import inner_kernel, lean_kernel

Ints = NDArray[np.int64]


class Cliques(NamedTuple):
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


def new_cliques(n_vertices: int, n_words: int) -> Cliques:
    numbers = np.empty((8, n_vertices + 2), dtype=np.int64)
    return Cliques(*numbers, *np.empty((2, n_words), dtype=np.uint64))


@lean_kernel
def may_leave_out(neighbours: Bits, alive: Bits, cliques: Cliques, n_wanted: int) -> bool:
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
def _partition(neighbours: Bits, alive: Bits, cliques: Cliques) -> int:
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
def _sort_by_degree(alive: Bits, cliques: Cliques) -> int:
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
def _propagate(neighbours: Bits, cliques: Cliques, n_cliques: int, single: int) -> int:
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
def _retire_group(cliques: Cliques, emptied: int) -> None:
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
