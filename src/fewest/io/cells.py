"""What every format is given, the options, and what it gives back, a rectangle of cells."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from fewest.core.errors import InputError, option

Spelling = dict[str, Any]
"""How a column writes its values: its `decimal` mark, `date_order` and `unit`, and as `percent`
what it reads for 100%. A key is absent where the column does not show it."""

# Text that a spreadsheet would run. "-3", "+44 20" and "@ada" are harmless and stay as they are.
FORMULA = r"'*(?:=.|[-+@].*[(|!&]|[-+]\d+[-+*/^][\w$]|[-+]\$?[A-Za-z]{1,3}\$?\d)"


@dataclass(frozen=True)
class ReadOptions:
    """The options of `read_table`, which documents them, and then those of the commands."""

    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    header_row: int | None = None
    decimal: str | None = None
    date_order: str | None = None
    missing: Sequence[str] | None = None
    types: Mapping[str, str] = field(default_factory=dict)
    merge_case: Sequence[str] = ()
    labels: Sequence[str] = ()
    wanted: Collection[str] = ()  # Columns to give even if the file holds them beside its table.
    # The columns that a stored result uses, as its file had them, each also with its `type`.
    fitted: Mapping[str, Spelling] = field(default_factory=dict)

    def __post_init__(self) -> None:
        _check_choice("decimal", self.decimal, (".", ","))
        _check_choice("date_order", self.date_order, ("dmy", "mdy", "ymd"))
        for column_type in self.types.values():
            _check_choice("types", column_type, ("number", "text", "date", "time", "boolean"))
        if self.separator is not None and len(self.separator.encode()) != 1:
            raise InputError(f"The separator must be one ASCII character, not {self.separator!r}.")
        if self.header_row is not None and self.header_row < 0:
            raise InputError("The header row counts from 1; use 0 for a file with no header.")

    def is_copied(self, name: str) -> bool:
        """Whether a stored result only passes a column on, so that it cannot stop the reader."""
        return bool(self.fitted) and name not in self.fitted

    def missing_or(self, by_default: Collection[str]) -> Collection[str]:
        """The spellings of a missing value."""
        return by_default if self.missing is None else {"", *self.missing}


@dataclass(frozen=True)
class Cells:
    """Named columns, as text or in the types that their format gave them."""

    columns: list[pl.Series]
    place: Callable[[int], str]  # A row's position -> where the user finds it, as "line 12".
    notes: tuple[str, ...] = ()
    separator: str | None = None
    spellings: Mapping[str, Spelling] = field(default_factory=dict)  # Of the columns with a type.
    declared: Collection[str] = ()  # The columns that the file itself says are text.
    respelt: Mapping[str, pl.Series] = field(default_factory=dict)  # Clearer cells to type from.
    blank_lines: Collection[int] = ()  # The rows that are not even empty cells.
    # Gives back the text of columns that were typed while they were parsed.
    reparse: Callable[[list[str]], list[pl.Series]] | None = None

    def as_written(self, names: Sequence[str]) -> list[pl.Series]:
        """These columns as the file has them."""
        found = {column.name: column for column in self.columns}
        if self.reparse and (typed := [name for name in names if found[name].dtype != pl.String]):
            found |= zip(typed, self.reparse(typed), strict=True)
        return [found[name] for name in names]


def type_of(column: pl.Series) -> str:
    """The column's type, in the words of the `types` option."""
    if column.dtype.is_numeric():
        return "number"
    if column.dtype.is_temporal():
        return "time" if column.dtype in (pl.Time, pl.Duration) else "date"
    return "boolean" if column.dtype == pl.Boolean else "text"


def distinct_values(columns: Sequence[pl.Series], *, in_order: bool = False) -> list[pl.Series]:
    """Each column's distinct values, in one query that shares the columns among the cores."""
    frame = pl.DataFrame([column.alias(str(at)) for at, column in enumerate(columns)])
    lists = frame.select(pl.all().unique(maintain_order=in_order).implode()).get_columns()
    found = (column[0] for column in lists)
    return [values.drop_nulls() if values.has_nulls() else values for values in found]


def is_blank(column: pl.Series) -> pl.Series:
    """Which cells are missing or hold only padding."""
    # polars takes some names, such as "^a$", for patterns.
    cells = column.alias("")
    if cells.dtype == pl.String:
        return (cells.str.strip_chars() == "").fill_null(True)
    return cells.is_null()


def whole_if_possible(floats: pl.Series) -> pl.Series:
    """Integers, if the floats have no fractions and are exact."""
    values = floats.drop_nulls().to_numpy()
    is_whole = (values == values.round()) & (abs(values) < 2**53)
    return floats.cast(pl.Int64) if is_whole.all() else floats


def guarded(text: str) -> str:
    """Text with an apostrophe before it if a spreadsheet would run it."""
    return "'" + text if re.match(FORMULA, text) else text


def unguarded(text: str) -> str:
    return text[1:] if text[:1] == "'" and re.match(FORMULA, text[1:]) else text


def _check_choice(name: str, value: str | None, choices: Sequence[str]) -> None:
    if value is not None and value not in choices:
        raise InputError(f"{option(name)} takes {', '.join(map(repr, choices))}, not {value!r}.")
