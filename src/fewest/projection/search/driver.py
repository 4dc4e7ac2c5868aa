"""The whole search in the folds, and the refit of what it finds on all the rows.

The regularised linear model comes first. A flexible one starts from its directions, and must beat
it on held-out rows. Where a few columns promise more than all of them gave, the same is tried on
those alone.
"""

from bisect import bisect_left
from copy import copy
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from fewest.core.run import Run
from fewest.projection.arrays import Array
from fewest.projection.columns import Standardiser
from fewest.projection.likelihood.family import candidate_families, linear_family
from fewest.projection.likelihood.refine import BRIEF, POLISH
from fewest.projection.problem import Problem, has_time, whitening_flops
from fewest.projection.search.dimension import DimensionSearch
from fewest.projection.search.moves import Candidate
from fewest.projection.search.ridge import Training
from fewest.projection.search.screening import screen
from fewest.projection.search.validation import Fold, HeldOutRows, Move, Stage, Validation

_AMPLE_ROWS_PER_COLUMN = 25


@dataclass(frozen=True)
class Found:
    """The `stage` to keep, the best `linear` one of any size, and the `others` that were tried.

    For sparse directions, `stage` is what `thin` makes of the `dense` one.
    """

    stage: Stage
    dense: Stage
    linear: Stage
    others: tuple[Stage, ...]
    thin: Move = copy


class Search:
    """`block` holds the standardised rows, and `cv` the folds that compare the models."""

    def __init__(self, problem: Problem, run: Run, standardiser: Standardiser) -> None:
        self.run, self.options = run, problem.options
        self.block = standardiser.block(problem.raw)
        families = candidate_families(problem.targets)
        linear = linear_family(families["plain"], problem.targets)
        self.all_rows = Training(self.block, slice(None), linear)
        folds = [Fold(train, self.block.take(test)) for train, test in problem.splits]
        # A time limit that whitening alone would use up leaves only a search among the columns.
        flops = (len(folds) + 1) * whitening_flops(*problem.raw.X.shape)
        self.hurried = not has_time(run.deadline, flops)
        held_out = np.concatenate([test for _, test in problem.splits])
        self.cv = Validation(
            folds=folds,
            families=families,
            pooled_rows=HeldOutRows(self.block.weights[held_out], problem.units[held_out]),
            tolerance=self.options.tolerance,
            entropy=problem.entropy,
            deadline=run.deadline,
            executor=run.executor,
        )

    @property
    def timed_out(self) -> bool:
        return self.hurried or self.run.deadline.expired

    def best(self) -> Found:
        """The directions that do best on held-out rows."""
        cv, found = self.cv, self._among(screened=self.hurried)
        few_rows = len(cv.folds[0].train) < _AMPLE_ROWS_PER_COLUMN * len(self.block.inputs)
        if few_rows and not self.timed_out:
            promise = screen(self.all_rows, 1, self.run.deadline)[1]
            # The promise is that of the rows that chose the columns, so it must be well ahead.
            if promise > 1.3 * cv.information(found.stage) * self.block.n_rows:
                few = self._among(screened=True)
                stage = cv.preferred(found.stage, few.stage)
                found = Found(stage, stage, found.linear, found.others + few.others)
        if not self.options.sparse or not found.stage.size:
            return found
        thin = partial(Candidate.thinned, least=self.options.n_components or 1)
        moves = partial(thin, strict=True), partial(thin, strict=False)
        strict, lax = (replace(found, stage=cv.moved(found.dense, own), thin=own) for own in moves)
        return lax if cv.beats(lax.stage, strict.stage) else strict

    def refitted(self, found: Found) -> Candidate:
        """On all the rows, going on from the best fold's model if that is a flexible one."""
        stage, deadline, like = found.dense, self.run.deadline, found.dense.fits[0]
        training = self._training(slice(None), screened=like.space.source.columns is not None)
        if like.ridge and training.ridge.directions.size:
            return found.thin(Candidate.linear(training, stage.size, deadline))
        fit = Candidate.blank(self.cv.families["plain"], training.searchable, deadline)
        size, room = stage.size, fit.rows.n_coordinates
        if 0 < size <= room and not like.ridge:
            fit = self._best_fit(stage).moved_to(fit.space)
            larger = (other for other in found.others if self.cv.beats(other, stage))
            fullest = max(larger, key=self.cv.information, default=stage)
            if size < fullest.size <= room and not deadline.expired:
                # Too few directions to hold all the signal can hold many different parts of it.
                part = self._best_fit(fullest).moved_to(fit.space).best_part(size)
                fit = max(fit.refined(BRIEF), part, key=lambda rival: rival.model.evidence)
        while fit.model.size < min(size or 1, room):
            fit = fit.with_one_more()
        return found.thin(fit if deadline.expired else fit.refined(POLISH))

    def _among(self, *, screened: bool) -> Found:
        """The better of the linear and the flexible model, on all the columns or on a few."""
        cv, wanted, deadline = self.cv, self.options.n_components, self.run.deadline
        limit = wanted or self.options.max_components or len(self.block.inputs)

        def blank(fold: Fold) -> Candidate:
            # Whitening cannot be interrupted, so none begins once time is up.
            training = self._training(fold.train, screened=screened or deadline.expired)
            return Candidate.blank(cv.families["plain"], training.searchable, deadline)

        nothing = Stage(tuple(cv.executor.map(blank, cv.folds)), 0 * cv.pooled_rows.weights)

        @cache
        def linear(size: int) -> Stage:
            def move(fit: Candidate) -> Candidate:
                return Candidate.linear(fit.space.source, size, deadline)

            return cv.moved(nothing, move) if size else nothing

        most = min(fit.space.source.ridge.directions.shape[1] for fit in nothing.fits)
        best = linear(min(1, most))
        for size in (min(2**power, most) for power in range(1, most.bit_length() + 1)):
            if not deadline.expired and cv.gain(linear(size), best).value > 0:
                best = linear(size)
        size = bisect_left(range(best.size), True, key=lambda k: not cv.adds(best, linear(k)))
        search = DimensionSearch(nothing, linear(size), cv, limit, self.run.progress)
        fullest = search.run()
        stage = search.resized(fullest, min(fullest.size, limit))
        while stage.size < min(wanted or 0, search.room):
            larger = search.resized(stage, stage.size + 1)
            # Fitting a direction that gains nothing would only bend the others towards noise.
            if fullest.size and not cv.improves(larger, stage):
                break
            stage = larger
        plain = linear(min(limit, best.size if wanted else size))
        if plain.size > stage.size and cv.adds(plain, stage):
            stage = plain
        elif plain.size or not wanted:
            stage = cv.preferred(plain, stage)
        return Found(stage, stage, best, tuple(search.best.values()))

    def _best_fit(self, stage: Stage) -> Candidate:
        """That of the fold whose held-out rows scored highest."""
        ends = np.cumsum([fold.test.n_rows for fold in self.cv.folds])
        return stage.fits[np.argmax([part.mean() for part in np.split(stage.scores, ends[:-1])])]

    def _training(self, rows: Array | slice, *, screened: bool) -> Training:
        training = self.all_rows if isinstance(rows, slice) else replace(self.all_rows, rows=rows)
        if not screened:
            return training
        columns = screen(training, self.options.n_components or 1, self.run.deadline)[0]
        return replace(training, columns=columns)
