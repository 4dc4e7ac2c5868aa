"""The exact job on a table to which rows are added."""

from array import array
from dataclasses import replace
from typing import Any

import numpy as np

from fewest.core.bitsets import members_of
from fewest.core.deadline import Deadline
from fewest.core.errors import InputError
from fewest.exact.online import OnlineList
from fewest.exact.problem import cheapest_sets, explain_cheapest, solve
from fewest.jobs.exact.result import describe, new_run
from fewest.jobs.exact.sets import explained_timeout
from fewest.jobs.exact.setup import ExactOptions, Names, set_up
from fewest.results.exact import ExactResult
from fewest.tables.table import Table
from fewest.tables.target import labelled, matching_targets


class Stream:
    """The coded rows so far. Whatever takes a pass over them is worked out only on demand."""

    def __init__(self, table: Table, y: Any, options: ExactOptions, n_skipped: int = 0) -> None:
        """`n_skipped` rows with no target came before these."""
        setup, self._first_problem = set_up(labelled(table, y), options)
        self._setup = replace(setup, row_positions=setup.row_positions + n_skipped)
        self._n_given, self._later_positions = n_skipped + table.n_rows, array("q")
        self._list: OnlineList | None = None
        self._result: ExactResult | None = None

    def solve(self, deadline: Deadline) -> ExactResult:
        """Search the first rows for one smallest set, which is quicker than for all of them."""
        solution = solve(self._first_problem, new_run(self._setup, deadline=deadline))
        self._result = describe(self._setup, self._first_problem.rows, solution)
        return self._result

    def add(self, table: Table, y: Any) -> None:
        """Take in more rows. Bad input changes nothing."""
        targets, target_coder = matching_targets(table, y), self._setup.target_coder
        if targets.n_columns != (n_targets := len(target_coder.units[0])):
            raise InputError(f"y has {targets.n_columns} columns; give {n_targets}, as before.")
        codes = self._setup.coder.encode(table, grow=True)
        labels = target_coder.encode(targets, grow=True)[:, 0]
        gaps = [code for code in set(labels.tolist()) if self._is_gap(code)]
        rows = np.flatnonzero(~np.isin(labels, gaps)) if gaps else np.arange(len(labels))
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

    def _is_gap(self, code: int) -> bool:
        coder = self._setup.target_coder
        label = coder.decode(coder.units[0], code)
        return label is None or (len(coder.units[0]) > 1 and None in label)

    def _online(self) -> OnlineList:
        self._list = self._list or OnlineList(self._first_problem)
        return self._list

    def _filled(self) -> OnlineList:
        online = self._online()
        if not len(online.sets):
            with explained_timeout():
                online.refill(new_run(self._setup))
        return online
