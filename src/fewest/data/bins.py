"""Cut a measurement into quantile bins, whose edges keep the column's own type."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewest.data.levels import count_exceeded, shown, starts_of_runs
from fewest.data.values import Values


def quantile_edges(ordered: NDArray[Any], n_bins: int) -> NDArray[Any]:
    """The upper ends of all but the last of up to `n_bins` bins of about equal counts."""
    edges = ordered[(np.arange(1, n_bins) * len(ordered) - 1) // n_bins]
    if edges[-1] == ordered[-1]:
        # A common maximum gets a bin of its own instead of swallowing the values below it.
        below = ordered[ordered < ordered[-1]]
        edges = np.concatenate([edges[edges < ordered[-1]], below[-1:]])
    return edges[starts_of_runs(edges)]


def edge_after(levels: NDArray[Any], code: int) -> Any:
    """A cut between a level and the next: among floats, a round number near the middle."""
    low, high = levels[code : code + 2]
    if levels.dtype.kind != "f":
        return low
    choices = (low.dtype.type(f"{low / 2 + high / 2:.{digits}g}") for digits in range(1, 18))
    return next((edge for edge in choices if low < edge < high), low)


def bin_values(values: Values, edges: NDArray[Any]) -> NDArray[np.uint8]:
    """Each row's bin, from 0 to `len(edges)`; missing values get the code after that."""
    measures, missing = values.measures, len(edges) + 1
    bins = count_exceeded(*equally_precise(measures, edges))
    bins[measures != measures] = missing
    return values.spread(bins, missing)


def are_comparable(one: NDArray[Any], other: NDArray[Any]) -> bool:
    """Whether both hold dates, or durations, or plain numbers."""
    kinds = {one.dtype.kind, other.dtype.kind}
    return len(kinds) == 1 or kinds.isdisjoint("mM")


def equally_precise(one: NDArray[Any], other: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Round floats or times to the coarser type, in which a value equals its rounded copy."""
    if one.dtype == other.dtype or one.dtype.kind + other.dtype.kind not in ("ff", "MM", "mm"):
        return one, other
    coarser = one.dtype if np.can_cast(one.dtype, other.dtype) else other.dtype
    with np.errstate(over="ignore"):
        return one.astype(coarser, copy=False), other.astype(coarser, copy=False)


def bin_text(edges: NDArray[Any], code: int) -> str | None:
    """A bin in words; None for missing values."""
    if code > len(edges):
        return None
    ends = edge_texts(edges)
    above = [f"over {ends[code - 1]}"] if code else []
    return ", ".join(above + [f"up to {end}" for end in ends[code : code + 1]]) or "known"


def edge_texts(edges: NDArray[Any]) -> list[str]:
    """In full, since a rounded edge would put some rows on its wrong side."""
    if edges.dtype.kind == "M":
        return np.datetime_as_string(edges, unit="auto").tolist()
    is_float = edges.dtype.kind == "f"
    return [str(edge).removesuffix(".0") if is_float else str(shown(edge)) for edge in edges]
