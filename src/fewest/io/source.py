"""Where a table's bytes come from, and what format they are in."""

import bz2
import codecs
import gzip
import io
import lzma
import sys
import zipfile
import zlib
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import IO

import charset_normalizer

from fewest.core.errors import InputError

MAX_TEXT_BYTES = 4 * 2**30
_PIECE_BYTES = 2**24
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_FORMATS = {".parquet": "parquet", ".pq": "parquet", ".arff": "arff"} | dict.fromkeys(
    (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "excel"
)


def _open_only_member(packed: IO[bytes]) -> IO[bytes]:
    archive = zipfile.ZipFile(packed)
    # macOS adds a folder of metadata to every archive that it makes.
    members = [name for name in archive.namelist() if not name.startswith("__MACOSX/")]
    files = [name for name in members if not name.endswith("/")]
    if len(files) != 1:
        raise InputError(f"The archive holds {len(files)} files; unpack the one to read.")
    return archive.open(files[0])


_UNPACKERS = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open, ".zip": _open_only_member}


@dataclass(frozen=True)
class Source:
    """A file, a folder of Parquet files, or the bytes of a pipe."""

    path: Path
    piped: bytes | None = None

    @classmethod
    def at(cls, location: str | PathLike[str]) -> "Source":
        """The file at a path, or standard input for "-"."""
        if location == "-":
            return cls(Path("standard input"), _read_within_limit(sys.stdin.buffer))
        path = Path(location).expanduser()
        if not path.exists():
            raise InputError(f"There is no file {str(path)!r}; check the path.")
        if path.is_file() or path.is_dir():
            return cls(path)
        with path.open("rb") as pipe:
            return cls(path, _read_within_limit(pipe))

    @property
    def format(self) -> str:
        """One of "parquet", "excel", "arff" and "delimited"."""
        if self.piped is None and self.path.is_dir():
            return "parquet"
        name = Path(self.path.name.lower())
        unpacked = name.with_suffix("") if name.suffix in _UNPACKERS else name
        return _FORMATS.get(unpacked.suffix, "delimited")

    def content(self) -> bytes:
        """The bytes, unpacked."""
        if self.piped is not None:
            return self.piped
        _check_size(self.path.stat().st_size)
        packed = self.path.read_bytes()
        unpack = _UNPACKERS.get(self.path.suffix.lower())
        if unpack is None:
            return packed
        try:
            return _read_within_limit(unpack(io.BytesIO(packed)))  # type: ignore[operator]
        except (OSError, EOFError, RuntimeError, lzma.LZMAError, zipfile.error, zlib.error) as e:
            raise InputError(f"{self.path.name} cannot be unpacked ({e}); get a new copy.") from e

    def utf8(self, encoding: str | None) -> tuple[bytes, tuple[str, ...]]:
        """The text in UTF-8 with no byte-order mark, and a note if its encoding is a guess."""
        content, notes = self.content(), tuple[str, ...]()
        if encoding is None:
            # With nothing to sample, the first that decodes the whole text wins. Judging by the
            # look of the words would take UTF-8 with a few symbols for Windows-1252.
            found = charset_normalizer.from_bytes(
                content, steps=1, chunk_size=0, cp_isolation=_ENCODINGS, preemptive_behaviour=False
            ).best()
            if found is None:
                raise InputError(
                    f"{self.path.name} does not look like UTF-8, UTF-16 or Windows-1252; name its "
                    "encoding with --encoding, or give it the suffix of its format."
                )
            encoding = found.encoding
            if encoding == "cp1252":
                notes = ("The text is read as Windows-1252; --encoding names another.",)
            if encoding == "utf_8":
                return content.removeprefix(codecs.BOM_UTF8), notes
        try:
            return content.decode(encoding).removeprefix("\ufeff").encode(), notes
        except (LookupError, UnicodeError) as error:
            raise InputError(
                f"{self.path.name} cannot be read as {encoding} ({error}); check --encoding."
            ) from error


def _read_within_limit(stream: IO[bytes]) -> bytes:
    held = io.BytesIO()
    while piece := stream.read(_PIECE_BYTES):
        held.write(piece)
        _check_size(held.tell())
    return held.getvalue()


def _check_size(n_bytes: int) -> None:
    if n_bytes > MAX_TEXT_BYTES:
        raise InputError(
            f"The file holds more than the limit of {MAX_TEXT_BYTES / 2**30:g} GiB; "
            "convert it to Parquet."
        )
