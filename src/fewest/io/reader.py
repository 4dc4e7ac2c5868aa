"""The one reader."""

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

import polars as pl

from fewest.core.errors import FewestWarning, InputError
from fewest.core.memory import fits_in_memory, require_memory
from fewest.io.cells import Cells, type_of, without_non_data_rows
from fewest.io.column_types.decide import with_types
from fewest.io.header import find_column
from fewest.io.options import ReadOptions
from fewest.io.parquet import Parquet, Piece
from fewest.io.source import Source

_COPIES_IN_A_JOB = 3


@dataclass(frozen=True)
class TableFile:
    """A file's typed table, and what the reader has to say about it."""

    name: str
    format: str
    header: list[str]  # Every column of the file; `frame` has those that were chosen.
    frame: pl.DataFrame
    notes: tuple[str, ...] = ()
    cells: Cells | None = None  # What was read, before typing. Only a writer needs it.
    pieces: tuple[Piece, ...] = ()  # If the rows stay on disk; `frame` then has none.

    @property
    def types(self) -> dict[str, str]:
        """How each column was typed."""
        return {column.name: type_of(column) for column in self.frame}


def read_table(
    path: str | PathLike[str],
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    header_row: int | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    missing: Sequence[str] | None = None,
    types: Mapping[str, str] | None = None,
    merge_case: Sequence[str] = (),
    labels: Sequence[str] = (),
) -> pl.DataFrame:
    """Read a CSV, TSV, Parquet, Excel or ARFF file, as the `fewest` command does.

    Messages name options as the command spells them: --date-order is `date_order` here, and
    --type is `types`.

    Parameters
    ----------
    path : path-like
        The file, a folder of Parquet files, or "-" for text on standard input. Text may be packed
        as .gz, .bz2, .xz or .zip.
    sheet : str, optional
        A workbook's sheet. By default, the first that holds a table.
    encoding : str, optional
        Needed only for text that is not UTF-8, UTF-16 or Windows-1252.
    separator : str, optional
        Needed only if it is not a comma, semicolon, tab or bar.
    header_row : int, optional
        The header's row, counting from 1, or 0 for none. By default, the first below any titles.
    decimal : {".", ","}, optional
        The decimal mark, for files that leave it in doubt.
    date_order : {"dmy", "mdy"}, optional
        How to read 01/02/2024, for columns that leave it in doubt.
    missing : sequence of str, optional
        The spellings of a missing value beside an empty cell, in place of the usual ones.
    types : mapping, optional
        Column name to "number", "text", "date" or "boolean". Cells that do not fit become missing.
    merge_case : sequence of str
        Columns in which values that differ only in case are one value.
    labels : sequence of str
        Columns of class labels: as `merge_case`, unless only one class would be left.

    Returns
    -------
    polars.DataFrame

    Raises
    ------
    InputError
        If the file is malformed or can be read in two ways. The message names the line or column.

    Warns
    -----
    FewestWarning
        For each judgement that the reader made, such as skipping a title.
    """
    options = ReadOptions(
        sheet=sheet,
        encoding=encoding,
        separator=separator,
        header_row=header_row,
        decimal=decimal,
        date_order=date_order,
        missing=None if missing is None else _listed(missing),
        types=types or {},
        merge_case=_listed(merge_case),
        labels=_listed(labels),
    )
    table = load_table(path, options)
    for note in table.notes:
        warnings.warn(note, FewestWarning, stacklevel=2)
    return table.frame


def load_table(
    path: str | PathLike[str],
    options: ReadOptions,
    choose: Callable[[list[str]], Iterable[str]] = list,
) -> TableFile:
    """Read the columns that `choose` picks from the header, keeping the notes for the caller."""
    source = Source.at(path)
    cells = _read_cells(source, options)
    by_name = {column.name: column for column in cells.columns}
    named = replace(
        options,
        types={find_column(n, by_name, "--type"): kind for n, kind in options.types.items()},
        merge_case=[find_column(name, by_name, "--merge-case") for name in options.merge_case],
        labels=[find_column(name, by_name, "--target") for name in options.labels],
    )
    typed = with_types(replace(cells, columns=[by_name[n] for n in choose(list(by_name))]), named)
    frame = pl.DataFrame(typed.columns)
    return TableFile(source.path.name, source.format, list(by_name), frame, typed.notes, cells)


def open_large_table(
    path: str | PathLike[str],
    options: ReadOptions,
    choose: Callable[[list[str]], Iterable[str]] = list,
    *,
    any_size: bool = False,
) -> TableFile | None:
    """Parquet that a job could not hold in memory, as stored and unread; else None."""
    if not is_parquet(path):
        return None
    location = Path(path).expanduser().absolute()
    parquet = Parquet.at(location)
    if not any_size and fits_in_memory(_COPIES_IN_A_JOB * parquet.n_bytes):
        return None
    if options.types or options.merge_case or options.missing is not None:
        raise InputError(
            "A table on a cluster is used as stored; leave out --type, --missing and --merge-case."
        )
    header = list(parquet.schema)
    frame = pl.DataFrame(schema={name: parquet.schema[name] for name in choose(header)})
    return TableFile(location.name, "parquet", header, frame, pieces=parquet.pieces)


def is_parquet(path: str | PathLike[str]) -> bool:
    """Whether a Parquet file or a folder is there."""
    location = Path(path).expanduser()
    return location.exists() and Source(location).format == "parquet"


def _read_cells(source: Source, options: ReadOptions) -> Cells:
    # Each format's library is loaded only for its own files.
    if source.format == "parquet":
        return _read_parquet(source)
    if source.format == "excel":
        from fewest.io.excel import read_excel

        return without_non_data_rows(read_excel(source.content(), options))
    text, notes = source.utf8(options.encoding)
    if source.format == "arff":
        from fewest.io.arff import read_arff

        cells = read_arff(text)
    else:
        from fewest.io.delimited.parse import read_delimited

        cells = read_delimited(text, options)
    return without_non_data_rows(replace(cells, notes=notes + cells.notes))


def _read_parquet(source: Source) -> Cells:
    parquet = Parquet.at(source.path)
    require_memory(parquet.n_bytes, "give it to the fewest command, or read it with Dask")
    frame = parquet.read()
    return Cells(frame.get_columns(), lambda row: f"row {row + 1}")


def _listed(names: Iterable[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)
