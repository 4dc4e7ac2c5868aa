"""The whole search in the folds, and the refit of what it finds on all the rows.

The regularised linear model comes first. A flexible one starts from its directions, and must beat
it on held-out rows. Where a few columns promise more than all of them gave, the same is tried on
those alone.
"""

from bisect import bisect_left
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from fewest.core.run import Run
from fewest.projection.arrays import Array
from fewest.projection.columns import Standardiser
from fewest.projection.likelihood.family import candidate_families, linear_family
from fewest.projection.likelihood.refine import POLISH
from fewest.projection.problem import ProjectionProblem, has_time, whitening_flops
from fewest.projection.search.dimension import DimensionSearch
from fewest.projection.search.moves import Fitted
from fewest.projection.search.ridge import Training
from fewest.projection.search.screening import idle_columns, screen
from fewest.projection.search.validation import Fold, HeldOutRows, Move, Stage, Validation

_AMPLE_ROWS_PER_COLUMN = 25


@dataclass(frozen=True)
class Found:
    """The `stage` to keep, the best `linear` one of any size, and the `others` that were tried.

    `stage` is what the moves of `thinning`, which drop columns, make of the `dense` one.
    """

    stage: Stage
    dense: Stage
    linear: Stage
    others: tuple[Stage, ...]
    thinning: tuple[Move, ...] = ()


class ModelSearch:
    """`block` holds the standardised rows, and `cv` the folds that compare the models."""

    def __init__(self, problem: ProjectionProblem, run: Run, standardiser: Standardiser) -> None:
        self.run, self.options, self.extreme = run, problem.options, standardiser.extreme
        self.block = standardiser.block(problem.raw)
        linear = linear_family(problem.targets)
        self.all_rows = Training(self.block, problem.units, slice(None), linear)
        folds = [Fold(train, self.block.take(test)) for train, test in problem.splits]
        # A time limit that whitening alone would use up leaves only a search among the columns.
        flops = (len(folds) + 1) * whitening_flops(*problem.raw.X.shape)
        self.hurried = not has_time(run.deadline, flops)
        held_out = problem.held_out
        self.cv = Validation(
            folds=folds,
            families=candidate_families(problem.targets),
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
        return self._thinned(found) if found.stage.size else found

    def refitted(self, stage: Stage) -> Fitted:
        """On all the rows, going on from the best fold's model if that is a flexible one."""
        deadline, like = self.run.deadline, self._best_fit(stage)
        training = self._training(slice(None), screened=like.space.source.columns is not None)
        if like.linear_of and training.ridge.directions.size:
            return Fitted.linear(training, stage.size, deadline)
        space = training.searchable
        if 0 < stage.size <= space.n_axes and not like.linear_of:
            return like.moved_to(space).refined(POLISH)
        fit = Fitted.blank(self.cv.families[0], space, deadline)
        while fit.model.size < min(stage.size or 1, space.n_axes):
            fit = fit.with_one_more()
        return fit

    def _among(self, *, screened: bool) -> Found:
        """The better of the linear and the flexible model, on all the columns or on a few."""
        cv, wanted, deadline = self.cv, self.options.n_components, self.run.deadline
        limit = wanted or self.options.max_components or len(self.block.inputs)

        def blank(fold: Fold) -> Fitted:
            # Whitening cannot be interrupted, so none begins once time is up.
            training = self._training(fold.train, screened=screened or deadline.expired)
            return Fitted.blank(cv.families[0], training.searchable, deadline)

        nothing = Stage(tuple(cv.executor.map(blank, cv.folds)), 0 * cv.pooled_rows.weights)

        @cache
        def linear(size: int) -> Stage:
            def move(fit: Fitted) -> Fitted:
                return Fitted.linear(fit.space.source, size, deadline)

            return cv.moved(nothing, move) if size else nothing

        most = min(fit.space.source.ridge.directions.shape[1] for fit in nothing.fits)
        best = linear(min(1, most))
        for size in (min(2**power, most) for power in range(1, most.bit_length() + 1)):
            if not deadline.expired and cv.gain(linear(size), best).value > 0:
                best = linear(size)
        size = bisect_left(range(best.size), True, key=lambda k: not cv.beats(best, linear(k)))
        search = DimensionSearch(nothing, cv, limit, self.run.progress)
        fullest = search.run(size)
        stage = search.resized(fullest, min(fullest.size, limit))
        while stage.size < min(wanted or 0, search.room):
            larger = search.resized(stage, stage.size + 1)
            # Fitting a direction that gains nothing would only bend the others towards noise.
            if fullest.size and (gain := cv.gain(larger, stage)).value <= gain.error / 2:
                break
            stage = larger
        plain = linear(min(limit, best.size if wanted else size))
        stage = cv.preferred(plain, stage) if plain.size or not wanted else stage
        return Found(stage, stage, best, tuple(search.best.values()))

    def _thinned(self, found: Found) -> Found:
        """Without the idle columns that have extreme outliers, or all that `sparse` can spare."""
        cv, least = self.cv, self.options.n_components or 1

        def after(move: Move) -> Found:
            stage = cv.moved(found.stage, move)
            return replace(found, stage=stage, thinning=(*found.thinning, move))

        # The least loading on such a column swamps the features of its far rows.
        fit = self._best_fit(found.stage)
        idle = self.extreme & idle_columns(fit.model, fit.space.axes, fit.space.rows.n_rows)
        if idle.any() and not self.timed_out:
            fewer = after(partial(Fitted.without, unwanted=idle, least=least))
            found = found if cv.beats(found.stage, fewer.stage) else fewer
        if not self.options.sparse:
            return found
        strict, lax = (after(partial(Fitted.thinned, least=least, strict=s)) for s in (True, False))
        return lax if cv.beats(lax.stage, strict.stage) else strict

    def _best_fit(self, stage: Stage) -> Fitted:
        """That of the fold whose held-out rows scored highest."""
        ends = np.cumsum([fold.test.n_rows for fold in self.cv.folds])
        return stage.fits[np.argmax([part.mean() for part in np.split(stage.scores, ends[:-1])])]

    def _training(self, rows: Array | slice, *, screened: bool) -> Training:
        training = self.all_rows if isinstance(rows, slice) else replace(self.all_rows, rows=rows)
        if not screened:
            return training
        columns = screen(training, self.options.n_components or 1, self.run.deadline)[0]
        return replace(training, columns=columns)
