"""Sets of small integers as rows of 64-bit words."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

Bits = NDArray[np.uint64]

# Numba turns a mix of uint64 and int into a float, so kernels use these.
ZERO = np.uint64(0)
ONE = np.uint64(1)
ALL = np.uint64(2**64 - 1)


def _popcount(_: Any, word: Any) -> Any:
    """The number of set bits in a word, inside a kernel."""
    return types.int64(types.uint64), lambda _, builder, __, args: builder.ctpop(args[0])


def _lowest_bit(_: Any, word: Any) -> Any:
    """The position of the lowest set bit in a word (64 for none), inside a kernel."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.cttz(args[0], context.get_constant(types.boolean, False))

    return types.int64(types.uint64), generate


popcount = intrinsic(_popcount)
lowest_bit = intrinsic(_lowest_bit)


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
