"""Check a set against the rows, and find small conflicts that it misses."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewest.core.bitsets import ZERO, Bits, copy_bits, flip, next_member, popcount, signed
from fewest.core.jit import inner_kernel, lean_kernel
from fewest.core.run import OutOfTimeError
from fewest.exact.search.close_pairs import (
    Splitter,
    new_splitter,
    next_close_pairs,
    start_splitting,
)
from fewest.exact.search.rows import (
    CHUNK,
    Grouping,
    PackedRows,
    Pairs,
    chain_chunk,
    difference,
    known_difference,
    new_grouping,
    rival_in_group,
    start_grouping,
)

BATCH = 32
"""The most conflicts that one check reports."""

# A check stops after this many clashing pairs: later ones would rarely be much closer.
_PATIENCE = 1024
_PATIENCE_AFTER_A_FIND = 96
_LOG_LENGTH = 4352
_UNUSED = new_splitter(
    PackedRows(np.zeros((1, 1, 1), np.uint64), np.zeros(1, int), np.zeros(1, np.uint64))
)


class Checker(NamedTuple):
    """Checks sets against the rows. Each thread needs its own.

    After a check, `found` holds the conflicts, `sizes` their sizes and `pairs` their two rows.
    `work` counts up, in about nanoseconds, so that slices end at the same point on every run.
    `log` collects the pairs of all checks, as far as it has room.
    """

    rows: PackedRows
    grouping: Grouping
    splitter: Splitter
    close: Pairs
    found: Bits
    sizes: NDArray[np.int64]
    pairs: NDArray[np.int64]
    work: NDArray[np.int64]
    log: Pairs
    logged_conflicts: Bits
    n_logged: NDArray[np.int64]


def new_checker(rows: PackedRows) -> Checker:
    found = np.empty((_LOG_LENGTH + BATCH + 1, len(rows.kept)), dtype=np.uint64)
    log, numbers = np.empty((_LOG_LENGTH + BATCH, 2), np.int32), np.zeros(3 * BATCH + 2, np.int64)
    return Checker(
        rows,
        new_grouping(rows),
        _UNUSED if rows.fall_into_groups else new_splitter(rows),
        close=log[:BATCH],
        found=found[: BATCH + 1],
        sizes=numbers[:BATCH],
        pairs=numbers[BATCH:-2].reshape(BATCH, 2),
        work=numbers[-2:-1],
        log=log[BATCH:],
        logged_conflicts=found[BATCH + 1 :],
        n_logged=numbers[-1:],
    )


def logged(checker: Checker) -> tuple[Pairs, Bits]:
    """The pairs of all checks, and their conflicts."""
    return checker.log[: checker.n_logged[0]], checker.logged_conflicts[: checker.n_logged[0]]


def clashing_pair(checker: Checker, columns: Bits) -> tuple[int, int] | None:
    """Two rows with different labels that `columns` does not separate, if there are any."""
    if not check(checker, columns, 1):
        return None
    return int(checker.pairs[0, 0]), int(checker.pairs[0, 1])


@lean_kernel
def log_missed(checker: Checker, columns: Bits) -> int:
    """Log small conflicts that `columns` misses, and count them."""
    n_found, first = check(checker, columns, signed(_PATIENCE)), checker.n_logged[0]
    for place in range(min(n_found, len(checker.log) - first)):
        pair = checker.log[first + place]
        pair[0], pair[1] = checker.pairs[place, 0], checker.pairs[place, 1]
        copy_bits(checker.found[place], checker.logged_conflicts[first + place])
        checker.n_logged[0] += 1
    return n_found


@inner_kernel
def add_missed(checker: Checker, columns: Bits, pool: Bits, n_conflicts: int) -> int:
    """Append small conflicts that `columns` misses, and count them. Needs room for a `BATCH`."""
    n_found = log_missed(checker, columns)
    for place in range(n_found):
        for word in range(len(columns)):
            pool[word, n_conflicts + place] = checker.found[place, word]
    return n_found


@lean_kernel
def check(checker: Checker, columns: Bits, patience: int) -> int:
    """Group the rows, and count the conflicts kept from the first `patience` clashing pairs."""
    rows, grouping = checker.rows, checker.grouping
    if rows.min_separation > 1 or len(rows.known):
        return _check_close_pairs(checker, columns, patience)
    start_grouping(rows, columns, grouping)
    n_found, largest, n_idle = 0, 64 * len(columns) + 1, 0
    for start in range(0, len(rows.labels), CHUNK):
        checker.work[0] += CHUNK * (4 + len(columns) * rows.planes.shape[1]) // 2
        for row in grouping.suspects[: chain_chunk(rows, grouping, start, signed(True))]:
            other = rival_in_group(rows, grouping, row)
            if other < 0:
                continue
            size = 0
            for word in range(len(columns)):
                checker.found[BATCH, word] = difference(rows.planes, word, row, other)
                size += popcount(checker.found[BATCH, word])
            if size < largest and not _is_implied(checker, n_found):
                n_found, largest = _keep(checker, n_found, size, (other, row))
                n_idle = 0
            checker.work[0] += 20 * len(columns)
            patience, n_idle = patience - 1, n_idle + 1
            if patience == 0 or n_idle > _PATIENCE_AFTER_A_FIND:
                return n_found
    return n_found


@lean_kernel
def _check_close_pairs(checker: Checker, columns: Bits, patience: int) -> int:
    """As `check`, where rows do not fall into groups."""
    rows, splitter, start = checker.rows, checker.splitter, checker.work[0]
    start_splitting(rows, columns, splitter)
    n_found, largest, n_close = 0, 64 * len(columns) + 1, 0
    while n_close >= 0 and patience > 0:
        if checker.work[0] - start > rows.max_work:
            raise OutOfTimeError
        n_close = next_close_pairs(rows, splitter, checker.close, checker.work)
        for place in range(n_close):
            pair = signed(checker.close[place, 0]), signed(checker.close[place, 1])
            size = _missed_conflict(rows, splitter.columns, pair, checker.found[BATCH])
            if 0 < size < largest and not _is_implied(checker, n_found):
                n_found, largest = _keep(checker, n_found, size, pair)
            checker.work[0] += 20 * len(columns)
            patience -= size > 0
    return n_found


@inner_kernel
def _missed_conflict(rows: PackedRows, columns: Bits, pair: tuple[int, int], conflict: Bits) -> int:
    """Fill in a conflict of the pair that `columns` misses, and return its size; 0 for none.

    A set has k of a pair's differences only if it hits what is left of them without any k - 1.
    """
    for as_value in range(1 + rows.missing_separates):
        size = n_hits = 0
        for word in range(len(columns)):
            differing = known_difference(rows, word, pair[0], pair[1])
            if as_value:
                differing = difference(rows.planes, word, pair[0], pair[1])
            conflict[word] = differing & ~columns[word]
            size, n_hits = size + popcount(differing), n_hits + popcount(differing & columns[word])
        n_needed = min(size, rows.min_separation)
        if n_hits < n_needed:
            for _ in range(n_needed - 1 - n_hits):
                flip(conflict, next_member(conflict, 0))
            return size - n_needed + 1
    return 0


@inner_kernel
def _is_implied(checker: Checker, n_found: int) -> bool:
    """Whether the conflict in the spare last place contains one that is already kept."""
    for place in range(n_found):
        outside = ZERO
        for word in range(checker.found.shape[1]):
            outside |= checker.found[place, word] & ~checker.found[BATCH, word]
        if outside == ZERO:
            return True
    return False


@inner_kernel
def _keep(checker: Checker, n_found: int, size: int, pair: tuple[int, int]) -> tuple[int, int]:
    """Insert the spare conflict in order of size. Returns the count and the size to beat."""
    found, sizes, pairs = checker.found, checker.sizes, checker.pairs
    place = min(n_found, BATCH - 1)
    while place > 0 and sizes[place - 1] > size:
        sizes[place] = sizes[place - 1]
        pairs[place, 0], pairs[place, 1] = pairs[place - 1, 0], pairs[place - 1, 1]
        for word in range(found.shape[1]):
            found[place, word] = found[place - 1, word]
        place -= 1
    sizes[place] = size
    pairs[place, 0], pairs[place, 1] = pair
    for word in range(found.shape[1]):
        found[place, word] = found[BATCH, word]
    n_found = min(n_found + 1, BATCH)
    return n_found, sizes[BATCH - 1] if n_found == BATCH else 64 * found.shape[1] + 1
