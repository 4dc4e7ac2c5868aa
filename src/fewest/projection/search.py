"""Decide how many directions there are, and which family describes the targets.

Every fold searches by itself on its own training rows, and all make the same move at the same
time. A move stands if the held-out rows, pooled, show that it gains. No held-out row has a say in
where a direction points, so the evidence accounts for the search, however hard that was.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from fewest.core.deadline import Deadline
from fewest.core.executor import Executor
from fewest.core.progress import Progress
from fewest.projection.arrays import Array
from fewest.projection.family import Family
from fewest.projection.heldout import FEW_CONTRASTS, Jury, row_scores
from fewest.projection.laws import Categorical, Mixture
from fewest.projection.moves import Fit, Fold
from fewest.projection.starts import Start

# A gain must reach this many standard errors, and this many nats over all the held-out rows: a
# likelihood ratio of e**4 arises by chance less than once in 50 tries, whatever the distribution.
_LEAST_ERRORS, _LEAST_NATS = 2.0, 4.0
_DEFAULT_TOLERANCE = 0.01  # As a share of the information already found.
_LEAST_MISFIT = 3.3
_CLEAR_PROMISE = 3.0

Move = Callable[[Fit], Fit]


@dataclass(frozen=True)
class Stage:
    """One fit for each fold, all of one size, and the scores of their held-out rows."""

    fits: tuple[Fit, ...]
    scores: Array

    @property
    def size(self) -> int:
        return self.fits[0].model.size

    @property
    def family(self) -> Family:
        return self.fits[0].model.family


@dataclass(frozen=True)
class Rules:
    """What bounds a search, and where it runs. `ceiling` is the most that there is to find."""

    families: dict[str, Family]
    jury: Jury
    tolerance: float | None
    ceiling: float
    deadline: Deadline
    executor: Executor
    progress: Progress

    def worth(self, stage: Stage) -> float:
        return self.jury.mean(stage.scores).value

    def beats(self, challenger: Stage, holder: Stage) -> bool:
        """Whether the challenger earns its place: by tolerance, if it is larger, else at all."""
        gain = self.jury.mean(challenger.scores - holder.scores)
        if challenger.size <= holder.size:
            return gain.value > 0.5 * gain.error * (challenger.size == holder.size)
        least = max(_LEAST_NATS / len(self.jury.weights), self.least_gain(holder))
        return gain.value > max(least, _LEAST_ERRORS * gain.error)

    def least_gain(self, stage: Stage) -> float:
        return _DEFAULT_TOLERANCE * self.worth(stage) if self.tolerance is None else self.tolerance


class Search:
    """The search in one space. `best` holds the best stage seen of each size."""

    def __init__(self, fits: Sequence[Fit], folds: Sequence[Fold], rules: Rules) -> None:
        self.folds, self.rules = folds, rules
        self.room = min(fit.rows.n_coordinates for fit in fits)
        self.best = {0: Stage(tuple(fits), np.zeros(len(rules.jury.weights)))}
        self._promise = 0.0  # Of the last single direction tried.

    def run(self, max_size: int) -> Stage:
        """Grow until nothing more is found, trying other families whenever that happens."""
        stage, reviewed, max_size = self.best[0], set(), min(max_size, self.room)
        while True:
            while self._open(stage) and (larger := self._grown(stage, stage, max_size)):
                stage = larger
            if stage.size in reviewed or not self._open(stage):
                break
            reviewed.add(stage.size)
            if (other := self._reviewed(stage, max_size)) is stage:
                break
            stage = other
        return self._pruned(stage)

    def resized(self, stage: Stage, size: int) -> Stage:
        """The best stage with this many directions, whatever they add."""
        while stage.size > size:
            stage = self._best_like(self.moved(stage, Fit.reduced))
        while stage.size < min(size, self.room):
            stage = self._best_like(self.moved(stage, Fit.with_one_more))
        return stage

    def moved(self, stage: Stage, move: Move) -> Stage:
        return self.judged(stage, [move] * len(stage.fits))

    def judged(self, stage: Stage, moves: Sequence[Move]) -> Stage:
        """The stage after each fold has made its own move."""
        jobs = zip(moves, stage.fits, self.folds, strict=True)
        fits, scores = zip(*self.rules.executor.map(_move_and_score, jobs), strict=True)
        return Stage(fits, np.concatenate(scores))

    def _best_like(self, stage: Stage) -> Stage:
        self.best[stage.size] = max(stage, self.best.get(stage.size, stage), key=self.rules.worth)
        return self.best[stage.size]

    def _open(self, stage: Stage) -> bool:
        """Whether there is time left, and information that could still be measured."""
        rules = self.rules
        ceiling = min(rules.ceiling, np.log(min(FEW_CONTRASTS, len(rules.jury.weights))) - 0.5)
        return not rules.deadline.expired and rules.worth(stage) + rules.least_gain(stage) < ceiling

    def _grown(self, stage: Stage, holder: Stage, max_size: int) -> Stage | None:
        """Add one direction, or else two or three that may act only together."""
        for count in range(1, min(3, max_size - stage.size) + 1):
            self.rules.progress(f"Looking for direction {stage.size + count}")
            starts = self.rules.executor.map(partial(Fit.starts, count=count), stage.fits)
            promise = float(np.mean([own[0].promise for own in starts]))
            if count == 1:
                self._promise = promise
            elif promise <= 0 or self.rules.deadline.expired:
                continue
            larger = self.judged(stage, [partial(_extended, own) for own in starts])
            self._best_like(larger)
            if self.rules.beats(larger, holder):
                return larger
        return None

    def _reviewed(self, stage: Stage, max_size: int) -> Stage:
        """A better family for these directions, or one under which another direction shows."""
        self.rules.progress("Trying other distributions for the target")
        hidden = self._promise > _CLEAR_PROMISE and stage.size < max_size
        best, flexible = stage, []
        for move, is_flexible in self._other_families(stage, hidden):
            if self.rules.deadline.expired:
                break
            other = self.moved(
                best if move.func is Fit.split and best.family.n_modes == 1 else stage, move
            )
            if self.rules.beats(other, best):
                best = other
            if is_flexible:
                flexible.append(other)
        if best is not stage:
            self._best_like(best)
            return best
        larger = (self._grown(other, stage, stage.size + 1) for other in flexible if hidden)
        return next(filter(None, larger), stage)

    def _other_families(self, stage: Stage, hidden: bool) -> Iterator[tuple["partial[Fit]", bool]]:
        """Moves to them, and whether each can see more than a mean and a spread."""
        laws = stage.family.laws
        numeric = any(isinstance(law, Mixture) for law in laws)
        if numeric and not hidden:
            misfit = np.mean([fit.misfit() for fit in stage.fits])
            if stage.size == 0 or misfit < _LEAST_MISFIT:
                return
        for family in self.rules.families.values():
            if any(new.scale is not old.scale for new, old in zip(family.laws, laws, strict=True)):
                sliced = any(isinstance(law, Categorical) for law in family.laws)
                yield partial(_in_family, family), sliced or not numeric
        if numeric and stage.family.n_modes == 1 and stage.size:
            yield partial(Fit.split, n_modes=2), True
            yield partial(Fit.split, n_modes=3), False

    def _pruned(self, stage: Stage) -> Stage:
        """A direction found early may be of no use once the later ones are there."""
        while stage.size > 1 and not self.rules.deadline.expired:
            smaller = self.resized(stage, stage.size - 1)
            if self.rules.beats(stage, smaller):
                break
            stage = smaller
        return stage


def _move_and_score(job: tuple[Move, Fit, Fold]) -> tuple[Fit, Array]:
    move, fit, fold = job
    fit = move(fit)
    return fit, row_scores(fit.model, fit.space.view(fold.test))


def _extended(starts: list[Start], fit: Fit) -> Fit:
    return fit.extended(starts)


def _in_family(family: Family, fit: Fit) -> Fit:
    return fit.restarted(family, fit.model.directions)
