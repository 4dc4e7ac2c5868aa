"""Find the conflicts that a set misses, and keep a pool of them in order.

A pool has shape (words, conflicts), so that a sweep over one word of each vectorises.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewest.core.bitsets import ZERO, Bits, popcount, signed
from fewest.core.jit import inner_kernel, lean_kernel
from fewest.exact.rows import (
    CHUNK,
    Grouping,
    Rows,
    chain_chunk,
    difference,
    new_grouping,
    rival_in_group,
    start_grouping,
)

BATCH = 32
"""The most conflicts that one check reports."""

# A check stops after this many clashing pairs: later ones would rarely be much closer.
_PATIENCE = 1024
_PATIENCE_AFTER_A_FIND = 96
_MAX_WORDS_OF_ALL_PAIRS = 100_000
_MAX_SUBSET_TESTS = 2**24
_LOG_LENGTH = 4352

Pairs = NDArray[np.int32]


class Checker(NamedTuple):
    """Checks sets against the rows. Each thread needs its own.

    After a check, `found` holds the conflicts, `sizes` their sizes and `pairs` their two rows.
    `work` counts up, in about nanoseconds, so that slices end at the same point on every run.
    `log` collects the pairs of all checks, as far as it has room.
    """

    rows: Rows
    grouping: Grouping
    found: Bits
    sizes: NDArray[np.int64]
    pairs: NDArray[np.int64]
    work: NDArray[np.int64]
    log: Pairs
    n_logged: NDArray[np.int64]


def new_checker(rows: Rows) -> Checker:
    found = np.empty((BATCH + 1, len(rows.kept)), dtype=np.uint64)
    sizes, pairs = np.empty(BATCH, dtype=np.int64), np.empty((BATCH, 2), dtype=np.int64)
    log, counters = np.empty((_LOG_LENGTH, 2), dtype=np.int32), np.zeros(2, dtype=np.int64)
    return Checker(rows, new_grouping(rows), found, sizes, pairs, counters[:1], log, counters[1:])


def logged_pairs(checker: Checker) -> Pairs:
    return checker.log[: checker.n_logged[0]]


def conflicts_of(rows: Rows, pairs: Pairs) -> Bits:
    """The pool of the columns in which each pair of rows differs."""
    pool = np.empty((len(rows.kept), len(pairs)), dtype=np.uint64)
    _fill_differences(rows.planes, pairs, pool)
    return pool


def clashing_pair(checker: Checker, columns: Bits) -> tuple[int, int] | None:
    """Two rows with different labels that `columns` does not separate, if there are any."""
    if not check(checker, columns, 1):
        return None
    return int(checker.pairs[0, 0]), int(checker.pairs[0, 1])


def missed_pairs(rows: Rows, columns: Bits) -> Pairs:
    """The pairs behind small conflicts that `columns` misses."""
    checker = new_checker(rows)
    return checker.pairs[: check(checker, columns, _PATIENCE)].astype(np.int32)


def all_conflicts(rows: Rows) -> tuple[Bits, Pairs] | None:
    """The pool that needs no checks against the rows, and its pairs; None if they are too many."""
    n_words, n_rows = len(rows.kept), len(rows.labels)
    if n_rows > _MAX_WORDS_OF_ALL_PAIRS:
        return None
    order = np.argsort(rows.labels, kind="stable")
    n_before = np.searchsorted(rows.labels[order], rows.labels[order])
    if n_before.sum() * n_words > _MAX_WORDS_OF_ALL_PAIRS * max(1, min(n_words, 16)):
        return None
    later = np.repeat(np.arange(n_rows), n_before)
    earlier = np.arange(len(later)) - (np.cumsum(n_before) - n_before)[later]
    pairs = np.column_stack([order[earlier], order[later]]).astype(np.int32)
    pool = conflicts_of(rows, pairs)
    unhit = ~(pool & rows.kept[:, None]).any(axis=0)
    return pool.compress(unhit, axis=1), pairs.compress(unhit, axis=0)


def sizes_of(pool: Bits) -> NDArray[np.uint32]:
    """The number of columns in each conflict."""
    return np.bitwise_count(pool).sum(axis=0, dtype=np.uint32)


def tidy_thoroughly(pool: Bits) -> Bits:
    """`tidy`, with as long a reach as a few milliseconds allow."""
    return tidy(pool, reach=_MAX_SUBSET_TESTS // max(1, pool.size))


def tidy(pool: Bits, reach: int = 16) -> Bits:
    """Order conflicts by size, and drop the copies and those that contain one of the first few."""
    sizes = sizes_of(pool).astype(np.uint64)
    keys = (sizes << np.uint64(40)) | (pool.sum(axis=0) % np.uint64(2**40 - 87))
    pool = pool.take(np.argsort(keys, kind="stable"), axis=1)
    n_left = _drop_supersets(pool, np.bitwise_or.reduce(pool, axis=0), reach)
    return np.ascontiguousarray(pool[:, :n_left])


def with_room(pool: Bits, capacity: int) -> Bits:
    """A copy of the pool that has room for `capacity` conflicts in all."""
    roomy = np.empty((len(pool), capacity), dtype=np.uint64)
    roomy[:, : pool.shape[1]] = pool
    return roomy


@inner_kernel
def log_missed(checker: Checker, columns: Bits) -> int:
    """Log the pairs behind small conflicts that `columns` misses, and count them."""
    n_found, log = check(checker, columns, signed(_PATIENCE)), checker.log[checker.n_logged[0] :]
    for place in range(min(n_found, len(log))):
        log[place, 0], log[place, 1] = checker.pairs[place, 0], checker.pairs[place, 1]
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


@lean_kernel
def _fill_differences(planes: Bits, pairs: Pairs, pool: Bits) -> None:
    for word in range(len(pool)):
        for place in range(len(pairs)):
            pool[word, place] = difference(planes, word, pairs[place, 0], pairs[place, 1])


@lean_kernel
def _drop_supersets(pool: Bits, sketches: Bits, reach: int) -> int:
    """Compact the pool, testing each conflict against the first `reach` kept and the last one.

    A sketch is a conflict's words folded into one, which rules most pairs out.
    """
    n_kept = 0
    for conflict in range(pool.shape[1]):
        outside = ~sketches[conflict]
        implied = n_kept > 0 and _is_within(pool, n_kept - 1, conflict)
        for start in range(0, min(reach, n_kept), 32):
            block, n_likely = sketches[start : min(start + 32, reach, n_kept)], 0
            for i in range(len(block)):
                n_likely += block[i] & outside == ZERO
            for i in range(len(block) if n_likely else 0):
                if block[i] & outside == ZERO and not implied:
                    implied = _is_within(pool, start + i, conflict)
            if implied:
                break
        if not implied:
            for word in range(len(pool)):
                pool[word, n_kept] = pool[word, conflict]
            sketches[n_kept] = sketches[conflict]
            n_kept += 1
    return n_kept


@inner_kernel
def _is_within(pool: Bits, conflict: int, other: int) -> bool:
    word = 0
    while word < len(pool) and pool[word, conflict] & ~pool[word, other] == ZERO:
        word += 1
    return word == len(pool)
