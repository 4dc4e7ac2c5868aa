"""One column as it was read, without loss, from which its codes and numbers both follow."""

import datetime
from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from itertools import count
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewest.data.levels import Coded, Kind, code_distinct_objects, code_values

KINDS: dict[str, Kind] = {"b": "boolean", "M": "date", **dict.fromkeys("iufm", "number")}
"""By the kind of a NumPy or pandas dtype."""
_KINDS_OF_OBJECTS: dict[Kind, Any] = {"boolean": (bool, np.bool_), "number": (Real, Decimal)}
_DATES = (datetime.date, np.datetime64)
_DURATIONS = (datetime.timedelta, datetime.time, np.timedelta64)


@dataclass
class Values:
    """Row i holds `stored[places[i]]`, or `stored[i]` if there are no places.

    A missing value is the place -1, or NaN or NaT. Every stored value is in use. Python objects
    always have places, and are stored once each.
    """

    kind: Kind
    stored: NDArray[Any]
    places: NDArray[np.intp] | None = None
    is_ranked: bool = False  # whether categories are stored in an order that the user gave them
    _coded: Coded | None = field(default=None, init=False)

    @staticmethod
    def of(array: NDArray[Any]) -> "Values":
        """From a one-dimensional array of any dtype."""
        if array.dtype.kind in KINDS:
            return Values(KINDS[array.dtype.kind], np.ascontiguousarray(array))
        places, objects = _number_objects(array.tolist())
        stored = np.fromiter(objects, object, len(objects))
        if any(flags := list(map(is_missing, objects))):
            missing = np.array(flags)
            stored, places = stored[~missing], _places_around(missing).take(places)
        stored = _in_numpy_types(stored)
        return Values(KINDS.get(stored.dtype.kind) or _kind_of_objects(stored), stored, places)

    @staticmethod
    def with_missing(present: NDArray[Any], missing: NDArray[np.bool_]) -> "Values":
        """From numbers whose type has no missing value, which floats could not all hold."""
        places = _places_around(missing) if len(present) < len(missing) else None
        return Values(KINDS[present.dtype.kind], present, places)

    def spread(self, each: NDArray[Any], if_missing: Any) -> NDArray[Any]:
        """Turn an answer for each stored value into one for each row."""
        if self.places is None:
            return each
        return np.concatenate([each, np.array([if_missing], each.dtype)]).take(self.places)

    @property
    def missing(self) -> NDArray[np.bool_]:
        if self.places is not None and self.stored.dtype == object:
            return self.places < 0
        return self.spread(self.stored != self.stored, True)

    def any_infinite(self) -> bool:
        if self.stored.dtype == object:  # which floats may not hold
            return self.kind == "number" and any(abs(each) == np.inf for each in self.stored)
        return self.stored.dtype.kind == "f" and bool(np.isinf(self.stored).any())

    @property
    def coded(self) -> Coded:
        if self._coded is None:  # `cached_property` lets only one thread work at a time
            code = code_distinct_objects if self.stored.dtype == object else code_values
            stored = code(self.stored)
            self._coded = Coded(self.spread(stored.codes, len(stored.levels)), stored.levels)
        return self._coded

    @cached_property
    def measures(self) -> NDArray[Any]:
        """The stored values of any kind but text, in a dtype that NumPy can compare exactly."""
        if self.stored.dtype != object:
            return self.stored
        if not all(isinstance(each, int | np.integer) for each in self.stored):
            return self.stored.astype(np.float64)
        try:
            return self.stored.astype(np.int64)
        except OverflowError:
            return self.stored

    @cached_property
    def ordered(self) -> NDArray[Any]:
        """The measures of the rows that are not missing, sorted."""
        measures = self.measures
        if self.places is not None:
            measures = measures[self.places[self.places >= 0]]
        return np.sort(measures)[: np.count_nonzero(measures == measures)]

    def numbers(self) -> NDArray[np.float64]:
        """Floats with NaN if missing, and times in seconds."""
        measures = self.measures
        if measures.dtype.kind == "M":
            measures = measures - np.datetime64(0, "s")
        return self.spread(_as_floats(measures), np.nan)

    def offsets(self) -> NDArray[np.float64]:
        """As `numbers`, less a constant that is taken off before long integers are rounded."""
        measures = self.measures
        if measures.dtype.kind == "M" and len(measures):
            return self.spread(_as_floats(measures - np.fmin.reduce(measures)), np.nan)
        if measures.dtype.kind in "iu" and measures.dtype.itemsize == 8 and len(measures):
            return self.spread(_as_floats((measures - measures.min()).view(np.uint64)), np.nan)
        return self.numbers()


def _places_around(missing: NDArray[np.bool_]) -> NDArray[np.intp]:
    places = (~missing).cumsum() - 1
    places[missing] = -1
    return places


def _as_floats(measures: NDArray[Any]) -> NDArray[np.float64]:
    if measures.dtype.kind == "m":
        return measures / np.timedelta64(1, "s")
    return measures.astype(np.float64, copy=False)


def _number_objects(objects: list[Any]) -> tuple[NDArray[np.intp], list[Any]]:
    """Each object's place among the distinct ones, and those in the order in which they came."""
    places: dict[Any, int] = defaultdict(count().__next__)
    try:
        return np.fromiter(map(places.__getitem__, objects), np.intp, len(objects)), list(places)
    except TypeError:  # lists and dictionaries count by their text
        return _number_objects([each if is_hashable(each) else repr(each) for each in objects])


def is_missing(value: Any) -> bool:
    """None, or any library's value that is not plainly equal to itself: NaN, NaT, NA."""
    same = value == value
    return value is None or (same is not True and same is not np.True_)


def is_hashable(value: Any) -> bool:
    """A tuple is so only if its members are."""
    return all(map(is_hashable, value)) if isinstance(value, tuple) else isinstance(value, Hashable)


def textuality(values: Iterable[Any]) -> set[bool]:
    """Holds True if any value is text, and False if any other is not missing."""
    return {isinstance(value, str) for value in values if not is_missing(value)}


def _kind_of_objects(objects: NDArray[Any]) -> Kind:
    """The kind that all these Python objects share, or else text."""
    types = set(map(type, objects))
    for kind, bases in _KINDS_OF_OBJECTS.items():
        if all(issubclass(each, bases) for each in types):
            return kind
    return "text"


def _in_numpy_types(distinct: NDArray[Any]) -> NDArray[Any]:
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
