"""The exact job on a table to which rows are added: Davies and Russell's list L.

Each set has a hash table of its groups, so a new row costs one look-up per set, however many rows
came before. Rows only ever rule sets out, so a search is needed only when none is left.
"""

from array import array
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from fewest.core.bitsets import ALL, Bits, members_of, unpack
from fewest.core.errors import InputError
from fewest.core.jit import inner_kernel, lean_kernel
from fewest.data.table import Table
from fewest.data.target import matching_targets, rows_without_target
from fewest.exact.coding import Coding, Names, code_table, read_rows
from fewest.exact.job import describe, new_schedule, uses_missing
from fewest.exact.listing import explained_timeout
from fewest.exact.options import ExactOptions
from fewest.exact.result import ExactResult
from fewest.exact.search.loop import Schedule
from fewest.exact.search.planes import bit_planes
from fewest.exact.search.rows import PackedRows, agree, hash_rows, table_size
from fewest.exact.solution import Problem, explain_cheapest, solve

MAX_SETS = 2_000_000
# Past this, the sets take turns in one table and each batch costs a pass over the rows.
_MAX_SLOTS = 2**26


class _Tables(NamedTuple):
    """Per set and slot: the first row of a group, and whether others have joined it."""

    slots: NDArray[np.int32]
    shared: NDArray[np.bool_]


class OnlineList:
    """Keeps `sets`, less the kept columns, equal to the cheapest sets of the rows so far.

    It starts empty, as after a row that breaks the last set.
    """

    def __init__(self, problem: Problem) -> None:
        self._problem, self._cost = problem, 0
        self._n_given = self._n_distinct = 0
        self._given = problem.rows.take(np.arange(0))
        self._distinct = problem.rows.take(np.arange(0))
        self._index = np.full(1, -1, dtype=np.int32)
        self._append(problem.rows.planes, problem.rows.labels)
        self.sets: Bits = np.empty((0, len(problem.rows.kept)), dtype=np.uint64)
        self._tables: _Tables | None = None

    @property
    def problem(self) -> Problem:
        """The problem of all rows so far."""
        return replace(self._problem, rows=self._given.take(np.arange(self._n_given)))

    def add(self, codes: NDArray[Any], labels: NDArray[Any]) -> None:
        """Take in rows and drop the sets that they break. If none is left, call `refill`."""
        changed = self._append(bit_planes(codes), labels)
        if len(self.sets) and len(changed):
            self._drop_broken(changed)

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

    def _append(self, planes: Bits, labels: NDArray[np.int64]) -> NDArray[np.int64]:
        """Store rows, and return the distinct rows that are new or newly contradicted."""
        start, stop = self._n_given, self._n_given + len(labels)
        _, n_bits, capacity = self._given.planes.shape
        if stop > capacity or planes.shape[1] > n_bits:
            self._enlarge(max(n_bits, planes.shape[1]), max(capacity, 2 * stop))
        self._given.planes[:, : planes.shape[1], start:stop] = planes
        self._given.labels[start:stop] = labels
        self._n_given = stop
        changed, scratch = np.empty(len(labels), dtype=np.int64), np.full(len(planes) + 1, ALL)
        self._n_distinct, n_changed = _merge(
            self._given, start, self._distinct, self._n_distinct, self._index, changed, scratch
        )
        return changed[:n_changed]

    def _enlarge(self, n_bits: int, capacity: int) -> None:
        """Make room for more rows or more levels. Either changes the hash tables, so drop them."""

        def enlarged(rows: PackedRows) -> PackedRows:
            more_bits, more_rows = n_bits - rows.planes.shape[1], capacity - len(rows.labels)
            planes = np.pad(rows.planes, ((0, 0), (0, more_bits), (0, more_rows)))
            return PackedRows(planes, np.pad(rows.labels, (0, more_rows)), rows.kept)

        self._given, self._distinct = enlarged(self._given), enlarged(self._distinct)
        self._index, self._tables = np.full(table_size(capacity), -1, dtype=np.int32), None
        again = np.empty(self._n_distinct, dtype=np.int64)
        scratch = np.full(len(self._given.kept) + 1, ALL)
        _merge(self._distinct, 0, self._distinct, 0, self._index, again, scratch)

    def _drop_broken(self, changed: NDArray[np.int64]) -> None:
        n_slots = len(self._index)
        take_turns = len(self.sets) * n_slots > _MAX_SLOTS
        if self._tables is None:
            shape = (1 if take_turns else len(self.sets), n_slots)
            self._tables = _Tables(np.full(shape, -1, dtype=np.int32), np.zeros(shape, dtype=bool))
            self._places, changed = np.arange(len(self.sets)), np.arange(self._n_distinct)
        fits, scratch = np.empty(len(self.sets), bool), np.empty(self.sets.shape[1] + 1, np.uint64)
        _insert(self._distinct, changed, self.sets, self._places, self._tables, fits, scratch)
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

    def __init__(self, coding: Coding, problem: Problem, result: ExactResult | None = None) -> None:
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
        with explained_timeout():
            batches = self._first_problem.search(new_schedule(self._coding)).all_cheapest()
            return [names for batch in batches for names in self._coding.names_of_batch(batch)]

    def result(self) -> ExactResult:
        if self._result is None:
            online = self._filled()
            positions = np.append(self._coding.row_positions, self._later_positions)
            coding = self._coding.for_rows(
                positions, len(positions), self._n_given - len(positions)
            )
            problem = online.problem
            if len(online.sets):
                solution = explain_cheapest(problem, online.sets[0])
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
def _merge(
    given: PackedRows,
    start: int,
    distinct: PackedRows,
    n_distinct: int,
    index: NDArray[np.int32],
    changed: NDArray[np.int64],
    scratch: Bits,
) -> tuple[int, int]:
    """Merge given rows into the distinct ones, as `merge` would. Counts those changed."""
    hashed, everything, n_changed = scratch[:1], scratch[1:], 0
    for row in range(start, start + len(changed)):
        for word in range(given.planes.shape[0]):
            for bit in range(given.planes.shape[1]):
                distinct.planes[word, bit, n_distinct] = given.planes[word, bit, row]
        slot = _slot_of(distinct.planes, everything, index, n_distinct, hashed)
        twin = int(index[slot])
        if twin < 0:
            twin = index[slot] = n_distinct
            distinct.labels[twin] = given.labels[row]
            n_distinct += 1
        elif 0 <= distinct.labels[twin] != given.labels[row]:
            distinct.labels[twin] = -1 - twin
        else:
            continue
        changed[n_changed] = twin
        n_changed += 1
    return n_distinct, n_changed


@lean_kernel
def _insert(
    rows: PackedRows,
    changed: NDArray[np.int64],
    sets: Bits,
    places: NDArray[np.int64],
    tables: _Tables,
    fits: NDArray[np.bool_],
    scratch: Bits,
) -> None:
    """Put the changed rows in each set's table, and note whether its groups stay pure."""
    hashed, columns = scratch[:1], scratch[1:]
    for number in range(len(sets)):
        place = places[number] % len(tables.slots)
        slots, shared = tables.slots[place], tables.shared[place]
        for slot in range(len(slots) if place != places[number] else 0):
            slots[slot], shared[slot] = -1, False
        for word in range(len(columns)):
            columns[word] = sets[number, word] | rows.kept[word]
        fits[number] = True
        for row in changed:
            home = _slot_of(rows.planes, columns, slots, row, hashed)
            if slots[home] < 0:
                slots[home] = row
            shared[home] |= slots[home] != row
            if shared[home] and (
                rows.labels[row] < 0 or rows.labels[row] != rows.labels[slots[home]]
            ):
                fits[number] = False
                break


@inner_kernel
def _slot_of(planes: Bits, columns: Bits, slots: NDArray[np.int32], row: int, hashed: Bits) -> int:
    """The slot that holds a row of this row's group, or else the free one where it belongs."""
    hash_rows(planes, columns, row, hashed)
    slot: Any = np.int64(hashed[0]) & (len(slots) - 1)
    while slots[slot] >= 0 and not agree(planes, columns, row, slots[slot]):
        slot = (slot + 1) & (len(slots) - 1)
    return slot
