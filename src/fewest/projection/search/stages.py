"""The folds' fits, moved in step, and the rule by which held-out rows compare them.

Every fold works by itself on its own training rows. No held-out row has a say in where a direction
points, so the evidence accounts for the search, however hard that was.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import isfinite, log

import numpy as np

from fewest.core.executor import Executor
from fewest.core.run import Deadline
from fewest.projection.arrays import Array
from fewest.projection.likelihood.family import Family
from fewest.projection.search.heldout import (
    FEW_CONTRASTS,
    Estimate,
    Fold,
    Jury,
    row_scores,
    scores_by_target,
)
from fewest.projection.search.moves import Fit

# More directions must gain this many standard errors, and this many nats over all the held-out
# rows: a held-out likelihood ratio of e**6.5 is rare by chance, however heavy the scores' tails.
_LEAST_ERRORS, _LEAST_NATS, _NATS_PER_DIRECTION = 1.0, 4.5, 2.0
# Noise gets the most tries at a first direction, which needs more nats where rows can give them.
_FIRST_NATS, _FIRST_NATS_ROWS = 2.5, 40
# What a model of the same size must gain to replace another, in standard errors and nats per row.
_SWITCH_ERRORS, _SWITCH_GAIN = 0.5, 1e-3
_FREEDOM_NATS = 2.0  # Over all the held-out rows.
_NEGLIGIBLE_SHARE = 0.01  # Of the information already found.
_SATURATION = 0.3  # This close to the most that its contrasts allow, a score can show no gain.
_CROWDING = 1.5  # And this close, it shows only a part of one.

Move = Callable[[Fit], Fit]


@dataclass(frozen=True, eq=False)
class Stage:
    """One fit for each fold, all of one size, and the scores of their held-out rows.

    Several targets can fill the scores up to their ceiling while one of them is still unexplained.
    Such a stage also has `apart`, the sum of each target's own scores. That counts twice what the
    targets share, so it serves to compare stages and is no measure of information.
    """

    fits: tuple[Fit, ...]
    scores: Array
    apart: Array | None = None

    @property
    def size(self) -> int:
        return self.fits[0].model.size

    @property
    def family(self) -> Family:
        return self.fits[0].model.family


@dataclass(frozen=True)
class Panel:
    """The folds and their rules. `entropy` is H(y), or infinite for numbers."""

    folds: Sequence[Fold]
    jury: Jury
    families: dict[str, Family]
    entropy: float
    tolerance: float | None
    deadline: Deadline
    executor: Executor

    def moved(self, stage: Stage, move: Move) -> Stage:
        return self.judged(stage, [move] * len(stage.fits))

    def judged(self, stage: Stage, moves: Sequence[Move]) -> Stage:
        """The stage after each fold has made its own move."""
        jobs = zip(moves, stage.fits, self.folds, strict=True)
        fits, scores = zip(*self.executor.map(_move_and_score, jobs), strict=True)
        stage = Stage(fits, self.jury.pooled(scores))
        crowded = self.worth(stage) > max(0.0, self._most_score - _CROWDING)
        if len(stage.family.laws) == 1 or not crowded:
            return stage
        by_target = zip(*map(scores_by_target, fits, self.folds), strict=True)
        return replace(stage, apart=np.sum([self.jury.pooled(own) for own in by_target], axis=0))

    def worth(self, stage: Stage) -> float:
        return self.jury.mean(stage.scores).value

    def gain(self, challenger: Stage, holder: Stage) -> Estimate:
        """The nats per row by which the challenger is ahead."""
        if challenger.apart is None or holder.apart is None:
            return self.jury.mean(challenger.scores - holder.scores)
        return self.jury.mean(challenger.apart - holder.apart)

    def hints(self, challenger: Stage, holder: Stage) -> bool:
        """Whether the challenger gains anything to speak of, if not enough to beat chance."""
        gain = self.gain(challenger, holder)
        return gain.value > _SWITCH_ERRORS * gain.error + _SWITCH_GAIN

    def displaces(self, challenger: Stage, holder: Stage) -> bool:
        """As `beats`, for a freer space: on few rows, a slightly sharper boundary is not enough."""
        nats = self.gain(challenger, holder).value * self.jury.n_effective
        return self.beats(challenger, holder) and nats > _FREEDOM_NATS

    def beats(self, challenger: Stage, holder: Stage) -> bool:
        """Whether the challenger gains enough: the more directions it adds, the more it needs."""
        extra = challenger.size - holder.size
        if extra == 0:
            return self.hints(challenger, holder)
        gain = self.gain(challenger, holder)
        if extra < 0:
            return gain.value > 0
        return gain.value > max(self.needed(holder, extra), _LEAST_ERRORS * gain.error)

    def needed(self, holder: Stage, extra: int) -> float:
        """The least nats per row that this many more directions must add."""
        usual, n_rows = _NEGLIGIBLE_SHARE * self.worth(holder), self.jury.n_effective
        first = holder.size == 0 and n_rows >= _FIRST_NATS_ROWS
        chance = (_LEAST_NATS + _NATS_PER_DIRECTION * extra + _FIRST_NATS * first) / n_rows
        return max(chance, usual if self.tolerance is None else self.tolerance)

    def is_open(self, stage: Stage) -> bool:
        """Whether there is time left, and information that could still be measured."""
        worth, ceiling = self.worth(stage), self._most_score - _SATURATION
        if isfinite(self.entropy):
            ceiling = self.entropy
        elif stage.apart is not None:
            worth = self.jury.mean(stage.apart).value / len(stage.family.laws)
        return not self.deadline.expired and worth * (1 + _NEGLIGIBLE_SHARE) < ceiling

    @property
    def _most_score(self) -> float:
        return log(min(FEW_CONTRASTS, max(fold.test.n_rows for fold in self.folds)))


def _move_and_score(job: tuple[Move, Fit, Fold]) -> tuple[Fit, Array]:
    move, fit, fold = job
    fit = move(fit)
    return fit, row_scores(fit, fold)
