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
from fewest.projection.heldout import FEW_CONTRASTS, Fold, Jury, row_scores
from fewest.projection.moves import Fit
from fewest.projection.refine import BRIEF, SEARCH, Effort
from fewest.projection.starts import FINDERS, Finder, Residuals, Start, singles

# A gain must reach this many standard errors, and this many nats over all the held-out rows: a
# held-out likelihood ratio of e**5 is rare by chance, however heavy the tails of the rows' scores.
_LEAST_ERRORS, _LEAST_NATS, _NATS_PER_DIRECTION = 1.0, 3.0, 2.0
_DEFAULT_TOLERANCE = 0.01  # As a share of the information already found.
_LEAST_MISFIT = 3.3
_CLEAR_PROMISE, _SURE_PROMISE = 3.0, 80.0
_MAX_MODES = 4

Move = Callable[[Fit], Fit]


@dataclass(frozen=True, eq=False)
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
            return gain.value > (0.5 * gain.error + 1e-3) * (challenger.size == holder.size)
        nats = _LEAST_NATS + _NATS_PER_DIRECTION * (challenger.size - holder.size)
        least = max(nats / len(self.jury.weights), self.least_gain(holder))
        return gain.value > max(least, _LEAST_ERRORS * gain.error)

    def least_gain(self, stage: Stage) -> float:
        return _DEFAULT_TOLERANCE * self.worth(stage) if self.tolerance is None else self.tolerance


class Search:
    """The search in one space. `best` holds the best stage seen of each size."""

    def __init__(self, fits: Sequence[Fit], folds: Sequence[Fold], rules: Rules) -> None:
        self.folds, self.rules = folds, rules
        self.room = min(fit.rows.n_coordinates for fit in fits)
        self.best = {0: Stage(tuple(fits), np.zeros(len(rules.jury.weights)))}
        self._unmet = 0.0  # The promise of the last single direction that failed.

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
        return Stage(fits, self.rules.jury.pooled(scores))

    def _best_like(self, stage: Stage) -> Stage:
        self.best[stage.size] = max(stage, self.best.get(stage.size, stage), key=self.rules.worth)
        return self.best[stage.size]

    def _open(self, stage: Stage) -> bool:
        """Whether there is time left, and information that could still be measured."""
        rules, n_contrasts = self.rules, min(FEW_CONTRASTS, self.folds[0].test.n_rows)
        ceiling = rules.ceiling if np.isfinite(rules.ceiling) else np.log(n_contrasts) - 0.3
        return (
            not rules.deadline.expired and rules.worth(stage) * (1 + _DEFAULT_TOLERANCE) < ceiling
        )

    def _grown(self, stage: Stage, holder: Stage, max_size: int) -> Stage | None:
        """Add one direction, or else two or three that may act only together."""
        executor = self.rules.executor
        residuals = [fit.residuals for fit in stage.fits] if stage.size < max_size else []
        for finder, count in FINDERS.items():
            if stage.size + count > max_size or self.rules.deadline.expired:
                continue
            self.rules.progress(f"Looking for direction {stage.size + count}")
            starts = executor.map(finder, residuals)
            promise = self._promise(finder, residuals, starts)
            if finder is singles and stage is holder:
                self._unmet = promise
            # One direction always gets a short try, which also measures what is left outside.
            if promise > 0 or finder is singles:
                chosen = starts if promise > 0 else [own[:1] for own in starts]
                effort = SEARCH if promise > _CLEAR_PROMISE else BRIEF
                larger = self.judged(stage, [partial(_extended, own, effort) for own in chosen])
                self._best_like(larger)
                if self.rules.beats(larger, holder):
                    return larger
        return None

    def _promise(
        self, finder: Finder, residuals: list[Residuals], starts: list[list[Start]]
    ) -> float:
        """The folds' mean, less what heavy tails alone would make the finder promise."""
        promise = float(np.mean([own[0].promise if own else 0.0 for own in starts]))
        if not 0 < promise < _SURE_PROMISE:
            return promise
        false = self.rules.executor.map(finder, [own.scrambled() for own in residuals])
        return promise - max(0.0, 2 * float(np.mean([own[0].promise for own in false])))

    def _reviewed(self, stage: Stage, max_size: int) -> Stage:
        """A better family for these directions, or one under which another direction shows."""
        self.rules.progress("Trying other distributions for the target")
        # The residuals point somewhere, yet this family gained nothing by going there.
        hidden = self._unmet > _CLEAR_PROMISE and stage.size < max_size
        best, others = stage, list(self._other_families(stage, hidden))
        for other in others:
            best = other if self.rules.beats(other, best) else best
        if best is not stage:
            self._best_like(best)
            return best
        reach = self.rules.worth(stage) - 2 * max(0.0, self._unmet) / len(self.folds[0].train)
        near = (other for other in others if self.rules.worth(other) >= reach)
        keener = [other for other in near if _sees_more(other.family, stage.family, hidden)]
        larger = (self._grown(other, stage, min(max_size, stage.size + 1)) for other in keener)
        return next(filter(None, larger), stage)

    def _other_families(self, stage: Stage, hidden: bool) -> Iterator[Stage]:
        """The same directions under each family that the residuals give reason to try."""
        family, deadline = stage.family, self.rules.deadline
        if family.all_numeric and min(fit.coupling() for fit in stage.fits) > _LEAST_MISFIT:
            yield self.moved(stage, Fit.decorrelated)
        misfit = stage.size and np.mean([fit.misfit() for fit in stage.fits]) > _LEAST_MISFIT
        if family.any_numeric and not (hidden or misfit):
            return
        one_mode = [stage] if family.any_numeric and family.n_modes == 1 else []
        for other in self.rules.families.values():
            if other.scales != family.scales and not deadline.expired:
                yield (rival := self.moved(stage, partial(_in_family, other)))
                one_mode += [rival] if other.any_numeric else []
        if one_mode and stage.size and family.any_numeric:
            # Modes and a change of scale mend the same faults, so modes go on the best scale and
            # also on the present one.
            for base in dict.fromkeys([one_mode[0], max(one_mode, key=self.rules.worth)]):
                yield from self._with_more_modes(base)

    def _with_more_modes(self, stage: Stage) -> Iterator[Stage]:
        fewer = stage
        for n_modes in range(2, _MAX_MODES + 1):
            if self.rules.deadline.expired:
                return
            yield (more := self.moved(stage, partial(Fit.split, n_modes=n_modes)))
            if not self.rules.beats(more, fewer):
                return
            fewer = more

    def _pruned(self, stage: Stage) -> Stage:
        """A direction found early may be of no use once the later ones are there."""
        while stage.size > 1 and not self.rules.deadline.expired:
            smaller = self._best_like(self.moved(stage, partial(Fit.reduced, effort=BRIEF)))
            if self.rules.beats(stage, smaller):
                break
            stage = smaller
        return stage


def _sees_more(other: Family, family: Family, hidden: bool) -> bool:
    """Whether a direction that `family` missed is worth seeking again under `other`."""
    if other.mixing is not None:
        return True
    return hidden and (other.n_modes == 2 or other.any_numeric != family.any_numeric)


def _move_and_score(job: tuple[Move, Fit, Fold]) -> tuple[Fit, Array]:
    move, fit, fold = job
    fit = move(fit)
    return fit, row_scores(fit, fold)


def _extended(starts: list[Start], effort: Effort, fit: Fit) -> Fit:
    return fit.extended(starts, effort)


def _in_family(family: Family, fit: Fit) -> Fit:
    return fit.restarted(family, fit.model.directions)
