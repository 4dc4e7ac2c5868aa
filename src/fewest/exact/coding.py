"""From a table and options to the exact engine's problem, and from its sets back to names."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewest.core.bitsets import Bits, bitset_of, members_of, pack, unpack
from fewest.core.errors import InputError
from fewest.core.memory import require_memory
from fewest.core.run import Deadline
from fewest.core.wording import listed
from fewest.data.coder import N_BINS, Coder
from fewest.data.roles import predictive_identifiers, predictive_warning, set_aside_note
from fewest.data.table import ArrayTable, Table, as_table
from fewest.data.target import Labelled, as_targets, labelled, matching_targets, unlabelled_notes
from fewest.data.values import Values
from fewest.exact.cuts import Offer, choose_cuts
from fewest.exact.options import (
    ExactOptions,
    check_options,
    kept_units,
    offered_units,
    read_costs,
    read_max_errors,
    read_max_size,
)
from fewest.exact.search.loop import Schedule
from fewest.exact.search.planes import bit_planes, codes_at, join_planes
from fewest.exact.search.rows import PackedRows
from fewest.exact.solution import ExactProblem

Names = tuple[Hashable, ...]

MAX_ROWS = 10**9
_GRACE_SECONDS = 0.2  # for coding past the time limit, since any search beats keeping every column


class RowNumbers(ArrayTable):
    """Stands for the target where there is none, so that a set must be a key."""


@dataclass(frozen=True)
class Coding:
    """How a table was coded. The engine's columns are `coder.units`.

    The engine adds costs as integers, in multiples of `cost_unit`. Its rows are those at
    `row_positions` in the table, which has `n_rows` with a target and `n_unlabelled` without.
    Codes are in the first `n_bits` planes. Of the identifiers, `predictive` bear on the target.
    """

    options: ExactOptions
    labels: Names
    coder: Coder
    target_coder: Coder
    kept: tuple[int, ...]
    prices: NDArray[np.float64]
    cost_unit: float
    n_bits: int | None
    predictive: Names
    is_key: bool
    row_positions: NDArray[np.intp]
    n_rows: int
    n_unlabelled: int

    def positions(self, units: Iterable[int]) -> list[int]:
        """The table's columns in a set of the engine's, with the kept ones."""
        return sorted(c for unit in {*units, *self.kept} for c in self.coder.units[unit])

    def names(self, units: Iterable[int]) -> Names:
        return tuple(self.labels[position] for position in self.positions(units))

    def names_of_batch(self, sets: Bits) -> Iterator[Names]:
        """Name many sets at once, those of one size together."""
        if any(len(unit) > 1 for unit in self.coder.units) or not self.coder.units:
            yield from (self.names(members_of(columns)) for columns in sets)
            return
        names = np.fromiter((self.labels[unit[0]] for unit in self.coder.units), object)
        sets = sets | bitset_of(self.kept, len(names))
        sizes = np.bitwise_count(sets).sum(axis=1)
        for size in np.unique(sizes).tolist():
            flags = unpack(sets[sizes == size], len(names))
            members = (np.flatnonzero(flags) % len(names)).reshape(len(flags), size)
            yield from zip(*names[members.T].tolist(), strict=True) if size else [()]

    def for_rows(self, positions: NDArray[np.intp], n_rows: int, n_unlabelled: int) -> "Coding":
        """The same coding, of a table with other rows."""
        return replace(self, row_positions=positions, n_rows=n_rows, n_unlabelled=n_unlabelled)

    def label_of(self, code: int) -> Any:
        return self.target_coder.decode(self.target_coder.units[0], code)

    def name_of(self, unit: int) -> Hashable:
        names = tuple(self.labels[column] for column in self.coder.units[unit])
        return names[0] if len(names) == 1 else names

    def missing_cells(self, planes: Bits, unit: int) -> tuple[NDArray[Any], NDArray[np.bool_]]:
        """The codes of a unit's columns, of shape (rows, columns), and which are missing."""
        columns = self.coder.units[unit]
        codes = self.coder.members(
            columns, codes_at(planes[:, : self.n_bits], np.array(unit), np.arange(planes.shape[2]))
        )
        return codes, codes == list(map(self.coder.missing_code, columns))

    def notes(self) -> Iterator[str]:
        yield from unlabelled_notes(self.n_unlabelled)
        if self.coder.identifiers:
            yield set_aside_note([self.labels[column] for column in self.coder.identifiers])
        if self.predictive:
            yield predictive_warning(self.predictive)
        if cut := [self.labels[c] for c, edges in self.coder.edges.items() if len(edges)]:
            yield f"Tried at thresholds where the target changes: {listed(cut, 8)}."
        if self.options.missing_as == "unknown" and not self.coder.any_missing:
            yield "No cell is missing. If a code marks the unknown ones, read it as missing."
        if self.target_coder.edges:
            yield f"The target is continuous, so it was cut into {N_BINS} quantile bins."


def read_rows(X: Any, y: Any, options: ExactOptions) -> Labelled:
    """The rows to search. With no target, each has a label of its own."""
    check_options(options)
    if y is not None and options.missing_target == "skip":
        return labelled(X, y)
    rows = np.arange((table := as_table(X)).n_rows)
    targets = RowNumbers(rows[:, None]) if y is None else matching_targets(table, y)
    return Labelled(table, targets, None, rows, table.n_rows, ())


def code_table(
    data: Labelled, options: ExactOptions, deadline: Deadline | None = None
) -> tuple[Coding, ExactProblem]:
    """Code the table. Raises TimeoutError if that would long outlast the deadline."""
    table, later = data.table, Deadline(deadline.remaining + _GRACE_SECONDS if deadline else None)
    if is_key := isinstance(data.y, RowNumbers):
        options = replace(options, as_is=True)

    def check_time() -> None:
        (deadline if deadline and deadline.interrupted else later).check()

    def planes_by(coder: Coder) -> Bits:
        return join_planes([bit_planes(codes) for codes in coder.learn(table, check_time)])

    units, kept_columns = offered_units(
        table, options.keep, options.exclude, options.feature_groups
    )
    if table.n_rows > MAX_ROWS:
        raise InputError(f"The limit in memory is {MAX_ROWS:,} rows; pass a Dask frame.")
    # At the least: the planes twice over and the hash tables or, with errors, two arrays of codes.
    require_memory(table.n_rows * (64 + len(units) * (8 if options.max_errors else 0.5)))
    extra_errors, least_errors = read_max_errors(options.max_errors, table.n_rows), None
    target_coder, labels = _code_target(data.y, options)
    texts: dict[int, Values] = {}
    new_coder = partial(Coder, units, as_is=options.as_is, kept=kept_columns, texts=texts)
    planes = planes_by(coder := new_coder())
    kept = kept_units(coder.units, kept_columns)
    prices, costs, cost_unit = read_costs(table, coder.units, options.costs)
    max_size = read_max_size(options.max_size, len(kept), len(costs))
    if coder.edges:
        offers = dict(_offers(table, coder, prices, kept))
        edges, least_errors = choose_cuts(
            list(offers.values()), labels, extra_errors, Schedule(later), check_time
        )
        planes = planes_by(coder := new_coder(cuts=dict(zip(offers, edges, strict=True))))
    texts.clear()
    has_known_bits = coder.any_missing and options.missing_as != "value" and extra_errors is None
    coding = Coding(
        options,
        table.labels,
        coder,
        target_coder,
        kept,
        prices,
        cost_unit,
        n_bits=planes.shape[1] if has_known_bits else None,
        predictive=tuple(predictive_identifiers(table, coder.identifiers, data.y))
        if coder.identifiers
        else (),
        is_key=is_key,
        row_positions=data.rows,
        n_rows=table.n_rows,
        n_unlabelled=data.n_rows_given - table.n_rows,
    )
    rows = PackedRows(
        planes, labels, bitset_of(kept, len(costs)), min_separation=int(options.min_separation)
    )
    if has_known_bits:
        rows = _with_known_bits(coding, rows)._replace(
            missing_separates=options.missing_as == "auto"
        )
    return coding, ExactProblem(rows, costs, max_size, extra_errors, least_errors)


def _offers(
    table: Table, coder: Coder, prices: NDArray[np.float64], kept: tuple[int, ...]
) -> Iterator[tuple[int, Offer]]:
    cheapest = min(prices[prices > 0], default=1)
    for place, unit in enumerate(coder.units):
        price = 1 if place in kept else int(np.clip(round(2 * prices[place] / cheapest), 1, 1000))
        for column in unit:
            is_given = place in kept and column not in coder.edges
            yield column, Offer(coder.values(table, column), price, column in coder.edges, is_given)


def _with_known_bits(coding: Coding, rows: PackedRows) -> PackedRows:
    """Mark the missing cells. A feature group gets more planes, some for each of its columns."""
    units, n_bits = coding.coder.units, rows.planes.shape[1]
    codes = np.array([coding.coder.missing_code(unit[0]) for unit in units])
    missing = pack(codes >> np.arange(n_bits)[:, None] & 1).T[..., None]
    present = np.bitwise_or.reduce(rows.planes ^ missing, axis=1) | pack(codes >> n_bits)[:, None]
    planes, known = rows.planes, np.repeat(present[:, None], n_bits, axis=1)
    for place in (place for place, unit in enumerate(units) if len(unit) > 1):
        members, is_missing = coding.missing_cells(rows.planes, place)
        bits = [
            (m, b)
            for m, top in enumerate(members.max(axis=0).tolist())
            for b in range(top.bit_length())
        ]
        if (n_more := n_bits + len(bits) - planes.shape[1]) > 0:
            planes, known = (
                np.pad(each, ((0, 0), (0, n_more), (0, 0))) for each in (planes, known)
            )
        word, bit = place >> 6, np.uint64(1 << (place & 63))
        known[word] &= ~bit
        for plane, (member, shift) in enumerate(bits, n_bits):
            planes[word, plane] |= bit * (members[:, member] >> shift & 1).astype(bool)
            known[word, plane] |= bit * ~is_missing[:, member]
    return rows._replace(planes=planes, known=known)


def _code_target(y: Table, options: ExactOptions) -> tuple[Coder, NDArray[np.int64]]:
    """Several targets are one joint label. Numbers are binned only if few of them repeat."""
    as_is = options.as_is or not any(
        target.classes is None
        and (options.task == "regression" or 2 * len(y.codes(column).levels) > y.n_rows)
        for column, target in enumerate(as_targets(y, options.task))
    )
    columns = tuple(range(y.n_columns))
    coder = Coder([columns], as_is=as_is, kept=columns)
    return coder, next(coder.learn(y))[:, 0].astype(np.int64)
