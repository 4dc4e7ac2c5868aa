"""Write a table as text, Parquet or a workbook, with its cells as the input had them.

A file appears whole or not at all, and never in the place of an input.
"""

import bz2
import gzip
import io
import lzma
import os
import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

import polars as pl

from fewest.core.errors import InputError
from fewest.io.cells import FORMULA, columns_of, guarded
from fewest.io.reader import TableFile

# The higher levels take many times as long for a few percent.
_PACKERS: dict[str, Callable[[Any], Any]] = {
    ".gz": partial(gzip.compress, compresslevel=4, mtime=0),
    ".bz2": bz2.compress,
    ".xz": partial(lzma.compress, preset=1),
}
_TEXT = (".csv", ".tsv", ".txt")
_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS = 1_048_575, 16_384, 32_767
_SHEET_DIGITS = 15
_DAY = 86_400 * 10**9
_SHEET_STYLES = {pl.Date: "yyyy-mm-dd", pl.Datetime: "yyyy-mm-dd hh:mm:ss", pl.Time: "hh:mm:ss"}
_FIRST_SHEET_DAY = date(1900, 3, 1)  # Spreadsheets count a 29 February 1900, and no earlier years.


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


def check_destination(path: Path, protected: Sequence[Path]) -> None:
    """Refuse, before any work is done, a path that cannot or must not be written."""
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {str(path.parent)!r}; create it first.")
    if path.exists() and not path.is_file():
        raise InputError(f"{str(path)!r} is not a regular file; name a file to write.")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise InputError(f"{str(path)!r} is not writable; choose another path.")
    for other in protected:
        if other.is_dir() and path.resolve().is_relative_to(other.resolve()):
            raise InputError(f"{str(path)!r} is inside the folder that is read; write elsewhere.")
        exist = path.exists() and other.exists()
        if path.samefile(other) if exist else path.resolve() == other.resolve():
            raise InputError(f"Writing {str(path)!r} would replace a file in use; name another.")


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the path's place only once it is complete."""
    path = path.resolve()
    draft = path.with_name(f".fewest-{secrets.token_hex(6)}.part")
    try:
        with draft.open("xb") as stream:
            if path.exists():
                draft.chmod(path.stat().st_mode)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(path)
    except pl.exceptions.PolarsError as error:  # as which its Parquet writer reports a full disk
        raise InputError(
            f"{path.name} cannot be written ({str(error).splitlines()[0]})."
        ) from error
    finally:
        draft.unlink(missing_ok=True)


def write_table(
    destination: Path | IO[bytes], table: TableFile, columns: Sequence[str | pl.Series]
) -> None:
    """Write columns of `table`, given by name, and new ones. A stream gets CSV."""
    suffix = table_format(destination) if isinstance(destination, Path) else ".csv"
    gathered = dict(_gather(table, columns, to_text=suffix in _TEXT))
    # Written by polars, a closed pipe or a full disk would be an error like any other.
    content = io.BytesIO()
    if suffix == ".parquet":
        pl.DataFrame(gathered).write_parquet(content)
    elif suffix == ".xlsx":
        _write_workbook(gathered, content)
    else:
        _write_text(gathered, content, suffix, table)
    if not isinstance(destination, Path):
        destination.write(content.getbuffer())
        return
    pack = _PACKERS.get(destination.suffix.lower(), memoryview)
    with replacing(destination) as stream:
        stream.write(pack(content.getbuffer()))


def write_pieces(
    path: Path, table: TableFile, reduce: Callable[[pl.DataFrame], list[str | pl.Series]]
) -> None:
    """Write what `reduce` makes of each piece of a table on disk, holding few at a time."""

    def reduced(frame: pl.DataFrame) -> pl.DataFrame:
        columns = reduce(frame)
        return pl.DataFrame([frame.get_column(c) if isinstance(c, str) else c for c in columns])

    # polars joins files without holding them, but has no stable way to take frames one by one.
    with replacing(path) as stream, TemporaryDirectory(".part", ".fewest-", path.parent) as folder:
        parts = [Path(folder, str(at)) for at in range(len(table.pieces))]
        for part, piece in zip(parts, table.pieces, strict=True):
            reduced(piece.read(table.frame.columns)).write_parquet(part, compression="lz4")
        pl.scan_parquet(parts, glob=False, hive_partitioning=False).sink_parquet(stream)


def _gather(
    table: TableFile, columns: Sequence[str | pl.Series], *, to_text: bool
) -> Iterator[tuple[str, pl.Series]]:
    """Text copies text. Typed formats take the numbers and dates read, but never tidied words."""
    assert table.cells
    typed, is_copy = columns_of(table.frame), to_text and table.format == "delimited"
    for name in columns:
        if not isinstance(name, str):
            yield name.name, name
            continue
        cells, values = table.cells.columns[name], typed[name]
        # Without a semicolon or a second column, 1,125 would read back as a thousand.
        if is_copy and (len(columns) > 1 or table.spellings[name].get("decimal") != ","):
            yield name, cells
        elif cells.dtype == pl.String and _is_text(values):
            yield name, cells if to_text else cells.set(values.is_null(), None)
        else:
            yield name, values


def _write_text(
    columns: dict[str, pl.Series], stream: IO[bytes], suffix: str, table: TableFile
) -> None:
    # The separator may be what shows that commas in the copied cells are decimal marks.
    is_lone = len(columns) == 1
    had_semicolons = table.cells and table.cells.separator == ";" and not is_lone
    separator = "\t" if suffix == ".tsv" else ";" if had_semicolons else ","
    printed = {}
    for name, column in columns.items():
        cells = _printable(name, column)
        if _is_text(cells) and table.format != "delimited":
            cells = cells.cast(pl.String).str.replace(f"^({FORMULA})", "'$1")
        printed[guarded(name)] = cells
    # Bare, a lone missing cell would be an empty line, and a;b could pass for two cells.
    texts = [cells.cast(pl.String) for cells in printed.values() if is_lone and _is_text(cells)]
    others = "[,;|\t]".replace("" if is_lone else separator, "")
    may_split = any(each.str.contains(others).any() for each in [pl.Series(list(columns)), *texts])
    marks = {each.get("decimal") for each in table.spellings.values()}
    pl.DataFrame(printed).write_csv(
        stream,
        separator=separator,
        decimal_comma=separator == ";" and "." not in marks,
        null_value='""' if is_lone else "",
        time_format="%H:%M:%S%.f",
        quote_style="non_numeric" if may_split else "necessary",
    )


def _printable(name: str, cells: pl.Series) -> pl.Series:
    """A column in a type that text and sheets can hold."""
    if cells.dtype.is_nested():
        raise InputError(f"Column {name!r} holds lists or records; write .parquet instead.")
    if cells.dtype == pl.Duration:
        days = (nanoseconds := cells.dt.total_nanoseconds()) // _DAY
        clock = (nanoseconds - days * _DAY).cast(pl.Time).dt.to_string("%H:%M:%S%.f")
        return days.cast(pl.String) + " days " + clock
    return cells.bin.encode("hex") if cells.dtype == pl.Binary else cells


def _is_text(column: pl.Series) -> bool:
    return column.dtype in (pl.String, pl.Categorical, pl.Enum)


def _write_workbook(columns: dict[str, pl.Series], stream: IO[bytes]) -> None:
    import xlsxwriter

    frame = pl.DataFrame(columns)
    if frame.height > _SHEET_ROWS or frame.width > _SHEET_COLUMNS:
        raise InputError(
            f"A sheet holds {_SHEET_ROWS:,} rows and {_SHEET_COLUMNS:,} columns, and the table "
            f"has {frame.height:,} and {frame.width:,}; write .parquet or .csv instead."
        )
    # Not a context manager, which would go on to pack the book after Ctrl-C.
    book = xlsxwriter.Workbook(stream, {"nan_inf_to_errors": True, "in_memory": True})
    sheet = book.add_worksheet()
    # Left alone, `write` would turn some strings into formulas and links.
    sheet.add_write_handler(str, lambda page, *cell: page.write_string(*cell))
    sheet.write_row(0, 0, frame.columns, book.add_format({"bold": True}))
    for at, (name, column) in enumerate(columns.items()):
        cells = _for_sheet(_printable(name, column))
        if cells.dtype == pl.String and (cells.str.len_chars() > _CELL_CHARACTERS).any():
            raise InputError(f"{name!r} is too long for a sheet's cells; write .csv.")
        style = _SHEET_STYLES.get(cells.dtype.base_type())
        sheet.write_column(1, at, cells, style and book.add_format({"num_format": style}))
    book.close()


def _for_sheet(cells: pl.Series) -> pl.Series:
    """Values that a sheet would alter go in as text."""
    if cells.dtype.is_float():
        return cells.fill_nan(None)
    too_long = (
        cells.dtype.is_numeric() and (cells.cast(pl.Float64).abs() >= 10**_SHEET_DIGITS).any()
    )
    zoned = isinstance(cells.dtype, pl.Datetime) and cells.dtype.time_zone
    too_early = cells.dtype in (pl.Date, pl.Datetime) and (cells.dt.date() < _FIRST_SHEET_DAY).any()
    return cells.cast(pl.String) if too_long or zoned or too_early or _is_text(cells) else cells
