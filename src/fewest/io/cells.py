"""The rectangle of cells that every format is read into."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from fewest.core.errors import InputError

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
    is_kept = pl.repeat(True, n_rows, eager=True).scatter(sorted(dropped), False)

    def at_kept(columns: list[pl.Series]) -> list[pl.Series]:
        return pl.DataFrame(columns).filter(is_kept).get_columns()

    return replace(
        cells,
        columns=at_kept(cells.columns),
        reparse=cells.reparse and (lambda names: at_kept(cells.as_written(names))),
        place=lambda row: cells.place(is_kept.arg_true()[row]),
        notes=notes,
    )


def empty_rows(columns: Sequence[pl.Series]) -> set[int]:
    """The positions of the rows in which every cell is blank."""
    rows = is_blank(columns[0]).arg_true()
    for column in columns[1:]:
        if rows.is_empty():
            break
        rows = rows.filter(is_blank(column.alias("").gather(rows)))
    return set(rows)


def is_blank(column: pl.Series) -> pl.Series:
    """Which cells are missing or hold only padding."""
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
