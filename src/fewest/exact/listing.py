"""List or count all the smallest or minimal sets of a table, and find their core."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np

from fewest.core.bitsets import Bits, bitset_of, members_of
from fewest.core.errors import InputError, option
from fewest.core.run import Deadline, Progress, silent
from fewest.data.frames import is_in_parts
from fewest.exact.coding import Coding, Names, code_table, read_rows
from fewest.exact.job import new_schedule
from fewest.exact.options import ExactOptions
from fewest.exact.search.loop import Schedule
from fewest.exact.search.minimal import count_minimal_sets, minimal_sets
from fewest.exact.search.rows import PackedRows
from fewest.exact.solution import ExactProblem


class Determinations:
    """The sets that determine a target. Past the time limit, any step raises TimeoutError."""

    def __init__(
        self, X: Any, y: Any, options: ExactOptions, *, progress: Progress = silent
    ) -> None:
        if is_in_parts(X):
            raise InputError("Only one smallest set can be found on Dask; list sets in memory.")
        deadline = Deadline(options.time_limit)
        with explained_timeout():
            self.coding, self._problem = code_table(read_rows(X, y, options), options, deadline)
        self._run = new_schedule(self.coding, progress, deadline)

    def sets(self, kind: str) -> Iterator[Names]:
        if kind == "minimal":
            return named(self.coding, minimal_sets(*self._minimal_problem()))
        return named(self.coding, self._problem.search(self._run).all_cheapest())

    def count(self, kind: str) -> int:
        with explained_timeout():
            if kind == "minimal":
                return count_minimal_sets(*self._minimal_problem())
            return sum(map(len, self._problem.search(self._run).all_cheapest()))

    def core(self) -> Names:
        with explained_timeout():
            if self.coding.options.max_size is None:
                return self.coding.names(_core(self._problem, self._run))
            batches = minimal_sets(*self._minimal_problem())
            common = [np.bitwise_and.reduce(batch) for batch in batches if len(batch)]
        if not common:
            raise InputError(
                f"No set is within {option('max_size')}, so there is no core; raise it."
            )
        return self.coding.names(members_of(np.bitwise_and.reduce(common)))

    def sample(
        self, n_sets: int, rng: np.random.Generator, *, minimal: bool
    ) -> tuple[list[list[int]], bool]:
        """Draw sets evenly, as positions, and say whether all sets were seen in time.

        Past the time limit the draw is from those seen, or else is the best set so far.
        """
        search = self._problem.search(self._run)
        sets, keys = np.empty((0, len(self._problem.rows.kept)), np.uint64), np.empty(0)
        batches = minimal_sets(*self._minimal_problem()) if minimal else search.all_cheapest()
        complete = False
        with suppress(TimeoutError):
            for batch in batches:
                keys = np.append(keys, rng.random(len(batch)))
                lowest = np.argsort(keys)[:n_sets]
                sets, keys = np.concatenate([sets, batch])[lowest], keys[lowest]
            complete = True
        if not (complete or len(sets) or search.best is None):
            sets = search.best[None]
        return [self.coding.positions(members_of(columns)) for columns in sets], complete

    def _minimal_problem(self) -> tuple[PackedRows, int, int, Deadline]:
        problem, deadline = self._problem, self._run.deadline
        if problem.extra_errors is not None:
            raise InputError("Minimal sets allow no errors; ask for the smallest sets instead.")
        return problem.distinct_rows(deadline), len(problem.costs), problem.max_size, deadline


def named(coding: Coding, batches: Iterable[Bits]) -> Iterator[Names]:
    with explained_timeout():
        for batch in batches:
            yield from coding.names_of_batch(batch)


@contextmanager
def explained_timeout() -> Iterator[None]:
    """Give the engine's bare TimeoutError a cause and a remedy."""
    try:
        yield
    except TimeoutError:
        raise TimeoutError(
            "The time limit passed before all the sets were found; raise it, or limit their size."
        ) from None


def _core(problem: ExactProblem, run: Schedule) -> tuple[int, ...]:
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
