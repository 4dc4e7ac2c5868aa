"""CSV, TSV and their kin.

polars parses a well-formed file. It pads short rows in silence and names no line in its errors,
so a file that it rejects or may have padded goes through the slower `csv` module.
"""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import clevercsv
import numpy as np
import polars as pl

from fewest.core.errors import InputError
from fewest.tables.files.cells import (
    HEAD_ROWS,
    Cells,
    column_names,
    find_header,
    folded,
    header_notes,
    name_columns,
)
from fewest.tables.files.options import ReadOptions

_SNIFF_BYTES = 2**12
_HEAD_CELLS = 50_000
_SCAN_BYTES = 2**17
_BATCH_CELLS = 2**20
_EMPTY_LINE = re.compile(rb"\n(?=\r?\n)")
_WHOLE = re.compile(r"(-?(0|[1-9]\d{0,17}))?", re.ASCII)
_DECIMAL = re.compile(r"(-?(0|[1-9]\d{0,17})(\.\d+)?([eE][-+]?\d+)?)?", re.ASCII)


@dataclass(frozen=True)
class _Layout:
    separator: str
    header: list[str]
    lines_above: int  # Lines before the first row of data.
    first_rows: list[list[str]]
    notes: tuple[str, ...]


def read_delimited(text: bytes, options: ReadOptions) -> Cells:
    """Split UTF-8 text into cells. Plain numbers are parsed on the way, unless typed as text."""
    if b"\n" not in text:
        text = text.replace(b"\r", b"\n")
    layout = _find_layout(text, options)
    columns = None
    for schema in _schemas_to_try(text, layout, options):
        if (columns := _parse_quickly(text, layout, schema)) is not None:
            break
    if columns is None:
        columns = _parse_carefully(text, layout)
    texts = [column.alias("") for column in columns if column.dtype == pl.String]

    def place(row: int) -> str:
        breaks = sum(cells.head(row).str.count_matches("\n").sum() for cells in texts)
        return f"line {layout.lines_above + row + 1 + int(breaks)}"

    return Cells(name_columns(layout.header, columns), place, layout.notes, layout.separator)


def _find_separator(text: bytes) -> str:
    lines = io.BytesIO(text)
    sample = b"".join([lines.readline(), *lines.readlines(_SNIFF_BYTES)]).decode()
    dialect = clevercsv.Detector().detect(sample.replace("\0", ""), delimiters=",;\t|")
    return dialect.delimiter if dialect and dialect.delimiter else ","


def _records(text: bytes, separator: str, skip: int = 0) -> Iterator[tuple[int, list[str]]]:
    """Each record below the first `skip` lines, with the number of its last line."""
    csv.field_size_limit(2**31 - 1)
    lines = islice(io.TextIOWrapper(io.BytesIO(text), "utf-8", newline=""), skip, None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = skip
    try:
        for record in reader:
            line = skip + reader.line_num
            yield line, record
    except csv.Error as error:
        raise InputError(
            f'The quotes on line {line + 1} do not match; end each quoted cell with " just '
            'before its separator, and write a quote inside it as "".'
        ) from error


def _find_layout(text: bytes, options: ReadOptions) -> _Layout:
    separator = options.separator or _find_separator(text)
    ends, rows, n_cells = [], [], 0
    for line, row in _records(text, separator):
        ends.append(line)
        rows.append(row)
        n_cells += len(row)
        below = len(rows) - (options.header_row or 0)
        if below >= HEAD_ROWS or (below > 8 and n_cells > _HEAD_CELLS):
            break
    at = find_header(rows)
    if "\0" in "".join(rows[at]):
        raise InputError("The header is not text; check the file's suffix and --encoding.")
    if options.header_row == 0:
        return _Layout(separator, [""] * len(rows[at]), 0, rows, ())
    if options.header_row is not None:
        at = options.header_row - 1
        if at >= len(rows) or not rows[at]:
            raise InputError(f"Row {options.header_row} is empty; check --header-row.")
    layout = _Layout(separator, rows[at], ends[at], rows[at + 1 :], ())
    return layout if options.header_row else replace(layout, notes=header_notes(rows, at))


def _schemas_to_try(
    text: bytes, layout: _Layout, options: ReadOptions
) -> Iterator[list[type[pl.DataType]]]:
    """Column types for polars, quickest first: numbers where the first rows hold plain ones."""
    width = len(layout.header)
    rows = [row for row in layout.first_rows if len(row) == width]
    if rows and options.missing is None and options.decimal != ",":
        schema = [_plain_type(cells, layout.separator) for cells in zip(*rows, strict=True)]
        forced = {folded(name) for name, kind in options.types.items() if kind != "number"}
        may_be_codes = pl.Int64 in schema and _has_leading_zero(text, layout.separator)
        for at, name in enumerate(column_names(layout.header)):
            if folded(name) in forced or (may_be_codes and schema[at] == pl.Int64):
                schema[at] = pl.String
        yield schema
    yield [pl.String] * width


def _plain_type(cells: tuple[str, ...], separator: str) -> type[pl.DataType]:
    if not any(cells):
        return pl.String
    if all(cell.lower() in ("true", "false", "") for cell in cells):
        return pl.Boolean
    if all(map(_WHOLE.fullmatch, cells)):
        return pl.Int64
    # Where commas may be decimal marks, the point in 1.234 may mark thousands.
    settled = separator == "," or any(re.search(r"\.(?!\d{3}$)|^-?0\.", cell) for cell in cells)
    return pl.Float64 if settled and all(map(_DECIMAL.fullmatch, cells)) else pl.String


def _has_leading_zero(text: bytes, separator: str) -> bool:
    """Whether a cell may be a code such as 007, which a parser of numbers would take for 7."""
    codes = np.frombuffer(text, np.uint8)
    for start in range(0, len(codes), _SCAN_BYTES):
        piece = codes[start : start + _SCAN_BYTES + 2]
        opens_cell = (piece[:-2] <= ord("+")) | (piece[:-2] == ord(separator))
        if (opens_cell & (piece[1:-1] == ord("0")) & (piece[2:] - ord("0") < 10)).any():
            return True
    return False


def _parse_quickly(
    text: bytes, layout: _Layout, schema: list[type[pl.DataType]]
) -> list[pl.Series] | None:
    """The columns as polars reads them, or None if that reading cannot be trusted."""
    start = sum(map(len, islice(io.BytesIO(text), layout.lines_above)))
    if text.find(f'{layout.separator} "'.encode(), start, start + _SCAN_BYTES) >= 0:
        return None
    try:
        frame = pl.read_csv(
            text,
            has_header=False,
            skip_lines=layout.lines_above,
            separator=layout.separator,
            schema={f"column_{at}": dtype for at, dtype in enumerate(schema)},
        )
    except pl.exceptions.PolarsError:
        return None
    columns = frame.get_columns()
    if columns[-1].null_count() and not _rows_are_full(text, start, columns, layout.separator):
        return None
    floats = frame.select(pl.selectors.float())
    if floats.width and (np.abs(pl.concat([floats.min(), floats.max()]).to_numpy()) >= 2**53).any():
        return None  # These may be long identifiers that have lost digits.
    return columns


def _rows_are_full(text: bytes, start: int, columns: list[pl.Series], separator: str) -> bool:
    """Whether the text has as many separators as full rows need."""
    codes = np.frombuffer(text, np.uint8)
    pieces = (codes[at : at + _SCAN_BYTES] for at in range(start, len(codes), _SCAN_BYTES))
    n_separators = sum(int(np.count_nonzero(piece == ord(separator))) for piece in pieces)
    if b'"' in text:
        for cells in (column.alias("") for column in columns if column.dtype == pl.String):
            if cells.str.contains(r"\n\r?\n").any():
                return False  # These would pass for empty rows.
            n_separators -= int(cells.str.count_matches(separator, literal=True).sum())
    n_empty = len(_EMPTY_LINE.findall(text, max(start - 1, 0)))
    return n_separators == (len(columns) - 1) * (len(columns[0]) - n_empty)


def _parse_carefully(text: bytes, layout: _Layout) -> list[pl.Series]:
    width = len(layout.header)
    schema = {str(at): pl.String for at in range(width)}
    rows = _full_rows(text, layout)
    batches = [pl.DataFrame(schema=schema)]
    while batch := list(islice(rows, max(_BATCH_CELLS // width, 1))):
        batches.append(pl.DataFrame(batch, schema=schema, orient="row"))
    return pl.concat(batches).select(pl.all().replace("", None)).get_columns()


def _full_rows(text: bytes, layout: _Layout) -> Iterator[list[str]]:
    width = len(layout.header)
    n_named = max((at + 1 for at, name in enumerate(layout.header) if name.strip()), default=width)
    # Some programs end every row, or only the header, with one more separator.
    usual = next((len(row) for row in layout.first_rows if any(row)), width)
    for line, row in _records(text, layout.separator, layout.lines_above):
        if len(row) == width:
            yield row
        elif not any(map(str.strip, row)):
            yield [""] * width
        elif len(row) == usual >= n_named and not any(row[n_named:]):
            yield row[:n_named] + [""] * (width - n_named)
        else:
            raise InputError(
                f"The header has {width} cells but line {line} has {len(row)}; mend that line, "
                f"quoting any cell that holds {layout.separator!r}, or check --separator and "
                "--header-row."
            )
