"""Write a file whole or not at all, and never over an input."""

import os
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from fewest.core.errors import InputError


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
    finally:
        draft.unlink(missing_ok=True)
