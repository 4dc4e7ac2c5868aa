"""Solve a problem, and give the evidence for its cheapest set."""

from dataclasses import dataclass, replace

import numpy as np

from fewest.core.bitsets import Bits, bitset_of, members_of
from fewest.core.run import Deadline
from fewest.exact.approximate.space import ApproximateSpace
from fewest.exact.checker import clashing_pair
from fewest.exact.evidence import Fit, fit_of, witnesses_among
from fewest.exact.frontier import NO_PAIRS
from fewest.exact.hitting import HittingSpace
from fewest.exact.problem import Problem
from fewest.exact.rounds import Run
from fewest.exact.search import Search
from fewest.exact.sets import first_sets

_GRACE_SECONDS = 0.15  # for the evidence, once the search or its time has been cut short


@dataclass(frozen=True)
class Solution:
    """The best set found, less the kept columns; None if none within the size was found.

    `reasons` maps a column to two rows that only it separates or, where errors are allowed, to
    the errors without it.
    """

    columns: tuple[int, ...] | None
    lower_bound: int
    finished: bool
    interrupted: bool
    reasons: dict[int, tuple[int, int] | int]
    fit: Fit
    max_errors: int | None
    alternatives: tuple[tuple[int, ...], ...] = ()


def solve(problem: Problem, run: Run, n_alternatives: int = 0) -> Solution:
    """Search until done, out of time or interrupted by Ctrl-C."""
    search, interrupted = problem.search(run), False
    try:
        search.solve()
    except KeyboardInterrupt:
        interrupted = True
    solution = explain(problem, search, interrupted)
    if n_alternatives and search.finished and solution.columns and search.best is not None:
        others = first_sets(search, search.best, n_alternatives + 1)
        others = [columns for columns in others if columns != solution.columns]
        return replace(solution, alternatives=tuple(others[:n_alternatives]))
    return solution


def explain(problem: Problem, search: Search, interrupted: bool = False) -> Solution:
    """Give the reason for each column of the best set, and drop those that have none."""
    best, costs = search.best, problem.costs
    reasons: dict[int, tuple[int, int] | int] = {}
    grace = Deadline(_GRACE_SECONDS + (search.run.deadline.remaining if search.finished else 0))
    known = _known_witnesses(search)
    for column in sorted(() if best is None else members_of(best), key=lambda c: -costs[c]):
        if best is None or grace.expired:
            break
        if column in known:
            reasons[column] = problem.merged.differently_labelled(*known[column])
            continue
        fewer = best & ~bitset_of([column], len(costs))
        if (reason := _reason(problem, search, fewer)) is None:
            best = fewer
        else:
            reasons[column] = reason
    space = search.space
    return Solution(
        columns=None if best is None else members_of(best),
        lower_bound=search.lower,
        finished=search.finished or (best is not None and search.cost_of(best) == search.lower),
        interrupted=interrupted,
        reasons=reasons,
        fit=fit_of(problem.merged, best),
        max_errors=space.max_errors if isinstance(space, ApproximateSpace) else None,
    )


def explain_cheapest(problem: Problem, columns: Bits) -> Solution:
    """The evidence for a set that is already known to be cheapest."""
    search = problem.search(Run())
    search.settle(columns)
    return explain(problem, search)


def _known_witnesses(search: Search) -> dict[int, list[int]]:
    """The conflicts that prove a set cheapest include a witness for each of its columns."""
    space, best = search.space, search.best
    if best is None or not isinstance(space, HittingSpace):
        return {}
    return witnesses_among(space.rows, np.concatenate([NO_PAIRS, *space.pairs]), best)


def _reason(problem: Problem, search: Search, fewer: Bits) -> tuple[int, int] | int | None:
    space = search.space
    if isinstance(space, ApproximateSpace):
        return errors if (errors := space.errors(fewer)) > space.max_errors else None
    assert isinstance(space, HittingSpace)
    pair = clashing_pair(space.checker, fewer)
    return pair and problem.merged.differently_labelled(*pair)
