"""The exact job on a table to which rows are added: Davies and Russell's list L.

Each set has a hash table of its groups, so a new row costs one look-up per set, however many rows
came before. Rows only ever rule sets out, so a search is needed only when none is left.
"""

from array import array
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fewest.core.bitsets import ALL, Bits, members_of, signed, unpack
from fewest.core.errors import InputError
from fewest.core.jit import lean_kernel
from fewest.data.table import Table
from fewest.data.target import matching_targets, rows_without_target
from fewest.exact.coding import Coding, Names, code_table, read_rows
from fewest.exact.job import describe, new_schedule, uses_missing
from fewest.exact.listing import explained_timeout, named
from fewest.exact.options import ExactOptions
from fewest.exact.result import ExactResult
from fewest.exact.search.loop import Schedule
from fewest.exact.search.planes import bit_planes
from fewest.exact.search.rows import PackedRows, agree, hash_rows, table_size
from fewest.exact.solution import ExactProblem, explain, solve

MAX_SETS = 2_000_000
# Past this, the sets take turns in one table and each batch costs a pass over the rows.
_MAX_SLOTS = 2**26
_TWO_LABELS, _TWO_ROWS = 1, 2


class OnlineList:
    """Keeps `sets`, less the kept columns, equal to the cheapest sets of the rows so far.

    It starts empty, as after a row that breaks the last set.
    """

    def __init__(self, problem: ExactProblem) -> None:
        self._problem, self._cost = problem, 0
        self._rows, self._n_rows = problem.rows, len(problem.rows.labels)
        self.sets: Bits = np.empty((0, len(problem.rows.kept)), dtype=np.uint64)
        self._tables: NDArray[np.uint32] | None = None

    @property
    def problem(self) -> ExactProblem:
        """The problem of all rows so far."""
        return replace(self._problem, rows=self._rows.take(np.arange(self._n_rows)))

    def add(self, codes: NDArray[Any], labels: NDArray[Any]) -> None:
        """Take in rows and drop the sets that they break. If none is left, call `refill`."""
        planes, start, stop = bit_planes(codes), self._n_rows, self._n_rows + len(labels)
        _, n_bits, capacity = self._rows.planes.shape
        if stop > capacity or planes.shape[1] > n_bits:  # either changes the hash tables
            more_bits, more_rows = max(0, planes.shape[1] - n_bits), max(0, 2 * stop - capacity)
            roomy = np.pad(self._rows.planes, ((0, 0), (0, more_bits), (0, more_rows)))
            rows = PackedRows(roomy, np.pad(self._rows.labels, (0, more_rows)), self._rows.kept)
            self._rows, self._tables = rows, None
        self._rows.planes[:, : planes.shape[1], start:stop] = planes
        self._rows.labels[start:stop], self._n_rows = labels, stop
        if len(self.sets):
            self._drop_broken(start)

    def refill(self, run: Schedule) -> None:
        """Search for the sets of the next size that has any."""
        search = replace(self.problem, lower_bound=self._cost).search(run)
        batches, n_sets = [self.sets], 0
        for batch in search.all_cheapest():
            batches.append(batch)
            if (n_sets := n_sets + len(batch)) > MAX_SETS:
                raise InputError(
                    f"Over {MAX_SETS:,} sets are equally small; give more rows or fewer "
                    "columns, or go through them with fewest.smallest_sets."
                )
        sets = np.concatenate(batches)
        in_column_order = np.lexsort(~np.packbits(unpack(sets, 64 * sets.shape[1]), axis=1).T[::-1])
        self.sets, self._cost, self._tables = sets[in_column_order], search.lower, None

    def _drop_broken(self, start: int) -> None:
        n_slots, n_sets = table_size(len(self._rows.labels)), len(self.sets)
        take_turns = n_sets * n_slots > _MAX_SLOTS
        if self._tables is None:
            self._tables = np.zeros((1 if take_turns else n_sets, n_slots), dtype=np.uint32)
            self._places, start = np.arange(n_sets), 0
        fits, columns = np.empty(n_sets, bool), self.sets | self._rows.kept
        scratch = np.full(len(self._rows.kept) + 1, ALL)
        _insert(
            self._rows, (start, self._n_rows), columns, self._places, self._tables, fits, scratch
        )
        if take_turns:
            self._tables = None
        if fits.all():
            return
        if self._problem.costs.all():
            self.sets, self._places = self.sets[fits], self._places[fits]
            self._cost += not len(self.sets)
        else:  # a free column may mend a broken set, which gives a new one of the same cost
            self.sets = self.sets[:0]


class Stream:
    """The coded rows so far. Whatever takes a pass over them is worked out only on demand."""

    _real_labels: frozenset[int] = frozenset()  # codes known not to be missing, which spares a look

    def __init__(
        self, coding: Coding, problem: ExactProblem, result: ExactResult | None = None
    ) -> None:
        """Start from these rows, and their result if it is known."""
        self._coding, self._first_problem, self._result = coding, problem, result
        self._n_given, self._later_positions = coding.n_rows + coding.n_unlabelled, array("q")
        self._list: OnlineList | None = None

    @classmethod
    def starting_with(cls, table: Table, y: Any, options: ExactOptions, n_skipped: int) -> Self:
        """`n_skipped` rows with no target came before these."""
        coding, problem = code_table(read_rows(table, y, options), options)
        n_unlabelled = coding.n_unlabelled + n_skipped
        return cls(
            coding.for_rows(coding.row_positions + n_skipped, coding.n_rows, n_unlabelled), problem
        )

    def add(self, table: Table, y: Any) -> None:
        """Take in more rows. Bad input changes nothing."""
        targets, target_coder = matching_targets(table, y), self._coding.target_coder
        if targets.n_columns != (n_targets := len(target_coder.units[0])):
            raise InputError(f"y has {targets.n_columns} columns; give {n_targets}, as before.")
        codes = self._coding.coder.encode(table, grow=True)
        labels = target_coder.encode(targets, grow=True)[:, 0]
        rows = np.arange(len(labels))
        skips = self._coding.options.missing_target == "skip"
        if skips and not self._real_labels.issuperset(labels.tolist()):
            rows = rows[~rows_without_target(targets)]
            self._real_labels |= set(labels[rows].tolist())
        online = self._online()
        if len(rows):
            online.add(codes[rows], labels[rows])
        self._later_positions.extend((rows + self._n_given).tolist())
        self._n_given, self._result = self._n_given + table.n_rows, None

    def set_limits(self, time_limit: float | None, n_jobs: Any) -> None:
        """For the searches from now on."""
        options = self._coding.options
        if (time_limit, n_jobs) != (options.time_limit, options.n_jobs):
            options = replace(options, time_limit=time_limit, n_jobs=n_jobs)
            self._coding = replace(self._coding, options=options)

    def first_set(self) -> list[int] | None:
        """The positions in the first of the smallest sets, if `max_size` allows any."""
        sets = self._filled().sets
        return self._coding.positions(members_of(sets[0])) if len(sets) else None

    def smallest_sets(self) -> list[Names]:
        if self._first_problem.extra_errors is None and (
            self._list or self._first_problem.rows.fall_into_groups
        ):
            return list(self._coding.names_of_batch(self._filled().sets))
        search = self._first_problem.search(new_schedule(self._coding))
        return list(named(self._coding, search.all_cheapest()))

    def result(self) -> ExactResult:
        if self._result is None:
            online = self._filled()
            positions = np.append(self._coding.row_positions, self._later_positions)
            coding = self._coding.for_rows(
                positions, len(positions), self._n_given - len(positions)
            )
            problem = online.problem
            if len(online.sets):
                (search := problem.search(Schedule())).settle(online.sets[0])
                solution = explain(problem, search)
            else:
                solution = solve(problem, new_schedule(coding))
            self._result = describe(coding, problem, solution)
            if uses_missing(coding, solution.columns, problem.rows):
                self._result = replace(self._result, missing_as="value")
        return self._result

    def _online(self) -> OnlineList:
        if self._list is None:
            rows = self._first_problem.rows
            rows = PackedRows(rows.planes[:, : self._coding.n_bits], rows.labels, rows.kept)
            self._coding = replace(self._coding, n_bits=None)
            self._list = OnlineList(replace(self._first_problem, rows=rows, lower_bound=0))
        return self._list

    def _filled(self) -> OnlineList:
        online = self._online()
        if not len(online.sets):
            with explained_timeout():
                online.refill(new_schedule(self._coding))
        return online


@lean_kernel
def _insert(
    rows: PackedRows,
    span: tuple[int, int],
    sets: Bits,
    places: NDArray[np.int64],
    tables: NDArray[np.uint32],
    fits: NDArray[np.bool_],
    scratch: Bits,
) -> None:
    """Put a span of rows in each set's table, and note whether the set still fits.

    A slot holds a group's first row, counted from 1, above two flags. A group with two labels and
    two distinct rows has a pair that differs in both, which breaks the set.
    """
    hashed, everything, planes = scratch[:1], scratch[1:], rows.planes
    for number in range(len(sets)):
        slots, columns, row = tables[places[number] % len(tables)], sets[number], span[0]
        for slot in range(len(slots) if places[number] >= len(tables) else 0):
            slots[slot] = 0
        fits[number] = True
        while fits[number] and row < span[1]:
            hash_rows(planes, columns, row, hashed)
            slot = signed(hashed[0]) & (len(slots) - 1)
            while slots[slot] and not agree(planes, columns, row, signed(slots[slot]) // 4 - 1):
                slot = (slot + 1) & (len(slots) - 1)
            entry = signed(slots[slot]) or 4 * (row + 1)
            entry |= _TWO_LABELS * (rows.labels[row] != rows.labels[entry // 4 - 1])
            entry |= _TWO_ROWS * (not agree(planes, everything, row, entry // 4 - 1))
            slots[slot], fits[number], row = entry, entry % 4 != _TWO_LABELS | _TWO_ROWS, row + 1
