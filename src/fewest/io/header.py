"""The header: where it is among the first rows, and the names that it gives."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from statistics import median_high

import polars as pl

from fewest.core.errors import InputError, suggest_name
from fewest.io.cells import is_blank, unguarded

HEAD_ROWS = 100


def find_header(rows: Sequence[Sequence[str]]) -> int:
    """The position of the header among a sheet's first rows, below any titles."""
    filled = [_count_filled(row) for row in rows]
    if not any(filled):
        raise InputError("The file is empty; it needs a header and rows of data.")
    usual = median_high(count for count in filled if count)
    first_full = next(at for at, count in enumerate(filled) if count >= usual)
    # A header may leave a few columns unnamed, but no empty row parts it from the data.
    start = max((at + 1 for at in range(first_full) if not filled[at]), default=0)
    return next(at for at in range(start, first_full + 1) if filled[at] > usual / 2)


def _count_filled(row: Sequence[str]) -> int:
    filled = [bool(cell.strip()) for cell in row]
    # pandas leaves the columns of its index unnamed.
    if any(filled) and filled == sorted(filled):
        return len(filled)
    return sum(filled) + (filled[:2] == [False, True])


def header_notes(rows: Sequence[Sequence[str]], at: int) -> tuple[str, ...]:
    """A note if text was skipped above the header, or if it may be no header."""
    chosen, named = f"Row {at + 1} is read as the header", [c for c in rows[at] if c.strip()]
    blank_below = [not _count_filled(row) for row in rows[at + 1 : at + 4]]
    if any(map(_count_filled, rows[:at])):
        return (f"{chosen} and the text above it is skipped; --header-row chooses another.",)
    if blank_below == [True, False, False]:
        return (f"{chosen}, though an empty row follows; --header-row chooses another.",)
    if 2 * sum(not re.search(r"[^-+.,\d\s]", cell) for cell in named) > len(named):
        return (f"{chosen}, though it holds numbers; --header-row 0 reads it as data.",)
    return ()


def column_names(header: Sequence[str]) -> list[str]:
    """The name of each column, by its number if the header gives none."""
    names = (unicodedata.normalize("NFC", unguarded(cell.strip())) for cell in header)
    return [name or f"column_{number}" for number, name in enumerate(names, start=1)]


def name_columns(header: Sequence[str], columns: Sequence[pl.Series]) -> list[pl.Series]:
    """Give columns the header's names, dropping those with neither name nor values."""
    named = [
        column.alias(name)
        for cell, name, column in zip(header, column_names(header), columns, strict=True)
        if cell.strip() or not is_blank(column).all()
    ]
    for name, count in Counter(column.name for column in named).items():
        if count > 1:
            raise InputError(
                f"The header names {count} columns {name!r}; give each its own name, or point "
                "to the right header with --header-row (0 for none)."
            )
    return named


def find_column(name: str, names: Collection[str], asker: str) -> str:
    """The column of this name, or the only one that differs from it just in case and spacing."""
    if name in names:
        return name
    alike = [known for known in names if folded(known) == folded(name)]
    if len(alike) != 1:
        remedy = suggest_name(name, names)
        raise InputError(f"{asker} names {name!r}, which is not a column of the file; {remedy}")
    return alike[0]


def folded(name: str) -> str:
    """A name without the differences that retyping a header brings."""
    return re.sub("[- ]", "_", unicodedata.normalize("NFC", name).strip().casefold())
