"""Decide how many directions there are, and which model describes the targets."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from fewest.core.progress import Progress
from fewest.projection.likelihood.refine import BRIEF, SEARCH
from fewest.projection.search.heldout import FEW_CONTRASTS
from fewest.projection.search.moves import Fit
from fewest.projection.search.review import other_families, sees_more, with_enough_detail
from fewest.projection.search.stages import NEGLIGIBLE_SHARE, Panel, Stage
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
_SATURATION = 0.3  # This close to the most that its contrasts allow, a score can show no gain.


class Search:
    """The search in one space. `best` holds the best stage seen of each size."""

    def __init__(self, blanks: Sequence[Fit], panel: Panel, limit: int, progress: Progress) -> None:
        self.panel, self.limit, self.progress = panel, limit, progress
        self.room = min(fit.rows.n_coordinates for fit in blanks)
        self.best = {0: Stage(tuple(blanks), np.zeros(len(panel.jury.weights)))}
        self._unmet = 0.0  # The promise of the last single direction tried.

    def run(self, earlier: Stage | None = None) -> Stage:
        """Grow until nothing more is found, trying other models whenever that happens.

        Many directions are dear to find again, so those of an `earlier` space are carried over.
        """
        stage, reviewed = self.best[0], set()
        max_size = min(self.limit + _LOOKAHEAD, self.room)
        if earlier and LEAP < earlier.size <= min(self.limit, self.room):
            moves = [partial(Fit.moved_to, space=blank.space) for blank in stage.fits]
            carried = self.remember(
                self.panel.moved(
                    self.panel.judged(earlier, moves), partial(Fit.refined, effort=BRIEF)
                )
            )
            stage = carried if self.panel.beats(carried, stage) else stage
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
            stage = self.remember(self.panel.moved(stage, Fit.reduced))
        while stage.size < min(size, self.room):
            stage = self.remember(self.panel.moved(stage, Fit.with_one_more))
        return stage

    def remember(self, stage: Stage) -> Stage:
        self.best[stage.size] = max(stage, self.best.get(stage.size, stage), key=self.panel.worth)
        return self.best[stage.size]

    def _open(self, stage: Stage) -> bool:
        """Whether there is time left, and information that could still be measured."""
        panel, n_contrasts = (
            self.panel,
            min(FEW_CONTRASTS, max(f.test.n_rows for f in self.panel.folds)),
        )
        ceiling = panel.entropy if np.isfinite(panel.entropy) else np.log(n_contrasts) - _SATURATION
        return not panel.deadline.expired and panel.worth(stage) * (1 + NEGLIGIBLE_SHARE) < ceiling

    def _grown(self, stage: Stage, holder: Stage, max_size: int) -> Stage | None:
        """Add one direction, or else two or three that may act only together."""
        panel = self.panel
        residuals = [fit.residuals for fit in stage.fits] if stage.size < max_size else []
        for finder, count in FINDERS.items():
            skips_limit = finder is several and stage.size < self.limit < stage.size + count
            if stage.size + count > max_size or skips_limit or panel.deadline.expired:
                continue
            self.progress(f"Looking for direction {stage.size + 1}")
            starts = panel.executor.map(finder, residuals)
            promise = self._promise(finder, residuals, starts)
            if finder is singles and stage is holder:
                self._unmet = promise
            # One direction always gets a short try, which also measures what is left outside.
            if promise > 0 or finder is singles:
                effort, n_raced = (
                    SEARCH if promise > _CLEAR_PROMISE else BRIEF,
                    None if promise > 0 else 1,
                )
                moves = [
                    partial(Fit.extended, starts=own[:n_raced], effort=effort) for own in starts
                ]
                larger = panel.judged(stage, moves)
                self.remember(larger)
                if panel.beats(larger, holder):
                    return larger
        return None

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
        reach = panel.worth(stage) - 2 * max(_CLEAR_PROMISE, self._unmet) / len(
            panel.folds[0].train
        )
        for other in others:
            keener = panel.worth(other) >= reach and sees_more(
                other.family, stage.family, hidden=hidden
            )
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
