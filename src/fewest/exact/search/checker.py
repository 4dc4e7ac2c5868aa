"""Check a set against the rows, and find small conflicts that it misses."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewest.core.bitsets import ZERO, Bits, copy_bits, flip, next_member, popcount, signed
from fewest.core.jit import inner_kernel, lean_kernel
from fewest.core.run import OutOfTimeError
from fewest.exact.search.close_pairs import Splitter, new_splitter, next_close_pairs, start_split
from fewest.exact.search.rows import (
    CHUNK,
    Grouping,
    PackedRows,
    Pairs,
    clashes_in_chunk,
    difference,
    new_grouping,
    start_grouping,
)

BATCH = 32
"""The most conflicts that one check reports."""
PATIENCE = signed(1024)
"""The clashing pairs that a search looks at in one check: later ones are rarely much closer."""

_PATIENCE_AFTER_A_FIND = 96
_LOG_LENGTH = 4352
_UNUSED = new_splitter(
    PackedRows(np.zeros((1, 1, 1), np.uint64), np.zeros(1, int), np.zeros(1, np.uint64))
)


class Checker(NamedTuple):
    """Checks sets against the rows, and logs what they miss. Each thread needs its own.

    A check appends to the log or, if that is full, overwrites its end. `work` counts up, in about
    nanoseconds, so that slices end at the same point on every run.
    """

    rows: PackedRows
    grouping: Grouping
    splitter: Splitter
    suspects: Pairs
    sizes: NDArray[np.int64]  # of the last check's conflicts
    pairs: Pairs
    conflicts: Bits
    n_logged: NDArray[np.int64]
    work: NDArray[np.int64]


def new_checker(rows: PackedRows) -> Checker:
    return Checker(
        rows,
        new_grouping(rows),
        _UNUSED if rows.fall_into_groups else new_splitter(rows),
        suspects=np.empty((CHUNK, 2), np.int32),
        sizes=np.empty(BATCH, np.int64),
        pairs=np.empty((_LOG_LENGTH + BATCH, 2), np.int32),
        conflicts=np.empty((_LOG_LENGTH + BATCH + 1, len(rows.kept)), np.uint64),
        n_logged=np.zeros(1, np.int64),
        work=np.zeros(1, np.int64),
    )


def logged(checker: Checker) -> tuple[Pairs, Bits]:
    """The pairs of rows that the checks found, and their conflicts."""
    return checker.pairs[: checker.n_logged[0]], checker.conflicts[: checker.n_logged[0]]


@lean_kernel
def check(checker: Checker, columns: Bits, patience: int) -> int:
    """Log the smallest conflicts of the first `patience` pairs that `columns` misses; count them.

    Numba compiles this anew into each kernel on the way to it, so keep that way short.
    """
    rows, suspects, work = checker.rows, checker.suspects, checker.work
    in_groups = rows.min_separation == 1 and not len(rows.known)
    first, give_up = min(checker.n_logged[0], _LOG_LENGTH), work[0] + rows.max_work
    pairs, conflicts = checker.pairs[first:], checker.conflicts[first:]
    start_grouping(rows, columns, checker.grouping)
    columns = checker.grouping.columns
    if not in_groups:
        start_split(rows, columns, checker.splitter)
    n_found = n_idle = n_suspects = start = signed(0)
    while n_suspects >= 0 and patience > 0 and n_idle <= _PATIENCE_AFTER_A_FIND:
        if in_groups:
            n_suspects = clashes_in_chunk(rows, checker.grouping, start, suspects)
            work[0] += CHUNK * (4 + len(columns) * rows.planes.shape[1]) // 2
            start += CHUNK
        elif work[0] > give_up:
            raise OutOfTimeError
        else:
            n_suspects = next_close_pairs(rows, columns, checker.splitter, suspects[:BATCH], work)
        for place in range(n_suspects):
            pair = signed(suspects[place, 0]), signed(suspects[place, 1])
            size = _missed_conflict(rows, columns, pair, conflicts[BATCH])
            is_small = size > 0 and (n_found < BATCH or size < checker.sizes[BATCH - 1])
            if is_small and not _is_implied(conflicts, n_found):
                _insert(pairs, conflicts, checker.sizes[: n_found + 1], size, pair)
                n_found, n_idle = min(n_found + 1, BATCH), 0
            work[0] += 20 * len(columns)
            patience, n_idle = patience - (size > 0), n_idle + in_groups
            if patience == 0 or n_idle > _PATIENCE_AFTER_A_FIND:
                break
    checker.n_logged[0] = first + n_found
    return n_found


@inner_kernel
def copy_found(checker: Checker, n_found: int, pool: Bits, first: int) -> None:
    """Put the last check's conflicts in a pool, from a place with room for a `BATCH`."""
    found = checker.conflicts[checker.n_logged[0] - n_found :]
    for place in range(n_found):
        for word in range(len(pool)):
            pool[word, first + place] = found[place, word]


@inner_kernel
def _missed_conflict(rows: PackedRows, columns: Bits, pair: tuple[int, int], conflict: Bits) -> int:
    """Fill in a conflict of the pair that `columns` misses, and return its size; 0 for none.

    A set has k of a pair's differences only if it hits what is left of them without any k - 1.
    """
    for reading in range(1 + rows.missing_separates):
        size = n_hits = 0
        for word in range(len(columns)):
            differing = difference(rows, word, pair[0], pair[1], reading == 0)
            conflict[word] = differing & ~columns[word]
            size, n_hits = size + popcount(differing), n_hits + popcount(differing & columns[word])
        n_needed = min(size, rows.min_separation)
        if n_hits < n_needed:
            for _ in range(n_needed - 1 - n_hits):
                flip(conflict, next_member(conflict, signed(0)))
            return size - n_needed + 1
    return 0


@inner_kernel
def _is_implied(conflicts: Bits, n_found: int) -> bool:
    """Whether the conflict in the spare place, after a `BATCH`, contains one that is kept."""
    for place in range(n_found):
        outside = ZERO
        for word in range(conflicts.shape[1]):
            outside |= conflicts[place, word] & ~conflicts[BATCH, word]
        if outside == ZERO:
            return True
    return False


@inner_kernel
def _insert(
    pairs: Pairs, conflicts: Bits, sizes: NDArray[np.int64], size: int, pair: tuple[int, int]
) -> None:
    """Put the spare conflict in its place by size. The last of `sizes` makes way."""
    place = len(sizes) - 1
    while place > 0 and sizes[place - 1] > size:
        sizes[place] = sizes[place - 1]
        pairs[place, 0], pairs[place, 1] = pairs[place - 1, 0], pairs[place - 1, 1]
        copy_bits(conflicts[place - 1], conflicts[place])
        place -= 1
    sizes[place] = size
    pairs[place, 0], pairs[place, 1] = pair
    copy_bits(conflicts[BATCH], conflicts[place])
