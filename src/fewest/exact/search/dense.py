"""Branch and bound for small sets among large conflicts."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewest.core.bitsets import (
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
from fewest.exact.search.path import BLOCK, Path, descend, extend, narrow_to_finishers, new_path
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

_ROOM = 4096  # for the conflicts that one slice learns
_MAX_VIEW = 4096  # the conflicts that a node looks at to choose its branches


class _Scratch(NamedTuple):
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
    path, frontier = new_path(pool, depth, _ROOM), new_frontier(nodes, depth, goal)
    scratch = _Scratch(
        costs,
        np.empty_like(costs),
        np.empty((depth + 2, len(costs)), dtype=np.int32),
        np.empty(_MAX_VIEW, dtype=np.int64),
        np.empty_like(rows.kept),
    )
    checker = new_checker(rows)
    _explore(checker, path, scratch, goal, frontier)
    return slice_of(frontier, *logged(checker))


def packing_bound(pool: Bits, costs: NDArray[np.int64]) -> int:
    """A cost that every set reaches, from conflicts that share no column."""
    everything = np.bitwise_or.reduce(pool, axis=1)
    return _pack(pool, pool.shape[1], everything, costs, costs.copy(), np.empty_like(everything))


@lean_kernel
def _explore(
    checker: Checker, path: Path, scratch: _Scratch, goal: Goal, frontier: Frontier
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
            work[0] += 20 + extend(path, level, _view(n_left))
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
            descend(path, level, column, costs[column])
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
    return min(_MAX_VIEW, BLOCK << min(16, 2 * max(0, n_left - 2)))


@inner_kernel
def _must_stop(path: Path, frontier: Frontier, goal: Goal) -> bool:
    no_room = path.n_listed[0] + BATCH > path.conflicts.shape[2]
    return no_room or (goal.every and frontier.counts[1] == len(frontier.found))


@inner_kernel
def _enter(path: Path, frontier: Frontier, costs: NDArray[np.int64]) -> int:
    """Pop a node, lay the path to it, and return its level."""
    frontier.counts[0] -= 1
    node, level = frontier.nodes[frontier.counts[0]], signed(0)
    copy_bits(node[OPEN], path.open[0])
    column = next_member(node[CHOSEN], 0)
    while column >= 0:
        descend(path, level, column, costs[column])
        level, column = level + 1, next_member(node[CHOSEN], column + 1)
    return level


@inner_kernel
def _choose_branches(
    path: Path, scratch: _Scratch, level: int, n_left: int, budget: int, equal_costs: bool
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
def _next_branch(path: Path, scratch: _Scratch, level: int, n_left: int) -> tuple[int, int]:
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
            viable, spent = narrow_to_finishers(path, level, best, scratch.columns)
        untried[best >> 6] &= ~bit_of(best)
        path.open[level, best >> 6] &= ~bit_of(best)
        work += spent
        if viable:
            return best, work


@inner_kernel
def _close_unaffordable(
    conflicts: Bits, n_listed: int, open_columns: Bits, scratch: _Scratch, budget: int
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
