"""Decide how many directions there are, and which model describes the targets."""

from collections.abc import Iterator
from functools import partial, reduce

import numpy as np

from fewest.core.run import Progress
from fewest.projection.arrays import standardised
from fewest.projection.likelihood.distributions import Mixture
from fewest.projection.likelihood.family import Family
from fewest.projection.likelihood.refine import BRIEF
from fewest.projection.search.coupling import ALARM, coupling, uncoupled
from fewest.projection.search.moves import Fitted
from fewest.projection.search.starts import FINDERS, Finder, Residuals, Start, singles
from fewest.projection.search.validation import Stage, Validation

_CLEAR_PROMISE = 3.0  # Nats on the training rows that suggest a direction.
# The search goes this far past the directions asked for, to measure what they leave out.
_LOOKAHEAD = 3
_MAX_MODES = 4


class DimensionSearch:
    """The search in one set of coordinates. `best` holds the best stage seen of each size."""

    def __init__(self, nothing: Stage, cv: Validation, limit: int, progress: Progress) -> None:
        self.cv, self.progress, self.best = cv, progress, {0: nothing}
        self.room = min(fit.space.n_axes for fit in nothing.fits)
        self.max_size = min(limit + _LOOKAHEAD, self.room)
        self._is_hidden = False  # Whether the residuals point to a direction that did not gain.

    def run(self, n_linear: int) -> Stage:
        """Grow from the linear model's first directions, trying other families when that stalls."""
        cv, stage, reviewed = self.cv, self.best[0], set()
        if (size := min(n_linear, self.max_size)) and not cv.deadline.expired:
            carried = self._remember(cv.moved(stage, partial(Fitted.along_ridge, size=size)))
            stage = cv.preferred(stage, carried)
        while cv.is_open(stage):
            better = self._grown(stage, stage, FINDERS)
            if not better and stage.size not in reviewed and cv.is_open(stage):
                reviewed.add(stage.size)
                better = self._reviewed(stage)
            if not better:
                break
            stage = better
        return self._pruned(stage)

    def resized(self, stage: Stage, size: int) -> Stage:
        """The best stage with this many directions, whatever they add."""
        while stage.size != min(size, self.room):
            move = Fitted.reduced if stage.size > size else Fitted.with_one_more
            stage = self._remember(self.cv.moved(stage, move))
        return stage

    def _remember(self, stage: Stage) -> Stage:
        if self.cv.gain(stage, self.best.get(stage.size, stage)).value >= 0:
            self.best[stage.size] = stage
        return self.best[stage.size]

    def _grown(self, stage: Stage, holder: Stage, finders: dict[Finder, int]) -> Stage | None:
        """With the directions of the first finder whose starts lead to a win over the `holder`."""
        self.progress(f"Looking for direction {stage.size + 1}")
        cv, residuals = self.cv, [fit.residuals for fit in stage.fits]
        self._is_hidden = False
        for finder, count in finders.items():
            if stage.size + count > self.max_size or cv.deadline.expired:
                continue
            promise, starts = self._starts(finder, residuals)
            self._is_hidden |= finder is singles and promise > _CLEAR_PROMISE
            moves = [partial(Fitted.extended, start=own.directions) for own in starts]
            larger = cv.raced(stage, moves, holder) if promise > 0 else None
            if larger and cv.beats(larger := self._remember(larger), holder):
                return larger
        return None

    def _starts(self, finder: Finder, residuals: list[Residuals]) -> tuple[float, list[Start]]:
        """The folds' mean promise and their starts, or the first folds' if these promise none."""
        each, count = self.cv.executor.map, max(1, len(residuals) // 2)

        def mean(starts: list[Start]) -> float:
            return float(np.mean([start.promise for start in starts]))

        if (promise := mean(starts := each(finder, residuals[:count]))) > 0:
            promise = mean(starts := starts + each(finder, residuals[count:]))
        return promise, starts

    def _reviewed(self, stage: Stage) -> Stage | None:
        """A better model of these directions, or one under which another direction shows."""
        self.progress("Trying other models of the target")
        others = list(self._other_families(stage))
        if (best := reduce(self.cv.preferred, others, stage)) is not stage:
            self._remember(best)
            return best
        for other in others:
            # These see what the present family cannot: a changing correlation, or a changing shape.
            sees_more = other.family.mixing is not None or other.family.n_modes == 2
            if sees_more and (larger := self._grown(other, stage, {singles: 1})):
                return larger
        return None

    def _other_families(self, stage: Stage) -> Iterator[Stage]:
        cv, family, n_folds = self.cv, stage.family, len(stage.fits)
        several_numbers = family.all_numeric and len(family.marginals) > 1
        if several_numbers and min(map(coupling, stage.fits)) > ALARM:
            yield cv.moved(stage, uncoupled)
        misfit = stage.size and np.mean([_misfit(fit) for fit in stage.fits]) > ALARM
        if family.any_numeric and not (self._is_hidden or misfit):
            return
        scales = [marginal.scale for marginal in family.marginals]
        for other in cv.families:
            is_new = scales != [marginal.scale for marginal in other.marginals]
            moves = [partial(_in_family, other)] * n_folds
            if is_new and stage.size and (rival := cv.raced(stage, moves, stage)):
                yield rival
        fewer = stage
        while family.any_numeric and family.n_modes == 1 and fewer.family.n_modes < _MAX_MODES:
            splits = [partial(Fitted.split, n_modes=fewer.family.n_modes + 1)] * n_folds
            more = cv.raced(stage, splits, fewer) if stage.size else cv.scored(stage, splits)
            if more:
                yield more
            if not more or not cv.beats(more, fewer):
                return
            fewer = more

    def _pruned(self, stage: Stage) -> Stage:
        """A direction found early may be of no use once the later ones are there.

        While that holds, ever more go at once, since a linear model may have proposed dozens.
        """
        n_dropped = 0
        while stage.size > 1 and not self.cv.deadline.expired:
            size = stage.size - max(1, min(n_dropped, stage.size // 2))
            moves = [partial(Fitted.reduced, effort=BRIEF, size=size)] * len(stage.fits)
            smaller = self.cv.raced(stage, moves, self.best.get(size, self.best[0]))
            smaller = self._remember(smaller) if smaller else self.best.get(size)
            if smaller and not self.cv.beats(stage, smaller):
                stage, n_dropped = smaller, n_dropped + stage.size - size
            elif size == stage.size - 1:
                break
            else:
                n_dropped = 0
        return stage


def _in_family(family: Family, fit: Fitted) -> Fitted:
    return fit.restarted(family, fit.model.directions)


def _misfit(fit: Fitted) -> float:
    """In standard errors, the worst sign that the skew or the tails are not the distribution's."""
    rows = fit.space.rows
    z = np.clip(rows.project(fit.model.directions), -2.5, 2.5)
    factors = np.vstack([np.ones(rows.n_rows), standardised(z), standardised(z * z)])
    pairs = zip(fit.model.family.marginals, fit.model.signals(rows), strict=True)
    sums = [signals[2:] @ factors.T for marginal, signals in pairs if isinstance(marginal, Mixture)]
    return float(np.abs(sums).max(initial=0) / np.linalg.norm(rows.weights))
