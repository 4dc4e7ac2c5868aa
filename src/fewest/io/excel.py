"""Workbooks."""

import logging
from typing import Any

import fastexcel
import polars as pl

from fewest.core.errors import InputError
from fewest.io.cells import Cells
from fewest.io.column_types.numbers import whole_if_possible
from fewest.io.header import HEAD_ROWS, find_header, header_notes, name_columns
from fewest.io.options import ReadOptions

# fastexcel renames repeated and missing headers; this mark, which no cell holds, undoes that.
_RENAMED = "\x1f"

# It would otherwise log a line for each empty column.
logging.getLogger("fastexcel.types.dtype").setLevel(logging.ERROR)


def read_excel(content: bytes, options: ReadOptions) -> Cells:
    """The cells of the chosen sheet, or of the first one that holds a table."""
    try:
        return _read_book(fastexcel.read_excel(content), options)
    except fastexcel.FastExcelError as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"The workbook cannot be read ({reason}); save it again.") from error


def _read_book(book: fastexcel.ExcelReader, options: ReadOptions) -> Cells:
    sheet = _choose_sheet(book, options.sheet)
    notes: tuple[str, ...] = ()
    if options.sheet is None and len(book.sheet_names) > 1:
        notes += (f"Sheet {sheet.name!r} is read; --sheet chooses among {book.sheet_names}.",)

    # Every load parses the whole sheet again, so a full first row is taken as the header at once.
    header_row: int | None = 0
    if options.header_row is not None:
        header_row = options.header_row - 1 if options.header_row else None
        sheet = _load(book, sheet.name, header_row=header_row)
    elif not all(_header(sheet)):
        head = _load(book, sheet.name, header_row=None, skip_rows=0, dtypes="string")
        rows = head.to_polars().head(HEAD_ROWS).fill_null("").rows()
        header_row = find_header(rows)
        notes += header_notes(rows, header_row)
        sheet = _load(book, sheet.name, header_row=header_row)
    if not sheet.width:
        raise InputError(f"Sheet {sheet.name!r} holds no table; check --sheet and --header-row.")

    def place(row: int) -> str:
        n_rows = _load(book, sheet.name, header_row=None, skip_rows=0).height
        return f"row {n_rows - sheet.height + row + 1}"

    columns = _with_all_digits(sheet.to_polars().get_columns(), book, sheet.name, header_row)
    return Cells(name_columns(_header(sheet), list(map(_plainest, columns))), place, notes)


def _load(book: fastexcel.ExcelReader, name: str, **how: Any) -> fastexcel.ExcelSheet:
    return book.load_sheet(
        name,
        schema_sample_rows=None,
        duplicate_column_separator=_RENAMED,
        unnamed_column_prefix=_RENAMED,
        **how,
    )


def _header(sheet: fastexcel.ExcelSheet) -> list[str]:
    return [column.name.partition(_RENAMED)[0] for column in sheet.selected_columns]


def _choose_sheet(book: fastexcel.ExcelReader, wanted: str | None) -> fastexcel.ExcelSheet:
    if wanted is not None:
        if wanted not in book.sheet_names:
            raise InputError(f"There is no sheet {wanted!r}; choose among {book.sheet_names}.")
        return _load(book, wanted)
    for name in book.sheet_names:
        sheet = _load(book, name)
        if sheet.width > 1 and sheet.height > 1 and sheet.visible == "visible":
            return sheet
    return _load(book, book.sheet_names[0])


def _with_all_digits(
    columns: list[pl.Series], book: fastexcel.ExcelReader, name: str, header_row: int | None
) -> list[pl.Series]:
    """Restore numbers that share a column with text, which fastexcel rounds to nine places."""
    as_numbers = {
        at: column.alias("").cast(pl.Float64, strict=False)
        for at, column in enumerate(columns)
        if column.dtype == pl.String
    }
    mixed = {at: rounded for at, rounded in as_numbers.items() if rounded.is_finite().any()}
    if not mixed:
        return columns
    numbers = _load(book, name, header_row=header_row, dtypes="float").to_polars().get_columns()
    for at, rounded in mixed.items():
        exact = numbers[at].alias("")
        lost_digits = (exact != rounded).fill_null(False)
        columns[at] = exact.cast(pl.String).zip_with(lost_digits, columns[at].alias(""))
    return columns


def _plainest(column: pl.Series) -> pl.Series:
    """A workbook stores whole numbers as floats, and days as times at midnight."""
    cells = column.alias("")
    if cells.dtype == pl.Float64:
        return whole_if_possible(cells)
    if cells.dtype == pl.Datetime:
        at_midnight = (cells == cells.dt.truncate("1d")).all()
        return cells.cast(pl.Date if at_midnight else pl.Datetime("us"))
    return cells
