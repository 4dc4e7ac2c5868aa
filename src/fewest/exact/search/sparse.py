"""Branch and bound for large sets among small conflicts, with a Lagrangian bound at every node.

Put any price from 0 up on each conflict, and let a column's reduced cost be its cost less the
prices of its conflicts. Every hitting set costs at least the sum of the prices and the negative
reduced costs. Subgradient steps push that towards the bound of the linear relaxation.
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
    flip,
    has,
    lowest_bit,
    next_member,
    popcount,
    signed,
)
from fewest.core.jit import inner_kernel, lean_kernel
from fewest.exact.search.checker import PATIENCE, Checker, check, logged, new_checker
from fewest.exact.search.rows import PackedRows
from fewest.exact.search.space import (
    CHOSEN,
    OPEN,
    Frontier,
    Goal,
    Slice,
    new_frontier,
    push,
    report,
    slice_of,
)

_HIT = 1 << 32

_MAX_DEPTH = 128  # that one slice adds to its stack
_STEPS, _FIRST_STEPS = 20, 60  # from the parent's prices, and without them
_MAX_WORK_PER_NODE = 50_000_000

Floats = NDArray[np.float64]

_MOMENTUM = 0.8
_ROUNDING = 1e-11  # a bound counts only beyond this share of the numbers that went into it


class _Unhit(NamedTuple):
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


class _Prices(NamedTuple):
    """Scratch space, but for `pooled`, from which each ascent starts and which it updates."""

    pooled: Floats  # per conflict of the pool
    current: Floats  # per conflict left
    direction: Floats
    slopes: Floats
    best: Floats
    reduced: Floats  # per column
    usage: Floats  # per column: how often of late it was bought
    bought: Bits  # the columns whose reduced cost is negative


class _State(NamedTuple):
    pool: Bits
    costs: NDArray[np.int64]
    left: _Unhit
    prices: _Prices
    saved: NDArray[np.float32]  # the parent's prices, for each node that this slice pushed


def explore_sparse(
    rows: PackedRows, pool: Bits, costs: NDArray[np.int64], goal: Goal, nodes: Bits
) -> Slice:
    """Search from a stack of nodes, until the work is done or a set slips through the pool."""
    n_conflicts, (chosen, open_columns, bought) = pool.shape[1], np.empty((3, len(pool)), np.uint64)
    left = _Unhit(
        chosen,
        open_columns,
        conflicts=np.empty_like(pool),
        starts=np.zeros(n_conflicts + 1, np.uint64),
        members=np.empty(np.bitwise_count(pool).sum(), np.uint32),
        sources=np.empty(n_conflicts, np.uint64),
        sizes=np.empty(n_conflicts, np.int64),
        sketches=np.empty(len(costs), np.uint64),
        firsts=np.empty_like(costs),
    )
    prices = _Prices._make([*np.zeros((5, n_conflicts)), *np.empty((2, len(costs))), bought])
    state = _State(pool, costs, left, prices, np.empty((_MAX_DEPTH + 1, n_conflicts), np.float32))
    checker, frontier = new_checker(rows), new_frontier(nodes, _MAX_DEPTH, goal)
    _explore(checker, state, goal, frontier)
    return slice_of(frontier, *logged(checker))


@lean_kernel
def _explore(checker: Checker, state: _State, goal: Goal, frontier: Frontier) -> None:
    left, counts, work, max_cost = state.left, frontier.counts, checker.work, goal.max_cost
    floor = counts[0]  # the nodes below it came without prices
    while 0 < counts[0] < floor + _MAX_DEPTH and work[0] <= goal.work:
        if goal.every and counts[1] == len(frontier.found):
            return
        n_steps = _STEPS if _enter(state, frontier, floor) else _FIRST_STEPS
        floor, n_left = min(floor, counts[0]), _shrink(state, goal, work)
        size, cost = _size_and_cost(left.chosen, state.costs)
        if n_left < 0 or cost > max_cost or size + (n_left > 0) > goal.max_size:
            continue
        if n_left > 0:
            if _is_promising(state, n_left, max_cost - cost, n_steps, work):
                _branch(state, n_left, frontier, floor)
        elif check(checker, left.chosen, PATIENCE):
            push(frontier, left.chosen, left.open)
            return
        else:
            report(frontier, left.chosen)
            max_cost = max_cost if goal.every else cost - 1


@inner_kernel
def _rebuild(pool: Bits, left: _Unhit) -> int:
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
def _measure(pool: Bits, left: _Unhit) -> None:
    sizes = left.sizes
    for word in range(len(pool)):
        words, chosen, open_columns = pool[word], left.chosen[word], left.open[word]
        for i in range(len(sizes)):
            size = popcount(words[i] & open_columns) + _HIT * popcount(words[i] & chosen)
            sizes[i] = size + (sizes[i] if word else 0)


@inner_kernel
def _close_needless(left: _Unhit, n_left: int, costs: NDArray[np.int64]) -> bool:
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
def _is_dominated(left: _Unhit, n_left: int, costs: NDArray[np.int64], column: int) -> bool:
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


@inner_kernel
def _enter(state: _State, frontier: Frontier, floor: int) -> bool:
    """Pop a node, and say whether it had prices to restore."""
    place = frontier.counts[0] = frontier.counts[0] - 1
    copy_bits(frontier.nodes[place, CHOSEN], state.left.chosen)
    copy_bits(frontier.nodes[place, OPEN], state.left.open)
    for source in range(len(state.prices.pooled) if place >= floor else 0):
        state.prices.pooled[source] = state.saved[place - floor, source]
    return bool(place >= floor)


@inner_kernel
def _shrink(state: _State, goal: Goal, work: NDArray[np.int64]) -> int:
    """Apply the rules, and count the conflicts left (-1 if one cannot be hit).

    Closing a column loses sets that tie, so it is left out where every set is wanted.
    """
    for may_close in (not goal.every, False):
        n_left = _rebuild(state.pool, state.left)
        if not (n_left > 0 and may_close and _close_needless(state.left, n_left, state.costs)):
            break
    n_members = int(state.left.starts[max(n_left, 0)])
    work[0] += 300 + state.pool.size + 10 * n_members + 6 * len(state.costs)
    return n_left


@inner_kernel
def _is_promising(
    state: _State, n_left: int, budget: int, n_steps: int, work: NDArray[np.int64]
) -> bool:
    """Whether the bound is within the budget; if so, decide the columns that it can."""
    left, costs = state.left, state.costs
    per_step = 50 + len(costs) + n_left * (4 + len(state.pool)) // 4 + int(left.starts[n_left]) // 2
    n_steps = max(1, min(n_steps, _MAX_WORK_PER_NODE // per_step))
    spare, n_taken = _raise_bound(left, n_left, costs, state.prices, budget, n_steps)
    work[0] += n_taken * per_step
    if spare >= 0:
        _fix_columns(left, state.prices, spare)
    return spare >= 0


@inner_kernel
def _branch(state: _State, n_left: int, frontier: Frontier, floor: int) -> None:
    """Push the node without a column and then with it, or as it is if all were just decided."""
    left, first = state.left, frontier.counts[0]
    column = _branching_column(left, n_left, state.prices)
    if column >= 0:
        flip(left.open, column)
        push(frontier, left.chosen, left.open)
        flip(left.chosen, column)
    push(frontier, left.chosen, left.open)
    for place in range(first, frontier.counts[0]):
        for source in range(len(state.prices.pooled)):
            state.saved[place - floor, source] = state.prices.pooled[source]


@inner_kernel
def _branching_column(left: _Unhit, n_left: int, prices: _Prices) -> int:
    """An open column that is in many small conflicts, and about which the bound is undecided."""
    scores = prices.reduced
    for column in range(len(scores)):
        scores[column] = 0.0
    for i in range(n_left):
        weight = 1 / np.float64(left.starts[i + 1] - left.starts[i]) ** 2
        for place in range(left.starts[i], left.starts[i + 1]):
            scores[left.members[place]] += weight
    best, best_score, column = -1, 0.0, next_member(left.open, 0)
    while column >= 0:
        score = scores[column] * (0.05 + prices.usage[column] * (1 - prices.usage[column]))
        best, best_score = (column, score) if score > best_score else (best, best_score)
        column = next_member(left.open, column + 1)
    return best


@inner_kernel
def _size_and_cost(columns: Bits, costs: NDArray[np.int64]) -> tuple[int, int]:
    size, cost, column = 0, 0, next_member(columns, 0)
    while column >= 0:
        size, cost, column = size + 1, cost + costs[column], next_member(columns, column + 1)
    return size, cost


@inner_kernel
def _raise_bound(
    left: _Unhit,
    n_left: int,
    costs: NDArray[np.int64],
    prices: _Prices,
    budget: int,
    n_steps: int,
) -> tuple[float, int]:
    """Return what the best bound leaves of the budget (-1 if it is beyond), and the steps taken."""
    current, best = prices.current[:n_left], prices.best
    for i in range(n_left):
        current[i], prices.direction[i] = prices.pooled[left.sources[i]], 0.0
    for column in range(len(costs)):
        prices.usage[column] = 0.0
    best_bound, pace, n_idle = -np.inf, 0.9, 0
    target = budget + 0.7 * max(1.0, 0.01 * budget)
    for step in range(n_steps):
        bound = _bound(left, n_left, costs, prices, current)
        if bound > budget:
            return -1.0, step + 1
        n_idle += 1
        if bound > best_bound:
            best_bound, n_idle = bound, 0
            for i in range(n_left):
                best[i] = current[i]
        elif n_idle % 4 == 0:
            pace *= 0.8
        _step(left, n_left, prices, pace * (target - bound))
    for i in range(n_left):
        prices.pooled[left.sources[i]] = best[i]
    return max(0.0, budget - _bound(left, n_left, costs, prices, best)), n_steps


@inner_kernel
def _bound(
    left: _Unhit, n_left: int, costs: NDArray[np.int64], prices: _Prices, at: Floats
) -> float:
    """The bound at these prices, rounded down. Notes the reduced costs and the columns bought."""
    reduced, total, refund = prices.reduced, 0.0, 0.0
    for column in range(len(costs)):
        reduced[column] = costs[column]
    for i in range(n_left):
        price = at[i]
        if price > 0:
            total += price
            for place in range(left.starts[i], left.starts[i + 1]):
                reduced[left.members[place]] -= price
    for word in range(len(prices.bought)):
        bought, block, usage = ZERO, reduced[64 * word : 64 * word + 64], prices.usage[64 * word :]
        for i in range(len(block)):
            bought |= np.uint64(block[i] < 0) << np.uint64(i)
            refund += min(block[i], 0.0)
            usage[i] = 0.9 * usage[i] + 0.1 * (block[i] < 0)
        prices.bought[word] = bought
    return total + refund - _ROUNDING * (total - refund)


@inner_kernel
def _step(left: _Unhit, n_left: int, prices: _Prices, gain: float) -> None:
    """Raise the price of conflicts that no bought column hits, and lower it where several do."""
    current, direction, slopes = prices.current[:n_left], prices.direction, prices.slopes
    for word in range(len(prices.bought)):
        words, bought = left.conflicts[word], prices.bought[word]
        for i in range(n_left):
            slopes[i] = (slopes[i] if word else 1.0) - popcount(words[i] & bought)
    norm = 0
    for i in range(n_left):
        slope = slopes[i] + _MOMENTUM * direction[i]
        direction[i] = slope = slope if current[i] > 0 else max(slope, 0.0)
        norm += int(256 * slope * slope)  # whole numbers may be added in any order
    length = gain / max(norm / 256, 1.0)
    for i in range(n_left):
        current[i] = max(0.0, current[i] + length * direction[i])


@inner_kernel
def _fix_columns(left: _Unhit, prices: _Prices, spare: float) -> None:
    """Decide the columns for which the other choice would lift the bound by more than `spare`."""
    column = next_member(left.open, 0)
    while column >= 0:
        reduced = prices.reduced[column]
        if abs(reduced) * (1 - _ROUNDING) > spare:
            flip(left.open, column)
            left.chosen[column >> 6] |= bit_of(column) if reduced < 0 else ZERO
        column = next_member(left.open, column + 1)
