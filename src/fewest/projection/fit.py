"""The whole fit on rows in memory: search in folds, refit on all the rows, order, and measure."""

from dataclasses import replace
from functools import partial

import numpy as np

from fewest.core.blocks import MemoryBlocks
from fewest.projection.arrays import Array
from fewest.projection.columns import Standardiser, components_from
from fewest.projection.evidence import entropy, measure, no_evidence
from fewest.projection.family import candidate_families
from fewest.projection.heldout import Fold, Jury
from fewest.projection.moves import Fit
from fewest.projection.ordering import ordered_directions
from fewest.projection.outcome import Problem, Projection, Settings, Solution
from fewest.projection.refine import POLISH, SEARCH
from fewest.projection.search import Rules, Search, Stage
from fewest.projection.spaces import WHOLE, Training, spaces_to_try

# The search goes this far past the directions asked for, to measure what they leave out.
_LOOKAHEAD = 3
_MAX_FINALISTS = 3


def fit_projection(problem: Problem, settings: Settings) -> Projection:
    """Find the directions, and what they are worth on held-out rows.

    There are fewer than `n_components` only if X has a lower rank, or no target varies.
    """
    standardiser = Standardiser.of(problem.raw)
    components = np.empty((0, len(standardiser.means)))
    nothing = Projection(components, standardiser, no_evidence(problem), WHOLE, False, None)
    if not np.isfinite(standardiser.spreads).any() or not np.ptp(problem.raw.targets, axis=1).any():
        return nothing
    fitter = _Fitter(problem, settings, standardiser)
    name, search, stage = fitter.best_search()
    if stage.size == 0 and not settings.n_components:
        evidence = measure(problem, search, stage, np.empty((0, len(problem.units))))
        return replace(nothing, evidence=evidence, timed_out=settings.deadline.expired)
    settings.progress("Refitting on all the rows")
    fit = fitter.refitted(name, stage)
    if settings.sparse:
        fit, stage = fit.thinned(POLISH), search.moved(stage, partial(Fit.thinned, effort=SEARCH))
    ordered = ordered_directions(fit)
    settings.progress("Measuring the information")
    evidence = measure(problem, search, stage, fit.rows.sample.project(ordered))
    first, *others = problem.targets
    follow_target = not others and (first.classes is None or first.ordered)
    solution = Solution(fit.space, fit.model, ordered, follow_target)
    blocks = MemoryBlocks([problem.raw], len(problem.units))
    loadings = fit.space.axes @ ordered
    components = components_from(loadings, standardiser, blocks, follow_target=follow_target)
    return Projection(components, standardiser, evidence, name, settings.deadline.expired, solution)


class _Fitter:
    def __init__(self, problem: Problem, settings: Settings, standardiser: Standardiser) -> None:
        self.problem, self.settings = problem, settings
        self.block = standardiser.block(problem.raw, clip=True)
        # Held-out rows stay as `transform` will meet them, outliers and all.
        self.folds = [
            Fold(train, standardiser.block(problem.raw.take(test), clip=False))
            for train, test in problem.splits
        ]
        held_out = np.concatenate([test for _, test in problem.splits])
        self.rules = Rules(
            families=candidate_families(problem.targets),
            jury=Jury(self.block.weights[held_out], problem.units[held_out]),
            tolerance=settings.tolerance,
            ceiling=entropy(problem),
            deadline=settings.deadline,
            executor=settings.executor,
            progress=settings.progress,
        )

    def best_search(self) -> tuple[str, Search, Stage]:
        """Search each space that suits the table's shape, and keep the best on held-out rows."""
        settings, n_columns = self.settings, len(self.block.inputs)
        n_rows = min(len(fold.train) for fold in self.folds)
        names = spaces_to_try(n_rows, n_columns, sparse=settings.sparse)
        trainings = [self._training(fold.train) for fold in self.folds]
        limit = settings.n_components or settings.max_components or n_columns
        best = None
        for name in names:
            if best and settings.deadline.expired:
                break
            search = Search(
                settings.executor.map(partial(self._blank, name), trainings), self.folds, self.rules
            )
            found = search.run(limit + _LOOKAHEAD)
            stage = search.resized(found, settings.n_components or min(found.size, limit))
            if best is None or self.rules.beats(stage, best[2]):
                best = name, search, stage
        assert best is not None
        return best

    def refitted(self, name: str, stage: Stage) -> Fit:
        """The folds' models race on all the rows, and the winner is fitted to the end."""
        blank = self._blank(name, self._training(slice(None)))
        room = blank.rows.n_coordinates
        parts = np.split(stage.scores, np.cumsum([fold.test.n_rows for fold in self.folds])[:-1])
        ranked = np.argsort([-part.mean() for part in parts])[:_MAX_FINALISTS]
        fit = blank
        if 0 < stage.size <= room:
            rivals = [stage.fits[fold].moved_to(blank.space) for fold in ranked]
            fit = max(rivals, key=lambda rival: rival.model.evidence)
        while fit.model.size < min(self.settings.n_components or stage.size, room):
            fit = fit.with_one_more()
        return fit.refined(POLISH)

    def _training(self, rows: Array | slice) -> Training:
        plain = self.rules.families["plain"]
        return Training(self.block.take(rows), plain, self.settings.n_components or 1)

    def _blank(self, name: str, training: Training) -> Fit:
        return Fit.blank(training.family, training.space(name), self.settings.deadline)
