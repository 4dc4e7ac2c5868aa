"""Principal Feature Selection as a scikit-learn transformer."""

import warnings
from dataclasses import dataclass
from functools import partial
from typing import Any

from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from fewest.core.errors import FewestWarning
from fewest.data.estimators import checked_input, lazy_on_dask
from fewest.data.frames import is_in_parts, schema_rows
from fewest.data.matrix import project_rows
from fewest.projection.run import ProjectOptions, run_project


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
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> "PFS":
        """Find the directions.

        Parameters
        ----------
        X : array-like or frame of shape (n_rows, n_columns)
            Numbers in any units, which may have gaps.
        y : array-like of shape (n_rows,) or (n_rows, n_targets)
            Numbers or classes.
        sample_weight : array-like of shape (n_rows,), optional
            Relative weights. A zero leaves the row out.
        groups : array-like of shape (n_rows,), optional
            Rows of one group stay on one side of every split.
        """
        table = checked_input(self, X, reset=True)
        result = run_project(table, y, self, sample_weight=sample_weight, groups=groups)
        self.result_, self.components_, self.loadings_ = result, result.components, result.loadings
        self.n_components_ = self._n_features_out = result.n_components
        self.information_, self.information_errors_ = result.information, result.information_errors
        if not result.n_components:
            remedy = "if a later step needs one, set n_components=1"
            if self.n_components:  # Then nothing else could have kept a direction from it.
                remedy = "X or the target is constant, so check the table"
            message = f"{result.headline} The output has no columns; {remedy}."
            warnings.warn(message, FewestWarning, stacklevel=2)
        return self

    def transform(self, X: Any) -> Any:
        """`X @ components_.T`, where a gap counts as its column's mean in `fit`.

        A Dask frame gives a Dask frame, and nothing is computed yet.
        """
        check_is_fitted(self, "result_")
        table, result = checked_input(self, X, reset=False), self.result_
        if is_in_parts(table):
            project = partial(
                _project_frame, result.components, result.fill_values, result.feature_names
            )
            return table.map_partitions(project, meta=project(schema_rows(table)).iloc[:0])
        return project_rows(table, result.components, result.fill_values)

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


def _project_frame(components: Any, fill_values: Any, names: tuple[str, ...], frame: Any) -> Any:
    """One partition, which may be empty."""
    features = project_rows(frame, components, fill_values) if len(frame) else None
    return type(frame)(features, index=frame.index, columns=list(names), dtype=float)
