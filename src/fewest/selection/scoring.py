"""Turn held-out predictions into scores whose uncertainty is known."""

import math
import re
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from inspect import isfunction
from typing import Any

import numpy as np
from scipy.special import stdtrit

from fewest.core.errors import InputError, option, suggest_name
from fewest.data.splits import Rows, rows_of
from fewest.data.target import Target
from fewest.selection.binning import Floats, sums_by
from fewest.selection.dataset import Dataset
from fewest.selection.problem import Problem

_N_BATCHES = 10
_FEW_ROWS = 50
_COMMON = ("roc_auc", "neg_log_loss", "neg_mean_absolute_error", "neg_root_mean_squared_error")
# Folds share their training rows, so a score varies more than its test rows alone show.
_SHARED_TRAINING = 1.5


@dataclass(frozen=True)
class Score:
    """A cross-validated score, as the sum of what independent units of rows add to it."""

    parts: Floats

    @cached_property
    def value(self) -> float:
        return float(self.parts.sum())

    @cached_property
    def error(self) -> float:
        """The standard error; zero if one unit is all there is."""
        n_parts = len(self.parts)
        return float(self.parts.std()) * n_parts / math.sqrt(max(1, n_parts - 1))

    def __sub__(self, other: "Score") -> "Score":
        """A paired difference, in which the luck that both share cancels."""
        return Score(self.parts - other.parts)

    def loss_interval(self, everything: "Score", n_rows: int) -> tuple[float, float] | None:
        """Holds, nine times in ten, what the set chosen on all the rows loses to all the columns.

        That set is not the folds', so it varies as a score does. And a gain over all the columns
        is not counted on, since it is partly owed to the folds' fewer training rows.
        """
        if len(self.parts) < 2 or self is everything:
            return (0.0, 0.0) if self is everything else None
        loss = everything - self
        margin = math.hypot(_SHARED_TRAINING * loss._margin(0.95), self.error)
        return loss.value - margin, max(loss.value, 0) + margin * flattery(n_rows)

    def is_positive(self, level: float) -> bool:
        return len(self.parts) > 1 and self.value > max(1e-9, self._margin(level))

    def _margin(self, level: float) -> float:
        return float(stdtrit(len(self.parts) - 1, level)) * self.error


def flattery(n_rows: int) -> float:
    """How much more than their errors suggest few rows favour a small set, from 1 up.

    The size is picked on the same folds, and more rows would help all the columns most.
    """
    return 1 + _FEW_ROWS / n_rows


def skill(problem: Problem, predictions: Sequence[Floats]) -> Score:
    """The share of squared error removed: R², or for classes the Brier skill. Targets average."""
    parts, weights = [], problem.weights[problem.tested]
    for outcome, *guesses in zip(problem.outcomes, predictions, problem.baselines, strict=True):
        truth = outcome.values[:, problem.tested]
        left, whole = (((truth - each) ** 2).sum(axis=0) * weights for each in guesses)
        parts.append(_ratio(problem, whole - left, whole).parts)
    return Score(np.mean(parts, axis=0))


def _ratio(problem: Problem, above: Floats, below: Floats, spread: float = 1) -> Score:
    """Of two sums over the tested rows, linearised so that the parts' spread gives its error."""
    units = problem.tested_units
    above, below, total = sums_by(units, above), sums_by(units, below), float(below.sum())
    if total < 1e-9:
        return Score(np.zeros(len(above)))
    ratio = above.sum() / total
    return Score(ratio / len(above) + spread * (above - ratio * below) / total)


@dataclass(frozen=True)
class Scorer:
    """Scores the built-in models' predictions in the user's metric, or else the task's own."""

    data: Dataset
    problem: Problem
    scoring: Any

    @property
    def metric(self) -> str:
        if self.scoring is not None:
            return metric_name(self.scoring)
        if self.data.survival:
            return "C-index"
        outcomes = self.problem.outcomes
        names = dict.fromkeys("Brier skill" if each.is_classes else "R²" for each in outcomes)
        return ("mean " if len(outcomes) > 1 else "") + " and ".join(names)

    def value(self, predictions: Sequence[Floats]) -> float:
        """Quicker than the whole score."""
        return self(predictions, n_batches=1).value

    def __call__(self, predictions: Sequence[Floats], n_batches: int = _N_BATCHES) -> Score:
        problem, weights = self.problem, self.problem.weights[self.problem.tested]
        if predictions is problem.baselines and (self.scoring is not None or self.data.survival):
            # Means that differ by fold would seem to rank the rows.
            predictions = [each.mean(axis=1, keepdims=True) + 0 * each for each in predictions]
        if self.data.survival:
            pairs = self.data.survival.take(problem.tested).concordance(predictions[0][0], weights)
            return _ratio(problem, *pairs, spread=2)  # every pair has two rows
        if self.scoring is None:
            return skill(problem, predictions)
        targets, batches = range(len(self.data.targets)), problem.tested_units % n_batches
        parts = [self._jackknifed(at, predictions[at], batches) for at in targets]
        return Score(np.mean(parts, axis=0))

    def familiar(self, predictions: Sequence[Floats]) -> dict[str, float]:
        """The accuracy, AUC or RMSE, as far as they apply to a lone target."""
        if self.data.survival or len(self.data.targets) > 1:
            return {}
        target, guesses = self._in_own_terms(0, predictions[0])
        weights = self.problem.weights[self.problem.tested].astype(np.float64)
        if target.classes is None:
            scale = float(np.abs(target.values).max()) or 1.0
            errors = target.values / scale - guesses / scale
            return {"rmse": scale * math.sqrt(np.average(errors**2, weights=weights))}
        is_right = guesses.argmax(axis=1) == target.values
        figures = {"accuracy": float(np.average(is_right, weights=weights))}
        if target.n_classes == 2 and np.ptp(target.values):
            levels = np.unique(guesses[:, 1], return_inverse=True)[1]
            no, yes = (sums_by(levels, weights * (target.values == each)) for each in (0, 1))
            figures["auc"] = float(yes @ (no.cumsum() - no / 2) / (yes.sum() * no.sum()))
        return figures

    def _in_own_terms(self, at: int, predicted: Floats) -> tuple[Target, Floats]:
        """The tested rows' target, and numbers in its units or a column for each of its classes."""
        target = self.data.targets[at]
        if target.classes is None:
            outcome = self.problem.outcomes[at]
            guesses = outcome.centre + outcome.spread * predicted[0].astype(np.float64)
            return target.take(self.problem.tested), guesses
        present, codes = np.unique(target.values, return_inverse=True)
        target = Target(codes, tuple(target.classes[code] for code in present))
        shares = np.vstack([1 - predicted, predicted]) if len(present) == 2 else predicted
        shares = shares.astype(np.float64).clip(1e-9)
        return target.take(self.problem.tested), (shares / shares.sum(axis=0)).T

    def _jackknifed(self, at: int, predicted: Floats, batches: Rows) -> Floats:
        """Any metric has parts this way: from its values with a batch of units left out."""
        target, guesses = self._in_own_terms(at, predicted)
        if isinstance(self.scoring, str) and target.n_classes == 2 and 1 not in target.labels:
            # Precision and recall need a positive class, and the rarer is the one of interest.
            rarer = np.bincount(target.values, minlength=2).argmin()
            target = Target(target.values, (int(rarer == 0), int(rarer == 1)))
        weights, labels = self.problem.weights[self.problem.tested], target.labels
        model, scorer = _stored_model(target, guesses, self.scoring), scorer_for(self.scoring)

        def score(rows: Rows) -> float:
            return weighted_score(scorer, model, rows[:, None], labels[rows], weights[rows])

        try:
            whole = score(np.arange(len(labels)))
        except (ValueError, AttributeError) as error:
            raise unsuitable_scoring(self.scoring, target, error) from error
        if (n_batches := int(batches.max()) + 1) == 1:
            return np.array([whole])
        without = np.array([attempt(score, np.flatnonzero(batches != b)) for b in range(n_batches)])
        without = np.where(np.isfinite(without), without, whole)
        return whole / n_batches + (without.mean() - without) * (n_batches - 1) / n_batches


def _stored_model(target: Target, guesses: Floats, scoring: Any) -> Any:
    """An estimator for scorers to call, whose X is a column of positions in `guesses`."""
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

    if target.classes is None:
        if "deviance" in str(scoring):  # which is defined for positive means alone
            guesses = guesses.clip(0.05 * np.abs(target.values).mean())

        class Regressor(RegressorMixin, BaseEstimator):
            def predict(self, X: Rows) -> Floats:
                return guesses[X[:, 0]]

        return Regressor()
    order = np.argsort(target.classes)
    shares = guesses[:, order]
    # A metric that weighs classes equally is best served by guesses that do.
    odds = shares / shares.mean(axis=0) if "balanced" in str(scoring) else shares

    class Classifier(ClassifierMixin, BaseEstimator):
        classes_ = np.array(target.classes)[order]

        def predict(self, X: Rows) -> Any:
            return self.classes_[odds[X[:, 0]].argmax(axis=1)]

        def predict_proba(self, X: Rows) -> Floats:
            return shares[X[:, 0]]

        def decision_function(self, X: Rows) -> Floats:
            logs = np.log(shares[X[:, 0]])
            return logs[:, 1] - logs[:, 0] if len(order) == 2 else logs

    return Classifier()


def scorer_for(scoring: Any) -> Any:
    from sklearn.metrics import get_scorer, get_scorer_names

    if not (callable(scoring) or scoring in get_scorer_names()):
        remedy = suggest_name(scoring, dict.fromkeys([*_COMMON, *get_scorer_names()]))
        raise InputError(f"{option('scoring')} is {scoring!r}, which is not known; {remedy}")
    if isfunction(scoring) and scoring.__module__.startswith("sklearn.metrics"):
        raise InputError(f"scoring is a metric; give make_scorer({scoring.__name__}), or a name.")
    return get_scorer(scoring)


def metric_name(scoring: Any) -> str:
    name = scoring if isinstance(scoring, str) else getattr(scoring, "__name__", "")
    return name if name.isidentifier() else "score"


def scores_numbers(scoring: Any) -> bool:
    """Whether this is one of scikit-learn's metrics for regression, or is made from one."""
    return bool(re.search("error|r2|deviance|variance", str(scoring)))


def weighted_score(scorer: Any, model: Any, X: Any, y: Any, weights: Floats) -> float:
    """A scorer that takes no weights gets the rows repeated in proportion to them."""
    if not np.ptp(weights):
        return float(scorer(model, X, y))
    try:
        return float(scorer(model, X, y, sample_weight=weights))
    except (TypeError, ValueError):
        marks = (np.arange(4 * len(y)) + 0.5) / (4 * len(y))
        rows = np.searchsorted(weights.cumsum(dtype=np.float64), marks * weights.sum())
        rows = rows.clip(max=len(y) - 1)
        return float(scorer(model, rows_of(X, rows), y[rows]))


def attempt(score: Callable[..., float], *arguments: Any) -> float:
    """NaN where a score is undefined, as AUC is on one class."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return score(*arguments)
    except ValueError:
        return math.nan


def unsuitable_scoring(scoring: Any, target: Target, error: Exception) -> InputError:
    kind, other = ("classes", "accuracy") if target.classes else ("numbers", "r2")
    return InputError(
        f"{option('scoring')} is {scoring!r}, which cannot score this target of {kind} "
        f"({str(error).rstrip('.')}); give another, such as {other!r}."
    )
