"""A Parquet file, or a folder of them, as pieces that can be read one at a time."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from fewest.core.errors import InputError

_PIECE_CELLS = 20_000_000
_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,17}")
_HIVE_GAP = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class Piece:
    """Some rows of one file. `from_path` holds the columns that folders such as year=2024 add."""

    path: Path
    first: int
    n_rows: int
    from_path: dict[str, tuple[str | None, pl.DataType]]

    def scan(self, columns: Sequence[str]) -> pl.LazyFrame:
        added = {name: pl.lit(value).cast(dtype) for name, (value, dtype) in self.from_path.items()}
        rows = _scan(self.path).slice(self.first, self.n_rows).with_columns(**added)
        # By position, since polars takes some names for patterns.
        places = {name: place for place, name in enumerate(rows.collect_schema())}
        return rows.select(pl.nth([places[name] for name in columns]))

    def read(self, columns: Sequence[str]) -> pl.DataFrame:
        with _readable(self.path):
            return self.scan(columns).collect()


@dataclass(frozen=True)
class Parquet:
    """What the files' footers say. No row has been read."""

    schema: dict[str, pl.DataType]
    pieces: tuple[Piece, ...]

    @classmethod
    def at(cls, path: Path) -> "Parquet":
        files = _files_in(path) if path.is_dir() else [path]
        schemas, pieces = [], list[Piece]()
        in_paths = [dict(_path_columns(file.relative_to(path))) for file in files]
        texts = {k for each in in_paths for k, v in each.items() if v and not _WHOLE.fullmatch(v)}
        for file, in_path in zip(files, in_paths, strict=True):
            with _readable(file):
                stored = dict(_scan(file).collect_schema())
                n_rows = _scan(file).select(pl.len()).collect().item()
            types: dict[str, pl.DataType] = {
                k: pl.String() if k in texts else pl.Int64() for k in in_path if k not in stored
            }
            added = {name: (in_path[name], dtype) for name, dtype in types.items()}
            schemas.append(stored | types)
            _check_alike(schemas[0], schemas[-1], files[0], file)
            step = max(1, _PIECE_CELLS // max(1, len(stored)))
            pieces += (
                Piece(file, at, min(step, n_rows - at), added) for at in range(0, n_rows, step)
            )
        if not pieces:
            raise InputError("The file has no rows of data.")
        return cls(schemas[0], tuple(pieces))

    @property
    def n_bytes(self) -> int:
        """About what the table takes in memory, where jobs widen small numbers."""
        row = sum(24 if dtype == pl.String else 8 for dtype in self.schema.values())
        return row * sum(piece.n_rows for piece in self.pieces)

    def read(self) -> pl.DataFrame:
        return pl.concat([piece.read(list(self.schema)) for piece in self.pieces])


def _scan(path: Path) -> pl.LazyFrame:
    return pl.scan_parquet(path, glob=False, hive_partitioning=False)


def _files_in(folder: Path) -> list[Path]:
    """In natural order, so that part.10 follows part.9, and without writers' hidden files."""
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
            yield name, None if value in ("", _HIVE_GAP) else value


def _check_alike(
    first: dict[str, pl.DataType], other: dict[str, pl.DataType], first_file: Path, file: Path
) -> None:
    for name in first | other:
        if first.get(name) != other.get(name):
            raise InputError(
                f"Column {name!r} is {first.get(name, 'absent')} in {first_file.name} but "
                f"{other.get(name, 'absent')} in {file.name}; write all files with one schema."
            )


@contextmanager
def _readable(path: Path) -> Iterator[None]:
    try:
        yield
    except pl.exceptions.PolarsError as error:
        reason = str(error).splitlines()[0]
        raise InputError(
            f"The Parquet file {path.name} cannot be read ({reason}); get a new copy."
        ) from error
