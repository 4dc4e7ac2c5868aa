"""The user's own judge: any scikit-learn estimator and scoring."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from fewest.core.errors import InputError
from fewest.core.executor import Executor
from fewest.core.splits import Split
from fewest.jobs.select_rows import Data
from fewest.selection.cells import Interaction
from fewest.selection.trial import Columns, Trial
from fewest.selection.verdict import Verdict
from fewest.tables.frames import select_columns
from fewest.tables.table import as_array, is_sparse


@dataclass(frozen=True)
class OwnModel:
    """An estimator, which gets the columns of `X` as they came, or only a scoring."""

    estimator: Any
    scoring: Any
    X: Any
    is_weighted: bool

    @property
    def metric(self) -> str:
        return self.scoring if isinstance(self.scoring, str) else "score"

    def judge(self, data: Data, trial: Trial, columns: list[int], executor: Executor) -> "OwnJudge":
        """`columns` holds the table's position of each of the trial's."""
        from sklearn.utils import _safe_indexing

        X = None
        if self.estimator is not None:
            X = self.X.tocsr() if is_sparse(self.X) else self.X
            X = _safe_indexing(X if hasattr(X, "shape") else as_array(X), data.origins)
        y = [np.array(t.classes)[t.values] if t.classes else t.values for t in data.targets]
        labels = y[0] if len(y) == 1 else np.column_stack(y)
        weights = trial.weights if self.is_weighted or np.ptp(trial.weights) else None
        folds = _Folds(labels, weights, self.scoring)
        return OwnJudge(self.estimator, X, columns, trial, folds, executor)


@dataclass(frozen=True)
class _Folds:
    """What scoring any set on a fold needs."""

    y: Any
    weights: Any
    scoring: Any

    def score(self, estimator: Any, X: Any, split: Split) -> float:
        from sklearn.base import clone
        from sklearn.metrics import check_scoring
        from sklearn.utils import _safe_indexing

        train, test = (
            {"X": _safe_indexing(X, rows), "y": self.y[rows]}
            | ({} if self.weights is None else {"sample_weight": self.weights[rows]})
            for rows in split
        )
        model = clone(estimator).fit(train.pop("X"), train.pop("y"), **train)
        return float(
            check_scoring(model, self.scoring)(model, test.pop("X"), test.pop("y"), **test)
        )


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

        is_classes = all(outcome.is_classes for outcome in self.trial.outcomes)
        kind = "Classifier" if is_classes else "Regressor"
        if not columns:
            return getattr(dummy, f"Dummy{kind}")(), np.zeros((self.trial.columns.n_rows, 1))
        if self.estimator is not None:
            return self.estimator, select_columns(
                self.X, sorted(self.positions[c] for c in columns)
            )
        binned = self.trial.columns.take(columns)
        trees = getattr(ensemble, f"HistGradientBoosting{kind}")(
            categorical_features=~binned.ordered & (binned.n_levels < 255), random_state=0
        )
        if len(self.trial.outcomes) > 1:
            trees = getattr(multioutput, f"MultiOutput{kind}")(trees)
        return trees, np.where(binned.codes > 0, binned.codes, np.nan).T
