"""Sets of small integers as rows of 64-bit words."""

import platform
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numba import config, types
from numba.extending import intrinsic
from numpy.typing import NDArray

from fewest.core.jit import inner_kernel

Bits = NDArray[np.uint64]

# Numba turns a mix of uint64 and int into a float, so kernels use these.
ZERO = np.uint64(0)
ONE = np.uint64(1)
ALL = np.uint64(2**64 - 1)

# In a kernel `int` keeps a number's width and sign, and a literal argument compiles a new version.
signed: Callable[[Any], Any] = np.int64
TRUE: Any = np.True_
FALSE: Any = np.False_

X86, ARM = ("x86_64", "AMD64"), ("aarch64", "arm64")


def intrinsic_for(*machines: str, twin: Callable[..., Any]) -> Callable[[Any], Any]:
    """Use hand-written instructions on the machines where they are tested, and `twin` elsewhere.

    The twin, a plain function, also serves when compilation is switched off.
    """

    def choose(generator: Any) -> Any:
        is_tested = platform.machine() in machines and not config.DISABLE_JIT
        return intrinsic(generator) if is_tested else inner_kernel(twin)

    return choose


def plain_popcount(word: Any) -> int:
    count, word = 0, np.uint64(word)
    while word:
        count, word = count + 1, word & (word - ONE)
    return count


def plain_lowest_bit(word: Any) -> int:
    position = 0
    while position < 64 and not np.uint64(word) >> np.uint64(position) & ONE:
        position += 1
    return position


@intrinsic_for(*X86, *ARM, twin=plain_popcount)
def popcount(_: Any, word: Any) -> Any:
    """The number of set bits in a word, inside a kernel."""
    return types.int64(types.uint64), lambda _, builder, __, args: builder.ctpop(args[0])


@intrinsic_for(*X86, *ARM, twin=plain_lowest_bit)
def lowest_bit(_: Any, word: Any) -> Any:
    """The position of the lowest set bit in a word (64 for none), inside a kernel."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.cttz(args[0], context.get_constant(types.boolean, False))

    return types.int64(types.uint64), generate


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
