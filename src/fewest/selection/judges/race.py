"""Cross-validate several models of one target, and keep the best setting of the best."""

from dataclasses import dataclass
from functools import partial
from itertools import islice, product

import numpy as np

from fewest.core.executor import Executor
from fewest.data.splits import Split
from fewest.selection.judges.model import Forecast, Model, squared_errors
from fewest.selection.judges.verdict import is_clearly_positive
from fewest.selection.sample.binning import Floats, sums_by
from fewest.selection.sample.trial import Outcome, Trial

TREES = "trees"
_OUTRUN = 1.5  # standard errors behind on the first fold
_ENOUGH_ROWS = 20  # telling ones in that fold, which may hold none of a rare class
_NIL = 0.01  # with this share of the classes' error left, no other model has much to win


@dataclass(frozen=True)
class Prediction:
    """Every tested row's target, from a model that did not see the row."""

    model: str
    values: Floats
    gains: Floats | None = None


@dataclass(frozen=True)
class Race:
    trial: Trial
    outcome: Outcome
    executor: Executor

    def run(self, models: dict[str, Model]) -> Prediction:
        """The winner's prediction, with the trees' gains whichever wins.

        A model that is clearly behind after the first fold is spared the others.
        """
        share_tested = len(self.trial.splits[0][1]) / self.trial.columns.n_rows
        n_first = int(len(models) > 1 and share_tested * self.outcome.n_telling >= _ENOUGH_ROWS)
        folds = self._forecast(models, self.trial.splits[:n_first])
        contenders = {name: models[name] for name in self._contenders(folds)} if n_first else models
        for name, later in self._forecast(contenders, self.trial.splits[n_first:]).items():
            folds[name] += later
        losses = {name: self._losses_by_setting(folds[name]) for name in contenders}
        winner = min(losses, key=lambda name: losses[name].min())
        setting = int(losses[winner].argmin())
        gains = [fold.gains for fold in folds.get(TREES, ()) if fold.gains is not None]
        values = self._gather([fold.at(setting) for fold in folds[winner]])
        return Prediction(winner, values, np.sum(gains, axis=0) if gains else None)

    def blank(self) -> Prediction:
        """The prediction from no columns."""
        means = [self.outcome.mean(self.trial.weights, train) for train, _ in self.trial.splits]
        return Prediction("mean", self._gather(means))

    def _forecast(self, models: dict[str, Model], splits: list[Split]) -> dict[str, list[Forecast]]:
        task = partial(_forecast, self.outcome, self.trial.weights)
        found = iter(self.executor.map(task, product(models.values(), splits)))
        return {name: list(islice(found, len(splits))) for name in models}

    def _contenders(self, first_folds: dict[str, list[Forecast]]) -> list[str]:
        train, test = self.trial.splits[0]
        truth, weights = self.outcome.values.take(test, axis=1), self.trial.weights[test]
        units = np.unique(self.trial.units[test], return_inverse=True)[1]
        losses = {}
        for name, (fold,) in first_folds.items():
            by_setting = (squared_errors(truth, each) * weights for each in fold.by_setting)
            losses[name] = sums_by(units, min(by_setting, key=np.sum))
        blank = squared_errors(truth, self.outcome.mean(self.trial.weights, train)) @ weights
        perfect = [name for name in losses if losses[name].sum() < _NIL * blank]
        if perfect and self.outcome.is_classes:
            return perfect[:1]
        least = min(losses.values(), key=np.sum)
        return [name for name in losses if not is_clearly_positive(losses[name] - least, _OUTRUN)]

    def _losses_by_setting(self, folds: list[Forecast]) -> Floats:
        losses = np.zeros(max(len(fold.by_setting) for fold in folds))
        for (_, test), fold in zip(self.trial.splits, folds, strict=True):
            truth, weights = self.outcome.values.take(test, axis=1), self.trial.weights[test]
            losses += [squared_errors(truth, fold.at(i)) @ weights for i in range(len(losses))]
        return losses

    def _gather(self, by_fold: list[Floats]) -> Floats:
        """Put the folds' predictions in row order; a row tested several times gets their mean."""
        totals = np.zeros(self.outcome.by_row.shape, dtype=np.float32)
        for (_, test), values in zip(self.trial.splits, by_fold, strict=True):
            totals[test] += values.T
        return np.divide(totals.T, self.trial.times_tested.clip(1), order="C", dtype=np.float32)


def _forecast(outcome: Outcome, weights: Floats, task: tuple[Model, Split]) -> Forecast:
    model, split = task
    return model.forecast(outcome, weights, split)
