"""Principal components, as the baseline that Principal Feature Selection was published against."""

from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import config_context, decomposition
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from fewest.core.errors import InputError
from fewest.data.frames import is_in_parts

_GLIMPSE_ROWS, _MOST_OFFSET = 100, 5
_MOST_EXPONENT = 30  # Of two. Beyond it, sums of squares could leave the range of float32.


class PCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """The fewest principal components that keep all but a share of the variance. It ignores y.

    Parameters
    ----------
    energy_loss_frac : float, default=0.05
        The share of the total variance that may be lost, from 0 up to but not including 1.

    Attributes
    ----------
    components_, feature_directions : ndarray of shape (n_components_, n_features_in_)
    n_components_ : int
    explained_variance_ratio_ : ndarray of shape (n_components_,)
    mean_ : ndarray of shape (n_features_in_,)
        Subtracted by `transform`, as in scikit-learn.

    Examples
    --------
    >>> import fewest
    >>> fewest.PCA().fit([[1, 2.0], [2, 4.1], [3, 5.9], [4, 8.0]]).n_components_
    1
    """

    def __init__(self, energy_loss_frac: float = 0.05) -> None:
        self.energy_loss_frac = energy_loss_frac

    def fit(self, X: Any, y: Any = None) -> "PCA":
        loss = self.energy_loss_frac
        if not (isinstance(loss, Real) and 0 <= loss < 1):
            raise InputError(f"energy_loss_frac is {loss!r}; give a share from 0 up to under 1.")
        X = self._matrix(X, ensure_min_samples=2)
        exponent = np.frexp(max(X.max(), -X.min()))[1]
        exponent *= abs(exponent) > _MOST_EXPONENT
        X = np.ldexp(X, -exponent) if exponent else X
        glimpse = X[:: len(X) // _GLIMPSE_ROWS + 1]
        if not np.ptp(glimpse, axis=0).any() and not np.ptp(X, axis=0).any():
            raise InputError("No column of X varies, so it has no components; check the table.")
        # scikit-learn may square the cells before centring them, which loses a spread this small.
        far = np.abs(X[0]).max() > _MOST_OFFSET * np.ptp(glimpse, axis=0).max()
        with config_context(assume_finite=True):
            model = decomposition.PCA(1 - loss if 1 - loss < 1 else None)
            fitted = model.fit(X - X[0] if far else X)
        self.components_: NDArray[Any] = fitted.components_
        self.mean_: NDArray[Any] = np.ldexp(fitted.mean_ + far * X[0], exponent)
        self.n_components_ = self._n_features_out = int(fitted.n_components_)
        self.explained_variance_ratio_ = fitted.explained_variance_ratio_
        return self

    def transform(self, X: Any) -> NDArray[Any]:
        check_is_fitted(self)
        features = self._matrix(X, reset=False) @ self.components_.T
        features -= self.components_ @ self.mean_
        return features

    def _matrix(self, X: Any, **rules: Any) -> NDArray[Any]:
        if is_in_parts(X):
            raise InputError("PCA needs the whole table in memory; call .compute(), or use PFS.")
        matrix: NDArray[Any] = validate_data(
            self, X, dtype=[np.float64, np.float32], ensure_all_finite=False, **rules
        )
        if not np.isfinite(matrix).all():
            raise InputError("X has missing (NaN) or infinite values; fill them in before PCA.")
        return matrix

    @property
    def feature_directions(self) -> NDArray[Any]:
        """`components_`, under the name that the published example uses."""
        check_is_fitted(self)
        return self.components_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
