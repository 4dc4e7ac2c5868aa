"""All the cheapest sets of a problem, and the columns that every set needs."""

from collections.abc import Iterator

import numpy as np

from fewest.core.bitsets import Bits, bitset_of, members_of
from fewest.exact.problem import Problem
from fewest.exact.rounds import Run
from fewest.exact.search import Search


def cheapest_sets(search: Search) -> Iterator[Bits]:
    """Every cheapest set, less the kept columns, in batches. Raises TimeoutError if cut short."""
    search.solve()
    if not search.finished:
        raise TimeoutError
    yield from _without_padded_sets(search)


def core_columns(problem: Problem, run: Run) -> tuple[int, ...]:
    """The columns that no accepted set can do without."""
    space, n_columns = problem.search(run).space, len(problem.costs)

    def needed(columns: range) -> tuple[int, ...]:
        # Halving rules out a whole range with one check, and most columns are not in the core.
        run.deadline.check()
        if space.accepts(~bitset_of(columns, n_columns)):
            return ()
        half = len(columns) // 2
        return needed(columns[:half]) + needed(columns[half:]) if half else tuple(columns)

    return needed(range(n_columns))


def first_sets(search: Search, best: Bits, n_sets: int) -> list[tuple[int, ...]]:
    """The cheapest sets that a few short rounds turn up."""
    sets: list[tuple[int, ...]] = []
    again = Search(search.space, Run(), search.max_size)
    again.settle(best)
    for _, batch in zip(range(10), _without_padded_sets(again), strict=False):
        sets += map(members_of, batch[:n_sets])
        if len(sets) >= n_sets:
            break
    return sets


def _without_padded_sets(search: Search) -> Iterator[Bits]:
    """A column that costs nothing can ride along in a cheapest set without being needed."""
    costs = search.space.costs
    free = [bitset_of([column], len(costs)) for column in np.flatnonzero(costs == 0).tolist()]

    def is_padded(columns: Bits) -> bool:
        return any((columns & bit).any() and search.space.accepts(columns ^ bit) for bit in free)

    for batch in search.all_cheapest():
        yield batch[[not is_padded(columns) for columns in batch]] if free else batch
