"""List or count all the smallest or minimal sets of a table, and find their core."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from fewest.core.bitsets import Bits
from fewest.core.errors import InputError
from fewest.core.progress import Progress, silent
from fewest.exact.minimal import count_minimal_sets, minimal_sets
from fewest.exact.problem import cheapest_sets, core_columns
from fewest.exact.rows import Rows
from fewest.jobs.exact import new_run
from fewest.jobs.exact_setup import ExactOptions, Names, set_up
from fewest.tables.target import labelled


class Determinations:
    """The sets that determine a target. Past the time limit, each method raises TimeoutError.

    Attributes
    ----------
    rows : int
        The rows used.
    notes : tuple of str
        What was left out or altered on the way.
    """

    def __init__(
        self, X: Any, y: Any, options: ExactOptions, *, progress: Progress = silent
    ) -> None:
        data = labelled(X, y)
        self.setup, self._problem = set_up(data, options)
        self.rows, self.notes = data.table.n_rows, (*data.notes, *self.setup.notes())
        self._run = new_run(self.setup, progress)

    def smallest(self) -> Iterator[Names]:
        return self._named(cheapest_sets(self._problem.search(self._run)))

    def minimal(self) -> Iterator[Names]:
        return self._named(minimal_sets(*self._minimal_problem(), self._run.deadline))

    def count_smallest(self) -> int:
        with explained_timeout():
            return sum(map(len, cheapest_sets(self._problem.search(self._run))))

    def count_minimal(self) -> int:
        with explained_timeout():
            return count_minimal_sets(*self._minimal_problem(), self._run.deadline)

    def core(self) -> Names:
        with explained_timeout():
            return self.setup.names(core_columns(self._problem, self._run))

    def _minimal_problem(self) -> tuple[Rows, int, int]:
        problem = self._problem
        if problem.extra_errors is not None:
            raise InputError("Minimal sets allow no errors; ask for the smallest sets instead.")
        return problem.merged.distinct, len(problem.costs), problem.max_size

    def _named(self, batches: Iterator[Bits]) -> Iterator[Names]:
        with explained_timeout():
            for batch in batches:
                yield from self.setup.names_of_batch(batch)


@contextmanager
def explained_timeout() -> Iterator[None]:
    """Give the engine's bare TimeoutError a cause and a remedy."""
    try:
        yield
    except TimeoutError:
        raise TimeoutError(
            "The time limit passed before all the sets were found; raise it, or limit their size."
        ) from None
