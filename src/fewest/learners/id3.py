"""Quinlan's ID3 as a scikit-learn classifier, and what it shares with `FocusClassifier`."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import DataConversionWarning
from sklearn.utils.validation import check_is_fitted

from fewest.core.errors import InputError
from fewest.core.memory import require_memory
from fewest.data.coder import Coder
from fewest.data.estimators import checked_table, with_raw_input
from fewest.data.roles import are_whole
from fewest.data.target import Labelled, labelled
from fewest.data.values import textuality
from fewest.learners.tree import grow_tree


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


@dataclass(eq=False, repr=False, kw_only=True)
class ID3Classifier(TableClassifier):
    """A decision tree that splits on every value of the column with most information gain.

    It is not pruned. A row with a value that a node has not seen gets that node's distribution.
    Missing is one more value.

    Parameters
    ----------
    as_is : bool, default False
        Take values as they are, instead of ignoring identifiers and binning continuous columns.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    tree_ : ID3Tree

    Examples
    --------
    >>> from fewest import ID3Classifier
    >>> X, y = [[0, 0, 1], [0, 1, 1], [1, 0, 0], [1, 1, 0]], [0, 1, 0, 1]
    >>> print(ID3Classifier().fit(X, y).rules())
    if x1 is 0 then 0 (2 of 2)
    if x1 is 1 then 1 (2 of 2)
    """

    as_is: bool = False

    def fit(self, X: Any, y: Any) -> Self:
        """Grow the tree on a frame, array or sparse matrix."""
        return self._fit(X, y, {})

    def _fit(self, X: Any, y: Any, cuts: Mapping[int, NDArray[Any] | None]) -> Self:
        """`cuts` are those of `Coder`."""
        data, labels = self._read_classes(X, y)
        remedy = "select columns first, or give fewer rows"
        require_memory(2 * data.table.n_rows * data.table.n_columns, remedy)
        self._coder = Coder(
            [(c,) for c in range(data.table.n_columns)], as_is=self.as_is, cuts=cuts
        )
        self.tree_ = grow_tree(list(self._coder.learn(data.table)), labels)
        self._names = [str(c) if data.table.named else f"x{c}" for c in data.table.labels]
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """The commonest class among the training rows at the node that each row reaches."""
        nodes = self._nodes_of(X)
        return self.classes_.take(self.tree_.majorities.take(nodes))

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """The shares of `classes_` among the training rows at the node that each row reaches."""
        nodes = self._nodes_of(X)
        return self.tree_.shares(nodes)

    def rules(self) -> str:
        """The tree as text, one rule for each leaf."""
        check_is_fitted(self, "tree_")
        lines = []
        for tests, counts in self.tree_.leaves():
            condition = " and ".join(self._test_text(*test) for test in tests)
            verdict = f"{self.classes_[counts.argmax()]} ({counts.max()} of {counts.sum()})"
            lines.append(f"if {condition} then {verdict}" if tests else f"always {verdict}")
        return "\n".join(lines)

    def _nodes_of(self, X: Any) -> NDArray[np.int64]:
        check_is_fitted(self, "tree_")
        table, places = checked_table(self, X, reset=False), self.tree_.columns_used
        return self.tree_.nodes_of(self._coder.encode(table, grow=False, places=places))

    def _test_text(self, column: int, code: int) -> str:
        unit = self._coder.units[column]
        value = self._coder.decode(unit, code)
        return f"{self._names[unit[0]]} is {'missing' if value is None else value}"
