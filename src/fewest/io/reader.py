"""The one reader."""

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path

import polars as pl

from fewest.core.errors import FewestWarning, option
from fewest.core.memory import fits_in_memory, require_memory
from fewest.data.inference import MISSING_AMONG_VALUES, Spelling, propose_type, sample_of
from fewest.io.cells import Cells, ReadOptions, columns_of, frame_of, type_of
from fewest.io.column_types import with_types
from fewest.io.layout import find_column, folded, without_non_data_rows
from fewest.io.parquet import Piece, n_bytes, pieces_of, stored_index
from fewest.io.source import Source

Choice = Callable[[list[str]], Iterable[str]]
"""Picks the columns to read from a header."""

_COPIES_IN_A_JOB = 3


@dataclass(frozen=True)
class TableFile:
    """A file's typed table, and what the reader has to say about it."""

    name: str
    format: str
    header: list[str]  # Every column of the file; `frame` has those that were chosen.
    frame: pl.DataFrame
    notes: tuple[str, ...] = ()
    spellings: Mapping[str, Spelling] = field(default_factory=dict)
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
        The decimal mark, for columns that leave it in doubt.
    date_order : {"dmy", "mdy", "ymd"}, optional
        How to read 01/02/03, for columns that leave it in doubt.
    missing : sequence of str, optional
        The spellings of a missing value beside an empty cell, in place of the usual ones.
    types : mapping, optional
        Column name to "number", "text", "date", "time" or "boolean". Cells that do not fit become
        missing. Text that looks like another type comes as a categorical, so that it stays text.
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

    Examples
    --------
    >>> import pathlib, tempfile, fewest
    >>> path = pathlib.Path(tempfile.mkdtemp(), "orders.csv")
    >>> _ = path.write_text("zip;price\\n01067;1.234,50\\n80331;n/a\\n")
    >>> fewest.read_table(path).rows()
    [('01067', 1234.5), ('80331', None)]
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


def load_table(path: str | PathLike[str], options: ReadOptions, choose: Choice = list) -> TableFile:
    """Read the columns that `choose` picks from the header, keeping the notes for the caller."""
    source = Source.at(path)
    if source.format == "parquet":
        unread = open_parquet(source.path, options, choose)
        header, pieces = unread.header, unread.pieces
        require_memory(n_bytes(pieces), "give it to the fewest command, or read it with Dask")
        frame = pl.concat(piece.read(unread.frame.columns) for piece in pieces)
        cells = Cells(columns_of(frame), lambda row: f"row {row + 1}", unread.notes)
    else:
        cells = _read_cells(source, options)
        header = list(cells.columns)
        cells = replace(cells, columns={name: cells.columns[name] for name in choose(header)})

    known = dict.fromkeys(header)
    options = replace(
        options,
        types={find_column(n, known, option("types")): kind for n, kind in options.types.items()},
        merge_case=[find_column(name, known, option("merge_case")) for name in options.merge_case],
        labels=[find_column(name, known, option("labels")) for name in options.labels],
        fitted={find_column(n, known, "The result"): each for n, each in options.fitted.items()},
    )
    typed = with_types(cells, options)
    for name in {*cells.declared, *options.types}.intersection(typed.columns):
        typed.columns[name] = staying_text(typed.columns[name])
    about = source.path.name, source.format, header
    return TableFile(*about, frame_of(typed.columns), typed.notes, typed.spellings, cells)


def open_parquet(path: Path, options: ReadOptions, choose: Choice) -> TableFile:
    """Parquet as it is stored, with no row read, and without an index that no option names."""
    pieces = pieces_of(path.expanduser().absolute())
    schema = pieces[0].schema
    wanted = set(map(folded, (*options.wanted, *options.types, *options.labels)))
    unused = [name for name in stored_index(pieces[0].path) if folded(name) not in wanted]
    notes = tuple(
        f"Column {name!r} is left out as a stored index, unless {option('types')} names it."
        for name in unused
        if not name.startswith("__")
    )
    header = [name for name in schema if name not in unused]
    frame = pl.DataFrame(schema={name: schema[name] for name in choose(header)})
    return TableFile(path.absolute().name, "parquet", header, frame, notes, pieces=pieces)


def stays_on_disk(path: str | PathLike[str], *, any_size: bool = False) -> bool:
    """Whether Parquet is there, a file or a folder, that a job could not hold in memory."""
    location = Path(path).expanduser()
    if not location.exists() or Source(location).format != "parquet":
        return False
    return any_size or not fits_in_memory(_COPIES_IN_A_JOB * n_bytes(pieces_of(location)))


def _read_cells(source: Source, options: ReadOptions) -> Cells:
    keep_empty = bool(options.fitted)
    # Each format's library is loaded only for its own files.
    if source.format == "excel":
        from fewest.io.excel import read_excel

        return without_non_data_rows(read_excel(source, options), keep_empty=keep_empty)
    text, notes = source.utf8(options.encoding)
    if source.format == "arff":
        from fewest.io.arff import read_arff

        cells = read_arff(text, options)
    else:
        from fewest.io.delimited import read_delimited

        cells = without_non_data_rows(read_delimited(text, options), keep_empty=keep_empty)
    return replace(cells, notes=notes + cells.notes)


def staying_text(cells: pl.Series) -> pl.Series:
    """Jobs read a frame's text as the numbers or dates that it spells, but not its categories."""
    if cells.dtype != pl.String or propose_type(sample_of(cells, MISSING_AMONG_VALUES)) == "text":
        return cells
    return cells.cast(pl.Categorical)


def _listed(names: Iterable[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)
