"""Pair a table with its targets, and decide whether each holds classes or numbers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.dependencies import is_into_series, is_pandas_series, is_polars_series
from numpy.typing import NDArray

from fewest.core.errors import InputError, option
from fewest.core.wording import counted
from fewest.data.frames import as_frame
from fewest.data.pandas_table import PandasTable
from fewest.data.roles import MAX_CLASS_LEVELS, are_whole
from fewest.data.table import ArrayTable, Table, as_array, as_table, is_sparse
from fewest.data.values import Values

Task = Literal["auto", "classification", "regression"]


@dataclass(frozen=True)
class Target:
    """Classes or numbers, with none missing.

    Attributes
    ----------
    values : ndarray of shape (n_rows,)
        int64 positions in `classes`, or float64 numbers.
    classes : tuple or None
        The labels in order; None for numbers.
    ordered : bool
        Whether the order of the classes may mean something, as that of numbers does.
    """

    values: NDArray[Any]
    classes: tuple[Any, ...] | None = None
    ordered: bool = False

    @property
    def n_classes(self) -> int:
        """Zero for numbers."""
        return len(self.classes or ())

    @property
    def task(self) -> Task:
        return "regression" if self.classes is None else "classification"

    @property
    def labels(self) -> NDArray[Any]:
        """The values as the user gave them."""
        return self.values if self.classes is None else np.array(self.classes)[self.values]

    def take(self, rows: NDArray[Any]) -> "Target":
        """These rows, coded as before: a class may be left with no row."""
        return replace(self, values=self.values[rows])


@dataclass(frozen=True)
class Labelled:
    """The rows that have a target and a positive weight.

    Attributes
    ----------
    table, y : Table
        The features and the target columns of those rows.
    weights : ndarray or None
        Their weights, if any were given.
    rows : ndarray
        Their positions among the `n_rows_given` rows that came in.
    notes : tuple of str
        Says how many rows were left out, if any were.
    """

    table: Table
    y: Table
    weights: NDArray[np.float64] | None
    rows: NDArray[np.intp]
    n_rows_given: int
    notes: tuple[str, ...]


def labelled(X: Any, y: Any, sample_weight: Any = None) -> Labelled:
    """Match X and y by position, and leave out the rows with no target or no weight."""
    table = as_table(X)
    targets = matching_targets(table, y)
    rows, n_unlabelled, weights = usable_rows(targets, sample_weight)
    n_rows = table.n_rows
    if weights is not None and not weights.any():
        raise InputError("Every sample weight is zero; give some rows a positive weight.")
    if len(rows) == 0:
        wanted = "a target" if targets.n_columns == 1 else "all its targets"
        raise InputError(f"No row has {wanted}; fill them in or choose another column.")
    if len(rows) < n_rows:
        table, targets = table.take(rows), targets.take(rows)
        weights = None if weights is None else weights[rows]
    return Labelled(table, targets, weights, rows, n_rows, unlabelled_notes(n_unlabelled))


def usable_rows(
    y: Table, sample_weight: Any
) -> tuple[NDArray[np.intp], int, NDArray[np.float64] | None]:
    """The rows with a target and a weight, the count of those with no target, and all weights."""
    weights = None if sample_weight is None else _as_weights(sample_weight, y.n_rows)
    unlabelled = rows_without_target(y)
    rows = (~unlabelled if weights is None else ~unlabelled & (weights > 0)).nonzero()[0]
    return rows, int(np.count_nonzero(unlabelled)), weights


def matching_targets(table: Table, y: Any) -> Table:
    """View y as a table that has one row for each of `table`."""
    targets = target_table(y)
    if targets.n_rows != table.n_rows:
        raise InputError(
            f"X has {table.n_rows:,} rows but y has {targets.n_rows:,}; give one target per row."
        )
    return targets


def unlabelled_notes(n_unlabelled: int) -> tuple[str, ...]:
    """The sentence, if one is due, that counts the rows with no target."""
    return (f"Left out {counted(n_unlabelled, 'row')} with no target.",) if n_unlabelled else ()


def as_targets(y: Table, task: Task = "auto") -> tuple[Target, ...]:
    """One `Target` for each column of `Labelled.y`."""
    if task not in get_args(Task):
        tasks = ", ".join(map(repr, get_args(Task)))
        raise InputError(f"{option('task')} is {task!r}; choose from {tasks}.")
    return tuple(_as_target(y, column, task) for column in range(y.n_columns))


def in_given_order(y: Table, targets: tuple[Target, ...]) -> tuple[Target, ...]:
    """The targets, with the classes of an ordered categorical in its order instead of sorted."""

    def reordered(values: Values, target: Target) -> Target:
        if not values.is_ranked:
            return target
        return Target(np.array(values.places, np.int64), tuple(values.stored), ordered=True)

    return tuple(reordered(y.values(column), target) for column, target in enumerate(targets))


def target_table(y: Any) -> Table:
    """View one target, or several side by side, as a table."""
    if y is None:
        raise InputError("This job requires y to be passed, but the target y is None.")
    if isinstance(y, str):
        raise InputError(f"y is the name {y!r}; give that column's values, and X without it.")
    if is_pandas_series(y):
        return PandasTable(y, [str(y.name or "y")])
    if not isinstance(y, np.ndarray) and is_into_series(y):
        y = y if is_polars_series(y) else nw.from_native(y, series_only=True).to_polars()
        return as_table(y.to_frame(y.name or "y"), "y")
    if isinstance(y, Table) or as_frame(y) is not None or is_sparse(y):
        return as_table(y, "y")
    values = as_array(y)
    return ArrayTable(values[:, None], ["y"]) if values.ndim == 1 else as_table(values, "y")


def rows_without_target(y: Table) -> NDArray[np.bool_]:
    """The rows in which any target is missing."""
    return np.any([y.values(column).missing for column in range(y.n_columns)], axis=0)


def _as_target(y: Table, column: int, task: Task) -> Target:
    values = y.values(column)
    if task == "regression" and values.kind == "text":
        raise InputError(
            f"The target {y.labels[column]!r} holds text or categories, so it cannot be "
            "regressed; convert it to numbers or choose classification."
        )
    if task == "regression" or (task == "auto" and not _holds_classes(values, y.n_rows)):
        return Target(np.array(values.numbers()))
    classes = tuple(values.coded.levels.tolist())
    return Target(np.array(values.coded.codes, np.int64), classes, values.kind == "number")


def _holds_classes(values: Values, n_rows: int) -> bool:
    if values.kind != "number":
        return values.kind != "date"
    few = min(MAX_CLASS_LEVELS, max(2, n_rows // 2))
    return are_whole(values.numbers()) and len(values.coded.levels) <= few


def _as_weights(sample_weight: Any, n_rows: int) -> NDArray[np.float64]:
    given = np.asarray(sample_weight)
    name = option("sample_weight")
    refusal = f"{name} is not numeric; give one number per row."
    if given.dtype.kind == "M":
        raise InputError(refusal)
    try:
        weights = np.array(given, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError(refusal) from None
    if weights.shape != (n_rows,):
        raise InputError(
            f"{name} has shape {weights.shape}; give one number for each of {n_rows:,} rows."
        )
    if not (np.isfinite(weights) & (weights >= 0)).all():
        raise InputError(f"{name} has negative or missing values; give numbers from 0 up.")
    return weights


def group_ids(groups: Any, given: Labelled) -> NDArray[Any] | None:
    """A number for the group of each row that has a target and a weight."""
    if groups is None:
        return None
    if isinstance(groups, str):
        raise InputError(f"groups is the name {groups!r}; give that column's values.")
    table = target_table(groups)
    if (table.n_rows, table.n_columns) != (given.n_rows_given, 1):
        raise InputError(f"groups must hold one label for each of the {given.n_rows_given:,} rows.")
    return table.codes(0).codes[given.rows]


def check_class_counts(given: Labelled, targets: Sequence[Target], limit: int) -> None:
    for name, target in zip(given.y.labels, targets, strict=True):
        if target.n_classes > limit:
            raise InputError(
                f"The target {name!r} has {target.n_classes:,} classes, and the limit is "
                f"{limit}; merge the rare ones or, for numbers, choose regression."
            )
