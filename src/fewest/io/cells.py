"""What every format is given, the options, and what it gives back, a rectangle of cells."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

from fewest.core.errors import InputError, option
from fewest.data.inference import Spelling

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
    """Columns, as text or in the types that their format gave them.

    The series themselves have no names, since polars takes some, such as "^a$", for patterns.
    """

    columns: dict[str, pl.Series]
    place: Callable[[int], str]  # A row's position -> where the user finds it, as "line 12".
    notes: tuple[str, ...] = ()
    separator: str | None = None
    spellings: Mapping[str, Spelling] = field(default_factory=dict)
    declared: Collection[str] = ()  # The columns that the file itself says are text.
    respelt: Mapping[str, pl.Series] = field(default_factory=dict)  # Clearer cells to type from.
    blank_lines: Collection[int] = ()  # The rows that are not even empty cells.


def columns_of(frame: pl.DataFrame) -> dict[str, pl.Series]:
    """A frame's columns as `Cells` holds them."""
    return {column.name: column.alias("") for column in frame}


def frame_of(columns: Mapping[str, pl.Series]) -> pl.DataFrame:
    """The reverse. polars takes far longer over a dictionary than over a list."""
    return pl.DataFrame([column.alias(name) for name, column in columns.items()])


def type_of(column: pl.Series) -> str:
    """The column's type, in the words of the `types` option."""
    if column.dtype.is_numeric():
        return "number"
    if column.dtype.is_temporal():
        return "time" if column.dtype in (pl.Time, pl.Duration) else "date"
    return "boolean" if column.dtype == pl.Boolean else "text"


def guarded(text: str) -> str:
    """Text with an apostrophe before it if a spreadsheet would run it."""
    return "'" + text if re.match(FORMULA, text) else text


def unguarded(text: str) -> str:
    return text[1:] if text[:1] == "'" and re.match(FORMULA, text[1:]) else text


def _check_choice(name: str, value: str | None, choices: Sequence[str]) -> None:
    if value is not None and value not in choices:
        raise InputError(f"{option(name)} takes {', '.join(map(repr, choices))}, not {value!r}.")
