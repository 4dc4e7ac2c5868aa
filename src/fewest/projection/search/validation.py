"""What a model is worth on rows that took no part in fitting it.

Row i scores log q(y_i | z_i) - log mean_j q(y_i | z_j), over held-out rows j that include i. The
mean score is a lower bound on I(y; z) for any q (van den Oord et al., 2018). It needs no estimate
of H(y), whose error would pass for information, and it puts all families on one scale.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import isfinite, log

import numpy as np

from fewest.core.executor import Executor
from fewest.core.run import Deadline
from fewest.projection.arrays import Array
from fewest.projection.likelihood.family import Family, Response
from fewest.projection.likelihood.model import Block
from fewest.projection.search.moves import Fitted

# The bound cannot exceed the logarithm of the number of rows j.
FEW_CONTRASTS = 256
# A model that is too sure of itself is raised to one of these powers, the same in every fold.
_INVERSE_TEMPERATURES = np.array([1.0, 0.75, 0.5, 0.2], dtype=np.float32)
# The share of doubt that keeps one wild row from costing more than about five nats.
_UNINFORMED_SHARE = 0.005
_CELLS_AT_ONCE = 2**15
# More directions must gain a standard error, and this many nats over all the held-out
# rows: a held-out likelihood ratio of e**6.5 is rare by chance, however heavy the scores' tails.
_LEAST_NATS, _NATS_PER_DIRECTION = 4.5, 2.0
_SWITCH_NATS = 2.0  # What a model must gain if it has searched for no further direction.
_NEGLIGIBLE_SHARE = 0.01  # Of the information already found.
_SATURATION = 0.3  # This close to the most that its contrasts allow, a score can show no gain.
_CROWDING = 1.5  # And this close, it shows only a part of one.

Move = Callable[[Fitted], Fitted]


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
class HeldOutRows:
    """The held-out rows of all folds, end to end. Rows of one `unit` are not independent."""

    weights: Array
    units: Array

    @property
    def n_effective(self) -> float:
        """The number of evenly weighted rows that would tell as much."""
        return float(self.weights.sum() ** 2 / (self.weights @ self.weights))

    def pooled(self, by_fold: Sequence[Array]) -> Array:
        """The folds' `row_scores` end to end, at the temperature that suits them best."""
        scores = np.hstack(by_fold)
        return scores[(scores @ self.weights).argmax()]

    def mean(self, scores: Array) -> Estimate:
        shares = self.weights / self.weights.sum()
        value = float(scores @ shares)
        return Estimate(
            value, float(np.linalg.norm(np.bincount(self.units, shares * (scores - value))))
        )


def row_scores(fit: Fitted, fold: Fold, n_contrasts: int = FEW_CONTRASTS) -> Array:
    """The nats that the fit gains on each held-out row (columns), at each temperature (rows)."""
    if fit.model.size == 0:
        return np.zeros((len(_INVERSE_TEMPERATURES), fold.test.n_rows))
    block, family = fold.test.through(fit.space.axes), fit.model.family
    heads, response = fit.model.heads(block), block.response(family)
    return _scores(family, heads, response, block.weights, n_contrasts)


def scores_by_target(fit: Fitted, fold: Fold) -> list[Array]:
    """The `row_scores` of each target alone, which has all the contrasts to itself."""
    block, family = fold.test.through(fit.space.axes), fit.model.family
    parts = family.parts(fit.model.heads(block), block.response(family))
    return [
        _scores(Family((marginal,)), own, [y], block.weights, FEW_CONTRASTS)
        for marginal, own, y in parts
    ]


def _scores(
    family: Family, heads: Array, response: Response, weights: Array, n_contrasts: int
) -> Array:
    n_rows = len(weights)
    own, kinds = family.score(heads, response)[0], np.arange(n_rows)
    if family.is_one_label:
        # Rows of a class share their densities, so every row can serve as a contrast.
        classes, kinds = np.unique(response[0], return_inverse=True)
        others, response = np.arange(n_rows), [classes]
    else:
        places = np.linspace(0, n_rows - 1, min(n_contrasts, n_rows))
        others = np.argsort(response[0], kind="stable")[places.round().astype(int)]
    tops, totals = _contrast_totals(family, heads[:, others], response, weights[others])
    own = np.exp(_INVERSE_TEMPERATURES[:, None] * np.clip(own - tops[kinds], -80, 80))
    extra = weights.copy()  # The weight with which a row joins its own contrasts.
    extra[others] = 0
    ratios = own * (weights[others].sum() + extra) / (totals[:, kinds] + extra * own)
    return np.log((1 - _UNINFORMED_SHARE) * ratios + _UNINFORMED_SHARE)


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
        totals.append(
            np.exp(_INVERSE_TEMPERATURES[:, None, None] * logs) @ weights.astype(np.float32)
        )
    return np.concatenate(tops), np.hstack(totals)


@dataclass(frozen=True, eq=False)
class Stage:
    """One fit for each fold, all of one size, and the scores of their held-out rows.

    Several targets can fill the scores up to their ceiling while one of them is still unexplained.
    Such a stage also has `apart`, the sum of each target's own scores. That counts twice what the
    targets share, so it serves to compare stages and is no measure of information.
    """

    fits: tuple[Fitted, ...]
    scores: Array
    apart: Array | None = None

    @property
    def size(self) -> int:
        return self.fits[0].model.size

    @property
    def family(self) -> Family:
        return self.fits[0].model.family


@dataclass(frozen=True)
class Validation:
    """The folds and their rules. `entropy` is H(y), or infinite for numbers."""

    folds: Sequence[Fold]
    pooled_rows: HeldOutRows
    families: Sequence[Family]
    entropy: float
    tolerance: float | None
    deadline: Deadline
    executor: Executor

    def moved(self, stage: Stage, move: Move) -> Stage:
        return self.scored(stage, [move] * len(stage.fits))

    def raced(self, stage: Stage, moves: Sequence[Move], holder: Stage) -> Stage | None:
        """As `scored`, unless the first folds leave it behind the holder, as most tries do."""
        if self.deadline.expired:
            return None
        count = max(1, len(self.folds) // 2)
        jobs = zip(moves[:count], stage.fits, self.folds, strict=False)
        done = self.executor.map(_move_and_score, jobs)
        scores = np.hstack([own for _, own in done])
        weights = self.pooled_rows.weights[: (n_rows := scores.shape[1])]
        gains = (scores - holder.scores[:n_rows]) @ weights
        least = _NEGLIGIBLE_SHARE / 2 * holder.scores[:n_rows] @ weights
        is_ahead = gains.max() > least or holder.apart is not None
        return self.scored(stage, moves, done) if is_ahead else None

    def scored(
        self, stage: Stage, moves: Sequence[Move], done: Sequence[tuple[Fitted, Array]] = ()
    ) -> Stage:
        """The stage after each fold has made its own move, which the first have `done` already."""
        jobs = list(zip(moves, stage.fits, self.folds, strict=True))[len(done) :]
        fits, scores = zip(*done, *self.executor.map(_move_and_score, jobs), strict=True)
        stage = Stage(fits, self.pooled_rows.pooled(scores))
        crowded = self.information(stage) > max(0.0, self._most_score - _CROWDING)
        if len(stage.family.marginals) == 1 or not crowded:
            return stage
        by_target = zip(*map(scores_by_target, fits, self.folds), strict=True)
        return replace(
            stage, apart=np.sum([self.pooled_rows.pooled(own) for own in by_target], axis=0)
        )

    def information(self, stage: Stage) -> float:
        return self.pooled_rows.mean(stage.scores).value

    def gain(self, challenger: Stage, holder: Stage) -> Estimate:
        """The nats per row by which the challenger is ahead."""
        if challenger.apart is None or holder.apart is None:
            return self.pooled_rows.mean(challenger.scores - holder.scores)
        return self.pooled_rows.mean(challenger.apart - holder.apart)

    def beats(self, challenger: Stage, holder: Stage) -> bool:
        """Whether the challenger gains more than its standard error, chance and the tolerance."""
        gain, extra = self.gain(challenger, holder), challenger.size - holder.size
        tolerance = _NEGLIGIBLE_SHARE * self.information(holder)
        if extra > 0 and self.tolerance is not None:
            tolerance = self.tolerance
        # A linear model's directions are not the best of many tries, but its first claims a signal.
        n_searched = min(extra, int(not holder.size) if challenger.fits[0].linear_of else 3)
        nats = _LEAST_NATS + _NATS_PER_DIRECTION * n_searched if n_searched > 0 else _SWITCH_NATS
        return gain.value > max(gain.error, nats / self.pooled_rows.n_effective, tolerance)

    def preferred(self, plain: Stage, other: Stage) -> Stage:
        """The one with fewer directions, or else the `plain` one, unless it is beaten."""
        holder, challenger = (other, plain) if other.size < plain.size else (plain, other)
        return challenger if self.beats(challenger, holder) else holder

    def is_open(self, stage: Stage) -> bool:
        """Whether there is time left, and information that could still be measured."""
        information, ceiling = self.information(stage), self._most_score - _SATURATION
        if isfinite(self.entropy):
            ceiling = self.entropy
        elif stage.apart is not None:
            information = self.pooled_rows.mean(stage.apart).value / len(stage.family.marginals)
        return not self.deadline.expired and information * (1 + _NEGLIGIBLE_SHARE) < ceiling

    @property
    def _most_score(self) -> float:
        return log(min(FEW_CONTRASTS, max(fold.test.n_rows for fold in self.folds)))


def _move_and_score(job: tuple[Move, Fitted, Fold]) -> tuple[Fitted, Array]:
    move, fit, fold = job
    fit = move(fit)
    return fit, row_scores(fit, fold)
