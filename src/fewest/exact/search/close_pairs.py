"""Find the pairs of rows that differ in few known values, which no grouping can.

A missing value may equal any other, so rows do not fall into groups. Instead two lists of rows are
split by one bit at a time, and only the parts that may still hold such a pair are followed.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewest.core.bitsets import ONE, TRUE, Bits, has, next_member, popcount, signed
from fewest.core.jit import inner_kernel, lean_kernel
from fewest.core.run import Deadline
from fewest.exact.search.rows import PackedRows, Pairs, difference

_N_BLOCKS, _N_BITS, _CURSOR = range(3)
_FEW_ROWS, _FEW_PAIRS = 2, 48  # on one side, or in all, that are not worth another split
_SLICE_WORK = 20_000_000


class Splitter(NamedTuple):
    """A stack of blocks. A block pairs a range of `lists[0]` with a range of `lists[1]`.

    It holds the two ranges, the next of `bits` to split by, the differences that its pairs have yet
    to show, and whether both ranges hold the same rows.
    """

    lists: NDArray[np.int32]
    blocks: NDArray[np.int64]
    bits: NDArray[np.int64]  # a column, one of its planes, and the place of the next column's first
    used: Bits  # per plane: the columns in which it is not all zeros
    state: NDArray[np.int64]


def new_splitter(rows: PackedRows) -> Splitter:
    used = np.ascontiguousarray(np.bitwise_or.reduce(rows.planes, axis=2).T)
    lists, n_bits = np.empty((2, len(rows.labels)), np.int32), int(np.bitwise_count(used).sum())
    blocks, bits = np.empty((6 * n_bits + 1, 7), np.int64), np.empty((n_bits, 3), np.int64)
    return Splitter(lists, blocks, bits, used, np.zeros(3, np.int64))


def close_pairs(rows: PackedRows, n_wanted: int, deadline: Deadline) -> tuple[Pairs, bool]:
    """Differently labelled rows with too few known differences, and whether those are all."""
    splitter, pairs, n_found = new_splitter(rows), np.empty((n_wanted, 2), np.int32), 0
    columns, work = ~np.zeros_like(rows.kept), np.zeros(1, np.int64)
    start_split(rows, columns, splitter)
    while n_found < n_wanted and splitter.state[_N_BLOCKS] and not deadline.expired:
        n_found += next_close_pairs(rows, columns, splitter, pairs[n_found:], work)
    return pairs[:n_found], not splitter.state[_N_BLOCKS]


@lean_kernel
def start_split(rows: PackedRows, columns: Bits, splitter: Splitter) -> None:
    for row in range(len(rows.labels)):
        splitter.lists[0, row] = splitter.lists[1, row] = row
    n_bits, column = 0, next_member(columns, signed(0))
    while column >= 0:
        first = n_bits
        for plane in range(len(splitter.used)):
            if has(splitter.used[plane], column):
                splitter.bits[n_bits, 0], splitter.bits[n_bits, 1] = column, plane
                n_bits += 1
        for place in range(first, n_bits):
            splitter.bits[place, 2] = n_bits
        column = next_member(columns, column + 1)
    splitter.state[_N_BLOCKS], splitter.state[_N_BITS], splitter.state[_CURSOR] = 0, n_bits, 0
    whole = (signed(0), len(rows.labels))
    _push(splitter, whole, whole, (signed(0), rows.min_separation, signed(True)))


@lean_kernel
def next_close_pairs(
    rows: PackedRows, columns: Bits, splitter: Splitter, pairs: Pairs, work: NDArray[np.int64]
) -> int:
    """Go on for a while, and count the pairs with too few known differences. -1 at the end."""
    state, n_found, enough = splitter.state, 0, work[0] + _SLICE_WORK
    if state[_N_BLOCKS] == 0:
        return -1
    while state[_N_BLOCKS] and n_found < len(pairs) and work[0] < enough:
        block = splitter.blocks[state[_N_BLOCKS] - 1]
        left, right = splitter.lists[0, block[0] : block[1]], splitter.lists[1, block[2] : block[3]]
        label = rows.labels[left[0]]
        if not state[_CURSOR] and _all_have(rows, left, label) and _all_have(rows, right, label):
            state[_N_BLOCKS] -= 1
            work[0] += len(left) + len(right)
            continue
        is_small = min(len(left), len(right)) <= _FEW_ROWS or len(left) * len(right) <= _FEW_PAIRS
        if not is_small and block[4] < state[_N_BITS]:
            _split(rows, splitter, left, right)
            work[0] += 30 + 4 * (len(left) + len(right))
            continue
        i, j = divmod(state[_CURSOR], len(right))
        while i < len(left) and n_found < len(pairs) and work[0] < enough:
            row, other = signed(left[i]), signed(right[j])
            if rows.labels[row] != rows.labels[other] and (row < other or not block[6]):
                pairs[n_found, 0], pairs[n_found, 1] = min(row, other), max(row, other)
                n_found += _is_close(rows, columns, row, other)
            i, j = (i, j + 1) if j + 1 < len(right) else (i + 1, 0)
            work[0] += 2 + 2 * rows.planes.shape[1]
        state[_CURSOR] = i * len(right) + j if i < len(left) else 0
        state[_N_BLOCKS] -= i == len(left)
    return n_found


@inner_kernel
def _all_have(rows: PackedRows, members: NDArray[np.int32], label: int) -> bool:
    place = 0
    while place < len(members) and rows.labels[members[place]] == label:
        place += 1
    return place == len(members)


@inner_kernel
def _is_close(rows: PackedRows, columns: Bits, row: int, other: int) -> bool:
    n_differences = 0
    for word in range(len(columns)):
        if columns[word]:
            n_differences += popcount(columns[word] & difference(rows, word, row, other, TRUE))
        if n_differences >= rows.min_separation:
            break
    return n_differences < rows.min_separation


@inner_kernel
def _split(
    rows: PackedRows, splitter: Splitter, left: NDArray[np.int32], right: NDArray[np.int32]
) -> None:
    """Replace the top block by its parts. Wider ranges go first, since splitting reorders them."""
    splitter.state[_N_BLOCKS] -= 1
    block = splitter.blocks[splitter.state[_N_BLOCKS]]
    a, b, place, n_lacking, same = block[0], block[2], block[4], block[5], block[6]
    column, plane = splitter.bits[place, 0], splitter.bits[place, 1]
    a_ones, a_missing = _sort_by_bit(rows, left, column, plane)
    b_ones, b_missing = _sort_by_bit(rows, right, column, plane)
    a0, a1, a2 = (a, a + a_ones), (a + a_ones, a + a_missing), (a + a_missing, a + len(left))
    b0, b1, b2 = (b, b + b_ones), (b + b_ones, b + b_missing), (b + b_missing, b + len(right))
    alike, unlike = (place + 1, n_lacking, same), (place + 1, n_lacking, signed(False))
    differing = (splitter.bits[place, 2], n_lacking - 1, signed(False))
    _push(splitter, a2, b2 if same else (b, b2[1]), alike)
    _push(splitter, (a, a1[1]), b2, unlike)
    if n_lacking > 1:
        _push(splitter, a0, b1, differing)
        _push(splitter, a1, (b, b) if same else b0, differing)
    _push(splitter, a1, b1, alike)
    _push(splitter, a0, b0, alike)


@inner_kernel
def _sort_by_bit(
    rows: PackedRows, members: NDArray[np.int32], column: int, plane: int
) -> tuple[int, int]:
    """Zeros, ones, missing. Returns where the last two start."""
    values, shift = rows.planes[column >> 6, plane], np.uint64(column & 63)
    n_known, n_zeros = 0 if len(rows.known) else len(members), 0
    for i in range(len(members) - n_known):
        row = members[i]
        members[i], members[n_known] = members[n_known], row
        n_known += signed(rows.known[column >> 6, plane, np.uint32(row)] >> shift & ONE)
    for i in range(n_known):
        row = members[i]
        members[i], members[n_zeros] = members[n_zeros], row
        n_zeros += signed(~values[np.uint32(row)] >> shift & ONE)
    return n_zeros, n_known


@inner_kernel
def _push(
    splitter: Splitter, left: tuple[int, int], right: tuple[int, int], rest: tuple[int, int, int]
) -> None:
    if left[0] < left[1] and right[0] < right[1]:
        block = splitter.blocks[splitter.state[_N_BLOCKS]]
        block[0], block[1], block[2], block[3], block[4], block[5], block[6] = left + right + rest
        splitter.state[_N_BLOCKS] += 1
