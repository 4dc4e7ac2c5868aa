"""The distinct values of a column, and each row's place among them."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Kind = Literal["number", "date", "boolean", "text"]

_ROWS_PER_COMPARISON = 256


@dataclass(frozen=True)
class Coded:
    """A column as positions in its sorted `levels`. A missing value has the code `len(levels)`."""

    codes: NDArray[np.intp]
    levels: NDArray[Any]

    @property
    def missing(self) -> NDArray[np.bool_]:
        return self.codes == len(self.levels)


def code_values(values: NDArray[Any]) -> Coded:
    """Code numbers or times, among which NaN and NaT are missing."""
    if len(values) and values.dtype.kind in "biuf" and (coded := _code_by_counting(values)):
        return coded
    missing = values != values
    if not missing.any():
        levels, codes = np.unique(values, return_inverse=True)
        return Coded(codes, levels)
    present = code_values(values[~missing])
    codes = np.full(len(missing), len(present.levels), dtype=np.intp)
    codes[~missing] = present.codes
    return Coded(codes, present.levels)


def code_distinct_objects(objects: NDArray[Any]) -> Coded:
    """Order objects that came in any order, so that the order of rows changes no code."""
    listed = objects.tolist()
    try:
        order = np.array(sorted(range(len(listed)), key=listed.__getitem__), np.intp)
    except TypeError:  # text beside numbers
        order = np.array(sorted(range(len(listed)), key=lambda place: repr(listed[place])))
    codes = np.empty_like(order)
    codes[order] = np.arange(len(order))
    return Coded(codes, objects[order])


def count_exceeded(values: NDArray[Any], thresholds: NDArray[Any]) -> NDArray[np.uint8]:
    """For each value, the sorted thresholds below it. On many rows, comparing beats searching."""
    if len(values) < _ROWS_PER_COMPARISON:
        return thresholds.searchsorted(values).astype(np.uint8)
    counts = np.zeros(len(values), dtype=np.uint8)
    for threshold in thresholds:
        counts += (values > threshold).view(np.uint8)
    return counts


def starts_of_runs(ordered: NDArray[Any]) -> NDArray[np.bool_]:
    """Which of these sorted values differ from the one before."""
    starts = np.ones(len(ordered), dtype=bool)
    starts[1:] = ordered[1:] != ordered[:-1]
    return starts


def keys_of(levels: NDArray[Any]) -> list[Any]:
    """Python's own values, except for times, of which it would drop the nanoseconds."""
    return list(levels) if levels.dtype.kind in "mM" else levels.tolist()


def shown(key: Any) -> Any:
    """A key as a Python value, if one holds it without loss."""
    if isinstance(key, np.datetime64 | np.timedelta64) and key.dtype.name.endswith("[ns]"):
        coarse = key.astype(f"{key.dtype.kind}8[us]")
        return coarse.item() if coarse == key else key
    return key.item() if isinstance(key, np.generic) else key


def _code_by_counting(values: NDArray[Any]) -> Coded | None:
    """Whole numbers in a narrow range need no sorting."""
    low, high = values.min().item(), values.max().item()
    if not (-(2**53) < low <= high < 2**53 and high - low <= 4 * len(values) + 256) or low % 1:
        return None
    whole = values.astype(np.intp)
    if values.dtype.kind == "f" and (whole != values).any():
        return None
    if low:
        whole -= int(low)
    used = np.zeros(int(high - low) + 1, dtype=bool)
    used[whole] = True
    levels = (used.nonzero()[0] + int(low)).astype(values.dtype)
    return Coded(whole if len(levels) == len(used) else (used.cumsum() - 1).take(whole), levels)
