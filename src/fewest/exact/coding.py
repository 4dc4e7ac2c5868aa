"""From a table and options to the exact engine's problem, and from its sets back to names."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from fewest.core.bitsets import Bits, bitset_of, members_of, unpack
from fewest.core.errors import InputError, option
from fewest.core.memory import require_memory
from fewest.core.run import Deadline
from fewest.core.wording import listed
from fewest.data.coder import N_BINS, Coder
from fewest.data.table import Table
from fewest.data.target import Labelled, as_targets, unlabelled_notes
from fewest.exact.options import (
    ExactOptions,
    kept_units,
    offered_units,
    read_costs,
    read_max_errors,
    read_max_size,
)
from fewest.exact.search.planes import bit_planes, join_planes
from fewest.exact.search.rows import PackedRows
from fewest.exact.solution import Problem

Names = tuple[Hashable, ...]

MAX_ROWS = 10**9
_GRACE_SECONDS = 0.2  # for coding past the time limit, since any search beats keeping every column


@dataclass(frozen=True)
class Coding:
    """How a table was coded. The engine's columns are `coder.units`.

    The engine adds costs as integers, in multiples of `cost_unit`. Its rows are those at
    `row_positions` in the table, which has `n_rows` with a target and `n_unlabelled` without.
    """

    options: ExactOptions
    labels: Names
    coder: Coder
    target_coder: Coder
    kept: tuple[int, ...]
    prices: NDArray[np.float64]
    cost_unit: float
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

    def notes(self) -> Iterator[str]:
        yield from unlabelled_notes(self.n_unlabelled)
        if self.coder.identifiers:
            names = self._listed(self.coder.identifiers)
            yield f"Set aside as identifiers: {names}. To use them, set {option('as_is')}."
        if self.coder.binned:
            yield f"Cut into up to {N_BINS} quantile bins: {self._listed(self.coder.binned)}."
        if self.target_coder.binned:
            yield f"The target is continuous, so it was cut into {N_BINS} quantile bins."

    def _listed(self, positions: Iterable[int]) -> str:
        return listed([self.labels[position] for position in positions], 8)


def code_table(
    data: Labelled, options: ExactOptions, deadline: Deadline | None = None
) -> tuple[Coding, Problem]:
    """Code the table. Raises TimeoutError if that would long outlast the deadline."""
    table, later = data.table, Deadline(deadline.remaining + _GRACE_SECONDS if deadline else None)

    def check_time() -> None:
        (deadline if deadline and deadline.interrupted else later).check()

    units, kept_columns = offered_units(
        table, options.keep, options.exclude, options.feature_groups
    )
    if table.n_rows > MAX_ROWS:
        raise InputError(f"The limit in memory is {MAX_ROWS:,} rows; pass a Dask frame.")
    # At the least: the planes twice over and the hash tables or, with errors, two arrays of codes.
    require_memory(table.n_rows * (64 + len(units) * (8 if options.max_errors else 0.5)))
    extra_errors = read_max_errors(options.max_errors, table.n_rows)
    target_coder, labels = _code_target(data.y, options)
    coder = Coder(units, as_is=options.as_is, kept=kept_columns)
    planes = join_planes([bit_planes(codes) for codes in coder.learn(table, check_time)])
    kept = kept_units(coder.units, kept_columns)
    prices, costs, cost_unit = read_costs(table, coder.units, options.costs)
    rows = PackedRows(planes, labels, bitset_of(kept, len(costs)))
    max_size = read_max_size(options.max_size, len(kept), len(costs))
    counts = (table.n_rows, data.n_rows_given - table.n_rows)
    coded = (coder, target_coder, kept, prices, cost_unit)
    coding = Coding(options, table.labels, *coded, data.rows, *counts)
    return coding, Problem(rows, costs, max_size, extra_errors)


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
