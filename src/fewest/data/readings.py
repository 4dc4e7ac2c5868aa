"""The ways in which selection reads a table's columns as numbers."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewest.data.columns import judge_values, nature_of
from fewest.data.table import Table
from fewest.data.target import Target

_GLANCE = 32  # values, which are enough to show that most numbers are no row numbers
_DAY = 86_400  # seconds
# Each cycle's length and one of its beginnings, in seconds since 1970. Unlike the name of a day,
# a time of the week shows a weekend in any time zone.
_CYCLES = {
    "time of day": (_DAY, 0),
    "time of week": (7 * _DAY, 4 * _DAY),
    "day of month": (30.436875 * _DAY, 0),
    "time of year": (365.2425 * _DAY, 0),
}
_WORD = "[A-Z]?[a-z]+|[A-Z]+"
_NAMING_WORDS = {"id", "key", "row"}
_COUNTING_WORDS = _NAMING_WORDS | {"idx", "index", "no", "nr", "number", "unnamed"}
_MEASURING_WORDS = {
    "age", "date", "day", "dose", "hour", "minute", "month", "quarter", "time", "week", "year",
}  # fmt: skip
_LONGEST_SCALE = 300  # values; only a counter takes more in turn, and each of them once


class Reading(NamedTuple):
    """A column's values, or only its gaps, or the place of its dates in a cycle."""

    column: int
    aspect: str = "values"

    @property
    def is_cycle(self) -> bool:
        return self.aspect in _CYCLES

    def of(self, table: Table) -> tuple[NDArray[np.float64], bool]:
        """Numbers or category codes with NaN for gaps, and whether their order means anything."""
        values = table.values(self.column)
        if self.aspect == "gaps":
            return np.where(values.gaps, np.nan, 0.0), False
        if self.is_cycle:
            return _place_in_cycle(values.numbers(), self.aspect), True
        if values.kind == "text":
            return np.where(values.coded.gaps, np.nan, values.coded.codes), False
        return values.offsets(), True


def cycles_of(table: Table, column: int) -> list[Reading]:
    """The cycles of the calendar that a column's dates go through twice or more, if it has any."""
    if table.kind(column) != "date":
        return []
    seconds = table.numbers(column)
    seconds = seconds[~np.isnan(seconds)]
    span = np.ptp(seconds) if len(seconds) else 0
    repeated = (cycle for cycle, (length, _) in _CYCLES.items() if span >= 2 * length)
    return [Reading(column, c) for c in repeated if np.ptp(_place_in_cycle(seconds, c)) > 0]


def looks_like_identifier(table: Table, sample: Table, column: int) -> bool:
    """The sample clears most columns, so that few are read whole.

    Row numbers with many skipped look like a measurement, and differ from one only by their name.
    """
    if sample.kind(column) not in ("number", "text"):
        return False
    values = sample.values(column)
    if values.kind == "number":
        numbers = values.numbers()
        first = numbers[~np.isnan(numbers)][:_GLANCE].tolist()
        if 2 * len(set(first)) < len(first) or not all(number.is_integer() for number in first):
            return False
    if (nature := nature_of(values.coded, values.kind)) == "discrete":
        return False
    n_present = np.count_nonzero(~values.gaps)
    if _is_named_as_identifier(table, column) and len(values.coded.levels) >= 0.9 * n_present:
        return True
    return (nature if sample is table else judge_values(table.values(column))) == "identifier"


def is_a_scale(table: Table, column: int, targets: Sequence[Target]) -> bool:
    """Whether numbers that look like row numbers measure something, as years and doses do.

    A row number can give the target away or pass for whatever the table is sorted by, so doubt
    counts against a column. Days counted from 0 differ from row numbers only by their name.
    """
    if table.kind(column) != "number":
        return False
    words = _words_of(str(table.labels[column]))
    if words & _MEASURING_WORDS and not words & _NAMING_WORDS:
        return True
    coded = table.codes(column)
    if words & _COUNTING_WORDS or coded.levels[0] in (0, 1) or len(coded.levels) > _LONGEST_SCALE:
        return False
    order = coded.codes.argsort(kind="stable")[: np.count_nonzero(~coded.gaps)]
    return not any(_is_sorted(target.take(order)) for target in targets)


def is_constant(table: Table, column: int) -> bool:
    """A gap counts as one more value."""
    codes = table.codes(column).codes
    return bool((codes == codes[0]).all())


def _place_in_cycle(seconds: NDArray[np.float64], cycle: str) -> NDArray[np.float64]:
    if cycle in ("time of day", "time of week"):
        length, beginning = _CYCLES[cycle]
        return (seconds - beginning) % length
    # Months and years vary in length, so the calendar says when each began.
    days = np.nan_to_num(seconds // _DAY).astype(np.int64).astype("datetime64[D]")
    beginnings = days.astype("datetime64[M]" if cycle == "day of month" else "datetime64[Y]")
    return np.where(np.isnan(seconds), np.nan, (days - beginnings).astype(np.float64))


def _is_named_as_identifier(table: Table, column: int) -> bool:
    """As "id" and "PassengerId" are, but not "rows_read"."""
    words = re.findall(_WORD, str(table.labels[column]))
    return bool(words) and words[-1].lower() in _NAMING_WORDS


def _words_of(name: str) -> set[str]:
    """In lower case and singular, from a name such as "PassengerId" or "days_since_launch"."""
    return {word.lower().removesuffix("s") for word in re.findall(_WORD, name)}


def _is_sorted(target: Target) -> bool:
    """Whether numbers only rise or fall, or each class comes in a stretch or two."""
    steps = np.diff(target.values)
    if target.classes is None:
        return bool((steps >= 0).all() or (steps <= 0).all())
    return bool(np.count_nonzero(steps) < 2 * target.n_classes)
