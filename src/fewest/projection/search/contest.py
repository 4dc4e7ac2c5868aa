"""The spaces compete on held-out rows, and the winner is refitted on all the rows."""

from dataclasses import dataclass

import numpy as np

from fewest.projection.arrays import Array, orthonormal
from fewest.projection.columns import Standardiser
from fewest.projection.likelihood.family import candidate_families
from fewest.projection.likelihood.refine import BRIEF, POLISH
from fewest.projection.plan import has_time, whitening_flops
from fewest.projection.problem import Problem, Settings
from fewest.projection.search.dimension import Search
from fewest.projection.search.heldout import Fold, Jury
from fewest.projection.search.moves import Fit
from fewest.projection.search.spaces import SCREENED, Training, spaces_to_try
from fewest.projection.search.stages import Panel, Stage

_MAX_FINALISTS = 3
_SAME_SPAN = 0.95  # The cosine of the widest angle between two spans.


@dataclass(frozen=True)
class Found:
    """A finished search: the stage to keep, and the stage at which the search itself ended."""

    space: str
    search: Search
    stage: Stage
    fullest: Stage


class Contest:
    """`block` holds the standardised rows, and `panel` the folds that judge the spaces."""

    def __init__(self, problem: Problem, settings: Settings, standardiser: Standardiser) -> None:
        self.settings = settings
        self.block = standardiser.block(problem.raw)
        folds = [Fold(train, self.block.take(test)) for train, test in problem.splits]
        # A time limit that whitening alone would use up leaves only a search among the columns.
        flops = (len(folds) + 1) * whitening_flops(*problem.raw.X.shape)
        self.hurried = not has_time(settings.deadline, flops)
        held_out = np.concatenate([test for _, test in problem.splits])
        self.panel = Panel(
            folds=folds,
            families=candidate_families(problem.targets),
            jury=Jury(self.block.weights[held_out], problem.units[held_out]),
            tolerance=settings.tolerance,
            entropy=problem.entropy,
            deadline=settings.deadline,
            executor=settings.executor,
        )

    @property
    def timed_out(self) -> bool:
        return self.hurried or self.settings.deadline.expired

    def winner(self) -> Found:
        """Search each space that suits the table's shape, and keep the best on held-out rows."""
        n_rows = min(len(fold.train) for fold in self.panel.folds)
        plain, sparse = self.panel.families["plain"], self.settings.sparse
        names = spaces_to_try(n_rows, len(self.block.inputs), plain, sparse=sparse)
        names = [SCREENED] if self.hurried else names
        trainings = [self._training(fold.train) for fold in self.panel.folds]
        best = self._searched(names[0], trainings)
        for name in names[1:]:
            if not self.settings.deadline.expired:
                found = self._searched(name, trainings, best.fullest)
                if self.panel.displaces(found.stage, best.stage):
                    best, found = found, best
                best.search.remember(found.fullest)  # It may show what the winner leaves outside.
        return best

    def refitted(self, found: Found) -> Fit:
        """The folds' models race on all the rows, and the winner is fitted to the end."""
        fit = self._blank(found.space, self._training(slice(None)))
        size, room, deadline = found.stage.size, fit.rows.n_coordinates, self.settings.deadline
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
        settings = self.settings
        limit = settings.n_components or settings.max_components or len(self.block.inputs)

        def blank(training: Training) -> Fit:
            # Whitening cannot be interrupted, so none begins once time is up.
            return self._blank(SCREENED if settings.deadline.expired else name, training)

        blanks = settings.executor.map(blank, trainings)
        search = Search(blanks, self.panel, limit, settings.progress)
        fullest = search.run(earlier)
        stage = search.resized(fullest, min(fullest.size, limit))
        may_pad = fullest.size and not settings.sparse and not self.hurried
        while stage.size < min(settings.n_components or 0, search.room):
            larger = search.resized(stage, stage.size + 1)
            # Fitting a direction that gains nothing would only bend the others towards noise.
            if may_pad and not self.panel.hints(larger, stage):
                break
            stage = larger
        return Found(name, search, stage, fullest)

    def _finalists(self, stage: Stage) -> list[Fit]:
        """The folds' fits, best first, less any whose span is much the same as a better one's."""
        ends = np.cumsum([fold.test.n_rows for fold in self.panel.folds])
        parts = np.split(stage.scores, ends[:-1])
        finalists: list[Fit] = []
        spans: list[Array] = []
        for fold in np.argsort([-part.mean() for part in parts]):
            fit = stage.fits[fold]
            span = orthonormal(self.block.project(fit.space.axes @ fit.model.directions).T)
            if all(np.linalg.norm(span.T @ other, -2) < _SAME_SPAN for other in spans):
                finalists.append(fit)
                spans.append(span)
        return finalists[:_MAX_FINALISTS]

    def _training(self, rows: Array | slice) -> Training:
        plain, least_size = self.panel.families["plain"], self.settings.n_components or 1
        return Training(self.block, rows, plain, least_size, self.settings.deadline)

    def _blank(self, name: str, training: Training) -> Fit:
        return Fit.blank(training.family, training.space(name), self.settings.deadline)
