"""The built-in judge: a set is as good as the best of several models makes it.

A score is the share of the squared error that the columns remove: R² for numbers, and the Brier
skill for classes. Several targets count equally.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import zip_longest

import numpy as np

from fewest.core.executor import Executor
from fewest.selection.judges.boosting import Boosting, trees_on_curves
from fewest.selection.judges.linear import linear, quadratic
from fewest.selection.judges.lookup import lookup
from fewest.selection.judges.model import Model
from fewest.selection.judges.neighbours import neighbours
from fewest.selection.judges.race import TREES, Prediction, Race
from fewest.selection.judges.verdict import Verdict
from fewest.selection.sample.binning import Binned, Codes, Floats, sums_by
from fewest.selection.sample.trial import Columns, Outcome, Trial
from fewest.selection.scan.cells import Interaction

# With this many rows prices are halved, since few rows flatter the small sets that they chose.
_FEW_ROWS = 250

_MODELS: dict[str, Callable[[Binned, Outcome], Model | None]] = {
    TREES: lambda columns, _: Boosting(columns),
    "linear": linear,
    "quadratic": quadratic,
    "trees on curves": trees_on_curves,
    "neighbours": neighbours,
}


@dataclass(frozen=True)
class Panel:
    trial: Trial
    executor: Executor
    _known_cells: dict[Interaction, Codes] = field(default_factory=dict)

    def __call__(
        self, columns: Columns, interactions: Sequence[Interaction], models: tuple[str, ...] = ()
    ) -> Verdict:
        predictions = self.predict(columns, interactions, models)
        errors, parts = self._assess(predictions)
        return Verdict(
            columns,
            parts=np.mean(parts, axis=0),
            models=tuple(prediction.model for prediction in predictions) if columns else (),
            residuals=np.vstack(errors) * self.trial.test_weights,
            gains=_credit(columns, _inside(columns, interactions), predictions),
        )

    def stake(self, explained: float) -> float:
        """Where numbers are predicted closely, a small gain is a large cut in the error."""
        if not all(outcome.is_classes for outcome in self.trial.outcomes):
            explained = min(explained, max(2 * (1 - explained), 0.05))
        return explained * self.trial.columns.n_rows / (self.trial.columns.n_rows + _FEW_ROWS)

    def scores_by_target(self, columns: Columns) -> list[float]:
        return [float(parts.sum()) for parts in self._assess(self.predict(columns, ()))[1]]

    def predict(
        self, columns: Columns, interactions: Sequence[Interaction], models: tuple[str, ...] = ()
    ) -> list[Prediction]:
        """The best prediction of each target. An interaction's cells count as one more column."""
        if not columns:
            return self.baselines
        plain = self.trial.columns
        plain = plain if len(columns) == len(plain) else plain.take(columns)
        joined = plain.with_categories(
            [self._cells(each) for each in _inside(columns, interactions)]
        )
        return [
            Race(self.trial, outcome, self.executor).run(_prepared(model, plain, joined, outcome))
            for outcome, model in zip_longest(self.trial.outcomes, models)
        ]

    @cached_property
    def baselines(self) -> list[Prediction]:
        """The predictions from no columns."""
        return [Race(self.trial, each, self.executor).blank() for each in self.trial.outcomes]

    @cached_property
    def _baseline_losses(self) -> list[Floats]:
        pairs = zip(self.trial.outcomes, self.baselines, strict=True)
        return [self._losses(outcome.values - baseline.values) for outcome, baseline in pairs]

    def _assess(self, predictions: list[Prediction]) -> tuple[list[Floats], list[Floats]]:
        """Each target's errors by row, and its score by unit."""
        pairs = zip(self.trial.outcomes, predictions, strict=True)
        errors: list[Floats] = [outcome.values - prediction.values for outcome, prediction in pairs]
        return errors, list(map(self._parts, errors, self._baseline_losses))

    def _cells(self, interaction: Interaction) -> Codes:
        if interaction not in self._known_cells:
            self._known_cells[interaction] = interaction.cells(self.trial.columns)
        return self._known_cells[interaction]

    def _losses(self, errors: Floats) -> Floats:
        """The weighted squared error of each unit that is tested."""
        losses = sums_by(self.trial.units, (errors**2).sum(axis=0) * self.trial.test_weights)
        return losses[np.bincount(self.trial.units, self.trial.test_weights) > 0]

    def _parts(self, errors: Floats, baseline: Floats) -> Floats:
        """Linearise the ratio of two sums, so that the parts' spread gives its error."""
        losses, total = self._losses(errors), baseline.sum()
        if total < 1e-9:
            return np.zeros(len(losses))
        unexplained = losses.sum() / total
        return (1 - unexplained) / len(losses) - (losses - unexplained * baseline) / total


def _prepared(
    wanted: str | None, plain: Binned, joined: Binned, outcome: Outcome
) -> dict[str, Model]:
    """The wanted model, or all that suit the columns. `joined` has the interactions' cells too."""
    # A lookup suits no other set, so it is neither handed on nor left out.
    names = [wanted] if wanted in _MODELS else list(_MODELS)
    # Many cells can be too much for a model that would do well without them.
    built = {
        name: (name != "neighbours" and _MODELS[name](joined, outcome))
        or _MODELS[name](plain, outcome)
        for name in names
    }
    models = {name: model for name, model in built.items() if model} or {TREES: Boosting(joined)}
    table = lookup(plain, outcome)
    return models | ({"lookup": table} if table else {})


def _inside(columns: Columns, interactions: Sequence[Interaction]) -> list[Interaction]:
    return [each for each in interactions if set(each.columns).issubset(columns)]


def _credit(
    columns: Columns, interactions: list[Interaction], predictions: list[Prediction]
) -> dict[int, float]:
    """Each column's share of the gain. An interaction needs all its columns, so each gets all."""
    shares = [p.gains / (p.gains.sum() or 1) for p in predictions if p.gains is not None]
    if len(shares) < len(predictions):
        return {}
    gains = np.mean(shares, axis=0).tolist()
    credit = dict(zip(columns, gains, strict=False))
    for interaction, gain in zip(interactions, gains[len(columns) :], strict=True):
        for column in interaction.columns:
            credit[column] += gain
    return credit
