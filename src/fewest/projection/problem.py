"""What the engine is asked: the options, the rows and folds to search, and how many of each."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from math import ceil
from numbers import Integral, Real
from typing import Any

import numpy as np

from fewest.core.errors import InputError, option
from fewest.core.executor import executor_for
from fewest.core.run import Deadline, Progress, Run, silent
from fewest.data.splits import Split
from fewest.data.target import Target, Task
from fewest.data.timeline import Timeline
from fewest.projection.arrays import Array
from fewest.projection.columns import RawBlock

_SAMPLE_ROWS, _MAX_SAMPLE_ROWS, _MAX_SAMPLE_CELLS = 10_000, 100_000, 4e7
_SAMPLE_ROWS_PER_COLUMN, _SAMPLE_ROWS_PER_CLASS = 100, 200
# Each step works out every class's chance on every row, so many classes get fewer rows each.
_MAX_CLASS_CELLS = 4e6
# A fold should train on this many rows, and as many for each column, where the table has them.
_TRAINING_ROWS, _TRAINING_ROWS_PER_COLUMN = 1000, 50
_MAX_FOLDS, _HELD_OUT_ROWS = 5, 8
# Folds are held out until they add up to enough rows, or to fewer where each fit is costly.
_ENOUGH_ROWS, _COSTLY_CELLS, _COSTLY_CLASSES = 1000, 2e6, 5
_FLOPS_PER_SECOND = 5e10


@dataclass(eq=False, repr=False)
class ProjectOptions:
    """The options of `PFS`, whose docstring explains them."""

    n_components: int | None = None
    _: KW_ONLY
    max_components: int | None = None
    tolerance: float | None = None
    sparse: bool = False
    keep: Any = None
    cv: Any = None
    task: Task = "auto"
    time_limit: float | None = None
    random_state: int = 0
    n_jobs: int | None = None


def start_run(options: ProjectOptions, progress: Progress = silent) -> Run:
    """Check the options, and start the clock."""
    for name in ("n_components", "max_components"):
        count = getattr(options, name)
        if count is not None and not (isinstance(count, Integral) and int(count) >= 1):
            raise InputError(f"{option(name)} is {count!r}; give a whole number from 1 up.")
    if (options.n_components or 0) > (options.max_components or np.inf):
        exact, most = option("n_components"), option("max_components")
        raise InputError(f"{exact} is above {most}; give only one of them.")
    tolerance: Any = options.tolerance
    if tolerance is not None and not (isinstance(tolerance, Real) and float(tolerance) >= 0):
        raise InputError(f"{option('tolerance')} is {tolerance!r}; give nats from 0 up.")
    return Run(Deadline(options.time_limit), executor_for(options.n_jobs), progress)


@dataclass(frozen=True)
class ProjectionProblem:
    """Rows in memory and their folds.

    Rows that are not independent share an id in `units`, and `unused` masks the columns that must
    get no loading. If it `predicts`, the answer must also be a model for new rows.
    """

    raw: RawBlock
    targets: tuple[Target, ...]
    splits: list[Split]
    units: Array
    options: ProjectOptions
    unused: Array
    timeline: Timeline | None = None
    predicts: bool = False

    @property
    def held_out(self) -> Array:
        """The positions of the held-out rows, fold by fold."""
        return np.concatenate([test for _, test in self.splits])

    @property
    def entropy(self) -> float:
        """H(y) in nats if all the targets are classes, and otherwise infinity."""
        if any(target.classes is None for target in self.targets):
            return np.inf
        joint = np.zeros(len(self.units), dtype=np.intp)
        for target in self.targets:
            joint = np.unique(joint * target.n_classes + target.values, return_inverse=True)[1]
        totals = np.bincount(joint, self.raw.weights)
        shares = totals / totals.sum()
        return float(shares @ np.log(1 / shares))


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
    """The most that are searched. Further rows only turn its directions."""
    return int(min(_MAX_SAMPLE_ROWS, _MAX_SAMPLE_CELLS / n_columns))


def fold_counts(n_rows: int, n_columns: int, n_classes: int) -> tuple[int, int]:
    """The number of folds to deal, and how many of them to hold out in turn."""
    needed = max(_TRAINING_ROWS, _TRAINING_ROWS_PER_COLUMN * n_columns)
    enough = (k for k in range(2, _MAX_FOLDS) if n_rows * (k - 1) >= 0.95 * needed * k)
    n_folds = next(enough, int(np.clip(n_rows // _HELD_OUT_ROWS, 2, _MAX_FOLDS)))
    wanted = _ENOUGH_ROWS / 2 if n_classes > _COSTLY_CLASSES else _ENOUGH_ROWS
    n_used = 2 if n_rows * n_columns > _COSTLY_CELLS else ceil(wanted * n_folds / n_rows)
    return n_folds, int(np.clip(n_used, 2, n_folds))


def has_time(deadline: Deadline, flops: float) -> bool:
    """Whether to begin linear algebra that cannot be interrupted."""
    return flops / _FLOPS_PER_SECOND <= deadline.remaining


def whitening_flops(n_rows: int, n_columns: int) -> float:
    """Of the covariance, its decomposition, and turning the rows."""
    side = min(n_rows, n_columns)
    return 2.0 * n_rows * n_columns * side + 6.0 * side**3
