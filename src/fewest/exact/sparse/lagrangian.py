"""Branch and bound for sparse conflicts and large sets, with a Lagrangian bound at every node."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewest.core.bitsets import Bits, copy_bits, flip, next_member
from fewest.core.jit import inner_kernel, lean_kernel
from fewest.exact.checker import Checker, log_missed, logged_pairs, new_checker
from fewest.exact.frontier import (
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
from fewest.exact.rows import Rows
from fewest.exact.sparse.prices import Prices, fix_columns, new_prices, raise_bound
from fewest.exact.sparse.residual import Residual, close_needless, new_residual, rebuild

_MAX_DEPTH = 128  # that one slice adds to its stack
_STEPS, _FIRST_STEPS = 20, 60  # from the parent's prices, and without them
_MAX_WORK_PER_NODE = 50_000_000


class _State(NamedTuple):
    pool: Bits
    costs: NDArray[np.int64]
    left: Residual
    prices: Prices
    saved: NDArray[np.float32]  # the parent's prices, for each node that this slice pushed


def explore_sparse(
    rows: Rows, pool: Bits, costs: NDArray[np.int64], goal: Goal, nodes: Bits
) -> Slice:
    """Search from a stack of nodes, until the work is done or a set slips through the pool."""
    saved = np.empty((_MAX_DEPTH + 1, pool.shape[1]), dtype=np.float32)
    state = _State(pool, costs, new_residual(pool, len(costs)), new_prices(pool, len(costs)), saved)
    checker, frontier = new_checker(rows), new_frontier(nodes, _MAX_DEPTH, goal)
    _explore(checker, state, goal, frontier)
    return slice_of(frontier, logged_pairs(checker))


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
        elif log_missed(checker, left.chosen):
            push(frontier, left.chosen, left.open)
            return
        else:
            report(frontier, left.chosen)
            max_cost = max_cost if goal.every else cost - 1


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
    n_left = rebuild(state.pool, state.left)
    if n_left > 0 and not goal.every and close_needless(state.left, n_left, state.costs):
        n_left = rebuild(state.pool, state.left)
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
    spare, n_taken = raise_bound(left, n_left, costs, state.prices, budget, n_steps)
    work[0] += n_taken * per_step
    if spare >= 0:
        fix_columns(left, state.prices, spare)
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
def _branching_column(left: Residual, n_left: int, prices: Prices) -> int:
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
