"""Score sets of columns with the user's own estimator, which gets them as they came."""

import math
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from sklearn import config_context, get_config
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.metrics import check_scoring, log_loss, make_scorer
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from fewest.core.errors import InputError, option
from fewest.core.executor import Executor
from fewest.data.frames import blank_columns, select_columns
from fewest.data.roles import are_whole
from fewest.data.splits import Rows, Split, rows_of
from fewest.data.table import Table, as_array
from fewest.data.target import as_targets
from fewest.selection.binning import Floats
from fewest.selection.dataset import MAX_CLASSES, Dataset
from fewest.selection.features import Features
from fewest.selection.scoring import Score, metric_name, unsuitable_scoring, weighted_score


def task_of(estimator: Any, y: Table) -> str:
    """A classifier or a regressor settles what the target holds."""
    if isinstance(estimator, type) or not hasattr(estimator, "fit"):
        raise InputError(
            f"{option('estimator')} is {estimator!r}; give 'linear', or an instance like Ridge()."
        )
    if not hasattr(estimator, "__sklearn_tags__"):
        return "auto"
    if not is_classifier(estimator):
        return "regression" if is_regressor(estimator) else "auto"
    for target in as_targets(y, "auto"):
        levels = np.unique(target.values)
        if target.classes is None and (len(levels) > MAX_CLASSES or not are_whole(levels)):
            raise InputError(
                f"estimator is a classifier, {type(estimator).__name__}, but the target holds "
                "numbers; give a regressor, or turn the target into classes."
            )
    return "classification"


@dataclass(frozen=True)
class Trial:
    """An estimator and a scoring, with the rows to try them on."""

    estimator: Any
    scoring: Any
    X: Any
    y: Any
    weights: Floats
    config: dict[str, Any]  # scikit-learn's, which other threads would not inherit

    @staticmethod
    def of(estimator: Any, scoring: Any, X: Any, data: Dataset) -> "Trial":
        labels = [target.labels for target in data.targets]
        y = labels[0] if len(labels) == 1 else np.column_stack(labels)
        if scoring == "neg_log_loss":  # a fold may lack a rare class
            asked: dict[str, Any] = {"response_method": "predict_proba", "labels": np.unique(y)}
            scoring = make_scorer(log_loss, greater_is_better=False, **asked)
        X = rows_of(X if hasattr(X, "shape") else as_array(X), data.origins)
        y = data.survival.records if data.survival else y
        return Trial(estimator, scoring, X, y, data.weights / data.weights.mean(), get_config())

    def score(self, columns: Sequence[int], split: Split) -> float:
        """NaN if the estimator takes these columns in no form."""
        for X in self._forms(columns):
            try:
                with warnings.catch_warnings(action="ignore"):
                    if math.isfinite(score := self.scored(self.fitted(X, split), X, split)):
                        return score
            except Exception:  # an estimator may raise anything at columns that it cannot take
                continue
        return math.nan

    def _forms(self, columns: Sequence[int]) -> Iterator[Any]:
        """Some estimators need a least number of columns, or name them, or need them to vary."""
        if len(columns):
            yield select_columns(self.X, columns)
        yield blank_columns(self.X, sorted(set(range(self.X.shape[1])).difference(columns)))
        if not len(columns):
            yield rows_of(self.X, np.random.default_rng(0).permutation(len(self.y)))

    def fitted(self, X: Any, split: Split) -> Any:
        train = split[0]
        weights = (
            {_weights_name(self.estimator): self.weights[train]} if np.ptp(self.weights) else {}
        )
        with config_context(**self.config | {"enable_metadata_routing": False}):
            return clone(self.estimator).fit(rows_of(X, train), self.y[train], **weights)

    def scored(self, model: Any, X: Any, split: Split) -> float:
        test = split[1]
        with config_context(**self.config | {"enable_metadata_routing": False}):
            scorer = check_scoring(model, self.scoring)
            return weighted_score(scorer, model, rows_of(X, test), self.y[test], self.weights[test])


def _weights_name(estimator: Any) -> str:
    """The argument of `fit` that takes weights to the model inside any pipelines and searches."""
    if isinstance(estimator, Pipeline):
        return f"{estimator.steps[-1][0]}__{_weights_name(estimator.steps[-1][1])}"
    if has_fit_parameter(estimator, "sample_weight"):
        return "sample_weight"
    if hasattr(getattr(estimator, "estimator", None), "fit"):
        return _weights_name(estimator.estimator)
    raise InputError(f"{type(estimator).__name__} takes no sample_weight; drop it or the weights.")


def refused_columns(estimator: Any, scoring: Any, X: Any, data: Dataset) -> list[int]:
    """The columns that are no plain numbers, if the estimator works only without them.

    If it fails even so, its own error is the best account of why.
    """
    trial, split, table = Trial.of(estimator, scoring, X, data), data.splits()[0], data.table
    if not math.isnan(trial.score(sorted(data.offered), split)):
        return []
    plain = [
        column
        for column in sorted(data.offered)
        if table.kind(column) in ("number", "boolean") and not table.values(column).missing.any()
    ]
    numbers = select_columns(trial.X, plain or data.offered)
    model = trial.fitted(numbers, split)
    try:
        trial.scored(model, numbers, split)
    except (ValueError, AttributeError) as error:
        if isinstance(scoring, str):
            raise unsuitable_scoring(scoring, data.targets[0], error) from error
        raise
    return sorted(set(data.offered).difference(plain or data.offered))


@dataclass(frozen=True)
class OwnScorer:
    """Each fold is one part of a score."""

    trial: Trial
    features: Features
    executor: Executor
    scoring: Any
    _known: dict[tuple[int, tuple[int, ...]], float] = field(default_factory=dict)

    @property
    def metric(self) -> str:
        return metric_name(self.scoring)

    def __call__(self, sets: Sequence[Rows]) -> Score:
        """Of the blocks of each split. NaN parts mark the folds that cannot be scored."""
        keys = [(fold, tuple(self.features.columns_of(each))) for fold, each in enumerate(sets)]
        new = [key for key in keys if key not in self._known]
        task = partial(_score_fold, self.trial, self.features.problem.splits)
        self._known.update(zip(new, self.executor.map(task, new), strict=True))
        scores = np.array([self._known[key] for key in keys])
        is_scored = np.isfinite(scores)
        if 2 * is_scored.sum() > len(scores):  # AUC, say, is undefined on a fold of one class
            scores[~is_scored] = scores[is_scored].mean()
        return Score(scores / len(scores))


def _score_fold(trial: Trial, splits: list[Split], key: tuple[int, tuple[int, ...]]) -> float:
    return trial.score(key[1], splits[key[0]])
