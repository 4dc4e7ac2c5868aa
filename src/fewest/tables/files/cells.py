"""The rectangle of cells that every format is read into, and how it is found in a sheet."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import median_high

import polars as pl

from fewest.core.errors import InputError, suggest_name

HEAD_ROWS = 100
_TOTAL = re.compile(r"\s*((grand )?totals?|sum):?\s*", re.IGNORECASE)


@dataclass(frozen=True)
class Cells:
    """Named columns, as text or in the types that their format gave them."""

    columns: list[pl.Series]
    place: Callable[[int], str]  # A row's position -> where the user finds it, as "line 12".
    notes: tuple[str, ...] = ()
    separator: str | None = None
    decimal: str | None = None  # The decimal mark, once some cells have shown it.
    declared: Mapping[str, str] = field(default_factory=dict)  # Types that the file states.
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
        return "date"
    return "boolean" if column.dtype == pl.Boolean else "text"


def distinct_values(columns: Sequence[pl.Series], *, in_order: bool = False) -> list[pl.Series]:
    """Each column's distinct values, without gaps. One query shares the columns among the cores."""
    frame = pl.DataFrame([column.alias(str(at)) for at, column in enumerate(columns)])
    lists = frame.select(pl.all().unique(maintain_order=in_order).implode()).get_columns()
    found = (column[0] for column in lists)
    return [values.drop_nulls() if values.has_nulls() else values for values in found]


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
        if cell.strip() or not _is_blank(column).all()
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


# Text that a spreadsheet would run. "-3", "+44 20" and "@ada" are harmless and stay as they are.
FORMULA = r"=.|[-+@].*[(|!]|[-+]\d+[-+*/^]\d"


def unguarded(text: str) -> str:
    """Text without the apostrophe that keeps a spreadsheet from running it."""
    return text[1:] if text[:1] == "'" and re.match(FORMULA, text[1:]) else text


def without_non_data_rows(cells: Cells) -> Cells:
    """Drop empty rows, and a last row of totals."""
    dropped = empty_rows(cells.columns)
    n_rows = len(cells.columns[0])
    last = next((row for row in reversed(range(n_rows)) if row not in dropped), None)
    if last is None:
        raise InputError("The file has no rows of data below its header.")
    notes = cells.notes
    if _is_total(cells.columns, last):
        dropped.add(last)
        notes += (f"The row of totals at {cells.place(last)} is left out.",)
    if not dropped:
        return cells
    positions = pl.int_range(n_rows, eager=True)
    kept = positions.filter(~positions.is_in(list(dropped)))

    def at_kept(columns: list[pl.Series]) -> list[pl.Series]:
        return pl.DataFrame(columns)[kept].get_columns()

    return replace(
        cells,
        columns=at_kept(cells.columns),
        reparse=cells.reparse and (lambda names: at_kept(cells.as_written(names))),
        place=lambda row: cells.place(kept[row]),
        notes=notes,
    )


def empty_rows(columns: Sequence[pl.Series]) -> set[int]:
    """The positions of the rows in which every cell is blank."""
    rows = _is_blank(columns[0]).arg_true()
    for column in columns[1:]:
        if rows.is_empty():
            break
        rows = rows.filter(_is_blank(column.alias("").gather(rows)))
    return set(rows)


def _is_blank(column: pl.Series) -> pl.Series:
    # polars takes some names, such as "^a$", for patterns.
    cells = column.alias("")
    if cells.dtype == pl.String:
        return (cells.str.strip_chars() == "").fill_null(True)
    return cells.is_null()


def _is_total(columns: Sequence[pl.Series], row: int) -> bool:
    """Whether a row opens with a word for totals that no other row has there, and has no label."""
    first = next(column for column in columns if column[row] not in (None, ""))
    word = first[row]
    if not (isinstance(word, str) and _TOTAL.fullmatch(word)):
        return False
    texts = (c for c in columns if c is not first and c.dtype == pl.String)
    if any(str(c[row] or "").isalpha() and c.to_list().count(c[row]) > 1 for c in texts):
        return False
    return row > 1 and first.to_list().count(word) == 1
