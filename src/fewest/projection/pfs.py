"""Principal Feature Selection as a scikit-learn transformer, regressor and classifier."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    RegressorMixin,
    TransformerMixin,
)
from sklearn.utils.validation import check_is_fitted

from fewest.core.errors import FewestWarning, InputError
from fewest.data.estimators import checked_input, lazy_on_dask
from fewest.data.frames import is_in_parts, schema_rows
from fewest.data.matrix import as_matrix, project_rows
from fewest.data.table import as_table
from fewest.data.target import Task, target_table
from fewest.projection.columns import Standardiser
from fewest.projection.predictor import Predictor, Stacking
from fewest.projection.run import ProjectOptions, fit_table


@lazy_on_dask
@dataclass(eq=False, repr=False)
class PFS(ProjectOptions, ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """The few linear combinations of the columns that carry the information about the target.

    Each direction adds the most mutual information to those before it, whether the target
    depends on it in its mean, its spread or its shape. The search stops when held-out rows show
    no gain.

    Parameters
    ----------
    n_components : int, optional
        Exactly this many directions; those that add nothing are the ones with the least variance.
        By default the data decide, and noise gives none.
    max_components : int, optional
        At most this many, when the data decide.
    tolerance : float, optional
        The nats that a direction must add, besides beating chance. By default, 1% of the
        information found before it.
    sparse : bool, default=False
        Use only the columns that are needed, and give the others a loading of exactly zero.
    keep : list of column labels, optional
        Columns to use although they look like identifiers, as counters and sorted dates do.
    cv : int, splitter or iterable of splits, optional
        The folds that measure information, such as `TimeSeriesSplit`. By default there are two
        to five, which keep together the rows of a group and the copies of a record.
    task : {"auto", "classification", "regression"}, default="auto"
    time_limit : float, optional
        Seconds after which the search ends with what it has.
    random_state : int, default=0
        Seeds the folds and, on a large table, the sample that is searched.
    n_jobs : int, optional
        Threads, over which the folds and the blocks of a large table are shared.

    Attributes
    ----------
    components_, feature_directions : ndarray of shape (n_components_, n_features_in_)
        Unit rows in the units of X, whose features are uncorrelated. Each correlates positively
        with a single numeric target, and otherwise has a positive largest loading.
    n_components_ : int
    information_, information_errors_ : ndarray of shape (n_components_,)
        The held-out nats that each direction adds, and their standard errors.
    loadings_ : dict
        For each output feature, its non-zero loadings by column, the most influential first.
    result_ : ProjectionResult
        All the evidence, with the information left outside and the held-out score.

    Examples
    --------
    >>> import numpy as np
    >>> from fewest import PFS
    >>> X = np.random.default_rng(0).normal(size=(300, 5))
    >>> PFS().fit_transform(X, (X[:, 0] + X[:, 1]) ** 2).shape
    (300, 1)
    """

    _without_directions = (
        "The output has no columns; if a later step needs one, set n_components=1."
    )

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, time: Any = None
    ) -> Self:
        """Find the directions.

        Parameters
        ----------
        X : array-like or frame of shape (n_rows, n_columns)
            Numbers in any units, which may have missing values.
        y : array-like of shape (n_rows,) or (n_rows, n_targets)
            Numbers or classes.
        sample_weight : array-like of shape (n_rows,), optional
            Relative weights. A zero leaves the row out.
        groups : array-like of shape (n_rows,), optional
            Rows of one group stay on one side of every split.
        time : column label or array-like of shape (n_rows,), optional
            What orders the rows, so that every score is of later rows than the model saw.
        """
        checked_input(self, X, reset=True)
        per_row = {"sample_weight": sample_weight, "groups": groups, "time": time}
        predicts = isinstance(self, _PFSPredictor)
        result, self._predictor = fit_table(X, y, self, predicts=predicts, **per_row)
        self.result_, self.components_, self.loadings_ = result, result.components, result.loadings
        self.n_components_ = self._n_features_out = result.n_components
        self.information_, self.information_errors_ = result.information, result.information_errors
        if not result.n_components:
            remedy = self._without_directions
            if self.n_components:  # Then nothing else could have kept a direction from it.
                remedy = "X or the target is constant, so check the table."
            message = " ".join([result.headline, *result.notes, remedy])
            warnings.warn(message, FewestWarning, stacklevel=2)
        return self

    def transform(self, X: Any) -> Any:
        """`X @ components_.T`, where a missing value counts as its column's mean in `fit`.

        The predictors fill it in from the rest of its row instead. A Dask frame gives a Dask frame,
        and nothing is computed yet.
        """
        check_is_fitted(self, "result_")
        table, result = checked_input(self, X, reset=False), self.result_
        scales = self._predictor.standardiser if self._predictor else None
        project = partial(_project, result.components, result.fill_values, scales)
        if not is_in_parts(table):
            return project(table)
        project = partial(_project_frame, project, result.feature_names)
        return table.map_partitions(project, meta=project(schema_rows(table)).iloc[:0])

    @property
    def feature_directions(self) -> NDArray[Any]:
        """`components_`, under the name that the published example uses."""
        check_is_fitted(self, "result_")
        return self.components_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        tags.target_tags.required = True
        tags.target_tags.multi_output = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class _PFSPredictor(PFS):
    _predictor: Predictor
    _without_directions = "Predictions will depend little on X, if at all."

    def _matrix(self, X: Any) -> NDArray[Any]:
        check_is_fitted(self, "result_")
        if is_in_parts(X):
            raise InputError("X is a Dask frame; call .compute(), or predict in map_partitions.")
        unused = np.isinf(self._predictor.standardiser.spreads)
        return as_matrix(checked_input(self, X, reset=False), unused)

    def _outputs(self, X: Any) -> list[NDArray[Any]]:
        matrix = self._matrix(X)
        return self._predictor.predict(matrix, Stacking.combined)


@dataclass(eq=False, repr=False)
class PFSRegressor(RegressorMixin, _PFSPredictor):
    """`PFS` that also predicts numbers, with intervals.

    The prediction is that of the model that found the directions, averaged with ridge regression
    as far as that helps on held-out rows. With `sparse`, `n_components` or `max_components`, it
    depends on the directions alone. Beyond the training range it goes on in a straight line.

    The parameters and attributes are those of `PFS`, without `task`.

    Examples
    --------
    >>> import numpy as np
    >>> from fewest import PFSRegressor
    >>> X = np.random.default_rng(0).normal(size=(300, 5))
    >>> model = PFSRegressor().fit(X, (X[:, 0] + X[:, 1]) ** 2)
    >>> model.predict([[1, 1, 0, 0, 0]]).round(1)
    array([4.])
    >>> model.predict_interval(X, coverage=0.9).shape
    (300, 2)
    """

    task: Task = field(default="regression", init=False)

    def predict(self, X: Any) -> NDArray[Any]:
        """The expected target, of shape (n_rows,), or (n_rows, n_targets) for several."""
        return _side_by_side([own[:, 0] for own in self._outputs(X)])

    def predict_interval(self, X: Any, coverage: float = 0.9) -> NDArray[Any]:
        """The lower and upper ends between which this share of new targets should fall.

        They come from the errors on held-out rows, and are wider where the target is noisier,
        beyond the training range and where values are missing. The shape is (n_rows, 2), or
        (n_rows, n_targets, 2).
        """
        if not 0 < coverage < 1:
            raise InputError(f"coverage is {coverage!r}; give a share between 0 and 1, as 0.9.")
        matrix = self._matrix(X)
        return _side_by_side(self._predictor.intervals(matrix, coverage))


@dataclass(eq=False, repr=False)
class PFSClassifier(ClassifierMixin, _PFSPredictor):
    """`PFS` that also predicts classes, with probabilities.

    These are those of the model that found the directions, pooled with shrunk discriminant analysis
    and calibrated on held-out rows. With `sparse`, `n_components` or `max_components`, they depend
    on the directions alone.

    The parameters and attributes are those of `PFS`, without `task`.

    Attributes
    ----------
    classes_ : ndarray, or a list of them for several targets

    Examples
    --------
    >>> import numpy as np
    >>> from fewest import PFSClassifier
    >>> X = np.random.default_rng(0).normal(size=(300, 5))
    >>> model = PFSClassifier().fit(X, X[:, 0] * X[:, 1] > 0)
    >>> model.predict([[1, 1, 0, 0, 0], [1, -1, 0, 0, 0]])
    array([ True, False])
    """

    task: Task = field(default="classification", init=False)

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, time: Any = None
    ) -> Self:
        """As `PFS.fit`."""
        given = target_table(schema_rows(y))
        numbers = (given.numbers(j) for j in range(given.n_columns) if given.kind(j) == "number")
        if any((own % 1 > 0).any() for own in numbers):
            raise InputError("Unknown label type: y is continuous; use PFSRegressor for numbers.")
        super().fit(X, y, sample_weight, groups, time)
        classes = [np.array(target.classes) for target in self.result_.targets]
        self.classes_ = classes if len(classes) > 1 else classes[0]
        return self

    def predict_proba(self, X: Any) -> Any:
        """Of shape (n_rows, n_classes), or a list of such arrays for several targets."""
        chances = self._outputs(X)
        return chances if len(chances) > 1 else chances[0]

    def predict(self, X: Any) -> NDArray[Any]:
        """The likeliest class, of shape (n_rows,), or (n_rows, n_targets) for several."""
        pairs = zip(self._outputs(X), self.result_.targets, strict=True)
        return _side_by_side([np.array(own.classes)[p.argmax(axis=1)] for p, own in pairs])


def _side_by_side(by_target: list[NDArray[Any]]) -> NDArray[Any]:
    return np.stack(by_target, axis=1) if len(by_target) > 1 else by_target[0]


def _project(components: Any, fill_values: Any, scales: Standardiser | None, X: Any) -> Any:
    if scales:
        X = scales.filled(as_matrix(as_table(X), np.isinf(scales.spreads)))
    return project_rows(X, components, fill_values)


def _project_frame(project: Callable[[Any], Any], names: tuple[str, ...], frame: Any) -> Any:
    """One partition, which may be empty."""
    features = project(frame) if len(frame) else None
    return type(frame)(features, index=frame.index, columns=list(names), dtype=float)
