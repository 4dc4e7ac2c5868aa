"""The distinct values of a column, and each row's place among them."""

import datetime
from collections.abc import Hashable
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Kind = Literal["number", "date", "boolean", "text"]


@dataclass(frozen=True)
class Coded:
    """A column as positions in its sorted `levels`. A gap has the code `len(levels)`."""

    codes: NDArray[np.intp]
    levels: NDArray[Any]

    @property
    def gaps(self) -> NDArray[np.bool_]:
        return self.codes == len(self.levels)


def code_values(values: NDArray[Any]) -> Coded:
    """Code a one-dimensional array of any dtype."""
    if values.dtype.kind in "OUST":
        return _code_objects(values.tolist())
    gaps = values != values
    if gaps.any():
        return with_gaps(code_values(values[~gaps]), gaps)
    if len(values) and values.dtype.kind in "biuf" and (coded := _code_by_counting(values)):
        return coded
    levels, codes = np.unique(values, return_inverse=True)
    return Coded(codes, levels)


def with_gaps(present: Coded, gaps: NDArray[np.bool_]) -> Coded:
    """Put the gaps back among the coded values that were present."""
    codes = np.full(len(gaps), len(present.levels), dtype=np.intp)
    codes[~gaps] = present.codes
    return Coded(codes, present.levels)


def sort_levels(codes: NDArray[Any], levels: list[Any]) -> Coded:
    """Order levels that came in any order, so that the order of rows changes no code.

    The code -1, and any level that stands for a missing value, become gaps.
    """
    present = [place for place, level in enumerate(levels) if not is_missing(level)]
    try:
        present.sort(key=levels.__getitem__)
    except TypeError:  # text beside numbers
        present.sort(key=lambda place: repr(levels[place]))
    renumbered = np.full(len(levels) + 1, len(present), dtype=np.intp)
    renumbered[present] = np.arange(len(present))
    return Coded(renumbered[codes], np.fromiter(map(levels.__getitem__, present), object))


def is_missing(value: Any) -> bool:
    """None, or any library's value that is not plainly equal to itself: NaN, NaT, NA."""
    same = value == value
    return value is None or (same is not True and same is not np.True_)


def kind_of_objects(levels: NDArray[Any]) -> Kind:
    """The kind that all these Python objects share, or else text."""
    kinds: dict[Kind, Any] = {
        "boolean": (bool, np.bool_),
        "number": (Real, Decimal),
        "date": (datetime.date, np.datetime64),
    }
    types = set(map(type, levels))
    shared = (kind for kind, bases in kinds.items() if all(issubclass(t, bases) for t in types))
    return next(shared, "text")


def _code_by_counting(values: NDArray[Any]) -> Coded | None:
    """Whole numbers in a narrow range need no sorting."""
    low, high = values.min().item(), values.max().item()
    if not (-(2**53) < low <= high < 2**53 and high - low <= 4 * len(values) + 256):
        return None
    whole = values.astype(np.intp)
    if values.dtype.kind == "f" and (whole != values).any():
        return None
    whole -= int(low)
    used = np.bincount(whole) > 0
    levels = (np.flatnonzero(used) + int(low)).astype(values.dtype)
    return Coded(whole if used.all() else (np.cumsum(used) - 1)[whole], levels)


def _code_objects(values: list[Any]) -> Coded:
    try:
        levels = list(dict.fromkeys(values))
    except TypeError:  # lists and dictionaries count by their text
        return _code_objects([v if isinstance(v, Hashable) else repr(v) for v in values])
    places = {level: place for place, level in enumerate(levels)}
    return sort_levels(np.fromiter(map(places.__getitem__, values), np.intp, len(values)), levels)
