"""The path from the root to the current node, with the conflicts that each level has yet to hit.

Level 0 holds the pool. Each deeper level filters its parent's list by one column, but only as far
as anybody has read, so a node costs the same however large the pool grows, and a conflict added
to the pool reaches every level by itself.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewest.core.bitsets import ALL, ZERO, Bits, bit_of
from fewest.core.jit import inner_kernel
from fewest.exact.checker import BATCH
from fewest.exact.dense.vectors import BLOCK, LANES, common_of_missed, copy_missed

MARGIN = BATCH + BLOCK + LANES
"""The room that a list needs beyond its last conflict."""


class Path(NamedTuple):
    """Each array has one entry per level, and a level has as many columns as its number."""

    conflicts: Bits  # (levels, words, capacity), followed by a `BLOCK` of full words
    n_listed: NDArray[np.int64]
    n_read: NDArray[np.int64]  # of the parent's list
    via: NDArray[np.int64]  # the column that leads here
    cost: NDArray[np.int64]
    chosen: Bits
    open: Bits
    untried: Bits  # the open columns of the conflict that the level branches on


def new_path(pool: Bits, depth: int, room: int) -> Path:
    n_words, n_conflicts = pool.shape
    conflicts = np.empty((depth + 2, n_words, n_conflicts + room + MARGIN), dtype=np.uint64)
    conflicts[0, :, :n_conflicts] = pool
    conflicts[0, :, n_conflicts : n_conflicts + BLOCK] = ALL
    numbers = np.zeros((4, depth + 2), dtype=np.int64)
    numbers[0, 0] = n_conflicts
    return Path(conflicts, *numbers, *np.zeros((3, depth + 2, n_words), dtype=np.uint64))


@inner_kernel
def descend(path: Path, level: int, column: int, cost: int) -> None:
    """Start the level below `level` by choosing a column."""
    child = level + 1
    path.n_listed[child] = path.n_read[child] = 0
    path.via[child], path.cost[child] = column, path.cost[level] + cost
    for word in range(path.chosen.shape[1]):
        path.chosen[child, word] = path.chosen[level, word]
        path.open[child, word] = path.open[level, word]
    path.chosen[child, column >> 6] |= bit_of(column)


@inner_kernel
def seal(path: Path, level: int) -> None:
    """Follow a list with conflicts that any column hits, so that whole blocks can be read."""
    for word in range(path.chosen.shape[1]):
        tail = path.conflicts[level, word, path.n_listed[level] :]
        for place in range(BLOCK):
            tail[place] = ALL


@inner_kernel
def extend(path: Path, level: int, wanted: int) -> int:
    """List at least `wanted` conflicts at a level, or all that the pool has. Returns the work."""
    work = 0
    while path.n_listed[level] < wanted:
        source = level
        while source > 0 and path.n_read[source] == path.n_listed[source - 1]:
            source -= 1
        if source == 0:
            break
        work += _read_parent(path, source, wanted if source == level else 0)
    return work


@inner_kernel
def _read_parent(path: Path, level: int, wanted: int) -> int:
    column, first = path.via[level], path.n_read[level]
    selectors, bit = path.conflicts[level - 1, column >> 6], bit_of(column)
    stop, wanted = path.n_listed[level - 1], max(wanted, path.n_listed[level] + BLOCK)
    read = listed = 0
    for word in range(path.chosen.shape[1]):
        words, out = path.conflicts[level - 1, word], path.conflicts[level, word]
        read, listed = first, path.n_listed[level]
        while read < stop and listed < wanted:
            listed += copy_missed(words, selectors, read, bit, out, listed)
            read += LANES
    path.n_read[level], path.n_listed[level] = min(read, stop), listed
    seal(path, level)
    return (10 + (read - first) // 4) * path.chosen.shape[1]


@inner_kernel
def narrow_to_finishers(path: Path, level: int, column: int, finishers: Bits) -> tuple[bool, int]:
    """Find the open columns that hit all that `column` leaves. Returns any, and the work.

    `column` must still be open: it stays among the finishers if it leaves nothing.
    """
    selectors, bit = path.conflicts[level, column >> 6], bit_of(column)
    start, work = 0, 0
    for word in range(len(finishers)):
        finishers[word] = path.open[level, word]
    while True:
        left = ZERO
        for word in range(len(finishers)):
            if finishers[word]:
                words = path.conflicts[level, word]
                finishers[word] &= common_of_missed(words, selectors, start, bit)
                left |= finishers[word]
        work += 4 * len(finishers)
        if not left:
            return False, work
        start = min(start + BLOCK, path.n_listed[level])
        work += extend(path, level, start + BLOCK)
        if start == path.n_listed[level]:
            return True, work
