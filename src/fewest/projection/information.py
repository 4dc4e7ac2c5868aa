"""Mutual information, and the performance that it stands for."""

from math import exp, expm1, log
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fewest.core.errors import InputError
from fewest.core.executor import one_blas_thread
from fewest.core.run import Run
from fewest.data.table import Table, as_table
from fewest.data.target import Task, target_table
from fewest.projection.fit import fit_projection
from fewest.projection.inputs import read_inputs
from fewest.projection.problem import ProjectOptions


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
        Numbers, which may have missing values.
    y : array-like of shape (n_rows,) or (n_rows, n_targets)
    sample_weight, groups, cv, task, random_state
        As for `PFS`.

    Examples
    --------
    >>> import numpy as np, fewest
    >>> x, noise = np.random.default_rng(0).normal(size=(2, 2000))
    >>> round(fewest.mutual_information(x, x + 1.5 * noise), 1)  # the truth is 0.18
    0.2
    """
    options = ProjectOptions(cv=cv, task=task, random_state=random_state)
    inputs = read_inputs(_as_columns(X), y, options, sample_weight=sample_weight, groups=groups)
    with one_blas_thread():
        return fit_projection(inputs.problem, Run()).evidence.total.value


def _as_columns(X: Any) -> Table:
    """A lone column is read as a target is."""
    shape = getattr(X, "shape", None)
    flat = len(shape) == 1 if shape is not None else isinstance(X, list | tuple)
    return target_table(X) if flat else as_table(X)


def fano_accuracy(information: float, class_shares: ArrayLike) -> float:
    """The highest accuracy that this much information allows, by Fano's inequality.

    Parameters
    ----------
    information : float
        In nats.
    class_shares : array-like of shape (n_classes,)
        The share, or the count, of rows in each class.

    Returns
    -------
    float
        A bound for the true information. From an estimate that falls short, it falls short too.

    Examples
    --------
    >>> import fewest
    >>> round(fewest.fano_accuracy(0.37, [0.5, 0.5]), 2)
    0.9
    """
    counts = np.asarray(class_shares)
    if (
        counts.ndim != 1
        or counts.dtype.kind not in "iuf"
        or not (counts >= 0).all()
        or not counts.any()
    ):
        raise InputError("class_shares is not a list of shares; give each class's share or count.")
    shares = counts[counts > 0] / counts.sum()
    doubt = float(-shares @ np.log(shares)) - _checked(information)
    if doubt <= 0:
        return 1.0
    low, high = 1 / len(shares), 1.0
    for _ in range(50):
        middle = (low + high) / 2
        allowed = -middle * log(middle) - (1 - middle) * log((1 - middle) / (len(shares) - 1))
        low, high = (middle, high) if allowed >= doubt else (low, middle)
    return low


def gaussian_equivalent_r2(information: float) -> float:
    """The R² of jointly Gaussian variables that share this many nats: 1 - exp(-2 I).

    It is no bound. Signal in the variance raises it and leaves the true R² at zero.

    Examples
    --------
    >>> import fewest
    >>> round(fewest.gaussian_equivalent_r2(0.35), 2)
    0.5
    """
    return -expm1(-2 * _checked(information))


def gaussian_equivalent_rmse(information: float, std: float) -> float:
    """The RMSE that goes with `gaussian_equivalent_r2`, for a target whose deviation is `std`.

    Examples
    --------
    >>> import fewest
    >>> round(fewest.gaussian_equivalent_rmse(0.35, std=10), 2)
    7.05
    """
    if not std >= 0:
        raise InputError(f"std is {std}; give the target's standard deviation.")
    return std * exp(-_checked(information))


def _checked(information: float) -> float:
    if not information >= 0:
        raise InputError(f"information is {information}; give nats from 0 up.")
    return float(information)
