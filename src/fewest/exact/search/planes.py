"""Coded cells as bit planes, the form in which the search compares rows."""

from typing import Any

import numpy as np
from numba import types
from numpy.typing import NDArray

from fewest.core.bitsets import ARM, ONE, X86, ZERO, Bits, intrinsic_for, n_words, pack, unpack
from fewest.core.jit import lean_kernel


def bit_planes(codes: NDArray[Any]) -> Bits:
    """Slice non-negative codes of shape (rows, columns) into planes (words, bits, rows).

    `planes[w, b, i]` holds bit b of row i's codes in columns 64w to 64w + 63, so two rows are
    compared in 64 columns at once, and the result is a bitset of columns.
    """
    (n_rows, n_columns), n_bits = codes.shape, max(1, int(codes.max(initial=0)).bit_length())
    octets = np.empty(codes.size + 7, dtype=np.uint8)  # so that the last word can be read whole
    planes = (np.empty if n_columns else np.zeros)((n_words(n_columns), n_bits, n_rows), np.uint64)
    for first_bit in range(0, n_bits, 8):
        octets[: codes.size].reshape(codes.shape)[:] = codes >> first_bit if first_bit else codes
        _slice_octets(octets, n_columns, planes, first_bit, np.empty(512, dtype=np.uint64))
    return planes


@lean_kernel
def _slice_octets(
    octets: NDArray[np.uint8], n_columns: int, planes: Bits, first_bit: int, scratch: Bits
) -> None:
    """One multiplication gathers the same bit of eight bytes into the top byte."""
    gather = np.uint64(0x0102040810204080)
    for start in range(0, planes.shape[2], len(scratch)):
        words = scratch[: planes.shape[2] - start]
        for column in range(0, n_columns, 8):
            for i in range(len(words)):
                words[i] = word_at(octets, (start + i) * n_columns + column)
            low_bits = np.uint64(0x0101010101010101 >> 8 * max(0, column + 8 - n_columns))
            for bit in range(min(8, planes.shape[1] - first_bit)):
                plane, place = planes[column >> 6, first_bit + bit, start:], np.uint64(column & 63)
                for i in range(len(words)):
                    flags = (((words[i] >> np.uint64(bit)) & low_bits) * gather) >> np.uint64(56)
                    plane[i] = plane[i] | flags << place if place else flags


def join_planes(blocks: list[Bits], axis: int = 0) -> Bits:
    """Put the `bit_planes` of successive blocks together: of columns, or on axis 2 of rows."""
    n_bits = max(block.shape[1] for block in blocks)
    if len(blocks) == 1:
        return blocks[0]
    padded = [np.pad(b, ((0, 0), (0, n_bits - b.shape[1]), (0, 0))) for b in blocks]
    return np.concatenate(padded, axis)


def take_columns(planes: Bits, columns: NDArray[np.intp]) -> Bits:
    """The planes of just these columns."""
    each = [
        pack(unpack(plane.T, 64 * len(planes))[:, columns]).T for plane in planes.swapaxes(0, 1)
    ]
    return np.ascontiguousarray(np.stack(each, axis=1))


def read_codes(planes: Bits, n_columns: int) -> NDArray[Any]:
    """All the codes, of shape (columns, rows)."""
    codes = np.zeros((n_columns, planes.shape[2]), np.uint8 if planes.shape[1] <= 8 else np.int32)
    _read_codes(planes, codes)
    return codes


@lean_kernel
def _read_codes(planes: Bits, codes: NDArray[Any]) -> None:
    for column in range(len(codes)):
        out, shift = codes[column], np.uint64(column & 63)
        for bit in range(planes.shape[1]):
            plane = planes[column >> 6, bit]
            for case in range(len(out)):
                out[case] |= (plane[case] >> shift & ONE) << np.uint64(bit)


def codes_at(planes: Bits, columns: NDArray[np.intp], rows: NDArray[np.intp]) -> NDArray[np.int64]:
    """Read the cells at these columns and rows back from `bit_planes`."""
    bits = planes[columns >> 6, :, rows].view(np.int64) >> (columns & 63)[..., None] & 1
    return bits @ (1 << np.arange(planes.shape[1]))


def plain_word_at(octets: NDArray[np.uint8], start: int) -> np.uint64:
    word = ZERO
    for place in range(8):
        word |= np.uint64(octets[start + place]) << np.uint64(8 * place)
    return word


@intrinsic_for(*X86, *ARM, twin=plain_word_at)
def word_at(_: Any, octets: Any, start: Any) -> Any:
    """The eight bytes from `start` as one word, inside a kernel."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        pointer = context.get_value_type(types.uint64).as_pointer()
        return builder.load(builder.bitcast(builder.gep(data, [args[1]]), pointer), align=1)

    return types.uint64(octets, types.int64), generate
