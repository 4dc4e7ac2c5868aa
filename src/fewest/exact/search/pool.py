"""Make a pool of conflicts, and keep it in order.

A pool has shape (words, conflicts), so that a sweep over one word of each vectorises.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewest.core.bitsets import TRUE, ZERO, Bits, pack, signed, unpack
from fewest.core.jit import inner_kernel, lean_kernel
from fewest.exact.search.rows import NONE_MISSING, PackedRows, Pairs, difference

_MAX_WORDS_OF_ALL_PAIRS = 100_000
_MAX_SUBSET_TESTS = 2**24


class Demands(NamedTuple):
    """Pairs of rows, the columns in which each differs, and how many of those a set must have."""

    pairs: Pairs
    pool: Bits
    needs: NDArray[np.int64]

    def take(self, places: NDArray[np.intp]) -> "Demands":
        return Demands(self.pairs[places], self.pool.take(places, axis=1), self.needs[places])


def demands_of(rows: PackedRows, pairs: Pairs) -> Demands:
    """What these pairs ask for beyond the kept columns. A pair may ask twice, or not at all."""
    pool = np.empty((len(rows.kept), len(pairs)), dtype=np.uint64)
    _fill_differences(rows, pairs, pool)
    needs = np.minimum(sizes_of(pool), rows.min_separation).astype(np.int64)
    demands = Demands(pairs, pool, needs)
    if rows.kept.any():
        needs -= sizes_of(pool & rows.kept[:, None])
        pool &= ~rows.kept[:, None]
    if not (needs > 0).all():
        demands = demands.take(np.flatnonzero(needs > 0))
    if not (len(rows.known) and rows.missing_separates):
        return demands
    short = pairs[sizes_of(pool) <= rows.min_separation]
    more = demands_of(rows._replace(known=NONE_MISSING), short)
    pairs, needs = np.vstack([demands.pairs, more.pairs]), np.append(demands.needs, more.needs)
    return Demands(pairs, np.hstack([demands.pool, more.pool]), needs)


def all_pairs(rows: PackedRows) -> Pairs | None:
    """The pairs of rows with different labels; None if they are too many to list."""
    n_words, n_rows = len(rows.kept), len(rows.labels)
    if n_rows > _MAX_WORDS_OF_ALL_PAIRS:
        return None
    order = np.argsort(rows.labels, kind="stable")
    n_before = np.searchsorted(rows.labels[order], rows.labels[order])
    if n_before.sum() * n_words > _MAX_WORDS_OF_ALL_PAIRS * max(1, min(n_words, 16)):
        return None
    later = np.repeat(np.arange(n_rows), n_before)
    earlier = np.arange(len(later)) - (np.cumsum(n_before) - n_before)[later]
    return np.column_stack([order[earlier], order[later]]).astype(np.int32)


def sizes_of(pool: Bits) -> NDArray[np.uint32]:
    """The number of columns in each conflict."""
    return np.bitwise_count(pool).sum(axis=0, dtype=np.uint32)


def tidy(pool: Bits, *, thoroughly: bool) -> Bits:
    """Order conflicts by size, and drop the copies and those that contain one of the first few.

    Thoroughly, the first few are as many as some milliseconds allow.
    """
    reach = _MAX_SUBSET_TESTS // max(1, pool.size) if thoroughly else 16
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


@lean_kernel
def _fill_differences(rows: PackedRows, pairs: Pairs, pool: Bits) -> None:
    for word in range(len(pool)):
        for place in range(len(pairs)):
            row, other = signed(pairs[place, 0]), signed(pairs[place, 1])
            pool[word, place] = difference(rows, word, row, other, TRUE)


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


def members_in(pool: Bits) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Each pair of a conflict and one of its columns, in order of conflict."""
    words = np.flatnonzero(pool.T != 0)
    bits = np.flatnonzero(unpack(pool.T.ravel()[words], 64 * len(words)))
    conflicts, word = np.divmod(words[bits >> 6], len(pool))
    return conflicts, 64 * word + (bits & 63)


def parts_of(pool: Bits, n_columns: int) -> list[Bits]:
    """The connected parts but for single columns and the largest part, from the smallest up."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    conflicts, columns = members_in(pool)
    firsts = columns[np.searchsorted(conflicts, conflicts)]
    links = coo_array((np.ones(len(columns)), (firsts, columns)), shape=(n_columns, n_columns))
    parts = connected_components(links, directed=False)[1]
    sizes = np.bincount(parts)
    order = np.argsort(sizes, kind="stable")[:-1]
    return [pack(parts == part) for part in order[sizes[order] > 1]]
