"""Decide how many directions there are, and which model describes the targets."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from fewest.core.run import Progress
from fewest.projection.likelihood.refine import BRIEF, SEARCH
from fewest.projection.search.moves import Fit
from fewest.projection.search.review import other_families, sees_more, with_enough_detail
from fewest.projection.search.stages import Panel, Stage
from fewest.projection.search.starts import (
    FINDERS,
    LEAP,
    SURE_PROMISE,
    Finder,
    Residuals,
    Start,
    several,
    singles,
)

_CLEAR_PROMISE = 3.0  # Nats on the training rows that deserve full effort.
# The search goes this far past the directions asked for, to measure what they leave out.
_LOOKAHEAD = 3
_STEPS_TO_CATCH_UP = 3


class Search:
    """The search in one space. `best` holds the best stage seen of each size."""

    def __init__(self, blanks: Sequence[Fit], panel: Panel, limit: int, progress: Progress) -> None:
        self.panel, self.limit, self.progress = panel, limit, progress
        self.room = min(fit.rows.n_coordinates for fit in blanks)
        self.best = {0: Stage(tuple(blanks), np.zeros(len(panel.jury.weights)))}
        self._unmet = 0.0  # The promise of the last single direction tried.

    def run(self, earlier: Stage | None = None) -> Stage:
        """Grow until nothing more is found, trying other models whenever that happens.

        `earlier` is the best stage of the spaces that were searched before.
        """
        stage, reviewed = self._first_stage(earlier), set()
        max_size, is_open = min(self.limit + _LOOKAHEAD, self.room), self.panel.is_open
        while True:
            while is_open(stage) and (larger := self._grown(stage, stage, max_size)):
                if earlier and self._is_hopeless(larger, stage, earlier):
                    return larger
                stage = larger
            if stage.size in reviewed or not is_open(stage):
                break
            reviewed.add(stage.size)
            if (other := self._reviewed(stage, max_size)) is stage:
                break
            stage = other
        return self._pruned(stage)

    def resized(self, stage: Stage, size: int) -> Stage:
        """The best stage with this many directions, whatever they add."""
        while stage.size > size:
            stage = self.remember(self.panel.moved(stage, Fit.reduced))
        while stage.size < min(size, self.room):
            stage = self.remember(self.panel.moved(stage, Fit.with_one_more))
        return stage

    def remember(self, stage: Stage) -> Stage:
        if self.panel.gain(stage, self.best.get(stage.size, stage)).value >= 0:
            self.best[stage.size] = stage
        return self.best[stage.size]

    def _first_stage(self, earlier: Stage | None) -> Stage:
        """Many directions are dear to find again, so those of an `earlier` space carry over."""
        blank = self.best[0]
        if not earlier or not LEAP < earlier.size <= min(self.limit, self.room):
            return blank
        moves = [partial(Fit.moved_to, space=fit.space, effort=BRIEF) for fit in blank.fits]
        carried = self.remember(self.panel.judged(earlier, moves))
        return carried if self.panel.beats(carried, blank) else blank

    def _is_hopeless(self, stage: Stage, before: Stage, rival: Stage) -> bool:
        """Gains dwindle, so a search that is this far behind after so many directions has lost."""
        worth = self.panel.worth
        in_reach = worth(stage) + _STEPS_TO_CATCH_UP * (worth(stage) - worth(before))
        return stage.size >= max(LEAP, rival.size) and in_reach < worth(rival)

    def _grown(self, stage: Stage, holder: Stage, max_size: int) -> Stage | None:
        """With the directions of the first finder whose starts lead to enough of a gain."""
        if stage.size >= max_size:
            return None
        self.progress(f"Looking for direction {stage.size + 1}")
        panel, residuals = self.panel, [fit.residuals for fit in stage.fits]
        for finder in self._finders(holder, max_size):
            starts = panel.executor.map(finder, residuals)
            promise = self._promise(finder, residuals, starts)
            if finder is singles and stage is holder:
                self._unmet = promise
            # One direction always gets a short try, which also measures what is left outside.
            if promise > 0 or finder is singles:
                effort = SEARCH if promise > _CLEAR_PROMISE else BRIEF
                raced = starts if promise > 0 else [own[:1] for own in starts]
                moves = [partial(Fit.extended, starts=own, effort=effort) for own in raced]
                self.remember(larger := panel.judged(stage, moves))
                if panel.beats(larger, holder):
                    return larger
        return None

    def _finders(self, stage: Stage, max_size: int) -> Iterator[Finder]:
        """Those for whose directions there is room, time, and enough left to explain."""
        panel = self.panel
        for finder, count in FINDERS.items():
            size = stage.size + count
            fits = size <= max_size and not (finder is several and stage.size < self.limit < size)
            may_gain = panel.worth(stage) + panel.needed(stage, count) < panel.entropy
            if fits and (may_gain or finder is singles) and not panel.deadline.expired:
                yield finder

    def _promise(
        self, finder: Finder, residuals: list[Residuals], starts: list[list[Start]]
    ) -> float:
        """The folds' mean, less what heavy tails alone would make the finder promise."""
        if not all(starts):
            return 0.0
        promise = float(np.mean([own[0].promise for own in starts]))
        if promise <= 0 or (finder in (several, singles) and promise > SURE_PROMISE):
            return promise
        false = self.panel.executor.map(finder, [own.scrambled for own in residuals])
        return promise - max(0.0, 2 * float(np.mean([own[0].promise for own in false])))

    def _reviewed(self, stage: Stage, max_size: int) -> Stage:
        """A better model of these directions, or one under which another direction shows."""
        self.progress("Trying other models of the target")
        panel, hidden = self.panel, self._unmet > _CLEAR_PROMISE and stage.size < max_size
        best = with_enough_detail(panel, stage)
        others = list(other_families(panel, best, hidden=hidden))
        for other in others:
            best = other if panel.beats(other, best) else best
        if best is not stage:
            self.remember(best)
            return best
        # A family that is further behind than the promise could make up is not worth growing.
        n_rows = len(panel.folds[0].train)
        reach = panel.worth(stage) - 2 * max(_CLEAR_PROMISE, self._unmet) / n_rows
        for other in others:
            near = panel.worth(other) >= reach
            keener = near and sees_more(other.family, stage.family, hidden=hidden)
            if keener and (larger := self._grown(other, stage, min(max_size, stage.size + 1))):
                return larger
        return stage

    def _pruned(self, stage: Stage) -> Stage:
        """A direction found early may be of no use once the later ones are there."""
        while stage.size > 1 and not self.panel.deadline.expired:
            smaller = self.remember(self.panel.moved(stage, partial(Fit.reduced, effort=BRIEF)))
            if self.panel.beats(stage, smaller):
                break
            stage = smaller
        return stage
