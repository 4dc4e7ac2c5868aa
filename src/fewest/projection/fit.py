"""The whole fit on rows in memory: search in folds, refit on all the rows, order, and measure."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from fewest.projection.arrays import Array, orthonormal
from fewest.projection.columns import Standardiser, components_from
from fewest.projection.evidence import entropy, information, measure, no_evidence
from fewest.projection.likelihood.family import candidate_families
from fewest.projection.likelihood.refine import BRIEF, POLISH, SEARCH
from fewest.projection.outcome import Evidence, Problem, Projection, Settings, Solution
from fewest.projection.plan import has_time, whitening_flops
from fewest.projection.search.dimension import Search
from fewest.projection.search.heldout import Fold, Jury
from fewest.projection.search.moves import Fit
from fewest.projection.search.ordering import ordered_directions
from fewest.projection.search.screening import idle_columns
from fewest.projection.search.spaces import SCREENED, WHOLE, Training, spaces_to_try
from fewest.projection.search.stages import Panel, Stage

_MAX_FINALISTS = 3
_SAME_SPAN = 0.95  # The cosine of the widest angle between two spans.


def fit_projection(problem: Problem, settings: Settings) -> Projection:
    """Find the directions, and what they are worth on held-out rows.

    There are fewer than `n_components` only if X has a lower rank, or no target varies.
    """
    standardiser = Standardiser.of(problem.raw)
    first = _fitted(problem, settings, standardiser)
    if first.solution is None or first.timed_out or not standardiser.wild.any():
        return first
    # The least loading on a wild column swamps the features of its far rows, so it must be earned.
    model, axes = first.solution.model, first.solution.space.axes
    idle = standardiser.wild & idle_columns(model, axes, len(problem.units))
    if not idle.any():
        return first
    second, total = _fitted(problem, settings, standardiser.without(idle)), first.evidence.total
    too_few = len(second.components) < (settings.n_components or 1)
    if too_few or second.timed_out or second.evidence.total.value < total.value - total.error:
        return first
    return replace(second, set_aside=tuple(np.flatnonzero(idle).tolist()))


def total_information(problem: Problem, settings: Settings) -> float:
    """The held-out nats of all the directions together, which takes no refit and no order."""
    standardiser = Standardiser.of(problem.raw)
    if _is_constant(problem, standardiser):
        return 0.0
    fitter = _Fitter(problem, settings, standardiser)
    return information(fitter.panel, fitter.best_search().stage)


def _is_constant(problem: Problem, standardiser: Standardiser) -> bool:
    return not (
        np.isfinite(standardiser.spreads).any() and np.ptp(problem.raw.targets, axis=1).any()
    )


def _fitted(problem: Problem, settings: Settings, standardiser: Standardiser) -> Projection:
    components = np.empty((0, len(standardiser.means)))
    nothing = Projection(components, standardiser, no_evidence(problem), WHOLE, False, None)
    if _is_constant(problem, standardiser):
        return nothing
    fitter = _Fitter(problem, settings, standardiser)
    found = fitter.best_search()
    search, stage = found.search, found.stage
    if stage.size == 0 and not settings.n_components:
        evidence = fitter.evidence(search, stage, np.empty((0, len(problem.units))))
        return replace(nothing, evidence=evidence, timed_out=fitter.timed_out)
    settings.progress("Refitting on all the rows")
    fit = fitter.refitted(found)
    if settings.sparse:
        fit = fit.thinned(POLISH)
        stage = search.panel.moved(stage, partial(Fit.thinned, effort=SEARCH))
    ordered = ordered_directions(fit, {size: seen.fits[0] for size, seen in search.best.items()})
    n_spare = (settings.n_components or 0) - fit.model.size
    spare = fit.space.source.quietest(fit.space.axes @ ordered, n_spare)
    settings.progress("Measuring the information")
    features = np.vstack([fit.rows.sample.project(ordered), fitter.block.project(spare)])
    evidence, timed_out = fitter.evidence(search, stage, features), fitter.timed_out
    first, *others = problem.targets
    follow_target = not others and (first.classes is None or first.ordered)
    solution = Solution(fit.space, fit.model, ordered, spare, follow_target)
    blocks = problem.raw.in_blocks(settings.executor)
    components = components_from(
        solution.loadings, standardiser, blocks, follow_target=follow_target
    )
    return Projection(components, standardiser, evidence, found.space, timed_out, solution)


@dataclass(frozen=True)
class _Found:
    """A finished search: the stage to keep, and the stage at which the search itself ended."""

    space: str
    search: Search
    stage: Stage
    fullest: Stage


class _Fitter:
    def __init__(self, problem: Problem, settings: Settings, standardiser: Standardiser) -> None:
        self.problem, self.settings = problem, settings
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
            entropy=entropy(problem),
            deadline=settings.deadline,
            executor=settings.executor,
        )

    @property
    def timed_out(self) -> bool:
        return self.hurried or self.settings.deadline.expired

    def evidence(self, search: Search, stage: Stage, features: Array) -> Evidence:
        """A search that was cut short cannot vouch that nothing is left outside."""
        cut_short = self.timed_out
        evidence = measure(self.problem, search, stage, features)
        unsure = cut_short and evidence.conserved
        return replace(evidence, outside=None, conserved=None) if unsure else evidence

    def best_search(self) -> _Found:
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

    def refitted(self, found: _Found) -> Fit:
        """The folds' models race on all the rows, and the winner is fitted to the end."""
        fit = self._blank(found.space, self._training(slice(None)))
        size, room = found.stage.size, fit.rows.n_coordinates
        if 0 < size <= room:
            rivals = [own.moved_to(fit.space) for own in self._finalists(found.stage)]
            if size < found.fullest.size <= room and not self.settings.deadline.expired:
                # Too few directions to hold all the signal can hold many different parts of it.
                rivals = [rival.refined(BRIEF) for rival in rivals]
                rivals.append(self._finalists(found.fullest)[0].moved_to(fit.space).best_part(size))
            fit = max(rivals, key=lambda rival: rival.model.evidence)
        while fit.model.size < min(size or 1, room):
            fit = fit.with_one_more()
        return fit.refined(POLISH)

    def _searched(
        self, name: str, trainings: list[Training], earlier: Stage | None = None
    ) -> _Found:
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
        return _Found(name, search, stage, fullest)

    def _finalists(self, stage: Stage) -> list[Fit]:
        """The folds' fits, best first, less any whose span is much the same as a better one's."""
        parts = np.split(
            stage.scores, np.cumsum([fold.test.n_rows for fold in self.panel.folds])[:-1]
        )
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
