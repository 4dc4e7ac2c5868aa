"""Where a table's bytes come from, and what format they are in."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import sys
import zipfile
import zlib
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import IO

import charset_normalizer

from fewest.core.errors import InputError, option
from fewest.core.memory import require_memory

MAX_TEXT_BYTES = 4 * 2**30
_PIECE_BYTES = 2**24
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_FORMATS = {".parquet": "parquet", ".pq": "parquet", ".arff": "arff"} | dict.fromkeys(
    (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "excel"
)


def _open_only_member(packed: IO[bytes]) -> IO[bytes]:
    archive = zipfile.ZipFile(packed)
    # macOS adds hidden files and a folder of metadata to every archive that it makes.
    files = [name for name in archive.namelist() if not re.search(r"(^|/)(\.\w|__MACOSX/|$)", name)]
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
        # pandas' manual names Parquet files after the compression inside them.
        name = Path(re.sub(r"(?<=\.parquet)\.(gzip|snappy|zstd?)$", "", self.path.name.lower()))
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
            return _unpacked(unpack(io.BytesIO(packed)))  # type: ignore[operator]
        except (OSError, EOFError, RuntimeError, lzma.LZMAError, zipfile.error, zlib.error) as e:
            raise InputError(f"{self.path.name} cannot be unpacked ({e}); get a new copy.") from e

    def utf8(self, encoding: str | None) -> tuple[bytes, tuple[str, ...]]:
        """The text in UTF-8 with no byte-order mark, and a note if its encoding is a guess."""
        content, notes = self.content(), tuple[str, ...]()
        if encoding is None and content.isascii():  # which is far quicker to see than to decode
            return content, notes
        if encoding is None:
            # With nothing to sample, the first that decodes the whole text wins. Judging by the
            # look of the words would take UTF-8 with a few symbols for Windows-1252.
            found = charset_normalizer.from_bytes(
                content, steps=1, chunk_size=0, cp_isolation=_ENCODINGS, preemptive_behaviour=False
            ).best()
            if found is None:
                raise InputError(
                    f"{self.path.name} does not look like UTF-8, UTF-16 or Windows-1252; give "
                    f"{option('encoding')}, or the suffix of its format."
                )
            encoding = found.encoding
            if encoding == "cp1252":
                notes = (
                    f"The text is read as Windows-1252, unless {option('encoding')} is given.",
                )
            if encoding == "utf_8":
                return content.removeprefix(codecs.BOM_UTF8), notes
        try:
            return content.decode(encoding).removeprefix("\ufeff").encode(), notes
        except (LookupError, UnicodeError) as error:
            raise InputError(
                f"{self.path.name} cannot be read as {encoding} ({error}); "
                f"check {option('encoding')}."
            ) from error


def _unpacked(stream: IO[bytes]) -> bytes:
    """A large content is first measured without being held."""
    if len(content := stream.read(MAX_TEXT_BYTES // 16)) < MAX_TEXT_BYTES // 16:
        return content
    _check_size(n_bytes := stream.seek(MAX_TEXT_BYTES + 1))
    stream.seek(0)
    return stream.read(n_bytes)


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
    require_memory(2 * n_bytes, "convert the file to Parquet")
