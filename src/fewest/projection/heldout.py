"""What a model is worth on rows that took no part in fitting it.

Row i scores log q(y_i | z_i) - log mean_j q(y_i | z_j), over held-out rows j that include i. The
mean score is a lower bound on I(y; z) for any q (van den Oord et al., 2018). It needs no estimate
of H(y), whose error would pass for information, and it puts all families on one scale.
"""

from dataclasses import dataclass

import numpy as np

from fewest.core.target import Target
from fewest.projection.arrays import Array
from fewest.projection.laws import Categorical
from fewest.projection.model import Model
from fewest.projection.rows import Block

# The bound cannot exceed the logarithm of the number of rows j.
FEW_CONTRASTS, MANY_CONTRASTS = 256, 2048
# A model that is too sure of itself is raised to one of these powers.
_TEMPERS = (1.0, 0.7, 0.45, 0.25, 0.1)
# The share of doubt that keeps one wild row from costing more than about five nats.
_DOUBT = 0.005
_CELLS_AT_ONCE = 2**16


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
    def size(self) -> float:
        """The number of independent rows of equal weight that these are worth."""
        per_unit = np.bincount(self.units, self.weights)
        return per_unit.sum() ** 2 / (per_unit @ per_unit)

    def mean(self, scores: Array) -> Estimate:
        shares = self.weights / self.weights.sum()
        value = float(scores @ shares)
        return Estimate(
            value, float(np.linalg.norm(np.bincount(self.units, shares * (scores - value))))
        )


def row_scores(model: Model, block: Block, n_contrasts: int = FEW_CONTRASTS) -> Array:
    """The nats that the model gains on each row."""
    if model.size == 0:
        return np.zeros(block.n_rows)
    contrast = _Contrast(model, block, n_contrasts)
    best = contrast.scores(_TEMPERS[0])
    for temper in _TEMPERS[1:]:
        scores = contrast.scores(temper)
        if (scores - best) @ block.weights <= 0:
            break
        best = scores
    return best


class _Contrast:
    def __init__(self, model: Model, block: Block, n_contrasts: int) -> None:
        family, heads, response = model.family, model.heads(block), block.response(model.family)
        self.own, self.weights = family.score(heads, response)[0], block.weights
        self.kinds = np.arange(block.n_rows)
        if len(response) == 1 and isinstance(family.laws[0], Categorical):
            # Rows of a class share their densities, so every row can serve as a contrast.
            classes, self.kinds = np.unique(response[0], return_inverse=True)
            self.others, response = np.arange(block.n_rows), [classes]
        else:
            places = np.linspace(0, block.n_rows - 1, min(n_contrasts, block.n_rows))
            self.others = np.argsort(response[0], kind="stable")[places.round().astype(int)]
        step, heads = max(1, _CELLS_AT_ONCE // len(self.others)), heads[:, self.others]
        chunks = ([y[i : i + step] for y in response] for i in range(0, len(response[0]), step))
        self.logs = np.concatenate([family.log_densities(heads, chunk) for chunk in chunks])
        top = self.logs.max(axis=1)
        self.logs -= top[:, None]
        np.maximum(self.logs, -80, out=self.logs)
        self.own = np.clip(self.own - top[self.kinds], -80, 80)

    def scores(self, temper: float) -> Array:
        own, theirs = np.exp(temper * self.own), self.weights[self.others]
        extra = self.weights.copy()
        extra[self.others] = 0
        totals = (np.exp(temper * self.logs) @ theirs.astype(np.float32))[self.kinds] + extra * own
        return np.log((1 - _DOUBT) * own * (theirs.sum() + extra) / totals + _DOUBT)


def predictions(model: Model, block: Block, targets: tuple[Target, ...]) -> Array:
    """For each target and row, the likeliest class or the expected number."""
    parts = model.family.parts(model.heads(block), block.response(model.family))
    predicted = []
    for (law, heads, _), target in zip(parts, targets, strict=True):
        values, chances = law.outcomes(heads)
        if target.classes is None:
            predicted.append((values * chances).sum(axis=0))
            continue
        votes = np.zeros((max(2, target.n_classes), block.n_rows))
        np.add.at(votes, (values.round().astype(int), np.arange(block.n_rows)), chances)
        predicted.append(votes.argmax(axis=0))
    return np.array(predicted)
