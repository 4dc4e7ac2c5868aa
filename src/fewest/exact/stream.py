"""The exact job on a table to which rows are added."""

from array import array
from dataclasses import replace
from typing import Any, Self

import numpy as np

from fewest.core.bitsets import members_of
from fewest.core.errors import InputError
from fewest.data.table import Table
from fewest.data.target import labelled, matching_targets, rows_without_target
from fewest.exact.describe import describe, new_run
from fewest.exact.determinations import explained_timeout
from fewest.exact.online import OnlineList
from fewest.exact.problem import Problem
from fewest.exact.result import ExactResult
from fewest.exact.sets import cheapest_sets
from fewest.exact.setup import ExactOptions, Names, Setup, set_up
from fewest.exact.solution import explain_cheapest, solve


class Stream:
    """The coded rows so far. Whatever takes a pass over them is worked out only on demand."""

    _real_labels: frozenset[int] = frozenset()  # codes known to be no gaps, which spares a look

    def __init__(self, setup: Setup, problem: Problem, result: ExactResult | None = None) -> None:
        """Start from these rows, and their result if it is known."""
        self._setup, self._first_problem, self._result = setup, problem, result
        self._n_given, self._later_positions = setup.n_rows + setup.n_unlabelled, array("q")
        self._list: OnlineList | None = None

    @classmethod
    def starting_with(cls, table: Table, y: Any, options: ExactOptions, n_skipped: int) -> Self:
        """`n_skipped` rows with no target came before these."""
        setup, problem = set_up(labelled(table, y), options)
        n_unlabelled = setup.n_unlabelled + n_skipped
        return cls(
            setup.for_rows(setup.row_positions + n_skipped, setup.n_rows, n_unlabelled), problem
        )

    def add(self, table: Table, y: Any) -> None:
        """Take in more rows. Bad input changes nothing."""
        targets, target_coder = matching_targets(table, y), self._setup.target_coder
        if targets.n_columns != (n_targets := len(target_coder.units[0])):
            raise InputError(f"y has {targets.n_columns} columns; give {n_targets}, as before.")
        codes = self._setup.coder.encode(table, grow=True)
        labels = target_coder.encode(targets, grow=True)[:, 0]
        rows = np.arange(len(labels))
        if not self._real_labels.issuperset(labels.tolist()):
            rows = rows[~rows_without_target(targets)]
            self._real_labels |= set(labels[rows].tolist())
        if len(rows):
            self._online().add(codes[rows], labels[rows])
        self._later_positions.extend((rows + self._n_given).tolist())
        self._n_given, self._result = self._n_given + table.n_rows, None

    def set_limits(self, time_limit: float | None, n_jobs: int | None) -> None:
        """For the searches from now on."""
        options = self._setup.options
        if (time_limit, n_jobs) != (options.time_limit, options.n_jobs):
            options = replace(options, time_limit=time_limit, n_jobs=n_jobs)
            self._setup = replace(self._setup, options=options)

    def first_set(self) -> list[int] | None:
        """The positions in the first of the smallest sets, if `max_size` allows any."""
        sets = self._filled().sets
        return self._setup.positions(members_of(sets[0])) if len(sets) else None

    def smallest_sets(self) -> list[Names]:
        if self._first_problem.extra_errors is None:
            return list(self._setup.names_of_batch(self._filled().sets))
        with explained_timeout():
            batches = cheapest_sets(self._first_problem.search(new_run(self._setup)))
            return [names for batch in batches for names in self._setup.names_of_batch(batch)]

    def result(self) -> ExactResult:
        if self._result is None:
            online = self._filled()
            positions = np.append(self._setup.row_positions, self._later_positions)
            setup = self._setup.for_rows(positions, len(positions), self._n_given - len(positions))
            problem = online.problem
            if len(online.sets):
                solution = explain_cheapest(problem, online.sets[0])
            else:
                solution = solve(problem, new_run(setup))
            self._result = describe(setup, problem.rows, solution)
        return self._result

    def _online(self) -> OnlineList:
        self._list = self._list or OnlineList(self._first_problem)
        return self._list

    def _filled(self) -> OnlineList:
        online = self._online()
        if not len(online.sets):
            with explained_timeout():
                online.refill(new_run(self._setup))
        return online
