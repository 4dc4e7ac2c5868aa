"""Refuse at once what cannot fit in memory, rather than be killed later."""

from contextlib import suppress
from pathlib import Path

from fewest.core.errors import InputError

_SURELY_FITS = 2**28
# A container's limit, in the second and first versions of cgroups. psutil sees only the host.
_CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def fits_in_memory(n_bytes: float) -> bool:
    return n_bytes <= _SURELY_FITS or n_bytes <= free_memory()


def free_memory() -> int:
    """The bytes that the machine, the container and the limit on address space all leave."""
    import psutil

    process = psutil.Process()
    used, free = process.memory_info(), [psutil.virtual_memory().available]
    for path in _CGROUP_LIMITS:
        with suppress(OSError, ValueError):  # There is none, or it says "max".
            free.append(int(Path(path).read_text()) - used.rss)
    if hasattr(process, "rlimit") and (limit := process.rlimit(psutil.RLIMIT_AS)[0]) > 0:
        free.append(limit - used.vms)
    return min(free)


def require_memory(n_bytes: float, remedy: str = "pass a Dask frame, or fewer rows") -> None:
    if not fits_in_memory(n_bytes):
        raise InputError(f"This needs about {n_bytes / 1e9:,.1f} GB, more than is free; {remedy}.")
