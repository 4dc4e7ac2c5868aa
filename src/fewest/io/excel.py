"""Workbooks."""

import io
import logging
import warnings
from datetime import date
from typing import Any

import fastexcel
import openpyxl
import polars as pl

from fewest.core.errors import InputError, option
from fewest.core.memory import fits_in_memory
from fewest.io.cells import Cells, ReadOptions, whole_if_possible
from fewest.io.layout import HEAD_ROWS, column_names, find_header, header_notes, name_columns
from fewest.io.source import Source

_CELL_BYTES = 32  # fastexcel holds a sheet's whole rectangle, however empty
# fastexcel renames repeated and missing headers; this mark, which no cell holds, undoes that.
_RENAMED = "\x1f"

# It would otherwise log a line for each empty column.
logging.getLogger("fastexcel.types.dtype").setLevel(logging.ERROR)


def read_excel(source: Source, options: ReadOptions) -> Cells:
    """The cells of the chosen sheet, or of the first one that holds a table."""
    content = source.content()
    try:
        book = fastexcel.read_excel(content)
        has_styles = source.path.suffix.lower() in (".xlsx", ".xlsm")
        return _read_book(book, _styled_sheets(content) if has_styles else {}, options)
    except fastexcel.FastExcelError as error:
        reason = str(error).splitlines()[0]
        raise InputError(f"The workbook cannot be read ({reason}); save it again.") from error


def _styled_sheets(content: bytes) -> dict[str, Any]:
    """openpyxl is too slow for the cells, but sees the sizes, formats and formulas."""
    try:
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, keep_links=False)
    except Exception:  # It fails in many ways on books whose cells fastexcel reads well.
        return {}
    return {sheet.title: sheet for sheet in book.worksheets}


def _read_book(book: fastexcel.ExcelReader, styled: dict[str, Any], options: ReadOptions) -> Cells:
    sheet = _choose_sheet(book, styled, options.sheet)
    name, header, notes = sheet.name, _header(sheet), list[str]()
    if options.sheet is None and len(book.sheet_names) > 1:
        notes += [f"Sheet {name!r} is read; {option('sheet')} chooses among {book.sheet_names}."]

    # Every load parses the whole sheet again, so a full first row is taken as the header at once.
    at: int | None = 0
    if options.header_row is not None or not all(header):
        n_rows = options.header_row or HEAD_ROWS
        head = _load(book, name, header_row=None, skip_rows=0, dtypes="string").to_polars()
        rows = head.head(n_rows).fill_null("").rows()
        at = find_header(rows) if options.header_row is None else options.header_row - 1
        notes += header_notes(rows, at) if options.header_row is None else ()
        spelt = rows[at] if 0 <= at < len(rows) else [""] * head.width
        header, at = [cell.removesuffix(" 00:00:00") for cell in spelt], None if at < 0 else at
        sheet = _load(book, name, header_row=at)
    if not sheet.width:
        raise InputError(f"Sheet {name!r} holds no table; check it and {option('header_row')}.")

    def place(row: int) -> str:
        n_rows = _load(book, name, header_row=None, skip_rows=0).height
        return f"row {n_rows - sheet.height + row + 1}"

    columns, names = list(map(_plainest, sheet.to_polars())), column_names(header)
    respelt = {names[c]: cells for c, cells in _mend_mixed(columns, book, name, at).items()}
    percents, formulas = _formats(styled.get(name), sheet, at or 0)
    notes += (
        f"Column {names[c]!r} holds formulas with no values; open the workbook and save it."
        for c in formulas
        if not columns[c].count()
    )
    spellings = {names[c]: {"percent": 1} for c in percents}
    return Cells(name_columns(header, columns), place, tuple(notes), None, spellings, (), respelt)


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


def _choose_sheet(
    book: fastexcel.ExcelReader, styled: dict[str, Any], wanted: str | None
) -> fastexcel.ExcelSheet:
    if wanted is not None and wanted not in book.sheet_names:
        raise InputError(f"There is no sheet {wanted!r}; choose among {book.sheet_names}.")
    for name in book.sheet_names if wanted is None else [wanted]:
        size = styled.get(name)
        if size and not fits_in_memory(_CELL_BYTES * (size.max_row or 0) * (size.max_column or 0)):
            raise InputError(
                f"Sheet {name!r} spans {size.calculate_dimension()}, too much for memory; delete "
                "any stray cells beyond the table."
            )
        sheet = _load(book, name)
        if wanted or (sheet.width > 1 and sheet.height > 1 and sheet.visible == "visible"):
            return sheet
    return _load(book, book.sheet_names[0])


def _formats(
    styled: Any, sheet: fastexcel.ExcelSheet, header_row: int
) -> tuple[set[int], set[int]]:
    """The columns whose first rows show percentages, and those that have formulas there."""
    places = {column.absolute_index + 1: at for at, column in enumerate(sheet.selected_columns)}
    rows = styled.iter_rows(min_row=header_row + 2, max_row=header_row + 20) if styled else ()
    cells = [c for row in rows for c in row if c.value is not None and c.column in places]
    percents = {places[cell.column] for cell in cells if cell.number_format.endswith("%")}
    return percents, {places[cell.column] for cell in cells if cell.data_type == "f"}


def _mend_mixed(
    columns: list[pl.Series], book: fastexcel.ExcelReader, name: str, header_row: int | None
) -> dict[int, pl.Series]:
    """fastexcel turns numbers beside text into text of nine decimals, so restore their digits.

    Returns those columns with 1.234 as 1234e-3, which no decimal mark can change.
    """
    texts = (at for at, column in enumerate(columns) if column.dtype == pl.String)
    mixed = [at for at in texts if columns[at].cast(pl.Float64, strict=False).is_finite().any()]
    if not mixed:
        return {}
    numbers, flags = (
        _load(book, name, header_row=header_row, dtypes=dtype).to_polars()
        for dtype in ("float", "boolean")  # Only a stored number is read as a boolean.
    )
    respelt = {}
    for at in mixed:
        exact = numbers.to_series(at).alias("").cast(pl.String).str.strip_suffix(".0")
        is_stored = flags.to_series(at).alias("").is_not_null() & columns[at].str.contains(r"^-?\d")
        columns[at] = exact.zip_with(is_stored.fill_null(False), columns[at])
        decimals = exact.str.extract(r"\.(\d+)$").str.len_bytes().cast(pl.String)
        bare = exact.str.replace(".", "", literal=True) + "e-" + decimals
        respelt[at] = bare.zip_with(is_stored & bare.is_not_null(), columns[at])
    return respelt


def _plainest(column: pl.Series) -> pl.Series:
    """A workbook stores whole numbers as floats, days as midnights, and times on day 0."""
    cells = column.alias("")
    if cells.dtype == pl.Float64:
        return whole_if_possible(cells.fill_nan(None))
    if cells.dtype == pl.Datetime:
        if (cells.dt.date() == date(1899, 12, 31)).all():
            return cells.dt.time()
        at_midnight = (cells == cells.dt.truncate("1d")).all()
        return cells.cast(pl.Date if at_midnight else pl.Datetime("us"))
    return cells
