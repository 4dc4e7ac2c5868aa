"""Python objects in a column: which are equal, which are gaps, and what kind they share."""

import datetime
from collections import defaultdict
from collections.abc import Hashable, Iterable
from decimal import Decimal
from itertools import count
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewest.data.levels import Kind

_KINDS_OF_OBJECTS: dict[Kind, Any] = {"boolean": (bool, np.bool_), "number": (Real, Decimal)}
_DATES = (datetime.date, np.datetime64)
_DURATIONS = (datetime.timedelta, datetime.time, np.timedelta64)


def number_objects(objects: list[Any]) -> tuple[NDArray[np.intp], list[Any]]:
    """Each object's place among the distinct ones, and those in the order in which they came."""
    places: dict[Any, int] = defaultdict(count().__next__)
    try:
        return np.fromiter(map(places.__getitem__, objects), np.intp, len(objects)), list(places)
    except TypeError:  # lists and dictionaries count by their text
        return number_objects([each if is_hashable(each) else repr(each) for each in objects])


def is_missing(value: Any) -> bool:
    """None, or any library's value that is not plainly equal to itself: NaN, NaT, NA."""
    same = value == value
    return value is None or (same is not True and same is not np.True_)


def is_hashable(value: Any) -> bool:
    """A tuple is so only if its members are."""
    return all(map(is_hashable, value)) if isinstance(value, tuple) else isinstance(value, Hashable)


def textuality(values: Iterable[Any]) -> set[bool]:
    """Holds True if any value is text, and False if any other is no gap."""
    return {isinstance(value, str) for value in values if not is_missing(value)}


def kind_of_objects(objects: NDArray[Any]) -> Kind:
    """The kind that all these Python objects share, or else text."""
    types = set(map(type, objects))
    for kind, bases in _KINDS_OF_OBJECTS.items():
        if all(issubclass(each, bases) for each in types):
            return kind
    return "text"


def in_numpy_types(distinct: NDArray[Any]) -> NDArray[Any]:
    """A column of times or of decimals as `plain` values, and any other as it is."""
    if not any(_are_all(distinct, types) for types in (_DATES, _DURATIONS, Decimal)):
        return distinct
    return np.array(list(map(plain, distinct)))


def plain(value: Any) -> Any:
    """A time or a decimal as NumPy holds it, so that it is equal in whatever container.

    A zoned time is in UTC, a time of day counts from midnight, and a long decimal stays one.
    """
    if isinstance(value, Decimal):
        return float(value) if Decimal(repr(float(value))) == value else value
    if isinstance(value, datetime.time):
        value = datetime.datetime.combine(datetime.date.min, value, None) - datetime.datetime.min
    if not isinstance(value, datetime.date | datetime.timedelta):
        return value
    if hasattr(value, "to_numpy"):  # pandas' have nanoseconds
        return value.to_numpy()
    if isinstance(value, datetime.timedelta):
        return np.timedelta64(value)
    if isinstance(value, datetime.datetime) and value.tzinfo:
        value = value.astimezone(datetime.UTC).replace(tzinfo=None)
    return np.datetime64(value)


def _are_all(objects: NDArray[Any], types: Any) -> bool:
    return len(objects) > 0 and all(isinstance(each, types) for each in objects)
