"""Check the options that constrain the exact search, and put them in the engine's terms."""

import math
from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewest.core.errors import InputError
from fewest.data.coder import Unit
from fewest.data.groups import grouped_columns, kept_and_excluded
from fewest.data.table import Table


def offered_units(
    table: Table, keep: Any, exclude: Any, groups: Any
) -> tuple[list[Unit], set[int]]:
    """What the search may choose from, and the columns that it must."""
    kept, excluded = kept_and_excluded(table, keep, exclude)
    grouped = grouped_columns(table, groups, excluded)
    units = (grouped.get(c, (c,)) for c in range(table.n_columns) if c not in excluded)
    return list(dict.fromkeys(units)), kept


def kept_units(units: list[Unit], kept_columns: set[int]) -> tuple[int, ...]:
    return tuple(place for place, unit in enumerate(units) if not kept_columns.isdisjoint(unit))


def read_prices(table: Table, units: list[Unit], costs: Any) -> NDArray[np.float64]:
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


def whole_costs(prices: NDArray[np.float64]) -> tuple[NDArray[np.int64], float]:
    """Costs to 15 significant digits of their total, so that 0.1 + 0.2 ties with 0.3."""
    scale = 10.0 ** (14 - math.floor(math.log10(prices.sum() or 1)))
    costs = np.round(prices * scale).astype(np.int64)
    divisor = int(np.gcd.reduce(costs)) or 1
    return costs // divisor, divisor / scale


def read_max_size(max_size: Any, n_kept: int, n_units: int) -> int:
    if max_size is None:
        return n_units
    if not isinstance(max_size, Integral) or int(max_size) < 0:
        raise InputError(f"max_size is {max_size!r}; give a whole number from 0 up, or None.")
    if int(max_size) < n_kept:
        raise InputError(f"keep has {n_kept} columns, above max_size={max_size}; raise max_size.")
    return min(int(max_size) - n_kept, n_units)


def read_max_errors(max_errors: Any, n_rows: int) -> int | None:
    if isinstance(max_errors, Integral) and int(max_errors) >= 0:
        return min(int(max_errors), n_rows) or None
    if isinstance(max_errors, Real) and 0 <= float(max_errors) < 1:
        return math.floor(float(max_errors) * n_rows + 1e-9) if max_errors else None
    raise InputError(
        f"max_errors is {max_errors!r}; give a whole number of rows, or a share below 1."
    )
