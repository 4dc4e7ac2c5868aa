"""What the classifiers share: reading class labels, and predicting from a distribution."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import DataConversionWarning

from fewest.core.errors import InputError
from fewest.data.estimators import checked_table, with_raw_input
from fewest.data.roles import are_whole
from fewest.data.target import Labelled, labelled
from fewest.data.values import textuality


class TableClassifier(ClassifierMixin, BaseEstimator):
    """A classifier of raw tables. Subclasses give `fit`, `predict` and `predict_proba`."""

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy on the rows that have a class."""
        predicted, data = self.predict(X), _with_one_target(X, y, sample_weight)
        coded = data.y.codes(0)
        if textuality(coded.levels).isdisjoint(textuality(self.classes_)):
            raise InputError("y has changed between text and numbers; give it as in fit.")
        right = coded.levels[coded.codes] == predicted[data.rows]
        return float(np.average(right, weights=data.weights))

    def _read_classes(self, X: Any, y: Any) -> tuple[Labelled, NDArray[np.int64]]:
        """Set `classes_`, and return the rows that have a class with their places in it."""
        data = _with_one_target(checked_table(self, X, reset=True), y)
        if len(getattr(y, "shape", ())) == 2:
            message = "A column-vector y was passed when a 1d array was expected."
            warnings.warn(message, DataConversionWarning, stacklevel=3)
        coded = data.y.codes(0)
        if data.y.kind(0) == "number" and not are_whole(coded.levels):
            raise InputError("Unknown label type: y is continuous; give classes instead.")
        self.classes_: NDArray[Any] = coded.levels
        if coded.levels.dtype == object and data.y.kind(0) != "date":
            plain = np.array(coded.levels.tolist())
            self.classes_ = coded.levels if plain.dtype.kind == "U" else plain
        return data, np.array(coded.codes, dtype=np.int64)

    def __sklearn_tags__(self) -> Any:
        return with_raw_input(super().__sklearn_tags__())


def _with_one_target(X: Any, y: Any, sample_weight: Any = None) -> Labelled:
    data = labelled(X, y, sample_weight)
    if data.y.n_columns > 1:
        raise InputError(f"y has {data.y.n_columns} columns; give one class per row.")
    return data
