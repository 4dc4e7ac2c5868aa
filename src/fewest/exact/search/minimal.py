"""Every minimal set, by Murakami and Uno's MMCS with conflicts added as they are missed.

A set is minimal if each of its columns is the only one to hit some conflict, a critical one. A
branch on a column comes after all branches without it. By then the pool holds a critical conflict
for it in any minimal set, so pruning on a partial pool loses nothing (Birnick et al., HPIValid).
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewest.core.bitsets import (
    ONE,
    ZERO,
    Bits,
    bitset_of,
    copy_bits,
    flip,
    next_member,
    popcount,
    signed,
)
from fewest.core.jit import inner_kernel, lean_kernel
from fewest.core.run import Deadline
from fewest.exact.search.checker import (
    BATCH,
    PATIENCE,
    Checker,
    check,
    copy_found,
    logged,
    new_checker,
)
from fewest.exact.search.pool import all_pairs, demands_of, tidy, with_room
from fewest.exact.search.rows import PackedRows

_LEVEL, _FRESH, _N_CONFLICTS, _N_FOUND = range(4)
_SLICE_WORK = 50_000_000
_BATCH_WORDS = 2**14


class _Levels(NamedTuple):
    """The path to the current node, one entry per level, and each level's lists in one arena.

    Level 0 lists the pool. Level k lists the critical conflicts of its k columns, then the unhit
    ones; `ends[k]` has the k + 2 bounds of those lists.
    """

    arena: Bits
    ends: NDArray[np.int64]
    via: NDArray[np.int64]
    chosen: Bits
    open: Bits
    untried: Bits
    state: NDArray[np.int64]


class _Request(NamedTuple):
    max_size: int
    complete: bool  # the pool has every conflict, so no set needs checking
    found: Bits  # has no rows if the sets are only counted
    columns: Bits  # scratch


def minimal_sets(
    rows: PackedRows, n_columns: int, max_size: int, deadline: Deadline
) -> Iterator[Bits]:
    """The minimal sets, less the kept columns, in batches. Raises TimeoutError at the deadline."""
    found = np.empty((max(64, _BATCH_WORDS // len(rows.kept)), len(rows.kept)), dtype=np.uint64)
    for n_found in _slices(rows, n_columns, max_size, deadline, found):
        yield found[:n_found].copy()


def count_minimal_sets(rows: PackedRows, n_columns: int, max_size: int, deadline: Deadline) -> int:
    """The number of `minimal_sets`, without writing any down."""
    nowhere = np.empty((0, len(rows.kept)), dtype=np.uint64)
    return sum(_slices(rows, n_columns, max_size, deadline, nowhere))


def _slices(
    rows: PackedRows, n_columns: int, max_size: int, deadline: Deadline, found: Bits
) -> Iterator[int]:
    if not check(checker := new_checker(rows), np.zeros_like(rows.kept), PATIENCE):
        found[:1] = 0  # the kept columns are enough
        yield 1
        return
    pairs = all_pairs(rows) if rows.min_separation == 1 else None
    request = _Request(max_size, pairs is not None, found, np.empty_like(rows.kept))
    pool = logged(checker)[1].T if pairs is None else demands_of(rows, pairs).pool
    pool = tidy(pool, thoroughly=True)
    tree = _root(rows, n_columns, pool)
    while tree.state[_LEVEL] >= 0:
        deadline.check()
        checker.work[0] = tree.state[_N_FOUND] = 0
        if not _advance(checker, tree, request):
            tree = _enlarged(tree)
        yield int(tree.state[_N_FOUND])


def _root(rows: PackedRows, n_columns: int, pool: Bits) -> _Levels:
    depth = 16
    chosen, open_columns, untried = np.zeros((3, depth, len(rows.kept)), dtype=np.uint64)
    tree = _Levels(
        with_room(pool, 4 * pool.shape[1] + 1024),
        np.zeros((depth, depth + 1), dtype=np.int64),
        np.zeros(depth, dtype=np.int64),
        chosen,
        open_columns,
        untried,
        np.array([0, True, pool.shape[1], 0]),
    )
    tree.open[0] = bitset_of(range(n_columns), n_columns) & ~rows.kept
    return tree


def _enlarged(tree: _Levels) -> _Levels:
    if tree.state[_LEVEL] + 2 < len(tree.via):
        return tree._replace(arena=with_room(tree.arena, 2 * tree.arena.shape[1]))
    depth = 2 * len(tree.via)
    deeper: list[Any] = [np.concatenate([part, np.zeros_like(part)]) for part in tree[2:6]]
    ends = np.zeros((depth, depth + 1), dtype=np.int64)
    return _Levels._make([tree.arena, ends, *deeper, tree.state])


@lean_kernel
def _advance(checker: Checker, tree: _Levels, request: _Request) -> bool:
    """Go on until the work is done or `found` is full. False if the tree needs more room."""
    state = tree.state
    level, fresh, n_listed = state[_LEVEL], state[_FRESH] != 0, signed(0)
    tree.ends[0, 1] = state[_N_CONFLICTS]
    roomy = True
    while level >= 0:
        # The lists are rebuilt from the pool on entry, and whenever the pool has grown.
        end = tree.ends[n_listed, n_listed + 1]
        roomy = level + 2 < len(tree.via)
        roomy &= 2 * end - tree.ends[n_listed, 0] + BATCH < tree.arena.shape[1]
        if not roomy:
            break
        if n_listed < level:
            checker.work[0] += _list_conflicts(tree, n_listed)
            n_listed += 1
        elif fresh:
            n_missed = _report_finishers(checker, tree, request, level)
            if n_missed > 0:
                state[_N_CONFLICTS] += n_missed
                tree.ends[0, 1], n_listed = state[_N_CONFLICTS], 0
            elif n_missed == 0:
                _choose_branches(tree, level, level + 2 <= request.max_size)
                fresh = False
            if n_missed < 0 or checker.work[0] > _SLICE_WORK:
                break
        else:
            fresh = _descend(tree, level)
            level += 1 if fresh else -1
            n_listed = min(n_listed, level)
    state[_LEVEL], state[_FRESH] = level, fresh
    return roomy


@inner_kernel
def _list_conflicts(tree: _Levels, parent: int) -> int:
    """Derive a level's lists from its parent's, and close what would make a column spare."""
    level, column = parent + 1, tree.via[parent + 1]
    before, ends, n_words = tree.ends[parent], tree.ends[level], len(tree.arena)
    selectors, shift = tree.arena[column >> 6], np.uint64(column & 63)
    ends[0] = before[level]
    for word in range(n_words):
        words, place, spoilers = tree.arena[word], np.uint64(ends[0]), ZERO
        for listing in range(level + 1):
            # The new column's critical conflicts are the unhit ones that it hits.
            source, wanted = min(listing, parent), np.uint64(listing == parent)
            common = ~ZERO
            for i in range(np.uint64(before[source]), np.uint64(before[source + 1])):
                conflict = words[i]
                dropped = ((selectors[i] >> shift) & ONE) ^ wanted
                words[place] = conflict
                place += dropped ^ ONE
                common &= conflict | (ZERO - dropped)
            ends[listing + 1] = place
            spoilers |= common if listing < level else ZERO
        tree.open[level, word] &= ~spoilers
    return (30 + before[level] - before[0]) * n_words


@inner_kernel
def _report_finishers(checker: Checker, tree: _Levels, request: _Request, level: int) -> int:
    """Report and close the columns that complete a set.

    Returns the number of conflicts added if one of them fails its check, and -1 if `found` is
    full; in both cases the node must be visited again.
    """
    first, stop = tree.ends[level, level], tree.ends[level, level + 1]
    chosen, finishers = tree.chosen[level], request.columns
    n_finishers = 0
    for word in range(len(finishers)):
        common = tree.open[level, word] if level < request.max_size else ZERO
        for conflict in tree.arena[word, first:stop]:
            common &= conflict
        finishers[word], n_finishers = common, n_finishers + popcount(common)
    if request.complete and len(request.found) == 0:
        tree.state[_N_FOUND] += n_finishers
        for word in range(len(finishers)):
            tree.open[level, word] &= ~finishers[word]
        return 0
    column = next_member(finishers, 0)
    while column >= 0:
        if 0 < len(request.found) == tree.state[_N_FOUND]:
            return -1
        flip(chosen, column)
        n_missed = 0 if request.complete else check(checker, chosen, PATIENCE)
        if len(request.found):
            copy_bits(chosen, request.found[tree.state[_N_FOUND]])
        flip(chosen, column)
        if n_missed:
            copy_found(checker, n_missed, tree.arena, tree.state[_N_CONFLICTS])
            return n_missed
        tree.state[_N_FOUND] += 1
        flip(tree.open[level], column)
        column = next_member(finishers, column + 1)
    return 0


@inner_kernel
def _choose_branches(tree: _Levels, level: int, may_branch: bool) -> None:
    """Branch on the unhit conflict with the fewest open columns."""
    open_columns, smallest, fewest = tree.open[level], -1, 1 << 62
    for conflict in range(tree.ends[level, level], tree.ends[level, level + 1] * may_branch):
        size = 0
        for word in range(len(open_columns)):
            size += popcount(tree.arena[word, np.uint64(conflict)] & open_columns[word])
        smallest, fewest = (conflict, size) if size < fewest else (smallest, fewest)
    for word in range(len(open_columns)):
        untried = tree.arena[word, smallest] & open_columns[word] if smallest >= 0 else ZERO
        tree.untried[level, word] = untried
        open_columns[word] &= ~untried


@inner_kernel
def _descend(tree: _Levels, level: int) -> bool:
    """Take the next branch, if there is one. Its column is open to the branches after it."""
    column = next_member(tree.untried[level], 0)
    if column < 0:
        return False
    copy_bits(tree.chosen[level], tree.chosen[level + 1])
    copy_bits(tree.open[level], tree.open[level + 1])
    tree.via[level + 1] = column
    flip(tree.chosen[level + 1], column)
    flip(tree.untried[level], column)
    flip(tree.open[level], column)
    return True
