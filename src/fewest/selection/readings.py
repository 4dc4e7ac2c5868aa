"""The ways in which selection reads a table's columns as numbers."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewest.data.table import Table

_DAY = 86_400  # seconds
# Each cycle's length and one of its beginnings, in seconds since 1970. Unlike the name of a day,
# a time of the week shows a weekend in any time zone.
_CYCLES = {
    "time of day": (_DAY, 0),
    "time of week": (7 * _DAY, 4 * _DAY),
    "day of month": (30.436875 * _DAY, 0),
    "time of year": (365.2425 * _DAY, 0),
}


class Reading(NamedTuple):
    """A column's "values", only where they are "missing", its numbers as "codes", or a cycle."""

    column: int
    aspect: str = "values"

    @property
    def is_cycle(self) -> bool:
        return self.aspect in _CYCLES

    @property
    def is_extra(self) -> bool:
        """Whether it comes beside another reading of its column."""
        return self.aspect not in ("values", "missing")

    def of(self, table: Table) -> tuple[NDArray[np.float64], bool]:
        """Numbers or category codes with NaN if missing, and whether their order means anything."""
        values = table.values(self.column)
        if self.aspect == "missing":
            return np.where(values.missing, np.nan, 0.0), False
        if self.is_cycle:
            return _place_in_cycle(values.numbers(), self.aspect), True
        if values.kind == "text" or self.aspect == "codes":
            return np.where(values.coded.missing, np.nan, values.coded.codes), False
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


def _place_in_cycle(seconds: NDArray[np.float64], cycle: str) -> NDArray[np.float64]:
    if cycle in ("time of day", "time of week"):
        length, beginning = _CYCLES[cycle]
        return (seconds - beginning) % length
    # Months and years vary in length, so the calendar says when each began.
    days = np.nan_to_num(seconds // _DAY).astype(np.int64).astype("datetime64[D]")
    beginnings = days.astype("datetime64[M]" if cycle == "day of month" else "datetime64[Y]")
    return np.where(np.isnan(seconds), np.nan, (days - beginnings).astype(np.float64))
