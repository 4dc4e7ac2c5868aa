"""Judges for smooth signals, where trees would welcome any extra column that softens a step."""

from dataclasses import dataclass

import numpy as np

from fewest.data.splits import Split
from fewest.selection.judges.model import Forecast, bounded, features, n_features
from fewest.selection.sample.binning import Binned, Floats
from fewest.selection.sample.trial import Outcome

_RIDGES = (30.0, 2.0, 0.05)
_MAX_COEFFICIENTS = 200
_MAX_NEWTON_WORK = 1e8  # rows times coefficients squared
_MAX_ROWS_CHARGED = 2000  # more rows slow every model alike, and must not cost a set its best one
_KNOTS = (0.05, 0.2, 0.35, 0.5, 0.65, 0.8, 0.95)  # quantiles
_MAX_MULTIPLIED = 8  # columns
_NEAR = 0.2  # root mean square change in the log odds


@dataclass(frozen=True)
class Linear:
    """Ridge or logistic regression on `design`, whose first row is the intercept."""

    design: Floats

    def forecast(self, outcome: Outcome, weights: Floats, split: Split) -> Forecast:
        train, test = split
        fit = _Fit(self.design.take(train, axis=1), outcome, weights, split)
        unseen = self.design.take(test, axis=1)
        return Forecast([outcome.expected(fit.solve(ridge) @ unseen) for ridge in _RIDGES])

    def fitted(self, outcome: Outcome, weights: Floats, split: Split) -> Floats:
        """The predictions for the training rows and then the test rows."""
        fit = _Fit(self.design.take(split[0], axis=1), outcome, weights, split)
        return outcome.expected(fit.solve(_RIDGES[1]) @ self.design)[:, np.concatenate(split)]


def linear(columns: Binned, outcome: Outcome) -> Linear | None:
    """None if there are too many coefficients."""
    if not _is_affordable(n_features(columns), outcome):
        return None
    return Linear(np.vstack([np.ones(columns.n_rows), features(columns)]))


def quadratic(columns: Binned, outcome: Outcome) -> Linear | None:
    """With the squares and products of the numbers; None if there are too many, or none."""
    numbers = np.flatnonzero(columns.n_levels[columns.ordered] > 2)
    if not 0 < len(numbers) <= _MAX_MULTIPLIED:
        return None
    first, second = numbers[np.array(np.triu_indices(len(numbers)))]
    if not _is_affordable(n_features(columns) + len(first), outcome):
        return None
    plain = features(columns)
    return Linear(np.vstack([np.ones(columns.n_rows), plain, plain[first] * plain[second]]))


def curves(columns: Binned, outcome: Outcome) -> Linear | None:
    """With a broken line for each number, or a straight one if those would be too many."""
    numbers = columns.values[columns.ordered & (columns.n_levels > 2 * len(_KNOTS))]
    width = n_features(columns) + len(numbers) * len(_KNOTS)
    if len(numbers) == 0 or not _is_affordable(width * (3 if outcome.is_classes else 1), outcome):
        return linear(columns, outcome)
    knots = np.quantile(numbers, _KNOTS, axis=1)[:, :, None]
    bends = np.abs(bounded(numbers) - knots).reshape(-1, columns.n_rows)
    return Linear(np.vstack([np.ones(columns.n_rows), features(columns), bends]))


def _is_affordable(width: int, outcome: Outcome) -> bool:
    n_outputs, n_rows = outcome.values.shape
    size = n_outputs * width
    allowance = _MAX_NEWTON_WORK * (1 / n_outputs if outcome.is_classes else 10)
    work = min(n_rows, _MAX_ROWS_CHARGED) * size**2
    return size <= _MAX_COEFFICIENTS and (size <= 30 or work <= allowance)


class _Fit:
    """Damped Newton steps, each solution being the start for the next ridge."""

    def __init__(self, design: Floats, outcome: Outcome, weights: Floats, split: Split) -> None:
        train = split[0]
        self.design, self.outcome = design, outcome
        self.truth, self.weights = outcome.values.take(train, axis=1), weights[train]
        self.coefficients = np.zeros((len(self.truth), len(design)))
        self.coefficients[:, :1] = outcome.raw(outcome.mean(weights, train))
        self._update()

    def solve(self, ridge: float) -> Floats:
        penalty = np.full(self.coefficients.shape, ridge)
        penalty[:, 0] = 1e-3
        for _ in range(8):
            slope = self.slope - penalty * self.coefficients
            curvature = self.curvature + np.diag(penalty.ravel())
            step = np.linalg.solve(curvature, slope.ravel()).reshape(slope.shape)
            promise = (step * slope).sum()
            if not self.outcome.is_classes or promise < 1:
                return self.coefficients + step
            # With a rare class, a full step can land far beyond the minimum.
            reach = np.sqrt(((step @ self.design) ** 2 * self.spread).sum() / self.spread.sum())
            self.coefficients = self.coefficients + step / max(1.0, reach / 1.5)
            self._update(is_far=reach > _NEAR)
        return self.coefficients

    def _update(self, *, is_far: bool = True) -> None:
        """The curvature is most of the work, and a short step hardly changes it."""
        design, expected = self.design, self.outcome.expected(self.coefficients @ self.design)
        self.slope = (self.weights * (self.truth - expected)) @ design.T
        if not is_far:
            return
        self.spread = self.weights * (expected * (1 - expected) if self.outcome.is_classes else 1)
        if len(expected) == 1:
            self.curvature = _gram(design * np.sqrt(self.spread))
            return
        scaled = (expected * np.sqrt(self.weights))[:, None] * design
        self.curvature = -_gram(scaled.reshape(-1, design.shape[1]))
        for output, spread in enumerate(self.spread):
            block = slice(output * len(design), (output + 1) * len(design))
            self.curvature[block, block] = _gram(design * np.sqrt(spread))


def _gram(rows: Floats) -> Floats:
    """NumPy sees that this product is symmetric, and does half the work."""
    return rows @ rows.T
