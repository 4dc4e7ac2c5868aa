"""Numbers, dates and times as people write them: 1.234,5 or (12) or 31 Jan 2024 or 08:15."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import polars as pl

CURRENCY = "[$€£¥₹]"
_SPACING = " \u00a0\u202f\u2009'\u2019"
_UNIT = re.compile(
    r"[-+(\u2212]?[\d.,\s]*\d\s?([^\W\d_]{1,4}[²³]?|°[CF]?|[a-z]{1,2}/[a-zA-Z]{1,2})"
)

# Each spelling of a day, with its format. {0} and {1} stand for day and month in either order, and
# {2} to {4} for those and a year of two digits. Beside %B, a plain %d can make polars 1 panic.
_DAYS = {
    r"\d{4}(?P<mark>[-/.])\d\d?(?P=mark)\d\d?": "%Y{mark}%m{mark}%d",
    r"\d\d?(?P<mark>[-/.])\d\d?(?P=mark)\d{4}": "{0}{mark}{1}{mark}%Y",
    r"\d\d(?P<mark>[-.])\d\d(?P=mark)\d\d": "{2}{mark}{3}{mark}{4}",
    r"\d\d?/\d\d?/\d\d": "{2}/{3}/{4}",
    r"\d\d?(?P<mark>[- /]?)[A-Za-z]{3,9}(?P=mark)\d{4}": "%-d{mark}%B{mark}%Y",
    r"\d\d?(?P<mark>[- /]?)[A-Za-z]{3,9}(?P=mark)\d\d": "%-d{mark}%B{mark}%y",
    r"[A-Za-z]{3,9} \d\d?(?P<mark>,?) \d{4}": "%B %-d{mark} %Y",
}
_TIME = (
    r"(?:(?P<before>T|,? )\d\d?:\d\d(?P<seconds>:\d\d(?P<fraction>\.\d+)?)?"
    r"(?P<half> ?[AaPp][Mm])?(?P<zone> ?(?:Z|UTC|[-+]\d\d(?::?\d\d)?))?)?"
)
_SPELLINGS = [(re.compile(day + _TIME, re.ASCII), form) for day, form in _DAYS.items()]
_ORDERS = {
    "dmy": ("%d", "%m", "%d", "%m", "%y"),
    "mdy": ("%m", "%d", "%m", "%d", "%y"),
    "ymd": ("%d", "%m", "%y", "%m", "%d"),
}
_SAMPLE = 100
# A time of day, or a duration as pandas, Python and spreadsheets write one.
CLOCK = (
    r"^(?:(?P<days>-?\d{1,5}) days?,? ?\+?|(?P<minus>-))?"
    r"(?:(?P<hours>\d{1,4}):(?P<minutes>[0-5]\d)(?::(?P<seconds>[0-5]\d)(?P<fraction>\.\d+)?)?"
    r"(?: ?(?P<half>[AaPp])[Mm])?)?$"
)


def _digits(decimal: str) -> str:
    """The pattern of an unsigned number. Thousands come in threes, or as in 12,34,567."""
    mark, other = re.escape(decimal), "," if decimal == "." else "."
    threes = f"[1-9][0-9]{{0,2}}(?:(?:[{other}][0-9]{{3}})+|(?:[{_SPACING}][0-9]{{3}})+)"
    grouped = threes + ("|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if decimal == "." else "")
    return f"(?:(?:{grouped}|[0-9]+)(?:{mark}[0-9]*)?|{mark}[0-9]+)(?:[eE][-+]?[0-9]+)?"


@dataclass(frozen=True)
class NumberStyle:
    """How one column writes its numbers."""

    decimal: str = "."
    unit: str = ""  # On every cell, so that one 12k among plain numbers is not taken for 12.

    @property
    def pattern(self) -> str:
        """A regular expression, for Python and polars alike."""
        after = rf"\s?{self.unit}" if self.unit else rf"(?:\s?(?:%|{CURRENCY}))?"
        amount = rf"(?:{CURRENCY}\s?)?[-\u2212]?{_digits(self.decimal)}{after}"
        return rf"^(?:[-+\u2212]?{amount}|\({amount}\)|{amount}-)$"

    def count(self, sample: Iterable[str]) -> int:
        """How many of the cells are numbers in this style."""
        return sum(map(bool, map(re.compile(self.pattern).match, sample)))

    def parse(self, cells: pl.Series) -> pl.Series:
        """Numbers, with null for what is not one. Whole numbers stay exact."""
        cell = pl.first()
        bare = cell.str.strip_suffix(self.unit).str.replace_all("\u2212", "-", literal=True)
        digits = (
            bare.str.strip_chars("-")
            .str.replace_all(f"[^-0-9eE{self.decimal}]", "")
            .str.strip_chars("-")
            .str.replace(self.decimal, ".", literal=True)
        )
        sign = (
            pl.when(bare.str.contains(r"^[^0-9]*[-(]|-$")).then(pl.lit("-")).otherwise(pl.lit(""))
        )
        plain = (
            pl.when(cell.str.contains(self.pattern))
            .then(sign + digits)
            .when(cell.str.contains(r"(?i)^[-+]?inf(inity)?$"))
            .then(cell)
        )
        return cast_numbers(cells.to_frame().select(plain).to_series())


def cast_numbers(plain: pl.Series) -> pl.Series:
    """Bare digits as numbers, which stay exact if all are whole; null for the rest."""
    whole = plain.cast(pl.Int64, strict=False)
    return whole if whole.count() == plain.count() else plain.cast(pl.Float64, strict=False)


def find_style(sample: Sequence[str], decimal: str) -> NumberStyle:
    """The style that reads the most cells; `decimal` settles a tie."""
    units = Counter(found[1] for found in map(_UNIT.fullmatch, sample) if found)
    common = [unit for unit, _ in units.most_common(1)]
    marks = (decimal, "," if decimal == "." else ".")
    styles = [NumberStyle(mark, unit) for unit in ("", *common) for mark in marks]
    return max(styles, key=lambda style: style.count(sample))


def date_format(cell: str, order: str = "dmy") -> str | None:
    """The strptime format of a cell that looks like a date."""
    for spelling, day in _SPELLINGS:
        if found := spelling.fullmatch(cell):
            return day.format(*_ORDERS[order], **found.groupdict()) + _time_format(found)
    return None


def _time_format(found: re.Match[str]) -> str:
    if not found["before"]:
        return ""
    clock = "%I:%M" if found["half"] else "%H:%M"
    clock += (":%S" if found["seconds"] else "") + ("%.f" if found["fraction"] else "")
    half = re.sub(r"\w+", "%p", found["half"] or "")
    zone = re.sub(r"[-+Z].*", "%#z", found["zone"] or "")
    return found["before"] + clock + half + zone


def parse_dates(cells: pl.Series, order: str) -> pl.Series:
    """Dates, or times if any cell has one; null for the rest. Times with a zone become UTC."""
    times = _parse(cells, order, "us")
    # Nanoseconds span fewer centuries, so they are used only where they are given.
    long = cells.filter(cells.str.len_bytes() > len("2024-01-31 10:00:00"))
    if times.dtype == pl.Datetime and long.str.contains(r"\.\d{7}").any():
        finer = _parse(cells, order, "ns")
        return finer if finer.dt.cast_time_unit("us").equals(times) else times
    return times


def _parse(cells: pl.Series, order: str, unit: Literal["us", "ns"]) -> pl.Series:
    times = pl.repeat(None, len(cells), dtype=pl.Datetime(unit), eager=True)
    tried: set[str] = set()
    unread = cells.drop_nulls()
    while forms := _formats(unread.head(_SAMPLE), order) - tried:
        for form in sorted(forms):
            read = cells.str.to_datetime(form, time_unit=unit, strict=False, cache=False)
            if (read.dt.year() < 100).any():  # %Y takes the 24 of 31/01/24 for the year 24.
                read = read.set(~cells.str.contains(r"\d{4}").fill_null(True), None)
            times = times.fill_null(read.dt.replace_time_zone(None))
        tried |= forms
        unread = cells.filter(times.is_null()).drop_nulls()
    return times if any(":" in form for form in tried) else times.cast(pl.Date)


def _formats(cells: Iterable[str], order: str) -> set[str]:
    return {form for cell in cells if (form := date_format(cell, order))}


def parse_times(cells: pl.Series) -> pl.Series:
    """Times of day, or durations if any cell is none; null for the rest."""
    parts = cells.str.extract_groups(CLOCK).struct.unnest()
    days, hours, minutes, seconds = (
        pl.col(name).cast(pl.Int64, strict=False).fill_null(0)
        for name in ("days", "hours", "minutes", "seconds")
    )
    half = pl.col("half").str.to_lowercase()
    hours = pl.when(half.is_null()).then(hours).otherwise(hours % 12 + 12 * (half == "p"))
    fraction = (1e9 * pl.col("fraction").cast(pl.Float64, strict=False)).round().cast(pl.Int64)
    total = (((days * 24 + hours) * 60 + minutes) * 60 + seconds) * 10**9 + fraction.fill_null(0)
    signed = pl.when(pl.col("minus").is_null()).then(total).otherwise(-total)
    is_read = pl.col("days").is_not_null() | pl.col("hours").is_not_null()
    nanoseconds = parts.select(pl.when(is_read).then(signed)).to_series().alias("")
    of_day = not parts["days"].count() and nanoseconds.is_between(0, 86_400 * 10**9 - 1).all()
    return nanoseconds.cast(pl.Time if of_day else pl.Duration("ns"))
