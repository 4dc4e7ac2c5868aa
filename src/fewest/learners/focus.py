"""Davies and Russell's learner M: any classifier, fed only the columns of a determination."""

import warnings
from dataclasses import KW_ONLY, dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.utils import check_random_state, get_tags
from sklearn.utils.validation import check_is_fitted

from fewest.core.errors import FewestWarning, InputError
from fewest.data.estimators import checked_table
from fewest.data.frames import select_columns, take_rows
from fewest.data.table import ArrayTable, SparseTable, Table
from fewest.data.target import Labelled
from fewest.data.values import Values
from fewest.exact.job import every_column
from fewest.exact.listing import Determinations
from fewest.exact.options import ExactOptions, SearchOptions
from fewest.learners.id3 import ID3Classifier, TableClassifier


@dataclass(eq=False, repr=False)
class FocusClassifier(SearchOptions, TableClassifier):
    """Fit a classifier on one smallest set of columns, or let several sets vote.

    Parameters
    ----------
    estimator : classifier, optional
        Gets a set's columns as they are in X. By default, `ID3Classifier` on the search's cuts.
    vote : bool, default False
        Fit one classifier for each set and let them vote, instead of one for a random set.
    minimal : bool, default False
        Use the minimal sets instead of the smallest ones.
    max_sets : int, default 100
        If more sets could vote, this many are drawn at random.
    keep, exclude, costs, feature_groups, max_errors, max_size, as_is, time_limit, n_jobs
        As in `FocusSelector`.
    random_state : int, RandomState or None, default 0

    Attributes
    ----------
    sets_ : list of tuple
        The sets in use.
    estimators_ : list
        The classifier of each.
    notes_ : tuple of str
        The rows left out, and the columns set aside or binned for the search.
    classes_ : ndarray of shape (n_classes,)

    Examples
    --------
    >>> from fewest import FocusClassifier
    >>> X, y = [[0, 0, 1], [0, 1, 1], [1, 0, 0], [1, 1, 0]], [0, 1, 0, 1]
    >>> FocusClassifier().fit(X, y).predict([[1, 1, 1]]).tolist()
    [1]
    """

    estimator: Any = None
    _: KW_ONLY
    vote: bool = False
    minimal: bool = False
    max_sets: int = 100
    random_state: Any = 0

    def fit(self, X: Any, y: Any) -> Self:
        """Find the sets, and fit a classifier on each."""
        data, labels = self._read_classes(X, y)
        self._positions, edges = self._draw_sets(data)
        self.sets_ = [tuple(data.table.labels[c] for c in columns) for columns in self._positions]
        if data.table.named and len(data.rows) < data.n_rows_given:
            X = take_rows(X, data.rows)
        classes = self.classes_[labels]
        self.estimators_ = [
            self._fitted(_columns(X, data.table, columns), classes, [*map(edges.get, columns)])
            for columns in self._positions
        ]
        return self

    def _fitted(self, X: Any, y: Any, edges: list[Any]) -> Any:
        """The default tree cuts each column where the search did, so it fits the same rows."""
        if not edges or self.estimator is not None:
            return clone(self.estimator if edges else DummyClassifier()).fit(X, y)
        cuts = dict(enumerate(edges)) if any(each is not None for each in edges) else {}
        return ID3Classifier(as_is=self.as_is)._fit(X, y, cuts)

    def predict(self, X: Any) -> NDArray[Any]:
        """The most probable class of each row."""
        check_is_fitted(self, "estimators_")
        first, *others = self.estimators_
        # Other classifiers, such as SVC, may predict a class that is not their most probable.
        if isinstance(first, ID3Classifier) and not others:
            table = checked_table(self, X, reset=False)
            return first.predict(_columns(X, table, self._positions[0]))
        most_probable = self.predict_proba(X).argmax(axis=1)
        return self.classes_[most_probable]

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Each class's share of the votes; with one set, its classifier's own probabilities."""
        check_is_fitted(self, "estimators_")
        table = checked_table(self, X, reset=False)
        if len(self.estimators_) == 1 and hasattr(self.estimators_[0], "predict_proba"):
            return self.estimators_[0].predict_proba(_columns(X, table, self._positions[0]))
        places = {label: place for place, label in enumerate(self.classes_.tolist())}
        votes, rows = np.zeros((table.n_rows, len(places))), np.arange(table.n_rows)
        for estimator, columns in zip(self.estimators_, self._positions, strict=True):
            voted = Values.of(np.asarray(estimator.predict(_columns(X, table, columns)))).coded
            votes[
                rows, np.take([places[label] for label in voted.levels.tolist()], voted.codes)
            ] += 1
        return votes / len(self.estimators_)

    def _draw_sets(self, data: Labelled) -> tuple[list[list[int]], dict[int, Any]]:
        """The sets, and the edges of the columns that the search cut."""
        if not self.max_sets >= 1:
            raise InputError(f"max_sets is {self.max_sets!r}; give a whole number from 1 up.")
        shared = {option.name: getattr(self, option.name) for option in fields(SearchOptions)}
        options = ExactOptions(task="classification", missing_as="value", **shared)
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        n_sets = self.max_sets if self.vote else 1
        try:
            determinations = Determinations(data.table, data.y, options)
        except TimeoutError:
            result = every_column(data, options, interrupted=False)
            self.notes_, complete, edges = result.notes, False, {}
            sets = [data.table.positions(result.columns, "columns")] if result.columns else []
        else:
            self.notes_ = (*data.notes, *determinations.coding.notes())
            sets, complete = determinations.sample(n_sets, rng, minimal=self.minimal)
            edges = determinations.coding.coder.edges
        if not sets:
            remedy = "max_size" if complete else "time_limit"
            raise InputError(
                f"No set of at most {self.max_size} columns was found; raise {remedy}."
            )
        if not complete:
            message = "The time limit passed, so the sets are drawn from the best found by then."
            warnings.warn(message, FewestWarning, stacklevel=3)
        return sets, edges

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        if self.estimator is not None:
            tags.input_tags = get_tags(self.estimator).input_tags
        return tags


def _columns(X: Any, table: Table, positions: list[int]) -> Any:
    """Frames go on in their own type; `table` has the array form of anything else."""
    if isinstance(table, SparseTable):
        X = table.matrix
    elif isinstance(table, ArrayTable) and not table.named:
        X = table.array
    return select_columns(X, positions)
