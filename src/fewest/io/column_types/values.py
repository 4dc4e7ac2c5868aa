"""Columns of text that spell numbers, dates or booleans.

polars converts the whole column, and the cells that it cannot convert decide whether the type
stands.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import polars as pl

from fewest.core.errors import InputError
from fewest.io.cells import Cells, type_of
from fewest.io.column_types.dates import date_format, parse_dates
from fewest.io.column_types.numbers import (
    NumberStyle,
    are_codes,
    find_style,
    mixed_symbols,
    reads_either_way,
)
from fewest.io.column_types.words import MISSING_AMONG_VALUES
from fewest.io.options import ReadOptions

BOOLEANS = {"true": True, "false": False}
_LAST_LIKELY_YEAR = 2039
_FIRST_DATES = 1000
# A column with this share of values, and more levels than a short scale has, is surely not text.
_SURE_SHARE = 0.9
_SURE_LEVELS = 10


@dataclass(frozen=True)
class ValueReader:
    """Converts one column of a file, and adds what it has to say to `notes`."""

    name: str
    file: Cells
    options: ReadOptions
    notes: list[str]

    @property
    def _is_forced(self) -> bool:
        return self.name in self.options.types

    def read(self, cells: pl.Series, kind: str, sample: Sequence[str]) -> pl.Series | None:
        """The cells in that type, or None if they are text after all."""
        filled = _without_gaps(cells, self.options.gaps(MISSING_AMONG_VALUES))
        if kind == "number":
            values = self._numbers(filled, find_style(sample, self.file.decimal or "."))
            if not self._is_forced:
                self._check_units(mixed_symbols(filled, sample))
                if are_codes(filled, values):
                    return None
        elif kind == "date":
            values = self._dates(filled)
            if any("%y" in (date_format(cell) or "") for cell in sample):
                self._check_century(values)
        else:
            lower = filled.str.to_lowercase()
            values = lower.replace_strict(BOOLEANS, default=None, return_dtype=pl.Boolean)
        return values if values.count() == filled.count() or self._stands(filled, values) else None

    def _numbers(self, filled: pl.Series, style: NumberStyle) -> pl.Series:
        if self.options.decimal:
            return NumberStyle(self.options.decimal, style.unit).parse(filled)
        values = style.parse(filled)
        if values.null_count() > filled.null_count():
            # The sample may have missed the few cells that have a decimal mark.
            other = NumberStyle("," if style.decimal == "." else ".", style.unit).parse(filled)
            if other.null_count() < values.null_count():
                return other
        if self.file.decimal is None and self.file.separator != ",":
            self._check_mark(reads_either_way(filled))
        return values

    def _check_mark(self, doubtful: str | None) -> None:
        # Semicolons part cells where commas are decimal marks, so there a point is in doubt too.
        if doubtful and ("," in doubtful or self.file.separator == ";"):
            raise InputError(
                f"In column {self.name!r}, the mark in {doubtful!r} may part decimals or "
                "thousands; give the decimal mark as --decimal ',' or --decimal '.'."
            )

    def _check_units(self, at_odds: list[str]) -> None:
        if at_odds:
            raise InputError(
                f"Column {self.name!r} mixes units, as in {' and '.join(map(repr, at_odds))}; "
                f"use one, or read the digits alone with {self._option('number')}."
            )

    def _dates(self, filled: pl.Series) -> pl.Series:
        if self.options.date_order or not filled.str.contains(r"^\d\d?[-/]\d").any():
            return parse_dates(filled, self.options.date_order or "dmy")
        for part in (filled.head(_FIRST_DATES), filled):
            day_first, month_first = parse_dates(part, "dmy"), parse_dates(part, "mdy")
            if day_first.count() != month_first.count():
                return parse_dates(
                    filled, "dmy" if day_first.count() > month_first.count() else "mdy"
                )
        if rows := (day_first != month_first).arg_true().head(1).to_list():
            raise InputError(
                f"In column {self.name!r}, {filled[rows[0]]!r} on {self.file.place(rows[0])} may "
                "give the day or the month first; say which with --date-order dmy or mdy."
            )
        return day_first

    def _check_century(self, dates: pl.Series) -> None:
        if (years := dates.dt.year()).gt(_LAST_LIKELY_YEAR).any():
            self.notes.append(
                f"In column {self.name!r}, two-digit years are read as late as {years.max()!s}; "
                "write four digits if they lie in the last century."
            )

    def _stands(self, filled: pl.Series, values: pl.Series) -> bool:
        """Whether a type stands although some cells do not fit it, which the user is told."""
        strays = (values.is_null() & filled.is_not_null()).arg_true()
        kind, stray = type_of(values), filled[strays[0]]
        others = f" and {len(strays) - 1:,} more" if len(strays) > 1 else ""
        place = self.file.place(strays[0])
        problem = f"Column {self.name!r} holds {kind}s but for {stray!r} on {place}{others}"
        if self._is_forced:
            if not values.count():
                raise InputError(f"Column {self.name!r} holds no {kind}s, but {stray!r}.")
            self.notes.append(f"{problem}, read as missing.")
            return True
        share = values.count() / filled.count()
        mostly = share >= _SURE_SHARE or (len(strays) == 1 and share > 0.5)
        many_levels = values.drop_nulls().n_unique() > _SURE_LEVELS
        as_gaps = f"{self._option(kind)} reads such cells as missing"
        if mostly and many_levels:
            raise InputError(f"{problem}; {as_gaps}, and {self._option('text')} keeps them.")
        if mostly or (many_levels and share > 0.5):
            self.notes.append(f"{problem}, so it is read as text; {as_gaps}.")
        return False

    def _option(self, kind: str) -> str:
        return f"--type {f'{self.name}={kind}'!r}"


def _without_gaps(cells: pl.Series, gaps: Collection[str]) -> pl.Series:
    bare = cells.str.strip_chars()
    is_gap = bare.is_in(list(gaps))
    return bare.set(is_gap, None) if is_gap.any() else bare
