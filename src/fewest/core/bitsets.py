"""Sets of small integers as rows of 64-bit words."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from fewest.core.jit import inner_kernel, lean_kernel

Bits = NDArray[np.uint64]

# Numba turns a mix of uint64 and int into a float, so kernels use these.
ZERO = np.uint64(0)
ONE = np.uint64(1)
ALL = np.uint64(2**64 - 1)

# In a kernel `int` keeps a number's width and sign, and a literal argument compiles a new version.
signed: Callable[[Any], Any] = np.int64


def _popcount(_: Any, word: Any) -> Any:
    """The number of set bits in a word, inside a kernel."""
    return types.int64(types.uint64), lambda _, builder, __, args: builder.ctpop(args[0])


def _lowest_bit(_: Any, word: Any) -> Any:
    """The position of the lowest set bit in a word (64 for none), inside a kernel."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.cttz(args[0], context.get_constant(types.boolean, False))

    return types.int64(types.uint64), generate


def _load_word(_: Any, octets: Any, start: Any) -> Any:
    """The eight bytes from `start` as one word, inside a kernel."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        pointer = context.get_value_type(types.uint64).as_pointer()
        return builder.load(builder.bitcast(builder.gep(data, [args[1]]), pointer), align=1)

    return types.uint64(octets, types.int64), generate


_word_at = intrinsic(_load_word)
popcount = intrinsic(_popcount)
lowest_bit = intrinsic(_lowest_bit)


@inner_kernel
def bit_of(member: int) -> np.uint64:
    """A member's bit within its word, which is `member >> 6`."""
    return ONE << np.uint64(member & 63)


@inner_kernel
def has(bits: Bits, member: int) -> bool:
    """Whether this is a member."""
    return bool(bits[member >> 6] & bit_of(member))


@inner_kernel
def flip(bits: Bits, member: int) -> None:
    """Add a member, or drop it if it is there."""
    bits[member >> 6] ^= bit_of(member)


@inner_kernel
def copy_bits(source: Bits, target: Bits) -> None:
    """Overwrite `target`, which a lean kernel cannot do by assigning to a slice."""
    for word in range(len(source)):
        target[word] = source[word]


@inner_kernel
def count_common(bits: Bits, others: Bits) -> int:
    """The number of members that two bitsets share."""
    count = 0
    for word in range(len(bits)):
        count += popcount(bits[word] & others[word])
    return count


@inner_kernel
def next_member(bits: Bits, start: int) -> int:
    """The first member from `start` up, or -1."""
    word, wanted = start >> 6, ALL << np.uint64(start & 63)
    while word < len(bits):
        if bits[word] & wanted:
            return 64 * word + lowest_bit(bits[word] & wanted)
        word, wanted = word + 1, ALL
    return -1


def n_words(n_bits: int) -> int:
    """The words that hold this many bits; at least one."""
    return max(1, -(-n_bits // 64))


def pack(flags: NDArray[Any]) -> Bits:
    """Turn the last axis into a bitset of its non-zero entries."""
    padded = np.zeros((*flags.shape[:-1], 64 * n_words(flags.shape[-1])), dtype=bool)
    padded[..., : flags.shape[-1]] = flags
    words = np.packbits(padded.ravel(), bitorder="little").view(np.uint64)
    return words.reshape(*flags.shape[:-1], padded.shape[-1] // 64)


def unpack(bits: Bits, n_bits: int) -> NDArray[np.bool_]:
    """The inverse of `pack`."""
    octets = np.ascontiguousarray(bits).view(np.uint8)
    return np.unpackbits(octets, axis=-1, count=n_bits, bitorder="little").view(bool)


def bitset_of(members: Iterable[int], n_bits: int) -> Bits:
    """The bitset with just these members."""
    number = sum(1 << int(member) for member in set(members))
    return np.frombuffer(number.to_bytes(8 * n_words(n_bits), "little"), np.uint64).copy()


def members_of(bits: Bits) -> tuple[int, ...]:
    """The members of one bitset, in order."""
    return tuple(unpack(bits, 64 * len(bits)).nonzero()[0].tolist())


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
                words[i] = _word_at(octets, (start + i) * n_columns + column)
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


def codes_at(planes: Bits, columns: NDArray[np.intp], rows: NDArray[np.intp]) -> NDArray[np.int64]:
    """Read the cells at these columns and rows back from `bit_planes`."""
    bits = planes[columns >> 6, :, rows].view(np.int64) >> (columns & 63)[..., None] & 1
    return bits @ (1 << np.arange(planes.shape[1]))
