"""From a table and options to the exact engine's problem, and from its sets back to names."""

import math
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewest.core.bitsets import Bits, bit_planes, bitset_of, join_planes, members_of, unpack
from fewest.core.errors import InputError
from fewest.core.executor import Executor
from fewest.core.memory import require_memory
from fewest.core.target import Task
from fewest.exact.problem import Problem
from fewest.exact.rows import Rows
from fewest.tables.coder import N_BINS, Coder, Unit
from fewest.tables.groups import grouped_columns, kept_and_excluded
from fewest.tables.table import Table
from fewest.tables.target import Labelled, as_targets, unlabelled_notes

Names = tuple[Hashable, ...]

MAX_ROWS = 10**9


@dataclass(frozen=True)
class ExactOptions:
    """The options of `smallest_set` and `FocusSelector`, which document them.

    `alternatives` asks for up to that many other sets of the same size, if they turn up quickly.
    """

    keep: Any = ()
    exclude: Any = ()
    costs: Any = None
    feature_groups: Any = None
    max_errors: float = 0
    max_size: int | None = None
    as_is: bool = False
    task: Task = "auto"
    time_limit: float | None = 60
    n_jobs: int | Executor | None = None
    alternatives: int = 0


@dataclass(frozen=True)
class Setup:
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

    def for_rows(self, positions: NDArray[np.intp], n_rows: int, n_unlabelled: int) -> "Setup":
        """The same coding, of a table with other rows."""
        return replace(self, row_positions=positions, n_rows=n_rows, n_unlabelled=n_unlabelled)

    def notes(self) -> Iterator[str]:
        yield from unlabelled_notes(self.n_unlabelled)
        if self.coder.identifiers:
            names = self._listed(self.coder.identifiers)
            yield f"Set aside as identifiers: {names}. To use them, take the values as they are."
        if self.coder.binned:
            yield f"Cut into up to {N_BINS} quantile bins: {self._listed(self.coder.binned)}."
        if self.target_coder.binned:
            yield f"The target is continuous, so it was cut into {N_BINS} quantile bins."

    def _listed(self, positions: Iterable[int]) -> str:
        names = [str(self.labels[position]) for position in positions]
        return ", ".join(names[:8]) + (f" and {len(names) - 8:,} more" if len(names) > 8 else "")


def set_up(data: Labelled, options: ExactOptions) -> tuple[Setup, Problem]:
    table = data.table
    units, kept_columns = _units(table, options)
    if table.n_rows > MAX_ROWS:
        raise InputError(f"The limit in memory is {MAX_ROWS:,} rows; pass a Dask frame.")
    # At the least: the planes twice over and the hash tables or, with errors, two arrays of codes.
    require_memory(table.n_rows * (64 + len(units) * (8 if options.max_errors else 0.5)))
    coder = Coder(units, as_is=options.as_is, kept=kept_columns)
    planes = join_planes([bit_planes(codes) for codes in coder.learn(table)])
    target_coder, labels = _code_target(data.y, options)
    kept = tuple(i for i, unit in enumerate(coder.units) if kept_columns.intersection(unit))
    prices = _prices(table, coder.units, options.costs)
    costs, cost_unit = _whole_costs(prices)
    problem = Problem(
        Rows(planes, labels, bitset_of(kept, len(costs))),
        costs,
        _max_size(options.max_size, len(kept), len(costs)),
        _extra_errors(options.max_errors, table.n_rows),
    )
    counts = (table.n_rows, data.n_rows_given - table.n_rows)
    coded = (coder, target_coder, kept, prices, cost_unit)
    return Setup(options, table.labels, *coded, data.rows, *counts), problem


def _units(table: Table, options: ExactOptions) -> tuple[list[Unit], set[int]]:
    kept, excluded = kept_and_excluded(table, options.keep, options.exclude)
    grouped = grouped_columns(table, options.feature_groups, excluded)
    units = (grouped.get(c, (c,)) for c in range(table.n_columns) if c not in excluded)
    return list(dict.fromkeys(units)), kept


def _code_target(y: Table, options: ExactOptions) -> tuple[Coder, NDArray[np.int64]]:
    """Several targets are one joint label. Numbers are binned only if few of them repeat."""
    as_is = options.as_is or not any(
        target.classes is None
        and (options.task == "regression" or 2 * len(np.unique(target.values)) > y.n_rows)
        for target in as_targets(y, options.task)
    )
    columns = tuple(range(y.n_columns))
    coder = Coder([columns], as_is=as_is, kept=columns)
    return coder, next(coder.learn(y))[:, 0].astype(np.int64)


def _prices(table: Table, units: list[Unit], costs: Any) -> NDArray[np.float64]:
    """A unit costs the sum of the costs given for its columns, or 1 if none is given."""
    if costs is None or not units:
        return np.ones(max(1, len(units)))
    if isinstance(costs, Mapping) or (table.named and hasattr(costs, "items")):
        given = {table.positions([name], "costs")[0]: cost for name, cost in costs.items()}
    else:
        given = dict(enumerate(costs if isinstance(costs, Iterable) else [costs]))
        if len(given) != table.n_columns:
            raise InputError(
                f"costs has {len(given)} entries for {table.n_columns} columns; give one for "
                "each, or a dictionary by name."
            )
    for column, cost in given.items():
        if not (isinstance(cost, Real) and 0 <= float(cost) < math.inf):
            name = table.labels[column]
            raise InputError(f"The cost of {name!r} is {cost!r}; give a finite number from 0 up.")
    listed = ([given[column] for column in unit if column in given] for unit in units)
    return np.array([sum(prices) if prices else 1 for prices in listed], dtype=float)


def _whole_costs(prices: NDArray[np.float64]) -> tuple[NDArray[np.int64], float]:
    """Costs to 15 significant digits of their total, so that 0.1 + 0.2 ties with 0.3."""
    scale = 10.0 ** (14 - math.floor(math.log10(prices.sum() or 1)))
    costs = np.round(prices * scale).astype(np.int64)
    divisor = int(np.gcd.reduce(costs)) or 1
    return costs // divisor, divisor / scale


def _max_size(max_size: Any, n_kept: int, n_units: int) -> int:
    if max_size is None:
        return n_units
    if not isinstance(max_size, Integral) or int(max_size) < 0:
        raise InputError(f"max_size is {max_size!r}; give a whole number from 0 up, or None.")
    if int(max_size) < n_kept:
        raise InputError(f"keep has {n_kept} columns, above max_size={max_size}; raise max_size.")
    return min(int(max_size) - n_kept, n_units)


def _extra_errors(max_errors: Any, n_rows: int) -> int | None:
    if isinstance(max_errors, Integral) and int(max_errors) >= 0:
        return min(int(max_errors), n_rows) or None
    if isinstance(max_errors, Real) and 0 <= float(max_errors) < 1:
        return math.floor(float(max_errors) * n_rows + 1e-9) if max_errors else None
    raise InputError(
        f"max_errors is {max_errors!r}; give a whole number of rows, or a share below 1."
    )
