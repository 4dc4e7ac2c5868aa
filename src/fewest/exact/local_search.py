"""Good sets from above: a greedy start, then swaps guided by weights on the conflicts.

A conflict gains weight while it stays unhit, which pushes the walk out of local optima.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewest.core.bitsets import ZERO, Bits, bit_of, lowest_bit, next_member, popcount
from fewest.core.jit import inner_kernel, lean_kernel
from fewest.exact.conflicts import BATCH, Checker, add_missed, logged_pairs, new_checker, with_room
from fewest.exact.frontier import Slice
from fewest.exact.rows import Rows

NO_SET = 1 << 62
"""The cost to beat while no set is known."""
_ROOM = 4096
_MAX_WORDS = 2**20


class Walk(NamedTuple):
    """Where a walk stands. It has its own pool: the conflicts that matter near good sets."""

    pool: Bits
    weights: NDArray[np.int64]
    chosen: Bits
    flipped_at: NDArray[np.int64]  # per column: the step that last added or dropped it
    best_cost: int


class _Scratch(NamedTuple):
    hits: NDArray[np.int64]  # per conflict: the chosen columns in it
    scores: NDArray[np.int64]  # per column: the weight that flipping it would hit or lose
    best: Bits


def new_walk(pool: Bits, n_columns: int) -> Walk:
    weights, flipped_at = np.ones(pool.shape[1], np.int64), np.zeros(n_columns, np.int64)
    return Walk(pool, weights, np.zeros(len(pool), np.uint64), flipped_at, NO_SET)


def walk_on(rows: Rows, costs: NDArray[np.int64], walk: Walk, work: int, patience: int) -> Slice:
    """Look for sets below `walk.best_cost`, until out of work or `patience` steps after one."""
    pool, weights = walk.pool, walk.weights
    if pool.size > _MAX_WORDS:
        heavy = np.sort(np.argsort(-weights, kind="stable")[: len(weights) // 2])
        pool, weights = pool[:, heavy], weights[heavy]
    capacity = len(weights) + _ROOM
    roomy = Walk(
        with_room(pool, capacity),
        np.append(weights, np.ones(_ROOM, dtype=np.int64)),
        walk.chosen.copy(),
        walk.flipped_at.copy(),
        walk.best_cost,
    )
    scratch = _Scratch(np.empty(capacity, np.int64), np.empty_like(costs), walk.chosen.copy())
    checker = new_checker(rows)
    n, cost = _walk(checker, costs, roomy, len(weights), scratch, work, patience)
    onward = roomy._replace(pool=roomy.pool[:, :n], weights=roomy.weights[:n], best_cost=cost)
    return Slice(
        scratch.best[None][: int(cost < walk.best_cost)], None, logged_pairs(checker), onward
    )


@lean_kernel
def _walk(
    checker: Checker,
    costs: NDArray[np.int64],
    walk: Walk,
    n_conflicts: int,
    scratch: _Scratch,
    work: int,
    patience: int,
) -> tuple[int, int]:
    chosen, best_cost = walk.chosen, walk.best_cost
    step, cost, cheapest, last_step = 0, 0, costs[0], NO_SET
    for column in range(len(costs)):
        step, cheapest = max(step, walk.flipped_at[column]), min(cheapest, costs[column])
        cost += costs[column] if chosen[column >> 6] & bit_of(column) else 0
    while checker.work[0] < work and step < last_step and n_conflicts + BATCH <= len(walk.weights):
        hits = scratch.hits[:n_conflicts]
        n_unhit = _count_hits(walk, hits)
        checker.work[0] += 50 + 2 * len(costs) + n_conflicts * (2 + len(chosen)) // 3
        if n_unhit == 0 and cost < best_cost:
            n_missed = add_missed(checker, chosen, walk.pool, n_conflicts)
            n_conflicts += n_missed
            if n_missed:
                continue
            best_cost, last_step = cost, step + patience
            for word in range(len(chosen)):
                scratch.best[word] = chosen[word]
        adding = n_unhit > 0 and cost + cheapest < best_cost
        checker.work[0] += _score(walk, hits, scratch.scores, adding)
        column = _best_flip(walk, costs, scratch.scores, adding, step)
        if column < 0:
            break
        step += 1
        chosen[column >> 6] ^= bit_of(column)
        walk.flipped_at[column] = step
        cost += costs[column] if adding else -costs[column]
    return n_conflicts, best_cost


@inner_kernel
def _count_hits(walk: Walk, hits: NDArray[np.int64]) -> int:
    for word in range(len(walk.chosen)):
        words, mask = walk.pool[word], walk.chosen[word]
        for i in range(len(hits)):
            hits[i] = (hits[i] if word else 0) + popcount(words[i] & mask)
    n_unhit = 0
    for i in range(len(hits)):
        n_unhit += hits[i] == 0
    return n_unhit


@inner_kernel
def _score(walk: Walk, hits: NDArray[np.int64], scores: NDArray[np.int64], adding: bool) -> int:
    """Score the columns to add or to drop. Before a drop, unhit conflicts gain weight."""
    for column in range(len(scores)):
        scores[column] = 0
    work = 0
    for conflict in range(len(hits)):
        if hits[conflict] > (0 if adding else 1):
            continue
        walk.weights[conflict] += hits[conflict] == 0 and not adding
        for word in range(len(walk.chosen)):
            members = walk.pool[word, conflict] & (~ZERO if adding else walk.chosen[word])
            work += 4 + popcount(members)
            while members:
                column = 64 * word + lowest_bit(members)
                members ^= bit_of(column)
                scores[column] += walk.weights[conflict]
    return work


@inner_kernel
def _best_flip(
    walk: Walk, costs: NDArray[np.int64], scores: NDArray[np.int64], adding: bool, step: int
) -> int:
    """The best column for its cost, the longest unchanged among equals, and no quick undoing."""
    best, best_merit, tenure = -1, -np.inf, 1 + step * step % 7 // 2
    column = 0 if adding else next_member(walk.chosen, 0)
    while 0 <= column < len(costs):
        if scores[column] > 0 or not adding:
            merit = (scores[column] if adding else -scores[column]) / (costs[column] + 1e-9)
            if walk.flipped_at[column] > max(0, step - tenure) and scores[column] > 0:
                merit = -1e300
            older = best >= 0 and walk.flipped_at[column] < walk.flipped_at[best]
            if merit > best_merit or (merit == best_merit and older):
                best, best_merit = column, merit
        column = column + 1 if adding else next_member(walk.chosen, column + 1)
    return best
