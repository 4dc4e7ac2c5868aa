"""Judge a column by its share of distinct values: discrete, continuous or an identifier."""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from fewest.data.levels import Coded, Kind, starts_of_runs
from fewest.data.values import Values

Nature = Literal["discrete", "continuous", "identifier"]

FEW_LEVELS = 10
MAX_CLASS_LEVELS = 30
_SHARE_OF_MEASUREMENTS = 0.05
_MAX_FRACTIONS = 256
_GLANCE = 32  # values


def nature_of(column: Coded, kind: Kind) -> Nature:
    """Identifiers and continuous columns tell rows apart whatever the target is."""
    if len(column.levels) <= FEW_LEVELS:
        return "discrete"
    return _nature_of_many(column.levels, int(np.count_nonzero(~column.gaps)), kind)


def judge_values(values: Values) -> Nature:
    """As `nature_of`. It spares coding text and measurements, which is slow with many levels."""
    if values.kind == "text":
        few = len(values.stored) <= FEW_LEVELS
        return (
            "discrete" if few else _nature_of_many(values.stored, int((~values.gaps).sum()), "text")
        )
    glance = values.measures[:: max(1, len(values.measures) // _GLANCE)]
    if len(set(glance[glance == glance].tolist())) <= _GLANCE // 2:
        return nature_of(values.coded, values.kind)
    ordered = values.ordered
    return _nature_of_many(ordered[starts_of_runs(ordered)], len(ordered), values.kind)


def surely_discrete(n_levels: int, n_rows: int) -> bool:
    """Whether whole numbers with at most this many levels, and no gaps, need no closer look."""
    return n_levels <= max(FEW_LEVELS, _SHARE_OF_MEASUREMENTS * n_rows)


def are_whole(levels: NDArray[Any]) -> bool:
    """Whether numbers of any dtype are all whole."""
    if levels.dtype.kind in "biu":
        return True
    if levels.dtype == object:
        return all(int(level) == level for level in levels)
    return levels.dtype.kind == "f" and bool((np.floor(levels) == levels).all())


def _nature_of_many(levels: NDArray[Any], n_present: int, kind: Kind) -> Nature:
    share, many = len(levels) / n_present, len(levels) > MAX_CLASS_LEVELS
    if kind == "text":
        # Below one half, so that a table pasted under itself keeps its identifier.
        return "identifier" if share >= (0.45 if many else 0.9) else "discrete"
    whole = kind == "number" and are_whole(levels)
    if whole and share >= 0.9 and int(levels[-1]) - int(levels[0]) < 1.1 * len(levels):
        return "identifier"  # a row number
    measured = share > (_SHARE_OF_MEASUREMENTS if many else 0.5) or (
        not whole and len(levels) > _MAX_FRACTIONS
    )
    return "continuous" if measured else "discrete"
