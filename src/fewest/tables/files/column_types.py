"""Decide what each column of text holds: numbers, dates, booleans or words.

A sample of cells, examined in Python, proposes a type; polars then converts the whole column, and
the cells that it cannot convert decide whether the proposal stands.
"""

from collections.abc import Collection
from dataclasses import dataclass, field

import polars as pl

from fewest.core.errors import InputError
from fewest.tables.files import words
from fewest.tables.files.cells import Cells
from fewest.tables.files.dates import date_format, parse_dates
from fewest.tables.files.numbers import (
    NumberStyle,
    are_codes,
    decimal_mark_in,
    find_style,
    mixed_symbols,
    reads_either_way,
)
from fewest.tables.files.options import ReadOptions

_LAST_LIKELY_YEAR = 2039
_SAMPLE = 60
_BOOLEANS = {"true": True, "false": False}
# A column with this share of values, and more levels than a short scale has, is surely not text.
_SURE_SHARE = 0.9
_SURE_LEVELS = 10


def type_of(column: pl.Series) -> str:
    """The column's type, in the words of the `types` option."""
    if column.dtype.is_numeric():
        return "number"
    if column.dtype.is_temporal():
        return "date"
    return "boolean" if column.dtype == pl.Boolean else "text"


@dataclass
class ColumnTyper:
    """Types the columns of one file, collecting notes. Options name columns exactly."""

    cells: Cells
    options: ReadOptions
    notes: list[str] = field(default_factory=list)
    decimal: str | None = None

    def typed_columns(self) -> list[pl.Series]:
        """Every column in its type."""
        wanted = {**self.cells.declared, **self.options.types}
        columns = [_as_text_to_retype(c, wanted.get(c.name)) for c in self.cells.columns]
        samples = self._samples(pl.DataFrame([c for c in columns if c.dtype == pl.String]))
        self.decimal = self.options.decimal or decimal_mark_in(set().union(*samples.values()))
        if not self.decimal and self.cells.separator and any(c.dtype.is_float() for c in columns):
            self.decimal = "."
        return [
            self._typed(c.name, c.alias(""), samples[c.name], wanted.get(c.name)).alias(c.name)
            if c.name in samples
            else c
            for c in columns
        ]

    def _missing(self, by_default: Collection[str]) -> Collection[str]:
        return by_default if self.options.missing is None else {"", *self.options.missing}

    def _samples(self, texts: pl.DataFrame) -> dict[str, list[str]]:
        """Some distinct values from all over each column, none of which may stand for a gap."""
        missing = self._missing(words.MISSING_AMONG_VALUES)

        def values(cells: pl.Series) -> list[str]:
            distinct = {words.tidy(cell) for cell in set(cells.to_list()) if cell}
            return sorted(value for value in distinct if value not in missing)

        spread = texts[list(range(0, texts.height, texts.height // _SAMPLE + 1))]
        return {
            column.name: values(sampled)
            or values(column.alias("").unique(maintain_order=True).head(_SAMPLE))
            for column, sampled in zip(texts, spread, strict=True)
        }

    def _typed(
        self, name: str, cells: pl.Series, sample: list[str], wanted: str | None
    ) -> pl.Series:
        kind = wanted or _propose(sample)
        if kind == "text":
            return self._words(name, cells, sample)
        filled = cells.str.strip_chars()
        filled = filled.set(filled.is_in(list(self._missing(words.MISSING_AMONG_VALUES))), None)
        if kind == "number":
            style = find_style(sample, self.decimal or ".")
            values = self._numbers(name, filled, style)
            if not wanted and (cells_at_odds := mixed_symbols(filled, sample)):
                raise InputError(
                    f"Column {name!r} mixes units, as in {' and '.join(map(repr, cells_at_odds))}; "
                    f"use one, or read the digits alone with --type {f'{name}=number'!r}."
                )
            if not wanted and are_codes(filled, values):
                return self._words(name, cells, sample)
        elif kind == "date":
            values = self._dates(name, filled)
            if any("%y" in (date_format(cell) or "") for cell in sample):
                self._check_century(name, values)
        else:
            values = filled.str.to_lowercase().replace_strict(
                _BOOLEANS, default=None, return_dtype=pl.Boolean
            )
        if values.null_count() == filled.null_count() or self._stands(name, filled, values, wanted):
            return values
        return self._words(name, cells, sample)

    def _numbers(self, name: str, filled: pl.Series, style: NumberStyle) -> pl.Series:
        if self.options.decimal:
            return NumberStyle(self.options.decimal, style.unit).parse(filled)
        values = style.parse(filled)
        if values.null_count() > filled.null_count():
            # The sample may have missed the few cells that have a decimal mark.
            other = NumberStyle("," if style.decimal == "." else ".", style.unit).parse(filled)
            if other.null_count() < values.null_count():
                return other
        if self.decimal is None and self.cells.separator != ",":
            self._check_mark(name, reads_either_way(filled))
        return values

    def _check_mark(self, name: str, doubtful: str | None) -> None:
        # Semicolons part cells where commas are decimal marks, so there a point is in doubt too.
        if doubtful and ("," in doubtful or self.cells.separator == ";"):
            raise InputError(
                f"In column {name!r}, the mark in {doubtful!r} may part decimals or thousands; "
                "give the decimal mark as --decimal ',' or --decimal '.'."
            )

    def _dates(self, name: str, filled: pl.Series) -> pl.Series:
        dates = parse_dates(filled, self.options.date_order or "dmy")
        if self.options.date_order or not filled.str.contains(r"^\d\d?[-/]\d").any():
            return dates
        month_first = parse_dates(filled, "mdy")
        if dates.null_count() != month_first.null_count():
            return min(dates, month_first, key=pl.Series.null_count)
        if rows := (dates != month_first).arg_true().head(1).to_list():
            raise InputError(
                f"In column {name!r}, {filled[rows[0]]!r} on {self.cells.place(rows[0])} may give "
                "the day or the month first; say which with --date-order dmy or mdy."
            )
        return dates

    def _check_century(self, name: str, dates: pl.Series) -> None:
        if (years := dates.dt.year()).gt(_LAST_LIKELY_YEAR).any():
            self.notes.append(
                f"In column {name!r}, two-digit years are read as late as {years.max()!s}; write "
                "four digits if they lie in the last century."
            )

    def _stands(self, name: str, filled: pl.Series, values: pl.Series, wanted: str | None) -> bool:
        """Whether a type stands although some cells do not fit it, which the user is told."""
        strays = (values.is_null() & filled.is_not_null()).arg_true()
        share = values.count() / filled.count()
        many_levels = values.drop_nulls().n_unique() > _SURE_LEVELS
        mostly = share >= _SURE_SHARE or (len(strays) == 1 and share > 0.5)
        if not (wanted or mostly or (many_levels and share > 0.5)):
            return False
        kind = type_of(values)
        others = f" and {len(strays) - 1:,} more" if len(strays) > 1 else ""
        problem = (
            f"Column {name!r} holds {kind}s but for {filled[strays[0]]!r} on "
            f"{self.cells.place(strays[0])}{others}"
        )
        if wanted and not values.count():
            raise InputError(f"Column {name!r} holds no {kind}s, but {filled[strays[0]]!r}.")
        if wanted:
            self.notes.append(f"{problem}, read as missing.")
            return True
        as_gaps = f"--type {f'{name}={kind}'!r} reads such cells as missing"
        if mostly and many_levels:
            raise InputError(f"{problem}; {as_gaps}, and --type {f'{name}=text'!r} keeps them.")
        self.notes.append(f"{problem}, so it is read as text; {as_gaps}.")
        return False

    def _words(self, name: str, cells: pl.Series, sample: list[str]) -> pl.Series:
        distinct = cells.unique()
        spellings = words.tidy_spellings(distinct, self._missing(words.ALWAYS_MISSING))
        missing = self._missing(words.missing_among_words([*sample, *spellings.values()]))
        changes = {
            value: None if tidy in missing else tidy
            for value, tidy in spellings.items()
            if tidy != value or tidy in missing
        }
        if changes:
            cells = cells.replace(changes)
            distinct = cells.unique()
        if len(distinct) > words.MAX_LEVELS and name not in self.options.merge_case:
            return cells
        levels = [value for value in distinct.to_list() if value is not None]
        # Such a word matters only as a class of its own, or as a second kind of gap.
        doubtful = sorted(words.MAYBE_MISSING.intersection(levels))
        matters = name in self.options.labels or cells.has_nulls() or len(doubtful) > 1
        if doubtful and matters and self.options.missing is None:
            self.notes.append(
                f"In column {name!r}, {' / '.join(map(repr, doubtful))} is read as a value, not a "
                "gap; --missing, once for each spelling of a gap, changes that."
            )
        return self._settle_case(name, cells, levels)

    def _settle_case(self, name: str, cells: pl.Series, levels: list[str]) -> pl.Series:
        twins = words.near_twins(levels, case_only=True)
        n_merged = len(levels) - sum(len(group) - 1 for group in twins)
        merge = name in self.options.merge_case or (name in self.options.labels and n_merged > 1)
        if twins and merge:
            remedy = "" if name in self.options.merge_case else "; --as-is keeps them distinct"
            self.notes.append(
                f"In column {name!r}, values that differ only in case are merged: "
                f"{_show(twins)}{remedy}."
            )
            return words.merge_twins(cells, twins)
        if twins:
            self.notes.append(
                f"In column {name!r}, values that differ only in case stay distinct: "
                f"{_show(twins)}; --merge-case {name!r} merges them."
            )
        elif alike := words.near_twins(levels, case_only=False):
            self.notes.append(f"In column {name!r}, similar values stay distinct: {_show(alike)}.")
        return cells


def _as_text_to_retype(column: pl.Series, wanted: str | None) -> pl.Series:
    if wanted is None or wanted == type_of(column):
        return column
    return column.alias("").cast(pl.String).alias(column.name)


def _propose(sample: list[str]) -> str:
    """The type of at least half of the sample."""
    with_digits = [cell for cell in sample if any(map(str.isdigit, cell))]
    counts = {
        "boolean": sum(cell.lower() in _BOOLEANS for cell in sample),
        "date": sum(date_format(cell) is not None for cell in with_digits),
        "number": find_style(with_digits, ".").count(with_digits) if with_digits else 0,
    }
    kind = max(counts, key=counts.__getitem__)
    return kind if sample and 2 * counts[kind] >= len(sample) else "text"


def _show(twins: list[list[str]]) -> str:
    shown = ", ".join(" / ".join(map(repr, group)) for group in twins[:3])
    return shown + (f" and {len(twins) - 3} more" if len(twins) > 3 else "")
