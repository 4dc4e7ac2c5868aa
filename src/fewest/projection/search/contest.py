"""The spaces compete on held-out rows, and the winner is refitted on all the rows."""

from dataclasses import dataclass

import numpy as np

from fewest.core.run import Run
from fewest.projection.arrays import Array, orthonormal
from fewest.projection.columns import Standardiser
from fewest.projection.likelihood.family import candidate_families
from fewest.projection.likelihood.refine import BRIEF, POLISH
from fewest.projection.problem import Problem, has_time, whitening_flops
from fewest.projection.search.dimension import DimensionSearch
from fewest.projection.search.moves import Candidate
from fewest.projection.search.spaces import SCREENED, Training, spaces_to_try
from fewest.projection.search.validation import Fold, HeldOutRows, Stage, Validation

_MAX_FINALISTS = 3
_SAME_SPAN = 0.95  # The cosine of the widest angle between two spans.


@dataclass(frozen=True)
class Found:
    """A finished search: the stage to keep, and the stage at which the search itself ended."""

    space: str
    search: DimensionSearch
    stage: Stage
    fullest: Stage


class Contest:
    """`block` holds the standardised rows, and `cv` the folds that judge the spaces."""

    def __init__(self, problem: Problem, run: Run, standardiser: Standardiser) -> None:
        self.run, self.options = run, problem.options
        self.block = standardiser.block(problem.raw)
        folds = [Fold(train, self.block.take(test)) for train, test in problem.splits]
        # A time limit that whitening alone would use up leaves only a search among the columns.
        flops = (len(folds) + 1) * whitening_flops(*problem.raw.X.shape)
        self.hurried = not has_time(run.deadline, flops)
        held_out = np.concatenate([test for _, test in problem.splits])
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

    def winner(self) -> Found:
        """Search each space that suits the table's shape, and keep the best on held-out rows."""
        n_rows = min(len(fold.train) for fold in self.cv.folds)
        plain, sparse = self.cv.families["plain"], self.options.sparse
        names = spaces_to_try(n_rows, len(self.block.inputs), plain, sparse=sparse)
        names = [SCREENED] if self.hurried else names
        trainings = [self._training(fold.train) for fold in self.cv.folds]
        best = self._searched(names[0], trainings)
        for name in names[1:]:
            if not self.run.deadline.expired:
                found = self._searched(name, trainings, best.fullest)
                if self.cv.displaces(found.stage, best.stage):
                    best, found = found, best
                best.search.remember(found.fullest)  # It may show what the winner leaves outside.
        return best

    def refitted(self, found: Found) -> Candidate:
        """The folds' models race on all the rows, and the winner is fitted to the end."""
        fit = self._blank(found.space, self._training(slice(None)))
        size, room, deadline = found.stage.size, fit.rows.n_coordinates, self.run.deadline
        if 0 < size <= room:
            first, *others = self._finalists(found.stage)
            rivals = [first.moved_to(fit.space)]
            rivals += [own.moved_to(fit.space) for own in others if not deadline.expired]
            if size < found.fullest.size <= room and not deadline.expired:
                # Too few directions to hold all the signal can hold many different parts of it.
                rivals = [rival.refined(BRIEF) for rival in rivals]
                rivals.append(self._finalists(found.fullest)[0].moved_to(fit.space).best_part(size))
            fit = max(rivals, key=lambda rival: rival.model.evidence)
        while fit.model.size < min(size or 1, room):
            fit = fit.with_one_more()
        return fit if deadline.expired else fit.refined(POLISH)

    def _searched(
        self, name: str, trainings: list[Training], earlier: Stage | None = None
    ) -> Found:
        run = self.run
        limit = self.options.n_components or self.options.max_components or len(self.block.inputs)

        def blank(training: Training) -> Candidate:
            # Whitening cannot be interrupted, so none begins once time is up.
            return self._blank(SCREENED if run.deadline.expired else name, training)

        blanks = run.executor.map(blank, trainings)
        search = DimensionSearch(blanks, self.cv, limit, run.progress)
        fullest = search.run(earlier)
        stage = search.resized(fullest, min(fullest.size, limit))
        may_pad = fullest.size and not self.options.sparse and not self.hurried
        while stage.size < min(self.options.n_components or 0, search.room):
            larger = search.resized(stage, stage.size + 1)
            # Fitting a direction that gains nothing would only bend the others towards noise.
            if may_pad and not self.cv.hints(larger, stage):
                break
            stage = larger
        return Found(name, search, stage, fullest)

    def _finalists(self, stage: Stage) -> list[Candidate]:
        """The folds' fits, best first, less any whose span is much the same as a better one's."""
        ends = np.cumsum([fold.test.n_rows for fold in self.cv.folds])
        parts = np.split(stage.scores, ends[:-1])
        finalists: list[Candidate] = []
        spans: list[Array] = []
        for fold in np.argsort([-part.mean() for part in parts]):
            fit = stage.fits[fold]
            span = orthonormal(self.block.project(fit.space.axes @ fit.model.directions).T)
            if all(np.linalg.norm(span.T @ other, -2) < _SAME_SPAN for other in spans):
                finalists.append(fit)
                spans.append(span)
        return finalists[:_MAX_FINALISTS]

    def _training(self, rows: Array | slice) -> Training:
        plain, least_size = self.cv.families["plain"], self.options.n_components or 1
        return Training(self.block, rows, plain, least_size, self.run.deadline)

    def _blank(self, name: str, training: Training) -> Candidate:
        return Candidate.blank(training.family, training.space(name), self.run.deadline)
