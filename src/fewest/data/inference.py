"""What a column of text holds, judged by its own cells: numbers, dates, times or booleans.

A sample proposes a type, polars converts the whole column, and the cells that it cannot convert
decide whether the type stands. Files and frames share this.
"""

import math
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

import polars as pl

from fewest.core.errors import InputError, setting
from fewest.data.spellings import (
    CLOCK,
    CURRENCY,
    date_format,
    find_style,
    parse_dates,
    parse_times,
)

Spelling = dict[str, Any]
"""How a column writes its values: its `decimal` mark, `date_order` and `unit`, and as `percent`
what it reads for 100%. A key is absent or empty where the column does not show it."""

# What programs write for a missing value.
ALWAYS_MISSING = frozenset(
    {"", "NA", "N/A", "n/a", "N.A.", "n.a.", "<NA>", "NaN", "nan", "NAN", "NaT", "NULL", "null"}
    | {"\\N", "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"}
)
# Among numbers or dates these are missing too. Among words they may be categories: "None", "Na".
MISSING_AMONG_VALUES = ALWAYS_MISSING | {
    spelling
    for word in ("na", "n/a", "nan", "null", "nil", "none", "missing", "unknown")
    for spelling in (word, word.upper(), word.capitalize())
} | {"?", "-", "--", ".", "..", "\u2013", "\u2014"}  # fmt: skip

_SAMPLE_ROWS, _FIRST_ROWS = 60, 100
_BOOLEANS = {"true": True, "false": False}
_LAST_LIKELY_YEAR = 2039
# A column with this share of values, and more levels than a short scale has, is surely not text.
_SURE_SHARE, _SURE_LEVELS = 0.9, 10
_SYMBOL = f"(%|{CURRENCY})"
_EITHER_MARK = r"^\D*[1-9]\d{0,2}[.,]\d{3}\D*$"
_PLAIN_LINES = re.compile(r"(?: *-?[0-9][-+0-9.,eE]*+\n)++")
_PADDED_FRACTION = r"[{}][0-9]*[1-9]0+$"


class DoubtError(InputError):
    """A column has two readings."""

    def __init__(self, problem: str, remedy: str = "") -> None:
        super().__init__(f"{problem}; {remedy}." if remedy else problem)
        self.problem = problem


@dataclass(frozen=True)
class Typed:
    """A column's values, or None if it is text, and how its cells were spelt."""

    values: pl.Series | None
    spelling: Spelling = field(default_factory=dict)
    doubts: Sequence[DoubtError] = ()  # Those that do not stop the reading.


@dataclass(frozen=True)
class TextColumn:
    """Cells of text, and what is known of them beforehand."""

    name: str
    cells: pl.Series  # with no name
    place: Callable[[int], str]  # A row's position -> where the user finds it, as "line 12".
    missing: Collection[str] = MISSING_AMONG_VALUES
    forced: str | None = None  # The type that the user or the file gave it.
    decimal: str = "."  # For cells that read either way; see `doubtful_number`.
    date_order: str | None = None  # Likewise.

    def typed(self) -> Typed:
        """Read the cells."""
        if self.forced in (None, "number") and (plain := self._plain_numbers()):
            return plain
        sample = sample_of(self.cells, self.missing)
        kind = self.forced or propose_type(sample)
        if kind == "text":
            return Typed(None)
        if kind == "boolean" and sample:
            # One spelling of each value needs only two comparisons.
            case = next((c for c in (str.lower, str.upper) if c(sample[0]) == sample[0]), str.title)
            is_true = self.cells == case("true")
            if (is_true | (self.cells == case("false"))).all():
                return Typed(is_true)
        bare = self.cells.str.strip_chars()
        is_missing = bare.is_in(list(self.missing))
        filled = bare.set(is_missing, None) if is_missing.any() else bare
        if kind == "number":
            typed = self._numbers(filled, sample)
        elif kind == "date":
            typed = self._dates(filled, sample)
        elif kind == "time":
            typed = Typed(parse_times(filled))
        else:
            lower = filled.str.to_lowercase()
            typed = Typed(lower.replace_strict(_BOOLEANS, default=None, return_dtype=pl.Boolean))
        if typed.values is None or typed.values.count() == filled.count():
            return typed
        return self._despite_strays(typed, filled, kind)

    def _plain_numbers(self) -> Typed | None:
        """Bare digits and a decimal mark need only a cast. Patterns cost ten times as much."""
        first = set(self.cells.head(_FIRST_ROWS).to_list()).difference(self.missing, [None])
        lines = "\n".join(first) + "\n"
        decimal = "," if "," in lines else "."
        marked = (cell for cell in first if decimal in cell)
        if not _PLAIN_LINES.fullmatch(lines) or (
            decimal != self.decimal and all(re.match(_EITHER_MARK, cell) for cell in marked)
        ):
            return None
        cells = self.cells.str.strip_chars() if " " in lines else self.cells
        numbers = self._cast(cells, decimal, has_fractions=decimal in lines)
        if numbers is None or _are_codes(cells, numbers):
            return None
        doubts = []
        if "0\n" in lines and re.search(_PADDED_FRACTION.format(decimal), lines, re.MULTILINE):
            # Where all cells have as many decimals, no two are one number.
            may_merge = len({len(cell.partition(decimal)[2]) for cell in first}) > 1
            doubts = self._trailing_zeros(cells, decimal) if may_merge and not self.forced else []
        has_mark = decimal in lines or (
            numbers.dtype.is_float() and cells.str.contains("[.]").any()
        )
        return Typed(numbers, {"decimal": has_mark and decimal}, doubts)

    def _cast(self, cells: pl.Series, decimal: str, *, has_fractions: bool) -> pl.Series | None:
        """The numbers, if every cell is one or is missing."""
        if decimal == ",":
            if cells.str.contains(".", literal=True).any():
                return None
            cells = cells.str.replace(",", ".", literal=True)
        for dtype in [pl.Float64] if has_fractions else [pl.Int64, pl.Float64]:
            numbers = cells.cast(dtype, strict=False)
            numbers = numbers.fill_nan(None) if math.isnan(numbers.sum()) else numbers
            n_unread = cells.count() - numbers.count()
            if not n_unread or cells.filter(numbers.is_null()).is_in(list(self.missing)).all():
                return numbers
        return None

    def _numbers(self, filled: pl.Series, sample: Sequence[str]) -> Typed:
        style = find_style(sample, self.decimal)
        values = style.parse(filled)
        if values.null_count() > filled.null_count():
            # The sample may have missed the few cells that show the decimal mark.
            other = replace(style, decimal="," if style.decimal == "." else ".")
            if (again := other.parse(filled)).null_count() < values.null_count():
                style, values = other, again
        doubts = []
        if not self.forced:
            if _are_codes(filled, values):
                return Typed(None)
            self._check_units(filled)
            doubts = self._trailing_zeros(filled, style.decimal)
        has_mark = filled.filter(values.is_not_null()).str.contains("[.,]").any()
        unit = style.unit or min(re.findall(_SYMBOL, "".join(sample)), default="")
        spelling = {"decimal": has_mark and style.decimal, "unit": unit}
        return Typed(values, spelling | {"percent": 100 * (unit == "%")}, doubts)

    def _check_units(self, filled: pl.Series) -> None:
        if not filled.str.contains(_SYMBOL).any():
            return
        amounts = filled.filter(filled.str.contains("[1-9]"))
        symbols = amounts.str.extract(_SYMBOL)
        # A currency is often written on just some of the cells.
        symbols = symbols.fill_null("" if "%" in symbols else symbols.drop_nulls().first() or "")
        if len(firsts := amounts.filter(symbols.is_first_distinct())) > 1:
            raise DoubtError(
                f"Column {self.name!r} mixes units, as in {firsts[0]!r} and {firsts[1]!r}",
                f"use one, or read the digits alone with {self._as('number')}",
            )

    def _trailing_zeros(self, filled: pl.Series, decimal: str) -> list[DoubtError]:
        padded = filled.filter(filled.str.ends_with("0"))
        padded = padded.filter(padded.str.contains(_PADDED_FRACTION.format(decimal)))
        if padded.is_empty():
            return []
        twins = padded.filter(padded.str.strip_chars_end("0").is_in(filled.implode()))
        problem = "In column {!r}, {!r} and {!r} are one number"
        remedy = f"if they are codes, {self._as('text')} keeps them apart"
        return [
            DoubtError(problem.format(self.name, cell.rstrip("0"), cell), remedy)
            for cell in twins.head(1)
        ]

    def _dates(self, filled: pl.Series, sample: Sequence[str]) -> Typed:
        if not filled.str.contains(r"^\d\d?[-/.]\d").any():
            order, dates, doubts = None, parse_dates(filled, "dmy"), list[DoubtError]()
        else:
            order, dates, doubts = self._in_best_order(filled)
        is_short = any("%y" in (date_format(cell) or "") for cell in sample)
        if is_short and (years := dates.dt.year()).gt(_LAST_LIKELY_YEAR).any():
            problem = (
                f"In column {self.name!r}, two-digit years are read as late as {years.max()!s}"
            )
            doubts.append(DoubtError(problem, "write four digits if they lie in the last century"))
        return Typed(dates, {"date_order": order}, doubts)

    def _in_best_order(self, filled: pl.Series) -> tuple[str, pl.Series, list[DoubtError]]:
        """Of the orders that read the most cells, the one that was given, or else the only one."""
        distinct = filled.unique(maintain_order=True)
        readings = {order: parse_dates(distinct, order) for order in ("dmy", "mdy", "ymd")}
        most = max(dates.count() for dates in readings.values())
        orders = [order for order, dates in readings.items() if dates.count() == most]
        # Before a year of four digits, "ymd" says nothing.
        is_void = self.date_order == "ymd" and readings["ymd"].equals(readings["dmy"])
        given = None if is_void else self.date_order
        best, doubts = given if given in orders else orders[0], []
        if given and best != given:
            problem = (
                f"Column {self.name!r} is read as {best}, since {given} fits fewer of its dates."
            )
            doubts.append(DoubtError(problem))
        dmy, mdy, ymd = (setting("date_order", order) for order in readings)
        for other in () if best == given else orders[1:]:
            for cell in distinct.filter(readings[best] != readings[other]).head(1):
                place = self.place(filled.index_of(cell) or 0)
                where = f"In column {self.name!r}, {cell!r} on {place}"
                if other == "ymd":
                    problem = f"{where} is read with the year last"
                    doubts.append(DoubtError(problem, f"if it is first, give {ymd}"))
                elif "." not in cell[:3]:  # Nobody puts the month first between points.
                    problem = f"{where} may give the day or the month first"
                    raise DoubtError(problem, f"say which with {dmy} or {mdy}")
        assert best
        return best, filled.replace_strict(distinct, readings[best]), doubts

    def _despite_strays(self, typed: Typed, filled: pl.Series, kind: str) -> Typed:
        """Whether a type stands although some cells do not fit it, which the user is told."""
        values = typed.values
        assert values is not None
        strays = (values.is_null() & filled.is_not_null()).arg_true()
        stray, place = filled[strays[0]], self.place(strays[0])
        others = f" and {len(strays) - 1:,} more" if len(strays) > 1 else ""
        problem = f"Column {self.name!r} holds {kind}s but for {stray!r} on {place}{others}"
        if self.forced:
            if not values.count():
                raise InputError(f"Column {self.name!r} holds no {kind}s, but {stray!r}.")
            return replace(
                typed, doubts=[*typed.doubts, DoubtError(f"{problem}, read as missing.")]
            )
        share = values.count() / filled.count()
        mostly = share >= _SURE_SHARE or (len(strays) == 1 and share > 0.5)
        many_levels = values.drop_nulls().n_unique() > _SURE_LEVELS
        as_missing = f"{self._as(kind)} reads such cells as missing"
        if mostly and many_levels:
            raise DoubtError(problem, f"{as_missing}, and {self._as('text')} keeps them")
        if mostly or (many_levels and share > 0.5):
            return Typed(
                None, doubts=[DoubtError(problem, f"it is read as text, but {as_missing}")]
            )
        return Typed(None)

    def _as(self, kind: str) -> str:
        return setting("types", {self.name: kind})


def sample_of(cells: pl.Series, missing: Collection[str]) -> tuple[str, ...]:
    """Some distinct values from all over a column, without padding or missing values."""

    def values(some: list[str | None]) -> tuple[str, ...]:
        return tuple(sorted({cell.strip() for cell in set(some) if cell}.difference(missing)))

    spread = [cells.item(row) for row in range(0, len(cells), len(cells) // _SAMPLE_ROWS + 1)]
    if sample := values(spread):
        return sample
    return values(cells.unique(maintain_order=True).head(_SAMPLE_ROWS).to_list())


@lru_cache(1024)  # The columns of a wide table tend to share their values.
def propose_type(sample: tuple[str, ...]) -> str:
    """The type of at least half of the sample."""
    with_digits = [cell for cell in sample if len(cell) < 1000 and any(map(str.isdigit, cell))]
    counts = {
        "boolean": sum(cell.lower() in _BOOLEANS for cell in sample),
        "date": sum(date_format(cell) is not None for cell in with_digits),
        "time": sum(bool(re.match(CLOCK, cell)) for cell in with_digits),
        "number": find_style(with_digits, ".").count(with_digits) if with_digits else 0,
    }
    kind = max(counts, key=counts.__getitem__)
    return kind if sample and 2 * counts[kind] >= len(sample) else "text"


def doubtful_number(cells: pl.Series) -> str | None:
    """A cell such as 1,234, if no cell shows whether its mark parts decimals or thousands."""
    first = (cell or "" for cell in cells.head(10).to_list())
    if any(re.search(r"\d[.,]\d", cell) and not re.match(_EITHER_MARK, cell) for cell in first):
        return None
    marked = cells.filter(cells.str.contains(r"[.,]\d"))
    return marked[0].strip() if len(marked) and marked.str.contains(_EITHER_MARK).all() else None


def _are_codes(cells: pl.Series, numbers: pl.Series) -> bool:
    """Whether digits are labels that numbers would merge: 007, or 20 digits on end."""
    ends: tuple[Any, Any] = numbers.min() or 0, numbers.max() or 0
    if numbers.dtype.is_float() and max(map(abs, ends)) >= 2**53:
        too_long = cells.filter(numbers.abs() >= 2**53)
        if too_long.str.contains(r"^[-+]?[0-9]+$").all():
            return True
    # Comparing is far quicker than a pattern, and ":" follows "9".
    is_padded = (cells >= "00") & (cells < "0:")
    return is_padded.any() and cells.filter(is_padded).str.contains("^[0-9]+$").any()
