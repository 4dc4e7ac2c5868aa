"""Refuse at once what cannot fit in memory, rather than be killed later."""

from fewest.core.errors import InputError

_SURELY_FITS = 2**28


def fits_in_memory(n_bytes: float) -> bool:
    if n_bytes <= _SURELY_FITS:
        return True
    import psutil

    return bool(n_bytes <= psutil.virtual_memory().available)


def require_memory(n_bytes: float, remedy: str = "pass a Dask frame, or fewer rows") -> None:
    if not fits_in_memory(n_bytes):
        raise InputError(f"This needs about {n_bytes / 1e9:,.1f} GB, more than is free; {remedy}.")
