"""The user's own judge: any scikit-learn estimator and scoring."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from fewest.core.errors import InputError, suggest_name
from fewest.core.executor import Executor
from fewest.data.frames import as_frame, select_columns, take_rows
from fewest.data.roles import are_whole
from fewest.data.splits import Rows, Split
from fewest.data.table import Table, as_array, is_sparse
from fewest.data.target import Target, Task, as_targets
from fewest.selection.judges.verdict import Verdict
from fewest.selection.rows import MAX_CLASSES, Data
from fewest.selection.sample.trial import Columns, Trial
from fewest.selection.scan.cells import Interaction


@dataclass(frozen=True)
class OwnModel:
    """An estimator, which gets the columns of `X` as they came, or only a scoring."""

    estimator: Any
    scoring: Any
    X: Any
    is_weighted: bool

    def __post_init__(self) -> None:
        from sklearn.metrics import get_scorer_names
        from sklearn.utils.validation import has_fit_parameter

        if isinstance(self.scoring, str) and self.scoring not in get_scorer_names():
            remedy = suggest_name(self.scoring, get_scorer_names())
            raise InputError(f"scoring is {self.scoring!r}, which is not known; {remedy}")
        if self.estimator is None:
            return
        if isinstance(self.estimator, type) or not hasattr(self.estimator, "fit"):
            raise InputError(f"estimator is {self.estimator!r}; give an instance, such as Ridge().")
        if self.is_weighted and not has_fit_parameter(self.estimator, "sample_weight"):
            raise InputError("The estimator takes no sample_weight; drop the weights or change it.")

    def task_for(self, y: Table) -> Task:
        """A classifier or a regressor settles what the target holds."""
        from sklearn.base import is_classifier, is_regressor

        if not hasattr(self.estimator, "__sklearn_tags__"):
            return "auto"
        if is_classifier(self.estimator):
            if any(map(_is_no_classes, as_targets(y, "auto"))):
                raise InputError(
                    f"estimator is a classifier, {type(self.estimator).__name__}, but the target "
                    "holds numbers; give a regressor, or turn the target into classes."
                )
            return "classification"
        return "regression" if is_regressor(self.estimator) else "auto"

    @property
    def metric(self) -> str:
        return self.scoring if isinstance(self.scoring, str) else "score"

    def judge(self, data: Data, trial: Trial, columns: list[int], executor: Executor) -> "OwnJudge":
        """`columns` holds the table's position of each of the trial's."""
        X = None
        if self.estimator is not None:
            X = self.X.tocsr() if is_sparse(self.X) else self.X
            X = _rows_of(X if hasattr(X, "shape") else as_array(X), data.origins)
        y = [np.array(t.classes)[t.values] if t.classes else t.values for t in data.targets]
        labels = y[0] if len(y) == 1 else np.column_stack(y)
        is_classes = all(target.classes for target in data.targets)
        folds = _Folds(
            labels, is_classes, trial.weights if self.is_weighted else None, self.scoring
        )
        return OwnJudge(self.estimator, X, columns, trial, folds, executor)


def _rows_of(X: Any, rows: Rows) -> Any:
    return X[rows] if as_frame(X) is None else take_rows(X, rows)


def _is_no_classes(target: Target) -> bool:
    levels = np.unique(target.values)
    return target.classes is None and (len(levels) > MAX_CLASSES or not are_whole(levels))


@dataclass(frozen=True)
class _Folds:
    """What scoring any set on a fold needs."""

    y: Any
    is_classes: bool
    weights: Any
    scoring: Any

    def score(self, estimator: Any, X: Any, split: Split) -> float:
        from sklearn.base import clone
        from sklearn.dummy import DummyClassifier, DummyRegressor
        from sklearn.metrics import check_scoring

        train, test = split
        model = clone(estimator).fit(_rows_of(X, train), self.y[train], **self._weighing(train))
        scorer = check_scoring(model, self.scoring)
        try:
            score = scorer(model, _rows_of(X, test), self.y[test], **self._weighing(test))
        except (ValueError, AttributeError) as error:
            # With no columns the model is a constant, so only the scoring can be at fault.
            if not (
                isinstance(self.scoring, str)
                and isinstance(model, DummyClassifier | DummyRegressor)
            ):
                raise
            kind, other = ("classes", "accuracy") if self.is_classes else ("numbers", "r2")
            raise InputError(
                f"scoring is {self.scoring!r}, which cannot score this target of {kind} "
                f"({str(error).rstrip('.')}); give another, such as {other!r}."
            ) from error
        return float(score)

    def _weighing(self, rows: Rows) -> dict[str, Any]:
        return {} if self.weights is None else {"sample_weight": self.weights[rows]}


@dataclass(frozen=True)
class OwnJudge:
    estimator: Any
    X: Any
    positions: list[int]
    trial: Trial
    folds: _Folds
    executor: Executor

    def __call__(
        self, columns: Columns, interactions: Sequence[Interaction], models: tuple[str, ...] = ()
    ) -> Verdict:
        task = partial(self.folds.score, *self._model_and_input(columns))
        scores = np.array(self.executor.map(task, self.trial.splits))
        if not np.isfinite(scores).all():
            raise InputError("scoring is undefined on a fold; use fewer folds or another scoring.")
        return Verdict(columns, scores / len(scores))

    def stake(self, explained: float) -> float:
        """Cautious: with the ceiling unknown, a small gain may be most of what is left."""
        return explained / 3

    def _model_and_input(self, columns: Columns) -> tuple[Any, Any]:
        from sklearn import dummy, ensemble, multioutput

        kind = "Classifier" if self.folds.is_classes else "Regressor"
        if not columns:
            return getattr(dummy, f"Dummy{kind}")(), np.zeros((self.trial.columns.n_rows, 1))
        if self.estimator is not None:
            positions = sorted({self.positions[column] for column in columns})
            return self.estimator, select_columns(self.X, positions)
        binned = self.trial.columns.take(columns)
        trees = getattr(ensemble, f"HistGradientBoosting{kind}")(
            categorical_features=~binned.ordered & (binned.n_levels < 255), random_state=0
        )
        if self.folds.y.ndim > 1:
            trees = getattr(multioutput, f"MultiOutput{kind}")(trees)
        return trees, np.where(binned.codes > 0, binned.codes, np.nan).T
