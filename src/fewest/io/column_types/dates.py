"""Dates and times as people write them."""

import re
from collections.abc import Iterable
from typing import Literal

import polars as pl

# Each spelling of a day, with its format. {0} and {1} stand for day and month in either order.
_DAYS = {
    r"\d{4}(?P<mark>[-/.])\d\d?(?P=mark)\d\d?": "%Y{mark}%m{mark}%d",
    r"\d\d?\.\d\d?\.\d{4}": "%d.%m.%Y",
    r"\d\d\.\d\d\.\d\d": "%d.%m.%y",
    r"\d\d?(?P<mark>[-/])\d\d?(?P=mark)\d{4}": "{0}{mark}{1}{mark}%Y",
    r"\d\d?/\d\d?/\d\d": "{0}/{1}/%y",
    r"\d\d?(?P<mark>[- /]?)[A-Za-z]{3,9}(?P=mark)\d{4}": "%d{mark}%B{mark}%Y",
    r"\d\d?(?P<mark>[- /]?)[A-Za-z]{3,9}(?P=mark)\d\d": "%d{mark}%B{mark}%y",
    r"[A-Za-z]{3,9} \d\d?(?P<mark>,?) \d{4}": "%B %d{mark} %Y",
}
_TIME = (
    r"(?:(?P<gap>T|,? )\d\d?:\d\d(?P<seconds>:\d\d(?P<fraction>\.\d+)?)?"
    r"(?P<half> ?[AaPp][Mm])?(?P<zone> ?(?:Z|UTC|[-+]\d\d(?::?\d\d)?))?)?"
)
_SPELLINGS = [(re.compile(day + _TIME, re.ASCII), form) for day, form in _DAYS.items()]
_ORDERS = {"dmy": ("%d", "%m"), "mdy": ("%m", "%d")}
_SAMPLE = 100


def date_format(cell: str, order: str = "dmy") -> str | None:
    """The strptime format of a cell that looks like a date."""
    for spelling, day in _SPELLINGS:
        if found := spelling.fullmatch(cell):
            return day.format(*_ORDERS[order], **found.groupdict()) + _time_format(found)
    return None


def _time_format(found: re.Match[str]) -> str:
    if not found["gap"]:
        return ""
    clock = "%I:%M" if found["half"] else "%H:%M"
    clock += (":%S" if found["seconds"] else "") + ("%.f" if found["fraction"] else "")
    half = re.sub(r"\w+", "%p", found["half"] or "")
    zone = re.sub(r"[-+Z].*", "%#z", found["zone"] or "")
    return found["gap"] + clock + half + zone


def parse_dates(cells: pl.Series, order: str) -> pl.Series:
    """Dates, or times if any cell has one; null for the rest. Times with a zone become UTC."""
    times = _parse(cells, order, "us")
    # Nanoseconds span fewer centuries, so they are used only where they are given.
    if times.dtype == pl.Datetime and cells.str.contains(r"\.\d{7}").any():
        finer = _parse(cells, order, "ns")
        return finer if finer.dt.cast_time_unit("us").equals(times) else times
    return times


def _parse(cells: pl.Series, order: str, unit: Literal["us", "ns"]) -> pl.Series:
    times = pl.repeat(None, len(cells), dtype=pl.Datetime(unit), eager=True)
    tried: set[str] = set()
    unread = cells.drop_nulls()
    while forms := _formats(unread.head(_SAMPLE), order) - tried:
        for form in sorted(forms):
            read = cells.str.to_datetime(form, time_unit=unit, strict=False)
            times = times.fill_null(read.dt.replace_time_zone(None))
        tried |= forms
        unread = cells.filter(times.is_null()).drop_nulls()
    return times if any(":" in form for form in tried) else times.cast(pl.Date)


def _formats(cells: Iterable[str], order: str) -> set[str]:
    return {form for cell in cells if (form := date_format(cell, order))}
