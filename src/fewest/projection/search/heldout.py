"""What a model is worth on rows that took no part in fitting it.

Row i scores log q(y_i | z_i) - log mean_j q(y_i | z_j), over held-out rows j that include i. The
mean score is a lower bound on I(y; z) for any q (van den Oord et al., 2018). It needs no estimate
of H(y), whose error would pass for information, and it puts all families on one scale.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fewest.data.target import Target
from fewest.projection.arrays import Array
from fewest.projection.likelihood.family import Family, Response
from fewest.projection.likelihood.laws import Categorical
from fewest.projection.likelihood.rows import Block
from fewest.projection.search.moves import Fit

# The bound cannot exceed the logarithm of the number of rows j.
FEW_CONTRASTS = 256
# A model that is too sure of itself is raised to one of these powers, the same in every fold.
_TEMPERS = np.array([1.0, 0.75, 0.5, 0.2], dtype=np.float32)
# The share of doubt that keeps one wild row from costing more than about five nats.
_DOUBT = 0.005
_CELLS_AT_ONCE = 2**15


@dataclass(frozen=True)
class Fold:
    """The positions of the training rows, and the held-out rows as standardised columns."""

    train: Array
    test: Block


@dataclass(frozen=True)
class Estimate:
    """Nats per row, with their standard error."""

    value: float
    error: float


@dataclass(frozen=True)
class Jury:
    """The held-out rows of all folds, end to end. Rows of one `unit` are not independent."""

    weights: Array
    units: Array

    @property
    def n_effective(self) -> float:
        """The number of evenly weighted rows that would tell as much."""
        return float(self.weights.sum() ** 2 / (self.weights @ self.weights))

    def pooled(self, by_fold: Sequence[Array]) -> Array:
        """The folds' `row_scores` end to end, at the temper that suits them best."""
        scores = np.hstack(by_fold)
        return scores[(scores @ self.weights).argmax()]

    def mean(self, scores: Array) -> Estimate:
        shares = self.weights / self.weights.sum()
        value = float(scores @ shares)
        return Estimate(
            value, float(np.linalg.norm(np.bincount(self.units, shares * (scores - value))))
        )


def row_scores(fit: Fit, fold: Fold, n_contrasts: int = FEW_CONTRASTS) -> Array:
    """The nats that the fit gains on each held-out row (columns), at each temper (rows)."""
    if fit.model.size == 0:
        return np.zeros((len(_TEMPERS), fold.test.n_rows))
    block, family = fold.test.through(fit.space.axes), fit.model.family
    heads, response = fit.model.heads(block), block.response(family)
    return _scores(family, heads, response, block.weights, n_contrasts)


def scores_by_target(fit: Fit, fold: Fold) -> list[Array]:
    """The `row_scores` of each target alone, which has all the contrasts to itself."""
    block, family = fold.test.through(fit.space.axes), fit.model.family
    parts = family.parts(fit.model.heads(block), block.response(family))
    return [
        _scores(Family((law,)), own, [y], block.weights, FEW_CONTRASTS) for law, own, y in parts
    ]


def _scores(
    family: Family, heads: Array, response: Response, weights: Array, n_contrasts: int
) -> Array:
    n_rows = len(weights)
    own, kinds = family.score(heads, response)[0], np.arange(n_rows)
    if len(response) == 1 and isinstance(family.laws[0], Categorical):
        # Rows of a class share their densities, so every row can serve as a contrast.
        classes, kinds = np.unique(response[0], return_inverse=True)
        others, response = np.arange(n_rows), [classes]
    else:
        places = np.linspace(0, n_rows - 1, min(n_contrasts, n_rows))
        others = np.argsort(response[0], kind="stable")[places.round().astype(int)]
    tops, totals = _contrast_totals(family, heads[:, others], response, weights[others])
    own = np.exp(_TEMPERS[:, None] * np.clip(own - tops[kinds], -80, 80))
    extra = weights.copy()  # The weight with which a row joins its own contrasts.
    extra[others] = 0
    ratios = own * (weights[others].sum() + extra) / (totals[:, kinds] + extra * own)
    return np.log((1 - _DOUBT) * ratios + _DOUBT)


def _contrast_totals(
    family: Family, heads: Array, response: Response, weights: Array
) -> tuple[Array, Array]:
    """Each y's largest log-density, and its tempered densities' weighted sums relative to that."""
    # Each step works through all the heads, so it takes at least as many values of y.
    step, tops, totals = max(len(heads), _CELLS_AT_ONCE // len(weights)), [], []
    for start in range(0, len(response[0]), step):
        logs = family.log_densities(heads, [y[start : start + step] for y in response])
        tops.append(logs.max(axis=1))
        logs = (logs - tops[-1][:, None]).clip(-80, 0)
        totals.append(np.exp(_TEMPERS[:, None, None] * logs) @ weights.astype(np.float32))
    return np.concatenate(tops), np.hstack(totals)


def predictions(fit: Fit, fold: Fold, targets: tuple[Target, ...]) -> Array:
    """For each target and row, the likeliest class or the expected number."""
    model, block = fit.model, fold.test.through(fit.space.axes)
    heads, response = model.heads(block), block.response(model.family)
    predicted = model.family.means(heads, response)
    seen = fit.rows.sample.targets
    predicted = np.clip(predicted, seen.min(axis=1, keepdims=True), seen.max(axis=1, keepdims=True))
    for position, (law, own, _) in enumerate(model.family.parts(heads, response)):
        if n_classes := targets[position].n_classes:
            values, chances = law.outcomes(own)
            votes = np.zeros((n_classes + 1, block.n_rows))
            np.add.at(votes, (values.round().astype(int), np.arange(block.n_rows)), chances)
            predicted[position] = votes.argmax(axis=0)
    return predicted
