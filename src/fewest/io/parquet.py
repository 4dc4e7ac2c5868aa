"""A Parquet file, or a folder of them, as pieces that can be read one at a time."""

import base64
import json
import os
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import polars as pl

from fewest.core.errors import InputError
from fewest.io.cells import columns_of, frame_of

_PIECE_CELLS = 20_000_000
_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,17}")
_HIVE_MISSING = "__HIVE_DEFAULT_PARTITION__"
_LOGGED = {"_delta_log": "Delta Lake", ".hoodie": "Hudi", "metadata/*.metadata.json": "Iceberg"}
_PERIODS = {"Y-DEC": "y", "A-DEC": "y", "Q-DEC": "q", "M": "mo", "D": "d", "h": "h", "min": "m"}


@dataclass(frozen=True)
class Piece:
    """Some rows of one file. `from_path` holds the columns that folders such as year=2024 add."""

    path: Path
    first: int
    n_rows: int
    from_path: dict[str, str | None]
    schema: dict[str, pl.DataType]

    def read(self, columns: Sequence[str]) -> pl.DataFrame:
        with _readable(self.path):
            added = {name: pl.lit(value) for name, value in self.from_path.items()}
            rows = _scan(self.path).slice(self.first, self.n_rows).with_columns(**added)
            # By position, since polars takes some names for patterns.
            places = {name: place for place, name in enumerate(rows.collect_schema())}
            found = columns_of(rows.select(pl.nth([places[name] for name in columns])).collect())
            return frame_of({name: found[name].cast(self.schema[name]) for name in columns})


def pieces_of(path: Path) -> tuple[Piece, ...]:
    """From the footers of a file, or of a folder's files. All the pieces share one schema."""
    files = _files_in(path) if path.is_dir() else [path]
    schema: dict[str, pl.DataType] = {}
    pieces = list[Piece]()
    in_paths = [dict(_path_columns(file.relative_to(path))) for file in files]
    texts = {k for each in in_paths for k, v in each.items() if v and not _WHOLE.fullmatch(v)}
    for file, in_path in zip(files, in_paths, strict=True):
        with _readable(file):
            stored = dict(_scan(file).collect_schema())
            n_rows = _scan(file).select(pl.len()).collect().item()
        added = {name: value for name, value in in_path.items() if name not in stored}
        types = stored | {name: pl.String() if name in texts else pl.Int64() for name in added}
        schema |= _merged(schema or types, types, file)
        step = max(1, _PIECE_CELLS // max(1, len(stored)))
        starts = range(0, n_rows, step)
        pieces += (Piece(file, at, min(step, n_rows - at), added, schema) for at in starts)
    if not pieces:
        raise InputError("The file has no rows of data.")
    return tuple(pieces)


def n_bytes(pieces: Sequence[Piece]) -> int:
    """About what a table takes in memory, where jobs widen small numbers."""
    row = sum(24 if dtype == pl.String else 8 for dtype in pieces[0].schema.values())
    return row * sum(piece.n_rows for piece in pieces)


def stored_index(file: Path) -> list[str]:
    """The columns in which pandas or Dask stored a frame's index."""
    return [name for name in _from_pandas(file, "index_columns") if isinstance(name, str)]


def _from_pandas(file: Path, key: str) -> list[Any]:
    return json.loads(pl.read_parquet_metadata(file).get("pandas", "{}")).get(key, [])


def _scan(path: Path) -> pl.LazyFrame:
    arrow = base64.b64decode(pl.read_parquet_metadata(path).get("ARROW:schema", ""))
    if re.search(rb"[-+]\d\d:\d\d\0", arrow):  # Without this, polars panics at a zone like +05:30.
        os.environ["POLARS_IGNORE_TIMEZONE_PARSE_ERROR"] = "1"
    with warnings.catch_warnings(action="ignore"):  # of logical types, which `_plain` handles
        rows = pl.scan_parquet(path, glob=False, hive_partitioning=False)
        types = enumerate(rows.collect_schema().items())
    in_pandas = {c.get("field_name"): c.get("numpy_type") for c in _from_pandas(path, "columns")}
    plain = {name: _plain(pl.nth(at), t, in_pandas.get(name) or "") for at, (name, t) in types}
    return rows.with_columns(each.alias(name) for name, each in plain.items() if each is not None)


def _plain(column: pl.Expr, dtype: pl.DataType, in_pandas: str) -> pl.Expr | None:
    """A column in a type that any job and any format can take, if it is not in one."""
    if isinstance(dtype, pl.Datetime) and (dtype.time_zone or " ")[0] in "+-":
        return column.dt.convert_time_zone("UTC")
    stored = column.ext.storage() if isinstance(dtype, pl.BaseExtension) else column
    if in_pandas.startswith("period[") and (unit := _PERIODS.get(in_pandas[7:-1])):
        epoch = pl.datetime(1970, 1, 1) if unit in ("h", "m") else pl.date(1970, 1, 1)
        return epoch.dt.offset_by(stored.cast(pl.String) + unit)
    if closed := re.fullmatch(r"interval\[.*, (\w+)\]", in_pandas):
        form = {"right": "({}, {}]", "left": "[{}, {})", "both": "[{}, {}]", "neither": "({}, {})"}
        return pl.format(form[closed[1]], stored.struct.field("left"), stored.struct.field("right"))
    return None if stored is column else stored


def _files_in(folder: Path) -> list[Path]:
    """In natural order, so that part.10 follows part.9, and without writers' hidden files."""
    for log, kind in _LOGGED.items():
        if any(folder.glob(log)):
            raise InputError(
                f"The folder {str(folder)!r} is a {kind} table, whose files also hold deleted "
                "rows; export it to plain Parquet."
            )
    files = [
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in (".parquet", ".pq") and path.is_file()
        if not any(part.startswith((".", "_")) for part in path.relative_to(folder).parts)
    ]
    if not files:
        raise InputError(f"The folder {str(folder)!r} has no .parquet files; name one file in it.")
    return sorted(files, key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(20), str(path)))


def _path_columns(relative: Path) -> Iterator[tuple[str, str | None]]:
    for folder in relative.parts[:-1]:
        name, equals, value = map(unquote, folder.partition("="))
        if equals:
            yield name, None if value in ("", _HIVE_MISSING) else value


def _merged(
    before: dict[str, pl.DataType], types: dict[str, pl.DataType], file: Path
) -> dict[str, pl.DataType]:
    """A column that holds only nulls in some files takes the type that it has in the others."""
    for name in before | types:
        old, new = before.get(name, "absent"), types.get(name, "absent")
        if old != new and (pl.Null not in (old, new) or name not in before.keys() & types):
            raise InputError(
                f"Column {name!r} is {new} in {file.name} but {old} in the files before it; "
                "write all files with one schema."
            )
    return {name: types[name] if old == pl.Null else old for name, old in before.items()}


@contextmanager
def _readable(path: Path) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        reason = str(error).splitlines()[0]
        raise InputError(
            f"The Parquet file {path.name} cannot be read ({reason}); get a new copy."
        ) from error
