"""Judge a column by its share of distinct values: discrete, continuous or an identifier."""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from fewest.tables.levels import Coded, Kind

Nature = Literal["discrete", "continuous", "identifier"]

FEW_LEVELS = 10
MAX_CLASS_LEVELS = 30
_SHARE_OF_MEASUREMENTS = 0.05
_MAX_FRACTIONS = 256


def nature_of(column: Coded, kind: Kind) -> Nature:
    """Identifiers and continuous columns tell rows apart whatever the target is."""
    n_levels = len(column.levels)
    if n_levels <= FEW_LEVELS:
        return "discrete"
    share = n_levels / np.count_nonzero(~column.gaps)
    many = n_levels > MAX_CLASS_LEVELS
    if kind == "text":
        # Below one half, so that a table pasted under itself keeps its identifier.
        return "identifier" if share >= (0.45 if many else 0.9) else "discrete"
    whole = kind == "number" and are_whole(column.levels)
    if whole and share >= 0.9 and int(column.levels[-1]) - int(column.levels[0]) < 1.1 * n_levels:
        return "identifier"  # a row number
    measured = share > (_SHARE_OF_MEASUREMENTS if many else 0.5) or (
        not whole and n_levels > _MAX_FRACTIONS
    )
    return "continuous" if measured else "discrete"


def surely_discrete(n_levels: int, n_rows: int) -> bool:
    """Whether whole numbers with at most this many levels, and no gaps, need no closer look."""
    return n_levels <= max(FEW_LEVELS, _SHARE_OF_MEASUREMENTS * n_rows)


def surely_continuous(some: NDArray[np.float64]) -> bool:
    """Whether some of a column's numbers show a measurement, which spares coding them all."""
    levels = np.unique(some[~np.isnan(some)])
    return len(levels) > _MAX_FRACTIONS and not are_whole(levels)


def are_whole(levels: NDArray[Any]) -> bool:
    """Whether numbers of any dtype are all whole."""
    if levels.dtype.kind in "biu":
        return True
    return levels.dtype.kind in "fO" and bool((levels.astype(float) % 1 == 0).all())


def quantile_edges(numbers: NDArray[np.float64], n_bins: int) -> NDArray[np.float64]:
    """The upper ends of all but the last of up to `n_bins` bins of about equal counts."""
    ordered = np.sort(numbers)
    ordered = ordered[: np.searchsorted(ordered, np.nan)]
    if len(ordered) == 0:
        return ordered
    edges = np.unique(ordered[(np.arange(1, n_bins) * len(ordered) - 1) // n_bins])
    if len(edges) and edges[-1] == ordered[-1]:
        # A common maximum gets a bin of its own instead of swallowing the values below it.
        edges = np.unique(np.append(edges[:-1], ordered[ordered < ordered[-1]][-1:]))
    return edges


def bin_numbers(numbers: NDArray[np.float64], edges: NDArray[np.float64]) -> NDArray[Any]:
    """Each number's bin, from 0 to `len(edges)`; gaps get the code after that."""
    bins = np.isnan(numbers) * np.uint8(len(edges) + 1)
    for edge in edges:  # for a few edges, far quicker than a binary search
        bins += numbers > edge
    return bins
