"""The path from the root to the current node, with the conflicts that each level has yet to hit.

Level 0 holds the pool. Each deeper level filters its parent's list by one column, but only as far
as anybody has read, so a node costs the same however large the pool grows, and a conflict added
to the pool reaches every level by itself.
"""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numpy.typing import NDArray

from fewest.core.bitsets import ALL, ARM, X86, ZERO, Bits, bit_of, intrinsic_for
from fewest.core.jit import inner_kernel
from fewest.exact.search.checker import BATCH

BLOCK = 32
"""The conflicts that `common_of_missed` reads at once."""
LANES = 8
"""The conflicts that `copy_missed` reads, and may write, at once."""

MARGIN = BATCH + BLOCK + LANES
"""The room that a list needs beyond its last conflict."""

_WORD = ir.IntType(64)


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


def _address(context: Any, builder: Any, array_type: Any, array: Any, start: Any, n: int) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [start]), ir.VectorType(_WORD, n).as_pointer())


def _load_with_missed(context: Any, builder: Any, signature: Any, args: Any, n: int) -> Any:
    """Load n of `words` from `start`, with flags where those of `selectors` lack `bit`."""
    words, selectors = (
        builder.load(_address(context, builder, signature.args[i], args[i], args[2], n), align=8)
        for i in (0, 1)
    )
    zeros = ir.Constant(words.type, None)
    first = builder.insert_element(zeros, args[3], ir.IntType(32)(0))
    bits = builder.shuffle_vector(first, zeros, ir.Constant(ir.VectorType(ir.IntType(32), n), None))
    return words, builder.icmp_unsigned("==", builder.and_(selectors, bits), zeros)


def _call(builder: Any, name: str, returns: Any, *args: Any) -> Any:
    function_type = ir.FunctionType(returns, [arg.type for arg in args])
    return builder.call(get_or_insert_function(builder.module, function_type, name), args)


def plain_common_of_missed(words: Bits, selectors: Bits, start: int, bit: np.uint64) -> np.uint64:
    common = ALL
    for place in range(start, start + BLOCK):
        common &= ALL if selectors[place] & bit else words[place]
    return common


def plain_copy_missed(
    words: Bits, selectors: Bits, start: int, bit: np.uint64, out: Bits, place: int
) -> int:
    n_copied = 0
    for source in range(start, start + LANES):
        out[place + n_copied] = words[source]
        n_copied += 0 if selectors[source] & bit else 1
    return n_copied


# Numba vectorises neither of the two innermost steps by itself.
@intrinsic_for(*X86, *ARM, twin=plain_common_of_missed)
def common_of_missed(_: Any, words: Any, selectors: Any, start: Any, bit: Any) -> Any:
    """The AND of those `BLOCK` words from `start` whose selector lacks `bit`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        block, missed = _load_with_missed(context, builder, signature, args, BLOCK)
        neutral = builder.select(missed, block, ir.Constant(block.type, [-1] * BLOCK))
        return _call(builder, f"llvm.vector.reduce.and.v{BLOCK}i64", _WORD, neutral)

    return types.uint64(words, selectors, types.int64, types.uint64), generate


@intrinsic_for(*X86, twin=plain_copy_missed)  # LLVM miscompiles `compress` for ARM's SVE
def copy_missed(
    _: Any, words: Any, selectors: Any, start: Any, bit: Any, out: Any, place: Any
) -> Any:
    """Copy to `out[place:]` those `LANES` words whose selector lacks `bit`, and count them."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        block, missed = _load_with_missed(context, builder, signature, args, LANES)
        name = f"llvm.experimental.vector.compress.v{LANES}i64"
        packed = _call(builder, name, block.type, block, missed, block.type(ir.Undefined))
        target = _address(context, builder, signature.args[4], args[4], args[5], LANES)
        builder.store(packed, target, align=8)
        return builder.ctpop(builder.zext(builder.bitcast(missed, ir.IntType(LANES)), _WORD))

    return types.int64(words, selectors, types.int64, types.uint64, out, types.int64), generate
