"""What the estimators share: remembering their inputs, and handing back chosen columns."""

import warnings
from collections.abc import Callable
from functools import wraps
from inspect import unwrap
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from fewest.core.errors import InputError
from fewest.data.frames import (
    column_names,
    is_in_parts,
    rename_columns,
    schema_rows,
    select_columns,
)
from fewest.data.table import Table, as_array, as_table, is_sparse

Transformer = TypeVar("Transformer")


def checked_table(estimator: Any, X: Any, *, reset: bool) -> Table:
    """View X as a table, and either remember its columns or compare them with those of `fit`."""
    table = as_table(X)
    names = list(table.labels) if table.named else None
    if not reset:
        _check_columns(estimator, names, table.n_columns)
        return table
    estimator.n_features_in_, estimator._fitted_names = table.n_columns, names
    vars(estimator).pop("feature_names_in_", None)
    if names and all(isinstance(name, str) for name in names):
        estimator.feature_names_in_ = np.array(names, dtype=object)
    return table


def _check_columns(estimator: Any, names: list[Any] | None, n_columns: int) -> None:
    """In scikit-learn's words. Its own check is slow, and misses the names of some frames."""
    fitted, owner = estimator._fitted_names, type(estimator).__name__
    if names is not None and fitted is not None and names != fitted:
        unseen = _listing("unseen at fit time", set(names) - set(fitted))
        absent = _listing("seen at fit time, yet now missing", set(fitted) - set(names))
        raise InputError(
            "The feature names should match those that were passed during fit.\n"
            + (unseen + absent or "Feature names must be in the same order as they were in fit.\n")
        )
    if n_columns != estimator.n_features_in_:
        raise InputError(
            f"X has {n_columns} features, but {owner} is expecting {estimator.n_features_in_} "
            "features as input."
        )
    if names is None and hasattr(estimator, "feature_names_in_"):
        problem = f"X does not have valid feature names, but {owner} was fitted with feature names"
        warnings.warn(problem, stacklevel=4)


def _listing(how: str, names: set[Any]) -> str:
    lines = [f"- {name}\n" for name in sorted(map(str, names))[:5]] + ["- ...\n"] * (len(names) > 5)
    return f"Feature names {how}:\n{''.join(lines)}" if names else ""


def with_raw_input(tags: Any) -> Any:
    """Mark an estimator as one that needs y and takes missing values, text and sparse matrices."""
    tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
    tags.target_tags.required = True
    return tags


def checked_input(estimator: Any, X: Any, *, reset: bool) -> Any:
    """As `checked_table`, for the estimators that let a Dask frame through unread."""
    table = checked_table(estimator, schema_rows(X), reset=reset)
    return X if is_in_parts(X) else table


def lazy_on_dask(transformer: type[Transformer]) -> type[Transformer]:
    """Let a Dask frame pass by `set_output`, which would gather all of it in memory."""

    def bypassing(converted: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(converted)
        def method(self: Any, X: Any, *args: Any, **kwargs: Any) -> Any:
            return (unwrap(converted) if is_in_parts(X) else converted)(self, X, *args, **kwargs)

        return method

    for name in ("transform", "fit_transform"):
        setattr(transformer, name, bypassing(getattr(transformer, name)))
    return transformer


@lazy_on_dask
class ColumnSelector(SelectorMixin, BaseEstimator):
    """A selector of raw columns. `fit` calls `checked_table` and sets the mask `support_`."""

    support_: NDArray[np.bool_]

    def transform(self, X: Any) -> Any:
        """Keep the chosen columns, in X's own type, with their dtypes and index."""
        positions = self.get_support(indices=True).tolist()
        names = column_names(X)
        if names is None and not is_sparse(X):
            X = as_array(X)
            if X.ndim != 2:
                raise InputError("X is not a table. Reshape your data to rows by columns.")
        _check_columns(self, names, X.shape[1] if names is None else len(names))
        chosen = select_columns(X, positions)
        if self._fitted_names is None and names is not None:
            return rename_columns(chosen, self.get_feature_names_out().tolist())
        return chosen

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self, "support_")
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags = with_raw_input(super().__sklearn_tags__())
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
