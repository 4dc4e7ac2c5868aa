"""Rows as bit planes: grouping them by a set of columns, and merging equal ones."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewest.core.bitsets import ALL, FALSE, TRUE, ZERO, Bits, pack, signed, unpack
from fewest.core.jit import inner_kernel, lean_kernel
from fewest.exact.search.planes import bit_planes, read_codes

Pairs = NDArray[np.int32]
"""Positions of rows, of shape (pairs, 2)."""

NONE_MISSING = np.empty((0, 0, 0), dtype=np.uint64)
CHUNK = 256
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)
# A tag is one bit, chosen by a hash's top four.
_FIRST_TAG, _TAG_SHIFT = np.uint64(2), np.uint64(28)


class PackedRows(NamedTuple):
    """Rows as `bit_planes`, their labels, and what it takes to separate two of them.

    Every set includes the `kept` columns. Two rows must differ in `min_separation` columns of a
    set, or in all that they can. If `known` marks the bits that are not missing, that holds of the
    known values and, if `missing_separates`, also with missing as one more value.
    """

    planes: Bits
    labels: NDArray[np.int64]
    kept: Bits
    known: Bits = NONE_MISSING
    missing_separates: bool = True
    min_separation: int = 1
    max_work: int = 2**62  # of one check, in about nanoseconds

    @property
    def fall_into_groups(self) -> bool:
        """Whether a set separates all but the rows that are equal in it."""
        return self.min_separation == 1 and not len(self.known)

    def take(self, positions: NDArray[np.intp]) -> "PackedRows":
        known = self.known.take(positions, axis=2) if len(self.known) else self.known
        planes = self.planes.take(positions, axis=2)
        return self._replace(planes=planes, labels=self.labels[positions], known=known)


class Grouping(NamedTuple):
    """Scratch space for grouping by `columns`: rows with the same hash form a chain."""

    columns: Bits
    heads: NDArray[np.int32]  # per hash: its latest row, or -1
    earlier: NDArray[np.int32]  # per row: the one before it in its chain, or -1
    marks: NDArray[np.uint32]  # per row: the tags in its chain so far; bit 0 for two labels
    rivals: NDArray[np.int32]  # per row: the latest in its group with another label, or -1
    hashes: Bits  # of one chunk
    suspects: NDArray[np.int64]  # the chunk's rows that need a closer look


class Merged(NamedTuple):
    """The distinct rows, and the way between them and the given ones.

    A distinct row whose copies contradict each other conflicts with every other row, so it has a
    negative label of its own.
    """

    distinct: PackedRows
    firsts: NDArray[np.intp]  # per distinct row: its first copy
    places: NDArray[np.intp]  # per given row: its distinct row
    labels: NDArray[np.int64]  # per given row

    def differently_labelled(self, row: int, other: int) -> tuple[int, int]:
        """Copies of two clashing distinct rows whose labels differ."""
        first, second = int(self.firsts[row]), int(self.firsts[other])
        if self.labels[first] != self.labels[second]:
            return first, second
        copies = (self.places == row) | (self.places == other)
        contradicting = int(np.argmax(copies & (self.labels != self.labels[first])))
        if self.places[contradicting] == row:
            return contradicting, second
        return first, contradicting


def new_grouping(rows: PackedRows) -> Grouping:
    n_rows = len(rows.labels)
    return Grouping(
        np.empty_like(rows.kept),
        np.empty(table_size(n_rows // 2), dtype=np.int32),  # chains and tags bear a fuller table
        np.empty(n_rows, dtype=np.int32),
        np.empty(n_rows, dtype=np.uint32),
        np.empty(n_rows, dtype=np.int32),
        np.empty(CHUNK, dtype=np.uint64),
        np.empty(CHUNK, dtype=np.int64),
    )


def table_size(n_rows: int) -> int:
    """A power of two that leaves a hash table at most a third full."""
    return 1 << (3 * n_rows).bit_length()


def group_leaders(rows: PackedRows, columns: Bits) -> NDArray[np.intp]:
    """For each row, the first row that agrees with it on `columns` and the kept ones."""
    leaders = np.arange(len(rows.labels))
    _find_leaders(rows, columns, new_grouping(rows), leaders)
    return leaders


@inner_kernel
def start_grouping(rows: PackedRows, columns: Bits, grouping: Grouping) -> None:
    for word in range(len(columns)):
        grouping.columns[word] = columns[word] | rows.kept[word]
    for slot in range(len(grouping.heads)):
        grouping.heads[slot] = -1


@inner_kernel
def _chain_chunk(rows: PackedRows, grouping: Grouping, start: int, only_mixed: bool) -> int:
    """Chain a chunk of rows without a branch, and count the suspects.

    They are the rows whose chain already has their tag and, if `only_mixed`, another label.
    """
    hashes, labels, marks = grouping.hashes[: len(rows.labels) - start], rows.labels, grouping.marks
    hash_rows(rows.planes, grouping.columns, start, hashes)
    last, any_labels = np.uint64(len(grouping.heads) - 1), np.uint64(not only_mixed)
    # In one loop, each row's loads would wait for the address of the last row's stores.
    for i in range(len(hashes)):
        row, slot = np.uint64(start + i), hashes[i] & last
        grouping.earlier[row], grouping.rivals[row] = grouping.heads[slot], -1
        grouping.heads[slot] = row
    for i in range(len(hashes)):
        row, tag = np.uint64(start + i), _FIRST_TAG << (hashes[i] >> _TAG_SHIFT)
        chained = ~np.uint64(signed(grouping.earlier[row]) >> 63)
        before = np.uint64(grouping.earlier[row]) & chained
        mark = (marks[before] | np.uint64(labels[before] != labels[row])) & chained
        marks[row], hashes[i] = mark | tag, np.uint64(mark & tag != ZERO) & (mark | any_labels)
    n_suspects = ZERO
    for i in range(len(hashes)):
        grouping.suspects[n_suspects] = start + i
        n_suspects += hashes[i]
    return signed(n_suspects)


@inner_kernel
def _previous_in_group(rows: PackedRows, grouping: Grouping, row: int) -> int:
    """The latest earlier row that agrees with this one, or -1. Hashes alone decide nothing."""
    other = signed(grouping.earlier[np.uint64(row)])
    while other >= 0 and not agree(rows.planes, grouping.columns, row, other):
        other = signed(grouping.earlier[np.uint64(other)])
    return other


@inner_kernel
def clashes_in_chunk(rows: PackedRows, grouping: Grouping, start: int, pairs: Pairs) -> int:
    """Pair a chunk's rows with the latest in their groups that have other labels. -1 at the end."""
    if start >= len(rows.labels):
        return -1
    n_pairs = 0
    for row in grouping.suspects[: _chain_chunk(rows, grouping, start, TRUE)]:
        other = _previous_in_group(rows, grouping, row)
        if other >= 0 and rows.labels[other] == rows.labels[row]:
            other = grouping.rivals[other]
        grouping.rivals[row], pairs[n_pairs, 0], pairs[n_pairs, 1] = other, other, row
        n_pairs += other >= 0
    return n_pairs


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
def difference(rows: PackedRows, word: int, row: int, other: int, only_known: bool) -> np.uint64:
    """One word of the bitset of columns in which two rows differ, or differ in known values."""
    differing, a, b = ZERO, np.uint64(row), np.uint64(other)
    for bit in range(rows.planes.shape[1]):
        unlike = rows.planes[word, bit, a] ^ rows.planes[word, bit, b]
        if only_known and len(rows.known):
            unlike &= rows.known[word, bit, a] & rows.known[word, bit, b]
        differing |= unlike
    return differing


@inner_kernel
def agree(planes: Bits, columns: Bits, row: int, other: int) -> bool:
    """Whether two rows are equal in these columns."""
    for word in range(len(columns)):
        for bit in range(planes.shape[1] if columns[word] else 0):
            plane = planes[word, bit]
            if (plane[np.uint64(row)] ^ plane[np.uint64(other)]) & columns[word]:
                return False
    return True


@lean_kernel
def _find_leaders(
    rows: PackedRows, columns: Bits, grouping: Grouping, leaders: NDArray[np.intp]
) -> None:
    start_grouping(rows, columns, grouping)
    for start in range(0, len(leaders), CHUNK):
        for row in grouping.suspects[: _chain_chunk(rows, grouping, start, FALSE)]:
            other = _previous_in_group(rows, grouping, row)
            leaders[row] = row if other < 0 else leaders[other]


def merge(rows: PackedRows) -> Merged:
    leaders = group_leaders(rows, np.full_like(rows.kept, ALL))
    places = np.arange(len(leaders))
    if len(firsts := np.flatnonzero(leaders == places)) == len(leaders):
        return Merged(rows, firsts, places, rows.labels)
    places[firsts] = np.arange(len(firsts))
    distinct, places = rows.take(firsts), places[leaders]
    contradicted = places[rows.labels != rows.labels[leaders]]
    distinct.labels[contradicted] = -1 - contradicted
    return Merged(distinct, firsts, places, rows.labels)


def column_leaders(rows: PackedRows, n_columns: int) -> NDArray[np.intp]:
    """For each column, the first that splits the rows alike, and is missing in the same ones."""
    codes = read_codes(rows.planes, n_columns).astype(np.int32)
    known = unpack(rows.known[:, 0].T, n_columns) if len(rows.known) else np.ones_like(codes, bool)
    _rename_codes(codes, known, np.zeros(codes.max() + 1, np.int32))
    as_rows = PackedRows(bit_planes(codes.T), np.zeros(n_columns, np.int64), pack(0 * codes[:, 0]))
    return group_leaders(as_rows, ~as_rows.kept)


@lean_kernel
def _rename_codes(codes: NDArray[np.int32], known: NDArray[np.bool_], names: NDArray[Any]) -> None:
    """Number each column's known values from 1, in order of appearance."""
    for column in range(codes.shape[1]):
        n_names = 0
        for code in range(len(names)):
            names[code] = 0
        for row, code in enumerate(codes[:, column]):
            if known[row, column] and not names[code]:
                names[code] = n_names = n_names + 1
            codes[row, column] = names[code]
