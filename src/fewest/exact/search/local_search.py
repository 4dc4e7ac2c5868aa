"""Good sets from above: a greedy start, then swaps guided by weights on the conflicts.

A conflict gains weight while it stays unhit, which pushes the walk out of local optima.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewest.core.bitsets import (
    ONE,
    ZERO,
    Bits,
    copy_bits,
    flip,
    has,
    lowest_bit,
    next_member,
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
from fewest.exact.search.pool import with_room
from fewest.exact.search.rows import PackedRows
from fewest.exact.search.space import NO_SET, Slice

_ROOM = 4096
_MAX_WORDS = 2**20
_HIT = 1 << 40  # beyond any sum of columns, so that a conflict's only chosen column can be read


class WalkState(NamedTuple):
    """Where a walk stands. It has its own pool: the conflicts that matter near good sets."""

    pool: Bits
    weights: NDArray[np.int64]
    chosen: Bits
    flipped_at: NDArray[np.int64]  # per column: the step that last added or dropped it
    best_cost: int


class _Scores(NamedTuple):
    """What follows from a `WalkState`, and is kept up to date with each flip."""

    hits: NDArray[np.int64]  # per conflict: `_HIT` for each chosen column in it, plus their sum
    unhit: NDArray[np.int64]  # a list of conflicts
    scores: NDArray[np.int64]  # per column: the weight that flipping it would hit or lose
    best: Bits


def new_walk(pool: Bits, n_columns: int) -> WalkState:
    weights, flipped_at = np.ones(pool.shape[1], np.int64), np.zeros(n_columns, np.int64)
    return WalkState(pool, weights, np.zeros(len(pool), np.uint64), flipped_at, NO_SET)


def walk_on(
    rows: PackedRows, costs: NDArray[np.int64], walk: WalkState, work: int, patience: int
) -> Slice:
    """Look for sets below `walk.best_cost`, until out of work or `patience` steps after one."""
    pool, weights = walk.pool, walk.weights
    if pool.size > _MAX_WORDS:
        heavy = np.sort(np.argsort(-weights, kind="stable")[: len(weights) // 2])
        pool, weights = pool[:, heavy], weights[heavy]
    capacity = len(weights) + _ROOM
    roomy = WalkState(
        with_room(pool, capacity),
        np.append(weights, np.ones(_ROOM, dtype=np.int64)),
        walk.chosen.copy(),
        walk.flipped_at.copy(),
        walk.best_cost,
    )
    hits, unhit = np.empty((2, capacity), dtype=np.int64)
    scratch = _Scores(hits, unhit, np.zeros_like(costs), walk.chosen.copy())
    checker = new_checker(rows)
    n, cost = _walk(checker, costs, roomy, len(weights), scratch, work, patience)
    onward = roomy._replace(pool=roomy.pool[:, :n], weights=roomy.weights[:n], best_cost=cost)
    found = scratch.best[None][: int(cost < walk.best_cost)]
    return Slice(found, None, *logged(checker), walk=onward)


@lean_kernel
def _walk(
    checker: Checker,
    costs: NDArray[np.int64],
    walk: WalkState,
    n_conflicts: int,
    scratch: _Scores,
    work: int,
    patience: int,
) -> tuple[int, int]:
    chosen, best_cost = walk.chosen, walk.best_cost
    step, cost, cheapest, last_step = signed(0), 0, costs[0], NO_SET
    for column in range(len(costs)):
        step, cheapest = max(step, walk.flipped_at[column]), min(cheapest, costs[column])
        cost += costs[column] * has(chosen, column)
    n_scored = n_unhit = signed(0)
    while checker.work[0] < work and step < last_step and n_conflicts + BATCH <= len(walk.weights):
        n_unhit, n_scored = _score(walk, scratch, n_scored, n_conflicts, n_unhit), n_conflicts
        if n_unhit == 0 and cost < best_cost:
            n_conflicts += check(checker, chosen, PATIENCE)
            copy_found(checker, n_conflicts - n_scored, walk.pool, n_scored)
            if n_conflicts > n_scored:
                continue
            best_cost, last_step = cost, step + patience
            copy_bits(chosen, scratch.best)
        adding = n_unhit > 0 and cost + cheapest < best_cost
        for conflict in scratch.unhit[: 0 if adding else n_unhit]:
            walk.weights[conflict] += 1
            checker.work[0] += _add_to_scores(walk.pool, conflict, signed(1), scratch.scores)
        column = _best_flip(walk, costs, scratch.scores, adding, step)
        if column < 0:
            break
        step += 1
        n_unhit = _flip(walk, scratch, column, n_conflicts, n_unhit, checker.work)
        walk.flipped_at[column] = step
        cost += costs[column] if adding else -costs[column]
        checker.work[0] += 50 + len(costs)
    return n_conflicts, best_cost


@inner_kernel
def _score(walk: WalkState, scratch: _Scores, first: int, stop: int, n_unhit: int) -> int:
    """Take these conflicts of the pool into the scratch space, and count all the unhit."""
    hits = scratch.hits[first:stop]
    for i in range(len(hits)):
        hits[i] = 0
    column = next_member(walk.chosen, 0) if len(hits) else -1
    while column >= 0:
        words, shift = walk.pool[column >> 6, first:], np.uint64(column & 63)
        for i in range(len(hits)):
            hits[i] += _HIT + column if words[i] >> shift & ONE else 0
        column = next_member(walk.chosen, column + 1)
    for conflict in range(first, stop):
        if scratch.hits[conflict] == 0:
            _add_to_scores(walk.pool, conflict, walk.weights[conflict], scratch.scores)
            scratch.unhit[n_unhit] = conflict
            n_unhit += 1
        elif scratch.hits[conflict] < 2 * _HIT:
            scratch.scores[scratch.hits[conflict] - _HIT] += walk.weights[conflict]
    return n_unhit


@inner_kernel
def _flip(
    walk: WalkState,
    scratch: _Scores,
    column: int,
    n_conflicts: int,
    n_unhit: int,
    work: NDArray[np.int64],
) -> int:
    """Add or drop a column, and count the unhit conflicts.

    Scores change only through its conflicts that at most one other chosen column hits.
    """
    own = _HIT + column
    before, sign = (own, -1) if has(walk.chosen, column) else (0, 1)
    scores, score, shift = scratch.scores, scratch.scores[column], np.uint64(column & 63)
    for start in range(0, n_conflicts, 64):
        hits, words = scratch.hits[start:n_conflicts][:64], walk.pool[column >> 6, start:]
        critical = ZERO
        for i in range(len(hits)):
            inside = words[i] >> shift & ONE
            critical |= (inside & np.uint64(hits[i] - before < 2 * _HIT)) << np.uint64(i)
            hits[i] += sign * own if inside else 0
        while critical:
            conflict, critical = start + lowest_bit(critical), critical & (critical - ONE)
            others, change = scratch.hits[conflict] + before - own, -sign * walk.weights[conflict]
            if others:
                scores[others - _HIT] += change
                work[0] += 3
            else:
                work[0] += _add_to_scores(walk.pool, conflict, change, scores)
                scratch.unhit[n_unhit] = conflict
                n_unhit += sign < 0
    scores[column], work[0] = score, work[0] + n_conflicts // 3
    flip(walk.chosen, column)
    n_left = 0
    for conflict in scratch.unhit[:n_unhit]:
        scratch.unhit[n_left] = conflict
        n_left += scratch.hits[conflict] == 0
    return n_left


@inner_kernel
def _add_to_scores(pool: Bits, conflict: int, weight: int, scores: NDArray[np.int64]) -> int:
    """Add a weight to the score of each column in a conflict. Returns the work."""
    work = 4
    for word in range(len(pool)):
        members, work = pool[word, conflict], work + 1
        while members:
            scores[64 * word + lowest_bit(members)] += weight
            members, work = members & (members - ONE), work + 1
    return work


@inner_kernel
def _best_flip(
    walk: WalkState, costs: NDArray[np.int64], scores: NDArray[np.int64], adding: bool, step: int
) -> int:
    """The best column for its cost, the longest unchanged among equals, and no quick undoing."""
    best, best_merit, tenure = -1, -np.inf, 1 + step * step % 7 // 2
    for word in range(len(walk.chosen)):
        members = ~walk.chosen[word] if adding else walk.chosen[word]
        while members:
            column, members = 64 * word + lowest_bit(members), members & (members - ONE)
            if column >= len(costs) or (adding and scores[column] == 0):
                continue
            merit = (scores[column] if adding else -scores[column]) / (costs[column] + 1e-9)
            if walk.flipped_at[column] > max(0, step - tenure) and scores[column] > 0:
                merit = -1e300
            older = best >= 0 and walk.flipped_at[column] < walk.flipped_at[best]
            if merit > best_merit or (merit == best_merit and older):
                best, best_merit = column, merit
    return best
