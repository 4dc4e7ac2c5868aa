"""Mutual information, and the performance that it stands for."""

from typing import Any

from fewest.core.executor import one_blas_thread
from fewest.data.table import Table, as_table
from fewest.data.target import Task, target_table
from fewest.projection.equivalents import (
    fano_accuracy,
    gaussian_equivalent_r2,
    gaussian_equivalent_rmse,
)
from fewest.projection.fit import total_information
from fewest.projection.inputs import read_inputs
from fewest.projection.options import ProjectOptions
from fewest.projection.problem import Settings

__all__ = [
    "fano_accuracy",
    "gaussian_equivalent_r2",
    "gaussian_equivalent_rmse",
    "mutual_information",
]


def mutual_information(
    X: Any,
    y: Any,
    *,
    sample_weight: Any = None,
    groups: Any = None,
    cv: Any = None,
    task: Task = "auto",
    random_state: int = 0,
) -> float:
    """Estimate I(y; X) in nats, for all the columns of X together.

    This is the held-out information of the principal features, so it errs on the low side. For
    its standard error, fit `PFS` and read `result_.total_information_error`.

    Parameters
    ----------
    X : array-like or frame of shape (n_rows, n_columns) or (n_rows,)
        Numbers, which may have gaps.
    y : array-like of shape (n_rows,) or (n_rows, n_targets)
    sample_weight, groups, cv, task, random_state
        As for `PFS`.
    """
    options = ProjectOptions(cv=cv, task=task, random_state=random_state)
    inputs = read_inputs(_as_columns(X), y, sample_weight, groups, options)
    with one_blas_thread():
        return total_information(inputs.problem, Settings())


def _as_columns(X: Any) -> Table:
    """A lone column is read as a target is."""
    shape = getattr(X, "shape", None)
    flat = len(shape) == 1 if shape is not None else isinstance(X, list | tuple)
    return target_table(X) if flat else as_table(X)
