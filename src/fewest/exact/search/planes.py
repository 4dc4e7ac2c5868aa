"""Coded cells as bit planes, the form in which the search compares rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewest.core.bitsets import Bits, n_words, pack, unpack
from fewest.core.jit import lean_kernel


def bit_planes(codes: NDArray[Any]) -> Bits:
    """Slice non-negative codes of shape (rows, columns) into planes (words, bits, rows).

    `planes[w, b, i]` holds bit b of row i's codes in columns 64w to 64w + 63, so two rows are
    compared in 64 columns at once, and the result is a bitset of columns.
    """
    (n_rows, n_columns), n_bits = codes.shape, max(1, int(codes.max(initial=0)).bit_length())
    octets = np.zeros((n_rows, -(-n_columns // 8) * 8), dtype=np.uint8)
    planes = np.zeros((n_words(n_columns), n_bits, n_rows), np.uint64)
    for first_bit in range(0, n_bits, 8):
        octets[:, :n_columns] = codes >> first_bit if first_bit else codes
        _slice_octets(octets.view(np.uint64), planes, first_bit, np.empty(512, dtype=np.uint64))
    return planes


@lean_kernel
def _slice_octets(eights: Bits, planes: Bits, first_bit: int, scratch: Bits) -> None:
    """One multiplication gathers the same bit of eight bytes into the top byte."""
    low_bits, gather = np.uint64(0x0101010101010101), np.uint64(0x0102040810204080)
    for start in range(0, len(eights), len(scratch)):
        words = scratch[: len(eights) - start]
        for eight in range(eights.shape[1]):
            for i in range(len(words)):
                words[i] = eights[np.uint64(start + i), eight]
            for bit in range(min(8, planes.shape[1] - first_bit)):
                plane, place = planes[eight >> 3, first_bit + bit, start:], np.uint64(eight % 8 * 8)
                for i in range(len(words)):
                    flags = (((words[i] >> np.uint64(bit)) & low_bits) * gather) >> np.uint64(56)
                    plane[i] |= flags << place


def join_planes(blocks: list[Bits], axis: int = 0) -> Bits:
    """Put the `bit_planes` of successive blocks together: of columns, or on axis 2 of rows."""
    n_bits = max(block.shape[1] for block in blocks)
    if len(blocks) == 1:
        return blocks[0]
    padded = [np.pad(b, ((0, 0), (0, n_bits - b.shape[1]), (0, 0))) for b in blocks]
    return np.concatenate(padded, axis)


def read_codes(planes: Bits, n_columns: int) -> NDArray[Any]:
    """The inverse of `bit_planes`."""
    codes = np.zeros((planes.shape[2], n_columns), np.uint8 if planes.shape[1] <= 8 else np.int32)
    for bit in range(planes.shape[1]):
        codes |= unpack(planes[:, bit].T, n_columns) * codes.dtype.type(1 << bit)
    return codes


def take_columns(planes: Bits, columns: NDArray[np.intp]) -> Bits:
    """The planes of just these columns."""
    flags = unpack(planes.transpose(1, 2, 0), 64 * len(planes))[..., columns]
    return np.ascontiguousarray(pack(flags).transpose(2, 0, 1))


def codes_at(planes: Bits, columns: NDArray[np.intp], rows: NDArray[np.intp]) -> NDArray[np.int64]:
    """Read the cells at these columns and rows back from `bit_planes`."""
    bits = planes[columns >> 6, :, rows].view(np.int64) >> (columns & 63)[..., None] & 1
    return bits @ (1 << np.arange(planes.shape[1]))
