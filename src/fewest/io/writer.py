"""Write a table as text, Parquet or a workbook, with its cells as the input had them."""

import bz2
import gzip
import io
import lzma
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO, Any

import polars as pl
from polars.io.plugins import register_io_source

from fewest.core.errors import InputError
from fewest.io.cells import FORMULA
from fewest.io.destination import replacing
from fewest.io.reader import TableFile

_PACKERS: dict[str, Callable[[IO[bytes]], Any]] = {
    # The higher levels take many times as long for a few percent. gzip would also store the time
    # and the draft's name.
    ".gz": lambda stream: gzip.GzipFile("", "wb", 4, stream, mtime=0),
    ".bz2": partial(bz2.BZ2File, mode="wb"),
    ".xz": partial(lzma.LZMAFile, mode="wb", preset=1),
}
_TEXT = (".csv", ".tsv", ".txt")
_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS = 1_048_575, 16_384, 32_767
_SHEET_DIGITS = 15
_SHEET_STYLES = {pl.Date: "yyyy-mm-dd", pl.Datetime: "yyyy-mm-dd hh:mm:ss", pl.Time: "hh:mm:ss"}


def table_format(path: Path) -> str:
    """The suffix that says how to write a table to this path."""
    name = Path(path.name.lower())
    packed = name.suffix in _PACKERS
    suffix = name.with_suffix("").suffix if packed else name.suffix
    if suffix in _TEXT or (suffix in (".parquet", ".xlsx") and not packed):
        return suffix
    raise InputError(
        f"Cannot write {path.name!r}; end it in .csv, .tsv, .csv.gz, .parquet or .xlsx."
    )


def write_table(
    destination: Path | IO[bytes], table: TableFile, columns: Sequence[str | pl.Series]
) -> None:
    """Write columns of `table`, given by name, and new ones. A stream gets CSV."""
    suffix = table_format(destination) if isinstance(destination, Path) else ".csv"
    from_text = table.format in ("delimited", "arff")
    frame = _gather(table, columns, as_written=suffix in _TEXT or not from_text)
    if not isinstance(destination, Path):
        # Written by polars, a closed pipe would be an error like any other.
        text = io.BytesIO()
        _write_text(frame, text, suffix, table)
        destination.write(text.getbuffer())
        return
    with replacing(destination) as stream:
        if suffix == ".parquet":
            frame.write_parquet(stream)
        elif suffix == ".xlsx":
            stream.write(_as_workbook(frame))
        elif pack := _PACKERS.get(destination.suffix.lower()):
            with pack(stream) as packed:
                _write_text(frame, packed, suffix, table)
        else:
            _write_text(frame, stream, suffix, table)


def write_pieces(
    path: Path, table: TableFile, reduce: Callable[[pl.DataFrame], list[str | pl.Series]]
) -> None:
    """Write what `reduce` makes of each piece of a table on disk, holding few at a time."""

    def reduced(frame: pl.DataFrame) -> pl.DataFrame:
        columns = reduce(frame)
        return pl.DataFrame([frame.get_column(c) if isinstance(c, str) else c for c in columns])

    def batches(*_: object) -> Iterator[pl.DataFrame]:
        return (reduced(piece.read(table.frame.columns)) for piece in table.pieces)

    first_row = replace(table.pieces[0], n_rows=1).read(table.frame.columns)
    with replacing(path) as stream:
        register_io_source(batches, schema=reduced(first_row).schema).sink_parquet(stream)


def _gather(
    table: TableFile, columns: Sequence[str | pl.Series], *, as_written: bool
) -> pl.DataFrame:
    assert table.cells
    names = [column for column in columns if isinstance(column, str)]
    found = {name: table.frame.get_column(name) for name in names}
    # Typed formats take the numbers and dates that were read, but never tidied words.
    untouched = [name for name in names if as_written or found[name].dtype == pl.String]
    found |= zip(untouched, table.cells.as_written(untouched), strict=True)
    return pl.DataFrame([found[c] if isinstance(c, str) else c for c in columns])


def _write_text(frame: pl.DataFrame, stream: IO[bytes], suffix: str, table: TableFile) -> None:
    # Cells copied from a CSV file stay exactly as they were, and so does its separator, which
    # may be what shows that commas are decimal marks.
    copied = table.format == "delimited"
    had_semicolons = table.cells and table.cells.separator == ";"
    separator = "\t" if suffix == ".tsv" else ";" if had_semicolons else ","
    for column in frame:
        if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration):
            raise InputError(
                f"Text cannot hold the column {column.name!r}; write .parquet instead."
            )
    names = _guarded(pl.Series(frame.columns, dtype=pl.String))
    columns = [column.alias("") for column in frame]
    if not copied:
        columns = [_guarded(c.cast(pl.String)) if _is_text(c) else c for c in columns]
    guarded = pl.DataFrame([c.alias(name) for c, name in zip(columns, names, strict=True)])
    # A lone missing cell would be an empty line, which readers skip.
    guarded.write_csv(stream, separator=separator, null_value='""' if frame.width == 1 else "")


def _is_text(column: pl.Series) -> bool:
    return column.dtype in (pl.String, pl.Categorical, pl.Enum)


def _guarded(texts: pl.Series) -> pl.Series:
    return texts.str.replace(f"^({FORMULA})", "'$1")


def _as_workbook(frame: pl.DataFrame) -> bytes:
    import xlsxwriter

    if frame.height > _SHEET_ROWS or frame.width > _SHEET_COLUMNS:
        raise InputError(
            f"A sheet holds {_SHEET_ROWS:,} rows and {_SHEET_COLUMNS:,} columns, and the table "
            f"has {frame.height:,} and {frame.width:,}; write .parquet or .csv instead."
        )
    # Not a context manager, which would go on to pack the book after Ctrl-C.
    packed = io.BytesIO()
    book = xlsxwriter.Workbook(packed, {"nan_inf_to_errors": True, "in_memory": True})
    sheet = book.add_worksheet()
    # Left alone, `write` would turn some strings into formulas and links.
    sheet.add_write_handler(str, lambda page, *cell: page.write_string(*cell))
    sheet.write_row(0, 0, frame.columns, book.add_format({"bold": True}))
    for at, column in enumerate(frame):
        cells = _for_sheet(column.alias(""))
        if cells.dtype == pl.String and (cells.str.len_chars() > _CELL_CHARACTERS).any():
            raise InputError(f"{column.name!r} is too long for a sheet's cells; write .csv.")
        style = _SHEET_STYLES.get(cells.dtype.base_type())
        sheet.write_column(1, at, cells, style and book.add_format({"num_format": style}))
    book.close()
    return packed.getvalue()


def _for_sheet(cells: pl.Series) -> pl.Series:
    """Values that a sheet would alter go in as text."""
    if cells.dtype.is_float():
        return cells.fill_nan(None)
    too_long = (
        cells.dtype.is_numeric() and (cells.cast(pl.Float64).abs() >= 10**_SHEET_DIGITS).any()
    )
    zoned = isinstance(cells.dtype, pl.Datetime) and cells.dtype.time_zone
    if too_long or zoned or _is_text(cells):
        return cells.cast(pl.String)
    if cells.dtype.is_nested() or cells.dtype == pl.Binary:
        raise InputError("A sheet cannot hold lists or bytes; write .parquet instead.")
    return cells
