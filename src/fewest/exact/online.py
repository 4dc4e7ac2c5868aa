"""Davies and Russell's list L: the smallest sets that fit all rows so far.

Each set has a hash table of its groups, so a new row costs one look-up per set, however many rows
came before. Rows only ever rule sets out, so a search is needed only when none is left.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewest.core.bitsets import ALL, Bits, unpack
from fewest.core.errors import InputError
from fewest.core.jit import inner_kernel, lean_kernel
from fewest.exact.planes import bit_planes
from fewest.exact.problem import Problem
from fewest.exact.rounds import Run
from fewest.exact.rows import Rows, agree, hash_rows, table_size
from fewest.exact.sets import cheapest_sets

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

    def refill(self, run: Run) -> None:
        """Search for the sets of the next size that has any."""
        search = replace(self.problem, lower_bound=self._cost).search(run)
        batches, n_sets = [self.sets], 0
        for batch in cheapest_sets(search):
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

        def enlarged(rows: Rows) -> Rows:
            more_bits, more_rows = n_bits - rows.planes.shape[1], capacity - len(rows.labels)
            planes = np.pad(rows.planes, ((0, 0), (0, more_bits), (0, more_rows)))
            return Rows(planes, np.pad(rows.labels, (0, more_rows)), rows.kept)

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
        if not fits.all():
            self.sets, self._places = self.sets[fits], self._places[fits]
            self._cost += not len(self.sets)


@lean_kernel
def _merge(
    given: Rows,
    start: int,
    distinct: Rows,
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
    rows: Rows,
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
