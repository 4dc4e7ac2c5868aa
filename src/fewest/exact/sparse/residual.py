"""What is left of a sparse pool at a node, and the rules that shrink it further."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewest.core.bitsets import (
    ONE,
    ZERO,
    Bits,
    bit_of,
    flip,
    has,
    lowest_bit,
    next_member,
    popcount,
    signed,
)
from fewest.core.jit import inner_kernel, lean_kernel

_HIT = 1 << 32


class Residual(NamedTuple):
    """The unhit conflicts, cut down to the open columns, both as bitsets and as lists.

    Conflict i is `members[starts[i] : starts[i + 1]]`, and is the pool's conflict `sources[i]`.
    """

    chosen: Bits
    open: Bits
    conflicts: Bits
    starts: NDArray[np.uint64]
    members: NDArray[np.uint32]
    sources: NDArray[np.uint64]
    sizes: NDArray[np.int64]  # per conflict of the pool
    sketches: Bits  # per column: its conflicts, folded into one word
    firsts: NDArray[np.int64]  # per column: its first conflict


def new_residual(pool: Bits, n_columns: int) -> Residual:
    n_words, n_conflicts = pool.shape
    return Residual(
        np.empty(n_words, dtype=np.uint64),
        np.empty(n_words, dtype=np.uint64),
        np.empty_like(pool),
        np.zeros(n_conflicts + 1, dtype=np.uint64),
        np.empty(np.bitwise_count(pool).sum(), dtype=np.uint32),
        np.empty(n_conflicts, dtype=np.uint64),
        np.empty(n_conflicts, dtype=np.int64),
        np.empty(n_columns, dtype=np.uint64),
        np.empty(n_columns, dtype=np.int64),
    )


@lean_kernel
def rebuild(pool: Bits, left: Residual) -> int:
    """Choose the columns that are a conflict's last, and list and count the unhit conflicts.

    Returns -1 if one has no open column.
    """
    _measure(pool, left)
    n_forced = 0
    for source in range(len(left.sizes)):
        if left.sizes[source] == 0:
            return -1
        for word in range(len(pool) if left.sizes[source] == 1 else 0):
            left.chosen[word] |= pool[word, source] & left.open[word]
            n_forced += 1
    if n_forced:
        _measure(pool, left)
    n_left, place = 0, ZERO
    for source in range(len(left.sizes)):
        left.sources[n_left] = source
        n_left += left.sizes[source] < _HIT
    for word in range(len(pool)):
        left.open[word] &= ~left.chosen[word]
    for conflict in range(n_left):
        for word in range(len(pool)):
            members = pool[word, left.sources[conflict]] & left.open[word]
            left.conflicts[word, conflict] = members
            while members:
                left.members[place] = 64 * word + lowest_bit(members)
                members, place = members & (members - ONE), place + ONE
        left.starts[conflict + 1] = place
    return n_left


@inner_kernel
def _measure(pool: Bits, left: Residual) -> None:
    sizes = left.sizes
    for word in range(len(pool)):
        words, chosen, open_columns = pool[word], left.chosen[word], left.open[word]
        for i in range(len(sizes)):
            size = popcount(words[i] & open_columns) + _HIT * popcount(words[i] & chosen)
            sizes[i] = size + (sizes[i] if word else 0)


@lean_kernel
def close_needless(left: Residual, n_left: int, costs: NDArray[np.int64]) -> bool:
    """Close the columns in no conflict, and those that another can replace.

    Returns whether a conflict has changed.
    """
    sketches, changed = left.sketches, False
    for column in range(len(sketches)):
        sketches[column] = ZERO
    for conflict in range(n_left - 1, -1, -1):
        for place in range(left.starts[conflict], left.starts[conflict + 1]):
            sketches[left.members[place]] |= bit_of(conflict)
            left.firsts[left.members[place]] = conflict
    column = next_member(left.open, 0)
    while column >= 0:
        if sketches[column] == ZERO:
            flip(left.open, column)
        elif _is_dominated(left, n_left, costs, column):
            flip(left.open, column)
            changed = True
        column = next_member(left.open, column + 1)
    return changed


@inner_kernel
def _is_dominated(left: Residual, n_left: int, costs: NDArray[np.int64], column: int) -> bool:
    """Whether an open column that costs no more is in every conflict that this one is in."""
    first, own, bit = left.firsts[column], left.conflicts[column >> 6], bit_of(column)
    for place in range(left.starts[first], left.starts[first + 1]):
        other = signed(left.members[place])
        if left.sketches[column] & ~left.sketches[other] or other == column:
            continue
        if costs[other] <= costs[column] and has(left.open, other):
            theirs, their_bit, i = left.conflicts[other >> 6], bit_of(other), first
            while i < n_left and not (own[i] & bit != ZERO) & (theirs[i] & their_bit == ZERO):
                i += 1
            if i == n_left:
                return True
    return False
