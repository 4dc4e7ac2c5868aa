"""The Lagrangian bound on the cost of hitting a node's conflicts.

Put any price from 0 up on each conflict, and let a column's reduced cost be its cost less the
prices of its conflicts. Every hitting set costs at least the sum of the prices and the negative
reduced costs. Subgradient steps push that towards the bound of the linear relaxation.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewest.core.bitsets import ZERO, Bits, bit_of, flip, next_member, popcount
from fewest.core.jit import inner_kernel, lean_kernel
from fewest.exact.sparse.residual import Residual

Floats = NDArray[np.float64]

_MOMENTUM = 0.8
_ROUNDING = 1e-11  # a bound counts only beyond this share of the numbers that went into it


class Prices(NamedTuple):
    """Scratch space, but for `pooled`, from which each ascent starts and which it updates."""

    pooled: Floats  # per conflict of the pool
    current: Floats  # per conflict left
    direction: Floats
    slopes: Floats
    best: Floats
    reduced: Floats  # per column
    usage: Floats  # per column: how often of late it was bought
    bought: Bits  # the columns whose reduced cost is negative


def new_prices(pool: Bits, n_columns: int) -> Prices:
    bought = np.empty(len(pool), dtype=np.uint64)
    pooled, current, direction, slopes, best = np.zeros((5, pool.shape[1]))
    reduced, usage = np.empty((2, n_columns))
    return Prices(pooled, current, direction, slopes, best, reduced, usage, bought)


@lean_kernel
def raise_bound(
    left: Residual, n_left: int, costs: NDArray[np.int64], prices: Prices, budget: int, n_steps: int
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


@lean_kernel
def _bound(
    left: Residual, n_left: int, costs: NDArray[np.int64], prices: Prices, at: Floats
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


@lean_kernel
def _step(left: Residual, n_left: int, prices: Prices, gain: float) -> None:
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
def fix_columns(left: Residual, prices: Prices, spare: float) -> None:
    """Decide the columns for which the other choice would lift the bound by more than `spare`."""
    column = next_member(left.open, 0)
    while column >= 0:
        reduced = prices.reduced[column]
        if abs(reduced) * (1 - _ROUNDING) > spare:
            flip(left.open, column)
            left.chosen[column >> 6] |= bit_of(column) if reduced < 0 else ZERO
        column = next_member(left.open, column + 1)
