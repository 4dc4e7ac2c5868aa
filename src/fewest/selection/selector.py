"""`FewestSelector`: the fewest columns that keep the signal in noisy data."""

import warnings
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from fewest.core.errors import FewestWarning
from fewest.data.estimators import ColumnSelector, checked_input
from fewest.selection.result import SelectionResult
from fewest.selection.run import SelectOptions, run_select


@dataclass(eq=False, repr=False)
class FewestSelector(SelectOptions, ColumnSelector):
    """Choose the fewest columns whose held-out score is near the best.

    It ranks all the columns, ranks them again within each fold, and lets the held-out rows set
    the size. It takes raw frames, arrays and sparse matrices, finds columns that matter only
    together, and chooses nothing when there is no signal.

    Parameters
    ----------
    tolerance : float or "auto", default="auto"
        The score that may be given up for fewer columns. With "auto", each doubling of the
        columns must add 2% of what the best set gains over none.
    size : int, optional
        Choose exactly this many. A feature group counts as one.
    max_size : int, optional
        If no set of at most this size is within tolerance, warn and choose the best of them.
    keep, exclude : list of names or positions, default=()
        Columns that are always chosen, and never used.
    feature_groups : list of lists of columns, or a dict of them, optional
        Columns that are kept or dropped together, such as dummies.
    costs : dict or list of floats, optional
        Seek the cheapest set within tolerance. A column or group with no cost given costs 1.
    cv : int, splitter or iterable of (train, test), optional
        Used as given, but refused if it divides a group other than in time order. By default,
        folds that keep groups, copied records and stretches of dependent rows together.
    estimator : "linear" or scikit-learn estimator, optional
        The model to choose for. Your own gets the columns as they came.
    scoring : str or callable, optional
        A scikit-learn scoring. By default R², the Brier skill for classes, Harrell's C for
        survival, or your own estimator's `score`.
    task : {"auto", "classification", "regression", "survival"}, default="auto"
        For survival, y is a time and then an event, or scikit-survival's structured array.
    holdout : bool, default=True
        Changes nothing, since every score is of held-out rows.
    time_limit : float, optional
        Seconds after which to finish quickly, with linear models alone.
    progress : callable, optional
        Called with a short phrase at each step; try `print`.
    random_state : int, RandomState or None, default=0
        Seeds the folds and the samples.
    n_jobs : int, optional
        Threads; None is one and -1 all cores. The answer does not depend on it.

    Attributes
    ----------
    result_ : SelectionResult
        The chosen columns with the evidence.
    support_ : ndarray of bool of shape (n_features_in_,)
    ranking_ : ndarray of int of shape (n_features_in_,)
        1 is best, and the chosen columns come first.
    n_features_in_ : int
    feature_names_in_ : ndarray of str
        Only if X has names that are all text.

    Examples
    --------
    >>> import numpy as np
    >>> from fewest import FewestSelector
    >>> X = np.random.default_rng(0).normal(size=(500, 20))
    >>> selector = FewestSelector().fit(X, X[:, 3] * X[:, 7] + 3 * X[:, 9])
    >>> selector.result_.columns
    (3, 7, 9)
    >>> selector.at_size(1).result_.columns
    (9,)
    """

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, time: Any = None
    ) -> Self:
        """Choose the columns.

        Parameters
        ----------
        X : frame, array or sparse matrix of shape (n_rows, n_columns)
        y : array-like of shape (n_rows,) or (n_rows, n_targets)
            Matched to X by position. Rows with a missing target are left out.
        sample_weight : array-like of shape (n_rows,), optional
            A weight of zero deletes the row.
        groups : array-like of shape (n_rows,), optional
            Rows with the same label are not independent. Without `time`, they stay in one fold.
        time : column of X or array-like of shape (n_rows,), optional
            What orders the rows. Models are then tested on later rows than they saw.

        Returns
        -------
        self
        """
        checked_input(self, X, reset=True)
        options = SelectOptions(**{each.name: getattr(self, each.name) for each in fields(self)})
        self._adopt(
            run_select(X, y, options, sample_weight=sample_weight, groups=groups, time=time)
        )
        return self

    def at_tolerance(self, tolerance: float | str) -> Self:
        """A fitted copy that chooses by another tolerance, with no refit."""
        check_is_fitted(self, "result_")
        other = copy(self).set_params(tolerance=tolerance, size=None)
        other._adopt(self.result_.at_tolerance(tolerance))
        return other

    def at_size(self, size: int) -> Self:
        """A fitted copy that chooses exactly `size` columns, with no refit."""
        check_is_fitted(self, "result_")
        other = copy(self).set_params(size=size, max_size=None)
        other._adopt(self.result_.at_size(size))
        return other

    def _adopt(self, result: SelectionResult) -> None:
        self.result_ = result
        self.support_ = np.array([each.fate == "kept" for each in result.fates])
        self.ranking_ = np.array([each.rank for each in result.fates])
        if self.size is None and not (result.columns and result.within_tolerance):
            warnings.warn(result.headline, FewestWarning, stacklevel=3)

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if isinstance(self.cv, Iterator) and hasattr(self, "result_"):
            state["cv"] = []  # fit has used up the generator, and pickle would refuse it
        return state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags
