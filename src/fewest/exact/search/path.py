"""The path from the root to the current node, with the conflicts that each level has yet to hit.

Level 0 holds the pool. Each deeper level filters its parent's list by one column, but only as far
as anybody has read, so a node costs the same however large the pool grows, and a conflict added
to the pool reaches every level by itself.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewest.core.bitsets import ONE, ZERO, Bits, bit_of, copy_bits
from fewest.core.jit import inner_kernel

BLOCK = 32
"""The conflicts that are read at once."""


class Path(NamedTuple):
    """Each array has one entry per level, and a level has as many columns as its number."""

    conflicts: Bits  # (levels, words, capacity)
    n_listed: NDArray[np.int64]
    n_read: NDArray[np.int64]  # of the parent's list
    via: NDArray[np.int64]  # the column that leads here
    cost: NDArray[np.int64]
    chosen: Bits
    open: Bits
    untried: Bits  # the open columns of the conflict that the level branches on


def new_path(pool: Bits, depth: int, room: int) -> Path:
    n_words, n_conflicts = pool.shape
    conflicts = np.empty((depth + 2, n_words, n_conflicts + room), dtype=np.uint64)
    conflicts[0, :, :n_conflicts] = pool
    numbers = np.zeros((4, depth + 2), dtype=np.int64)
    numbers[0, 0] = n_conflicts
    return Path(conflicts, *numbers, *np.zeros((3, depth + 2, n_words), dtype=np.uint64))


@inner_kernel
def descend(path: Path, level: int, column: int, cost: int) -> None:
    """Start the level below `level` by choosing a column."""
    child = level + 1
    path.n_listed[child] = path.n_read[child] = 0
    path.via[child], path.cost[child] = column, path.cost[level] + cost
    copy_bits(path.chosen[level], path.chosen[child])
    copy_bits(path.open[level], path.open[child])
    path.chosen[child, column >> 6] |= bit_of(column)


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
    column, first, n_before = path.via[level], path.n_read[level], path.n_listed[level]
    # About half of the conflicts pass, so this many most often give those wanted.
    stop = min(path.n_listed[level - 1], first + 2 * max(wanted - n_before, BLOCK))
    selectors, shift = path.conflicts[level - 1, column >> 6, first:stop], np.uint64(column & 63)
    for word in range(path.chosen.shape[1]):
        words, out = path.conflicts[level - 1, word, first:], path.conflicts[level, word]
        listed = np.uint64(n_before)
        for i in range(len(selectors)):
            out[listed] = words[i]
            listed += ~selectors[i] >> shift & ONE
        path.n_listed[level] = listed
    path.n_read[level] = stop
    return (10 + (stop - first) // 4) * path.chosen.shape[1]


@inner_kernel
def narrow_to_finishers(path: Path, level: int, column: int, finishers: Bits) -> tuple[bool, int]:
    """Find the open columns that hit all that `column` leaves. Returns any, and the work.

    `column` must still be open: it stays among the finishers if it leaves nothing.
    """
    copy_bits(path.open[level], finishers)
    start, work, shift = 0, 0, np.uint64(column & 63)
    while True:
        stop, left = min(start + BLOCK, path.n_listed[level]), ZERO
        selectors = path.conflicts[level, column >> 6, start:stop]
        for word in range(len(finishers)):
            words, common = path.conflicts[level, word, start:], finishers[word]
            for i in range(len(selectors) if common else 0):
                common &= words[i] | (ZERO - (selectors[i] >> shift & ONE))
            finishers[word], left = common, left | common
        work += 4 * len(finishers)
        if not left:
            return False, work
        start, work = stop, work + extend(path, level, stop + BLOCK)
        if start == path.n_listed[level]:
            return True, work
