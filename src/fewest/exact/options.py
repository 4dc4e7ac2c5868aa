"""The options of the exact search: declared, checked, and put in the engine's terms."""

import math
from dataclasses import dataclass
from decimal import MAX_PREC, Decimal, localcontext
from numbers import Integral, Real
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from fewest.core.errors import InputError, option, setting
from fewest.core.executor import Executor
from fewest.data.coder import Unit
from fewest.data.groups import given_costs, grouped_columns, kept_and_excluded
from fewest.data.table import Table
from fewest.data.target import Task

MissingAs = Literal["auto", "value", "unknown"]
MissingTarget = Literal["skip", "value"]

_DIGITS = 18  # of the total of all costs, which a 64-bit integer holds
_PRECISION = Decimal("1e-9")  # the share of a cost that rounding to those digits may change


@dataclass(eq=False, repr=False, kw_only=True)
class SearchOptions:
    """The options that every user of the exact search has. `smallest_set` documents them."""

    keep: Any = ()
    exclude: Any = ()
    costs: Any = None
    feature_groups: Any = None
    max_errors: float = 0
    max_size: int | None = None
    as_is: bool = False
    time_limit: float | None = 60
    n_jobs: int | Executor | None = None


@dataclass(eq=False, repr=False, kw_only=True)
class ExactOptions(SearchOptions):
    """Those of `FocusSelector` and the command."""

    task: Task = "auto"
    missing_as: MissingAs = "auto"
    min_separation: int = 1
    missing_target: MissingTarget = "skip"


def check_options(options: ExactOptions) -> None:
    for name, kind in (("missing_as", MissingAs), ("missing_target", MissingTarget)):
        if (value := getattr(options, name)) not in get_args(kind):
            choices = ", ".join(map(repr, get_args(kind)))
            raise InputError(f"{option(name)} is {value!r}; choose from {choices}.")
    if not (isinstance(options.min_separation, Integral) and 1 <= options.min_separation < 2**31):
        name = option("min_separation")
        raise InputError(f"{name} is {options.min_separation!r}; give a whole number from 1 up.")
    if options.max_errors:
        require_groups(options, option("max_errors"))


def require_groups(options: ExactOptions, mode: str) -> None:
    """Refuse what only a comparison of pairs of rows can do, in a mode that groups them."""
    for name, value in (
        ("missing_as", "unknown"),
        ("min_separation", max(2, options.min_separation)),
    ):
        if getattr(options, name) == value:
            raise InputError(f"{setting(name, value)} does not work with {mode}; leave one out.")


def offered_units(
    table: Table, keep: Any, exclude: Any, groups: Any
) -> tuple[list[Unit], set[int]]:
    """What the search may choose from, and the columns that it must."""
    kept, excluded = kept_and_excluded(table, keep, exclude)
    grouped = grouped_columns(table, groups, excluded)
    units = (grouped.get(c, (c,)) for c in range(table.n_columns) if c not in excluded)
    return list(dict.fromkeys(units)), kept


def kept_units(units: list[Unit], kept_columns: set[int]) -> tuple[int, ...]:
    places = enumerate(units if kept_columns else ())
    return tuple(place for place, unit in places if not kept_columns.isdisjoint(unit))


def read_costs(
    table: Table, units: list[Unit], costs: Any
) -> tuple[NDArray[np.float64], NDArray[np.int64], float]:
    """Each unit's price, the same in whole multiples of some amount, and that amount.

    A unit costs the sum of the costs given for its columns, or 1 if none is given.
    """
    if costs is None or not units:
        return np.ones(max(1, len(units))), np.ones(max(1, len(units)), np.int64), 1.0
    given = {column: _as_written(cost) for column, cost in given_costs(table, costs).items()}
    with localcontext(prec=MAX_PREC):  # so that sums and products are exact
        listed = ([given[column] for column in unit if column in given] for unit in units)
        prices = [sum(each or [Decimal(1)], Decimal()) for each in listed]
        return np.array(prices, dtype=float), *_whole_costs(prices)


def _whole_costs(prices: list[Decimal]) -> tuple[NDArray[np.int64], float]:
    """The prices as multiples of one amount, and that amount."""
    shift = _DIGITS - 1 - sum(prices, Decimal()).adjusted()
    whole = {price: round(price.scaleb(shift)) for price in set(prices)}
    errors = (abs(Decimal(n).scaleb(-shift) - p) > _PRECISION * p for p, n in whole.items())
    if any(errors) or len(set(whole.values())) < len(whole):
        raise InputError(
            f"{option('costs')} are too far apart to add exactly, from "
            f"{float(min(filter(None, prices))):g} to {float(max(prices)):g}; round them, or "
            "exclude the dearest columns."
        )
    divisor = math.gcd(*whole.values()) or 1
    return np.array([whole[p] // divisor for p in prices]), float(Decimal(divisor).scaleb(-shift))


def _as_written(cost: Any) -> Decimal:
    """In decimal, so that 0.1 + 0.2 ties with 0.3."""
    return Decimal(int(cost) if cost == int(cost) else f"{float(cost):.15g}")


def read_max_size(max_size: Any, n_kept: int, n_units: int) -> int:
    if max_size is None:
        return n_units
    if not isinstance(max_size, Integral) or int(max_size) < 0:
        raise InputError(f"{option('max_size')} is {max_size!r}; give a whole number from 0 up.")
    if int(max_size) < n_kept:
        raise InputError(
            f"{option('keep')} has {n_kept} columns; raise {option('max_size')} to fit."
        )
    return min(int(max_size) - n_kept, n_units)


def read_max_errors(max_errors: Any, n_rows: int) -> int | None:
    if isinstance(max_errors, Integral) and int(max_errors) >= 0:
        return min(int(max_errors), n_rows) or None
    if isinstance(max_errors, Real) and 0 <= float(max_errors) < 1:
        return math.floor(float(max_errors) * n_rows + 1e-9) if max_errors else None
    raise InputError(
        f"{option('max_errors')} is {max_errors!r}; give a number of rows, or a share below 1."
    )
