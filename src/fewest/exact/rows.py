"""Coded rows, and grouping them by a set of columns."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewest.core.bitsets import ALL, ONE, ZERO, Bits
from fewest.core.jit import inner_kernel, lean_kernel

CHUNK = 256
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)


class Rows(NamedTuple):
    """Rows as `bit_planes`, their labels, and the columns that every set includes."""

    planes: Bits
    labels: NDArray[np.int64]
    kept: Bits

    def take(self, positions: NDArray[np.intp]) -> "Rows":
        return Rows(self.planes.take(positions, axis=2), self.labels[positions], self.kept)


class Grouping(NamedTuple):
    """Scratch space: the columns to group by, a hash table of rows, and one chunk's hashes."""

    columns: Bits
    slots: NDArray[np.int32]
    hashes: Bits


def new_grouping(rows: Rows) -> Grouping:
    slots = np.empty(table_size(len(rows.labels)), dtype=np.int32)
    return Grouping(np.empty_like(rows.kept), slots, np.empty(CHUNK, dtype=np.uint64))


def table_size(n_rows: int) -> int:
    """A power of two that leaves a hash table at most a third full."""
    return 1 << (3 * n_rows).bit_length()


def group_leaders(rows: Rows, columns: Bits) -> NDArray[np.intp]:
    """For each row, the first row that agrees with it on `columns` and the kept ones."""
    leaders = np.empty(len(rows.labels), dtype=np.intp)
    _find_leaders(rows, columns, new_grouping(rows), leaders)
    return leaders


def distinct_rows(rows: Rows) -> tuple[Rows, NDArray[np.intp]]:
    """Merge equal rows. Also returns each row's leader, the first row equal to it.

    A merged row whose copies contradict each other conflicts with every other row, so it gets a
    negative label of its own.
    """
    leaders = group_leaders(rows, np.full_like(rows.kept, ALL))
    firsts = (leaders == np.arange(len(leaders))).nonzero()[0]
    if len(firsts) == len(leaders):
        return rows, leaders
    labels = rows.labels.copy()
    contradicted = leaders[labels != labels[leaders]]
    labels[contradicted] = -1 - contradicted
    return rows._replace(labels=labels).take(firsts), leaders


@inner_kernel
def start_grouping(rows: Rows, columns: Bits, grouping: Grouping) -> None:
    for word in range(len(columns)):
        grouping.columns[word] = columns[word] | rows.kept[word]
    for slot in range(len(grouping.slots)):
        grouping.slots[slot] = -1


@inner_kernel
def hash_rows(planes: Bits, columns: Bits, start: int, hashes: Bits) -> None:
    """Hash the rows from `start` on, as many as `hashes` holds."""
    for i in range(len(hashes)):
        hashes[i] = ZERO
    for word in range(len(columns)):
        mask = columns[word]
        for bit in range(planes.shape[1] if mask else 0):
            plane = planes[word, bit, start:]
            for i in range(len(hashes)):
                mixed = (hashes[i] ^ (plane[i] & mask)) * _MIXER
                hashes[i] = mixed ^ (mixed >> _HALF)
    for i in range(len(hashes)):
        hashes[i] = (hashes[i] * _MIXER) >> _HALF


@inner_kernel
def difference(planes: Bits, word: int, row: int, other: int) -> np.uint64:
    """One word of the bitset of columns in which two rows differ."""
    differing = ZERO
    for bit in range(planes.shape[1]):
        differing |= planes[word, bit, np.uint64(row)] ^ planes[word, bit, np.uint64(other)]
    return differing


@inner_kernel
def slot_of(
    planes: Bits, columns: Bits, slots: NDArray[np.int32], row: int, hashed: np.uint64
) -> np.uint64:
    """The slot of a row's group, or the free one where it belongs. Hashes alone decide nothing."""
    last = np.uint64(len(slots) - 1)
    slot = hashed & last
    while slots[slot] >= 0:
        word = 0
        while not (columns[word] and difference(planes, word, row, slots[slot]) & columns[word]):
            word += 1
            if word == len(columns):
                return slot
        slot = (slot + ONE) & last
    return slot


@lean_kernel
def _find_leaders(rows: Rows, columns: Bits, grouping: Grouping, leaders: NDArray[np.intp]) -> None:
    start_grouping(rows, columns, grouping)
    slots = grouping.slots
    for start in range(0, len(leaders), CHUNK):
        hashes = grouping.hashes[: len(leaders) - start]
        hash_rows(rows.planes, grouping.columns, start, hashes)
        for i in range(len(hashes)):
            slot = slot_of(rows.planes, grouping.columns, slots, start + i, hashes[i])
            if slots[slot] < 0:
                slots[slot] = start + i
            leaders[start + i] = slots[slot]
