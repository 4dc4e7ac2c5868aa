"""Where a table lies among a sheet's rows: below titles and its header, above closing lines."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import islice, takewhile
from statistics import median_high

import polars as pl

from fewest.core.errors import InputError, option, setting, suggest_name
from fewest.io.cells import Cells

HEAD_ROWS, CLOSING_ROWS = 100, 10
_TOTAL = re.compile(r"\s*((grand )?totals?|sum|average|mean):?\s*", re.IGNORECASE)


def find_header(rows: Sequence[Sequence[str]], given: int | None) -> tuple[int, tuple[str, ...]]:
    """The header's position among a sheet's first rows, or -1 for none, and any note on it."""
    if not any(map(_count_filled, rows)):
        raise InputError("The file is empty; it needs a header and rows of data.")
    if given is None:
        return (at := _below_titles(rows)), _header_notes(rows, at)
    if given > len(rows) or (given and not rows[given - 1]):
        raise InputError(f"Row {given} is empty; check {option('header_row')}.")
    return given - 1, ()


def _below_titles(rows: Sequence[Sequence[str]]) -> int:
    filled = [_count_filled(row) for row in rows]
    n_comments = len(list(takewhile(lambda row: is_comment("".join(row[:1])), rows)))
    if n_comments and (not any(filled[n_comments:]) or any(map(_is_number, rows[n_comments]))):
        n_comments -= 1  # NumPy writes its header as a comment.
    filled[:n_comments] = [0] * n_comments
    usual = median_high(count for count in filled if count)
    first_full = next(at for at, count in enumerate(filled) if count >= usual)
    # A header may leave a few columns unnamed, but no empty row parts it from the data.
    start = max((at + 1 for at in range(first_full) if not filled[at]), default=0)
    return next(at for at in range(start, first_full + 1) if filled[at] > usual / 2)


def is_comment(line: str) -> bool:
    return line.startswith(("# ", "##"))


def _is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"[-+.,\s]*\d[-+.,eE\d\s]*", cell))


def _count_filled(row: Sequence[str]) -> int:
    filled = [bool(cell.strip()) for cell in row]
    # pandas leaves the columns of its index unnamed.
    if any(filled) and filled == sorted(filled):
        return len(filled)
    return sum(filled) + (filled[:2] == [False, True])


def _header_notes(rows: Sequence[Sequence[str]], at: int) -> tuple[str, ...]:
    """A note if text was skipped above the header, or if it may be no header."""
    chosen, named = f"Row {at + 1} is read as the header", [c for c in rows[at] if c.strip()]
    remedy = f"{option('header_row')} chooses another."
    blank_below = [not _count_filled(row) for row in rows[at + 1 : at + 4]]
    if any(map(_count_filled, rows[:at])):
        return (f"{chosen} and the text above it is skipped; {remedy}",)
    if blank_below == [True, False, False]:
        return (f"{chosen}, though an empty row follows; {remedy}",)
    if 2 * sum(map(_is_number, named)) > len(named):
        return (f"{chosen}, though it holds numbers; {setting('header_row', 0)} reads it as data.",)
    return ()


def column_names(header: Sequence[str]) -> list[str]:
    """The name of each column, by its number if the header gives none."""
    names = (unicodedata.normalize("NFC", cell.strip()) for cell in header)
    return [name or f"column_{number}" for number, name in enumerate(names, start=1)]


def name_columns(header: Sequence[str], columns: Sequence[pl.Series]) -> dict[str, pl.Series]:
    """Give columns the header's names, dropping those with neither name nor values."""
    named: dict[str, pl.Series] = {}
    for cell, name, column in zip(header, column_names(header), columns, strict=True):
        if name in named:
            raise InputError(
                f"The header names several columns {name!r}; give each its own name, or point "
                f"to the right header with {option('header_row')} (0 for none)."
            )
        if cell.strip() or not _is_blank(column).all():
            named[name] = column.alias("")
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


def without_non_data_rows(cells: Cells, *, keep_empty: bool) -> Cells:
    """Drop closing lines, such as totals or a source, and empty rows."""
    columns = list(cells.columns.values())
    empty, n_rows = _empty_rows(columns), len(columns[0])
    if len(empty) == n_rows and not (keep_empty and n_rows):
        raise InputError("The file has no rows of data below its header.")
    dropped, notes = set(cells.blank_lines if keep_empty else empty), cells.notes
    if (end := _end_of_data(columns, empty)) < n_rows:
        first = min(set(range(end, n_rows)) - empty)
        notes += (f"The totals or remarks from {cells.place(first)} on are left out.",)
        dropped.update(range(end, n_rows))
    if not dropped:
        return cells
    is_kept = pl.repeat(True, n_rows, eager=True).scatter(sorted(dropped), False)
    return replace(
        cells,
        columns={name: column.filter(is_kept) for name, column in cells.columns.items()},
        respelt={name: column.filter(is_kept) for name, column in cells.respelt.items()},
        place=lambda row: cells.place(is_kept.arg_true()[row]),
        notes=notes,
    )


def _is_blank(cells: pl.Series) -> pl.Series:
    if cells.dtype == pl.String:
        return (cells.str.strip_chars() == "").fill_null(True)
    return cells.is_null()


def _empty_rows(columns: Sequence[pl.Series]) -> set[int]:
    rows = _is_blank(columns[0]).arg_true()
    for column in columns[1:]:
        if rows.is_empty():
            break
        rows = rows.filter(_is_blank(column.gather(rows)))
    return set(rows)


def _end_of_data(columns: Sequence[pl.Series], empty: set[int]) -> int:
    """Remarks are lone cells of words that an empty row parts from the data. Totals need none."""
    end, after_remark = len(columns[0]), False
    for row in range(end - 1, max(0, end - CLOSING_ROWS - len(empty)), -1):
        if row in empty:
            end = row if after_remark else end
            continue
        filled = list(islice((column for column in columns if column[row] not in (None, "")), 2))
        if not isinstance(word := filled[0][row], str) or not re.search(r"[^\W\d]", word):
            break
        if len(filled) == 1 < len(columns) and filled[0] is columns[0]:
            after_remark = True
        elif row > 1 and _TOTAL.fullmatch(word) and _is_unlike_data(columns, filled[0], row):
            end, after_remark = row, False
        else:
            break
    return end


def _is_unlike_data(columns: Sequence[pl.Series], first: pl.Series, row: int) -> bool:
    """Whether no other row opens with the same word, or shares a label with this one."""
    labels = (c for c in columns if c.dtype == pl.String and str(c[row] or "").isalpha())
    return all((column == column[row]).sum() == 1 for column in (first, *labels))
