"""Check a set against the rows, and find small conflicts that it misses."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewest.core.bitsets import ZERO, Bits, popcount, signed
from fewest.core.jit import inner_kernel, lean_kernel
from fewest.exact.search.rows import (
    CHUNK,
    Grouping,
    PackedRows,
    Pairs,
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
_LOG_LENGTH = 4352


class Checker(NamedTuple):
    """Checks sets against the rows. Each thread needs its own.

    After a check, `found` holds the conflicts, `sizes` their sizes and `pairs` their two rows.
    `work` counts up, in about nanoseconds, so that slices end at the same point on every run.
    `log` collects the pairs of all checks, as far as it has room.
    """

    rows: PackedRows
    grouping: Grouping
    found: Bits
    sizes: NDArray[np.int64]
    pairs: NDArray[np.int64]
    work: NDArray[np.int64]
    log: Pairs
    n_logged: NDArray[np.int64]


def new_checker(rows: PackedRows) -> Checker:
    found = np.empty((BATCH + 1, len(rows.kept)), dtype=np.uint64)
    sizes, pairs = np.empty(BATCH, dtype=np.int64), np.empty((BATCH, 2), dtype=np.int64)
    log, counters = np.empty((_LOG_LENGTH, 2), dtype=np.int32), np.zeros(2, dtype=np.int64)
    return Checker(rows, new_grouping(rows), found, sizes, pairs, counters[:1], log, counters[1:])


def logged_pairs(checker: Checker) -> Pairs:
    return checker.log[: checker.n_logged[0]]


def clashing_pair(checker: Checker, columns: Bits) -> tuple[int, int] | None:
    """Two rows with different labels that `columns` does not separate, if there are any."""
    if not check(checker, columns, 1):
        return None
    return int(checker.pairs[0, 0]), int(checker.pairs[0, 1])


def missed_pairs(rows: PackedRows, columns: Bits) -> Pairs:
    """The pairs behind small conflicts that `columns` misses."""
    checker = new_checker(rows)
    return checker.pairs[: check(checker, columns, _PATIENCE)].astype(np.int32)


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
