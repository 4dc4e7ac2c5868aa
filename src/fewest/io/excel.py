"""Workbooks."""

import io
import warnings
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import dropwhile
from typing import Any

import openpyxl
import polars as pl
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from fewest.core.errors import InputError, option
from fewest.core.memory import fits_in_memory
from fewest.io.cells import Cells, ReadOptions
from fewest.io.layout import HEAD_ROWS, column_names, find_header, name_columns
from fewest.io.source import Source

_CELL_BYTES = 80  # A sheet is held as a whole rectangle, however empty.
_STYLED_ROWS = 20


def read_excel(source: Source, options: ReadOptions) -> Cells:
    """The cells of the chosen sheet, or of the first one that holds a table."""
    content = source.content()
    try:
        with warnings.catch_warnings(action="ignore"):  # They concern what is not read here.
            styled = _styled_sheets(content)
            book = CalamineWorkbook.from_filelike(io.BytesIO(content))
            name, rows = _choose_sheet(book, styled, options.sheet)
    except CalamineError as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"The workbook cannot be read ({reason}); save it again.") from error
    stored = list(dropwhile(lambda cells: all(c == "" for c in cells), zip(*rows, strict=True)))
    n_head = max(options.header_row or 0, HEAD_ROWS)
    head = [list(map(_spelt, row[-len(stored) :])) for row in rows[:n_head]]
    at, notes = find_header(head, options.header_row)
    if options.sheet is None and len(book.sheet_names) > 1:
        notes += (f"Sheet {name!r} is read; {option('sheet')} chooses among {book.sheet_names}.",)

    header = head[at] if at >= 0 else [""] * len(stored)
    columns, names = [_as_column(cells[at + 1 :]) for cells in stored], column_names(header)
    respelt = {
        name: pl.Series(map(_without_point, cells[at + 1 :]), dtype=pl.String)
        for name, cells, column in zip(names, stored, columns, strict=True)
        if column.dtype == pl.String and float in map(type, cells)
    }
    percents, width = {}, len(rows[0])
    area = at + 2, at + _STYLED_ROWS, width - len(stored) + 1, width
    below = styled[name].iter_rows(*area) if name in styled else ()
    for name, column, cells in zip(names, columns, zip(*below, strict=True), strict=False):
        if any(cell.value is not None and cell.number_format.endswith("%") for cell in cells):
            percents[name] = {"percent": 1}
        if not column.count() and any(cell.data_type == "f" for cell in cells):
            remedy = "open the workbook and save it"
            notes += (f"Column {name!r} holds formulas with no values; {remedy}.",)
    named = name_columns(header, columns)
    return Cells(named, lambda row: f"row {at + row + 2}", notes, None, percents, (), respelt)


def _styled_sheets(content: bytes) -> dict[str, Any]:
    """openpyxl is too slow for the cells, but sees the sizes, formats and formulas."""
    try:
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, keep_links=False)
    except Exception:  # It fails in many ways, and on the other formats.
        return {}
    return {sheet.title: sheet for sheet in book.worksheets}


def _choose_sheet(
    book: CalamineWorkbook, styled: dict[str, Any], wanted: str | None
) -> tuple[str, list[list[Any]]]:
    if wanted is not None and wanted not in book.sheet_names:
        raise InputError(f"There is no sheet {wanted!r}; choose among {book.sheet_names}.")
    visible = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    # If none holds a table, the first is read after all.
    for name in [*visible, book.sheet_names[0]] if wanted is None else [wanted]:
        size = styled.get(name)
        if size and not fits_in_memory(_CELL_BYTES * (size.max_row or 0) * (size.max_column or 0)):
            raise InputError(
                f"Sheet {name!r} spans {size.calculate_dimension()}, too much for memory; delete "
                "any stray cells beyond the table."
            )
        sheet = book.get_sheet_by_name(name)
        if sheet.width > 1 and sheet.height > 2:
            break
    return name, sheet.to_python(skip_empty_area=False) if sheet.height else []


def _as_column(cells: Sequence[Any]) -> pl.Series:
    """In the type that the cells share, or else as text."""
    values = [None if cell == "" else cell for cell in cells]
    types = set(map(type, values)) - {type(None)}
    if types in ({bool}, {date}, {datetime}, {time}, {timedelta}):
        return pl.Series(values)
    if types and types <= {bool, int, float}:  # A workbook stores whole numbers as floats.
        floats = pl.Series(values, dtype=pl.Float64)
        is_whole = (floats == floats.round()) & (floats.abs() < 2**53)
        return floats.cast(pl.Int64) if is_whole.all() else floats
    return pl.Series([_spelt(cell) or None for cell in cells], dtype=pl.String)


def _spelt(cell: Any) -> str:
    if isinstance(cell, bool):
        return str(cell).lower()
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _without_point(cell: Any) -> str | None:
    """A stored number such as 1.234 as 1234e-3, which no decimal mark can change."""
    if not isinstance(cell, float) or "." not in _spelt(cell):
        return _spelt(cell) or None
    exponent = int((number := Decimal(repr(cell))).as_tuple().exponent)
    return f"{number.scaleb(-exponent)}e{exponent}"
