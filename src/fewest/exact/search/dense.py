"""Branch and bound for small sets among large conflicts.

Each level of the path from the root lists the conflicts that it has yet to hit, and level 0 is the
pool. A level filters its parent's list by one column, but only as far as anybody has read. So a
node costs the same however large the pool grows, and a new conflict reaches every level by itself.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewest.core.bitsets import (
    ONE,
    ZERO,
    Bits,
    bit_of,
    copy_bits,
    lowest_bit,
    next_member,
    popcount,
    signed,
)
from fewest.core.jit import inner_kernel, lean_kernel
from fewest.exact.search.checker import (
    BATCH,
    PATIENCE,
    Checker,
    check,
    copy_found,
    logged,
    new_checker,
)
from fewest.exact.search.rows import PackedRows
from fewest.exact.search.space import (
    CHOSEN,
    OPEN,
    Frontier,
    Goal,
    Slice,
    depth_for,
    new_frontier,
    push,
    report,
    slice_of,
)

_BLOCK = 32  # the conflicts that are read at once
_ROOM = 4096  # for the conflicts that one slice learns
_MAX_VIEW = 4096  # the conflicts that a node looks at to choose its branches


class _Path(NamedTuple):
    """Each array has one entry per level, and a level has as many columns as its number."""

    conflicts: Bits  # (levels, words, capacity)
    n_listed: NDArray[np.int64]
    n_read: NDArray[np.int64]  # of the parent's list
    via: NDArray[np.int64]  # the column that leads here
    cost: NDArray[np.int64]
    chosen: Bits
    open: Bits
    untried: Bits  # the open columns of the conflict that the level branches on


class _Branching(NamedTuple):
    costs: NDArray[np.int64]
    slack: NDArray[np.int64]  # per column: the part of its cost that the bound has not used
    hits: NDArray[np.int32]  # per level and column: the listed conflicts that it hits
    sizes: NDArray[np.int64]  # per listed conflict: its open columns
    columns: Bits


def explore(
    rows: PackedRows, pool: Bits, costs: NDArray[np.int64], goal: Goal, nodes: Bits
) -> Slice:
    """Search from a stack of nodes until the work is done."""
    depth = depth_for(costs, goal, nodes)
    conflicts = np.empty((depth + 2, len(pool), pool.shape[1] + _ROOM), dtype=np.uint64)
    numbers = np.zeros((4, depth + 2), dtype=np.int64)
    path = _Path(conflicts, *numbers, *np.zeros((3, depth + 2, len(pool)), dtype=np.uint64))
    conflicts[0, :, : pool.shape[1]], path.n_listed[0] = pool, pool.shape[1]
    scratch = _Branching(
        costs,
        np.empty_like(costs),
        np.empty((depth + 2, len(costs)), dtype=np.int32),
        np.empty(_MAX_VIEW, dtype=np.int64),
        np.empty_like(rows.kept),
    )
    checker, frontier = new_checker(rows), new_frontier(nodes, depth, goal)
    _explore(checker, path, scratch, goal, frontier)
    return slice_of(frontier, *logged(checker))


def packing_bound(pool: Bits, costs: NDArray[np.int64]) -> int:
    """A cost that every set reaches, from conflicts that share no column."""
    everything = np.bitwise_or.reduce(pool, axis=1)
    return _pack(pool, pool.shape[1], everything, costs, costs.copy(), np.empty_like(everything))


@lean_kernel
def _explore(
    checker: Checker, path: _Path, scratch: _Branching, goal: Goal, frontier: Frontier
) -> None:
    costs, work, max_cost = scratch.costs, checker.work, goal.max_cost
    cheapest = dearest = costs[0]
    for cost in costs:
        cheapest, dearest = min(cheapest, cost), max(dearest, cost)
    level, top, fresh = signed(-1), 0, False
    while level >= top or frontier.counts[0] > 0:
        if level < top:
            level = top = _enter(path, frontier, costs)
            fresh = True
        n_left = goal.max_size - level
        if cheapest > 0:
            n_left = min(n_left, (max_cost - path.cost[level]) // cheapest)
        if n_left < 0 or path.cost[level] > max_cost:
            level, fresh = level - 1, False
            continue
        if fresh:
            work[0] += 20 + _extend(path, level, _view(n_left))
            if path.n_listed[level] == 0:
                if _must_stop(path, frontier, goal):
                    break
                n_missed = check(checker, path.chosen[level], PATIENCE)
                copy_found(checker, n_missed, path.conflicts[0], path.n_listed[0])
                path.n_listed[0] += n_missed
                if n_missed == 0:
                    report(frontier, path.chosen[level])
                    max_cost = max_cost if goal.every else path.cost[level] - 1
                    level, fresh = level - 1, False
                continue
            budget = max_cost - path.cost[level]
            work[0] += _choose_branches(path, scratch, level, n_left, budget, cheapest == dearest)
        column, spent = _next_branch(path, scratch, level, n_left)
        work[0] += spent
        if column < 0:
            level, fresh = level - 1, False
        else:
            _descend(path, level, column, costs[column])
            level, fresh = level + 1, True
            for word in range(len(scratch.columns) if n_left == 2 else 0):
                path.open[level, word] &= scratch.columns[word]
        if work[0] > goal.work:
            break
    for unfinished in range(top, level + 1):
        if (fresh and unfinished == level) or next_member(path.untried[unfinished], 0) >= 0:
            push(frontier, path.chosen[unfinished], path.open[unfinished])


@inner_kernel
def _view(n_left: int) -> int:
    """Nodes with much below them can afford to look at more conflicts."""
    return min(_MAX_VIEW, _BLOCK << min(16, 2 * max(0, n_left - 2)))


@inner_kernel
def _must_stop(path: _Path, frontier: Frontier, goal: Goal) -> bool:
    no_room = path.n_listed[0] + BATCH > path.conflicts.shape[2]
    return no_room or (goal.every and frontier.counts[1] == len(frontier.found))


@inner_kernel
def _enter(path: _Path, frontier: Frontier, costs: NDArray[np.int64]) -> int:
    """Pop a node, lay the path to it, and return its level."""
    frontier.counts[0] -= 1
    node, level = frontier.nodes[frontier.counts[0]], signed(0)
    copy_bits(node[OPEN], path.open[0])
    column = next_member(node[CHOSEN], 0)
    while column >= 0:
        _descend(path, level, column, costs[column])
        level, column = level + 1, next_member(node[CHOSEN], column + 1)
    return level


@inner_kernel
def _choose_branches(
    path: _Path, scratch: _Branching, level: int, n_left: int, budget: int, equal_costs: bool
) -> int:
    """Branch on the conflict with the fewest open columns, or on none if the bound forbids."""
    conflicts, open_columns, untried = path.conflicts[level], path.open[level], path.untried[level]
    n_listed, n_open = min(path.n_listed[level], _view(n_left)), 0
    sizes = scratch.sizes[:n_listed]
    for word in range(len(untried)):
        words, mask = conflicts[word], open_columns[word]
        n_open += popcount(mask)
        for i in range(n_listed):
            # The place rides in the low digits, so that one vectorised minimum finds both.
            sizes[i] = (sizes[i] if word else i) + popcount(words[i] & mask) * _MAX_VIEW
    smallest = sizes[0]
    for i in range(n_listed):
        smallest = min(smallest, sizes[i])
    size, place = smallest // _MAX_VIEW, smallest % _MAX_VIEW
    work, hopeless = n_listed * len(untried) // 4, n_left == 0 or size == 0
    if not hopeless and (not equal_costs or (n_left > 2 and size * n_left <= n_open)):
        hopeless = not _close_unaffordable(conflicts, n_listed, open_columns, scratch, budget)
        work += 2 * n_listed * len(untried) + 3 * n_open
    for word in range(len(untried)):
        untried[word] = ZERO if hopeless else conflicts[word, place] & open_columns[word]
    column = next_member(untried, 0) if n_left > 2 else -1
    while column >= 0:
        words, bit, hits = conflicts[column >> 6], bit_of(column), 0
        for i in range(n_listed):
            hits += words[i] & bit != ZERO
        scratch.hits[level, column], work = hits, work + 5 + n_listed // 8
        column = next_member(untried, column + 1)
    return work


@inner_kernel
def _next_branch(path: _Path, scratch: _Branching, level: int, n_left: int) -> tuple[int, int]:
    """Close and return the next column to try (-1 for none), and the work.

    With two columns left, those that no second column completes are passed over here, and
    `scratch.columns` holds the ones that complete the column returned.
    """
    untried, hits, costs, work = path.untried[level], scratch.hits[level], scratch.costs, 0
    while True:
        best = column = next_member(untried, 0)
        while column >= 0 and n_left > 2:
            if hits[column] * float(costs[best]) > hits[best] * float(costs[column]):
                best = column
            column, work = next_member(untried, column + 1), work + 2
        if best < 0:
            return best, work
        viable, spent = True, 0
        if n_left == 2:
            viable, spent = _narrow_to_finishers(path, level, best, scratch.columns)
        untried[best >> 6] &= ~bit_of(best)
        path.open[level, best >> 6] &= ~bit_of(best)
        work += spent
        if viable:
            return best, work


@inner_kernel
def _close_unaffordable(
    conflicts: Bits, n_listed: int, open_columns: Bits, scratch: _Branching, budget: int
) -> bool:
    """Close the columns that the bound leaves no budget for. False if it leaves none at all."""
    spare = budget - _pack(
        conflicts, n_listed, open_columns, scratch.costs, scratch.slack, scratch.columns
    )
    column = next_member(open_columns, 0) if spare >= 0 else -1
    while column >= 0:
        if scratch.slack[column] > spare:
            open_columns[column >> 6] &= ~bit_of(column)
        column = next_member(open_columns, column + 1)
    return spare >= 0


@lean_kernel
def _pack(
    conflicts: Bits,
    n_listed: int,
    open_columns: Bits,
    costs: NDArray[np.int64],
    slack: NDArray[np.int64],
    spent: Bits,
) -> int:
    """Let each conflict in turn claim what its columns have left of their costs.

    The claims add up to a lower bound. With equal costs, it counts disjoint conflicts.
    """
    for word in range(len(spent)):
        spent[word] = ZERO
    for column in range(len(costs)):
        slack[column] = costs[column]
    bound = 0
    for conflict in range(n_listed):
        word = 0
        while word < len(spent) and not conflicts[word, conflict] & spent[word]:
            word += 1
        if word < len(spent):
            continue
        claim = 1 << 62
        for paying in (False, True):
            for word in range(len(spent)):
                members = conflicts[word, conflict] & open_columns[word]
                while members:
                    column = 64 * word + lowest_bit(members)
                    members ^= bit_of(column)
                    if not paying:
                        claim = min(claim, slack[column])
                    else:
                        slack[column] -= claim
                        spent[word] |= ZERO if slack[column] else bit_of(column)
        bound += claim if claim < 1 << 62 else 0
    return bound


@inner_kernel
def _descend(path: _Path, level: int, column: int, cost: int) -> None:
    """Start the level below `level` by choosing a column."""
    child = level + 1
    path.n_listed[child] = path.n_read[child] = 0
    path.via[child], path.cost[child] = column, path.cost[level] + cost
    copy_bits(path.chosen[level], path.chosen[child])
    copy_bits(path.open[level], path.open[child])
    path.chosen[child, column >> 6] |= bit_of(column)


@inner_kernel
def _extend(path: _Path, level: int, wanted: int) -> int:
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
def _read_parent(path: _Path, level: int, wanted: int) -> int:
    column, first, n_before = path.via[level], path.n_read[level], path.n_listed[level]
    # About half of the conflicts pass, so this many most often give those wanted.
    stop = min(path.n_listed[level - 1], first + 2 * max(wanted - n_before, _BLOCK))
    selectors, shift = path.conflicts[level - 1, column >> 6, first:stop], np.uint64(column & 63)
    for word in range(path.chosen.shape[1]):
        words, out = path.conflicts[level - 1, word, first:], path.conflicts[level, word]
        listed = np.uint64(n_before)
        for i in range(len(selectors)):
            out[listed] = words[i]
            listed += ~selectors[i] >> shift & ONE
        path.n_listed[level] = listed
    path.n_read[level] = stop
    return (10 + (stop - first) // 4) * path.chosen.shape[1]


@inner_kernel
def _narrow_to_finishers(path: _Path, level: int, column: int, finishers: Bits) -> tuple[bool, int]:
    """Find the open columns that hit all that `column` leaves. Returns any, and the work.

    `column` must still be open: it stays among the finishers if it leaves nothing.
    """
    copy_bits(path.open[level], finishers)
    start, work, shift = 0, 0, np.uint64(column & 63)
    while True:
        stop, left = min(start + _BLOCK, path.n_listed[level]), ZERO
        selectors = path.conflicts[level, column >> 6, start:stop]
        for word in range(len(finishers)):
            words, common = path.conflicts[level, word, start:], finishers[word]
            for i in range(len(selectors) if common else 0):
                common &= words[i] | (ZERO - (selectors[i] >> shift & ONE))
            finishers[word], left = common, left | common
        work += 4 * len(finishers)
        if not left:
            return False, work
        start, work = stop, work + _extend(path, level, stop + _BLOCK)
        if start == path.n_listed[level]:
            return True, work
