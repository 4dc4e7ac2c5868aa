"""How many rows the search sees, in how many folds, and in what blocks the rest follow."""

from collections.abc import Sequence
from math import ceil

import numpy as np

from fewest.core.run import Deadline
from fewest.data.target import Target

_SAMPLE_ROWS, _MAX_SAMPLE_ROWS, _MAX_SAMPLE_CELLS = 10_000, 100_000, 4e7
_SAMPLE_ROWS_PER_COLUMN, _SAMPLE_ROWS_PER_CLASS = 100, 200
# Each step works out every class's chance on every row, so many classes get fewer rows each.
_MAX_CLASS_CELLS = 4e6
# A fold should train on this many rows, and as many for each column, where the table has them.
_TRAINING_ROWS, _TRAINING_ROWS_PER_COLUMN = 1000, 50
_MAX_FOLDS, _HELD_OUT_ROWS = 5, 8
# Where each fit is costly, only some folds are held out: with many classes, for this many rows.
_COSTLY_CELLS, _COSTLY_CLASSES, _COSTLY_JURY = 2e6, 5, 500
_FLOPS_PER_SECOND = 5e10


def sample_size(targets: Sequence[Target], n_columns: int) -> int:
    """The rows to search: enough for the columns and for the rarest class."""
    n_rows = len(targets[0].values)
    counts = [np.bincount(target.values) for target in targets if target.classes is not None]
    rarest = min((count[count > 0].min() for count in counts), default=n_rows)
    affordable = _MAX_CLASS_CELLS / max(1, sum(map(len, counts)))
    for_classes = min(_SAMPLE_ROWS_PER_CLASS * n_rows / rarest, affordable)
    wanted = max(_SAMPLE_ROWS, _SAMPLE_ROWS_PER_COLUMN * n_columns, for_classes)
    return int(min(wanted, most_rows(n_columns)))


def most_rows(n_columns: int) -> int:
    """The most that a whole model is fitted to. Further rows only turn its directions."""
    return int(min(_MAX_SAMPLE_ROWS, _MAX_SAMPLE_CELLS / n_columns))


def model_size(n_rows: int, n_columns: int) -> int:
    """The rows to which the finish fits the whole model."""
    size = most_rows(n_columns)
    return n_rows if n_rows <= 1.5 * size else size


def fold_counts(n_rows: int, n_columns: int, n_classes: int) -> tuple[int, int]:
    """The number of folds to deal, and how many of them to hold out in turn."""
    needed = max(_TRAINING_ROWS, _TRAINING_ROWS_PER_COLUMN * n_columns)
    enough = (k for k in range(2, _MAX_FOLDS) if n_rows * (k - 1) >= 0.95 * needed * k)
    n_folds = next(enough, int(np.clip(n_rows // _HELD_OUT_ROWS, 2, _MAX_FOLDS)))
    if n_rows * n_columns <= _COSTLY_CELLS and n_classes <= _COSTLY_CLASSES:
        return n_folds, n_folds
    least = 2 if n_rows * n_columns > _COSTLY_CELLS else ceil(_COSTLY_JURY * n_folds / n_rows)
    return n_folds, int(np.clip(least, 2, n_folds))


def has_time(deadline: Deadline, flops: float) -> bool:
    """Whether to begin linear algebra that cannot be interrupted."""
    return flops / _FLOPS_PER_SECOND <= deadline.remaining


def whitening_flops(n_rows: int, n_columns: int) -> float:
    """Of the covariance, its decomposition, and turning the rows."""
    side = min(n_rows, n_columns)
    return 2.0 * n_rows * n_columns * side + 6.0 * side**3
