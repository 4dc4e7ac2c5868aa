"""Give one code to real values that differ only by rounding."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewest.data.levels import Coded
from fewest.data.roles import are_whole

_FEW = 8  # values
_BEYOND_CHANCE = 3
_MAX_DECIMALS = 6
_LEAST_SHARE_ROUNDED = 0.05
# Shares of the usual step between neighbouring values. By chance, as large a share is that short.
_CLOSE = (0.1, 0.01, 0.001)


def unrounded(coded: Coded) -> Coded:
    """The column as it is, unless it holds values at two precisions."""
    levels = coded.levels
    if levels.dtype.kind != "f" or len(levels) <= _FEW or are_whole(levels):
        return coded
    with np.errstate(all="ignore"):
        is_same = (np.diff(_at_fewest_decimals(levels)) == 0) | _are_close(levels)
    if not is_same.any():
        return coded
    is_first = np.r_[True, ~is_same, True]  # the last stands for missing values
    return Coded((is_first.cumsum() - 1)[coded.codes], levels[is_first[:-1]])


def _at_fewest_decimals(levels: NDArray[Any]) -> NDArray[Any]:
    """Round all the values as some were: far more end at that decimal than one before or after."""
    counts = [int((levels.round(d) == levels).sum()) for d in range(_MAX_DECIMALS + 2)]
    least = _FEW + _LEAST_SHARE_ROUNDED * len(levels)
    for decimals in range(1, _MAX_DECIMALS + 1):
        shorter, within, longer = counts[decimals - 1 : decimals + 2]
        if within > max(least, _BEYOND_CHANCE * max(shorter, longer - within)):
            return levels.round(decimals)
    return levels


def _are_close(levels: NDArray[Any]) -> NDArray[np.bool_]:
    """The steps that are far shorter than those on both sides, if too many are for chance."""
    padded = np.pad(levels, _FEW, mode="reflect", reflect_type="odd")
    spans = padded[_FEW:] - padded[:-_FEW]
    steps = np.diff(levels) * _FEW / np.minimum(spans[: len(levels) - 1], spans[_FEW + 1 :])
    for share in _CLOSE:
        if np.count_nonzero(steps < share) > _BEYOND_CHANCE * share * len(steps) + _FEW:
            return np.less(steps, share)
    return np.zeros(len(steps), dtype=bool)
