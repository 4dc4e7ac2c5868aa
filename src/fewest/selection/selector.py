"""`FewestSelector`: the fewest columns that keep the signal in noisy data."""

import warnings
from collections.abc import Iterator
from copy import copy
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from fewest.core.errors import FewestWarning, InputError
from fewest.core.run import Progress, silent
from fewest.data.estimators import ColumnSelector, checked_input
from fewest.data.target import Task
from fewest.selection.result import SelectionResult
from fewest.selection.run import SelectOptions, run_select


class FewestSelector(ColumnSelector):
    """Choose the smallest set of columns whose cross-validated score is near the best.

    Takes raw frames, arrays and sparse matrices, finds columns that matter only together, and
    chooses nothing when there is no signal.

    Parameters
    ----------
    tolerance : float or "auto", default="auto"
        The score that may be given up for fewer columns. The built-in score is R² for numbers
        and the Brier skill for classes. "auto" gives up what is within a standard error, or
        too small a share of the signal to matter.
    keep, exclude : list of names or positions, default=()
        Columns that are always chosen, and never used.
    max_size : int, optional
        If no set of at most this size is within tolerance, warn and choose the best of them.
        A feature group counts as one.
    feature_groups : list of lists of columns, or a dict of them, optional
        Columns that are kept or dropped together, such as dummies.
    cv : int, splitter or iterable of (train, test), optional
        Used as given, but refused if it divides a group other than in time order.
        By default five folds that keep groups and copied records together.
    estimator : scikit-learn estimator, optional
        Judges the sets in place of the built-in models. It gets the columns as they came.
    scoring : str or callable, optional
        A scikit-learn scoring, of `estimator` or else of histogram gradient boosting.
    task : {"auto", "classification", "regression"}, default="auto"
        Whether the target holds classes or numbers.
    holdout : bool, default=False
        Repeat the selection without a fifth of the rows, and score it on those beside all the
        columns, as `result_.held_out`. This doubles the time.
    time_limit : float, optional
        Seconds after which to stop with the best set so far.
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
    n_features_in_ : int
    feature_names_in_ : ndarray of str
        Only if X has names that are all text.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal(size=(500, 20))
    >>> FewestSelector().fit(X, X[:, 3] * X[:, 7] > 0).result_.columns
    (3, 7)
    """

    def __init__(
        self,
        tolerance: float | str = "auto",
        *,
        keep: Any = (),
        exclude: Any = (),
        max_size: int | None = None,
        feature_groups: Any = None,
        cv: Any = None,
        estimator: Any = None,
        scoring: Any = None,
        task: Task = "auto",
        holdout: bool = False,
        time_limit: float | None = None,
        progress: Progress | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.tolerance = tolerance
        self.keep = keep
        self.exclude = exclude
        self.max_size = max_size
        self.feature_groups = feature_groups
        self.cv = cv
        self.estimator = estimator
        self.scoring = scoring
        self.task = task
        self.holdout = holdout
        self.time_limit = time_limit
        self.progress = progress
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Choose the columns.

        Parameters
        ----------
        X : frame, array or sparse matrix of shape (n_rows, n_columns)
        y : array-like of shape (n_rows,) or (n_rows, n_targets)
            Matched to X by position. Rows with a missing target are left out.
        sample_weight : array-like of shape (n_rows,), optional
            A weight of zero deletes the row.
        groups : array-like of shape (n_rows,), optional
            Rows with the same label are not independent, and stay in one fold.

        Returns
        -------
        self
        """
        checked_input(self, X, reset=True)
        options = self.get_params(deep=False)
        progress = options.pop("progress") or silent
        if not callable(progress):
            raise InputError(f"progress is {progress!r}; give a function, such as print.")
        per_row = {"sample_weight": sample_weight, "groups": groups}
        self._adopt(run_select(X, y, SelectOptions(**options), progress=progress, **per_row))
        return self

    def at_tolerance(self, tolerance: float | str) -> Self:
        """A fitted copy that chooses by another tolerance, with no refit.

        If the set changes, what was measured of the old one (`adds`, `held_out`) is dropped.
        """
        check_is_fitted(self, "result_")
        other = copy(self)
        other.tolerance = tolerance
        other._adopt(self.result_.at_tolerance(tolerance))
        return other

    def _adopt(self, result: SelectionResult) -> None:
        self.result_ = result
        self.support_ = np.array([each.fate == "kept" for each in result.fates])
        if not (result.columns and result.within_tolerance):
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
