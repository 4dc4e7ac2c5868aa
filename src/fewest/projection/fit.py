"""The whole fit on rows in memory: search in folds, refit on all the rows, order, and measure."""

from dataclasses import replace
from functools import partial

import numpy as np

from fewest.projection.columns import Standardiser
from fewest.projection.evidence import information, measure, no_evidence
from fewest.projection.likelihood.refine import POLISH, SEARCH
from fewest.projection.outcome import Projection, Solution
from fewest.projection.problem import Problem, Settings
from fewest.projection.search.contest import Contest, Found
from fewest.projection.search.moves import Fit
from fewest.projection.search.ordering import ordered_directions
from fewest.projection.search.screening import idle_columns
from fewest.projection.search.spaces import WHOLE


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
    contest = Contest(problem, settings, standardiser)
    return information(contest.panel, contest.winner().stage)


def _is_constant(problem: Problem, standardiser: Standardiser) -> bool:
    return not (
        np.isfinite(standardiser.spreads).any() and np.ptp(problem.raw.targets, axis=1).any()
    )


def _fitted(problem: Problem, settings: Settings, standardiser: Standardiser) -> Projection:
    components = np.empty((0, len(standardiser.means)))
    nothing = Projection(components, standardiser, no_evidence(problem), WHOLE, False, None)
    if _is_constant(problem, standardiser):
        return nothing
    contest = Contest(problem, settings, standardiser)
    found = contest.winner()
    cut_short = contest.timed_out
    if found.stage.size == 0 and not settings.n_components:
        evidence = measure(problem, found, np.empty((0, len(problem.units))), cut_short=cut_short)
        return replace(nothing, evidence=evidence, timed_out=cut_short)
    settings.progress("Refitting on all the rows")
    fit = contest.refitted(found)
    if settings.sparse:
        fit, thinned = fit.thinned(POLISH), partial(Fit.thinned, effort=SEARCH)
        found = replace(found, stage=contest.panel.moved(found.stage, thinned))
    settings.progress("Ordering the directions")
    solution = _solution(fit, found, problem, settings)
    settings.progress("Measuring the information")
    features = [fit.rows.sample.project(solution.ordered), contest.block.project(solution.spare)]
    evidence = measure(problem, found, np.vstack(features), cut_short=cut_short)
    components = solution.components(standardiser, problem.raw.in_blocks(settings.executor))
    return Projection(components, standardiser, evidence, found.space, contest.timed_out, solution)


def _solution(fit: Fit, found: Found, problem: Problem, settings: Settings) -> Solution:
    hints = {size: stage.fits[0] for size, stage in found.search.best.items()}
    ordered = ordered_directions(fit, hints)
    n_spare = (settings.n_components or 0) - fit.model.size
    spare = fit.space.source.quietest(fit.space.axes @ ordered, n_spare)
    first, *others = problem.targets
    follow_target = not others and (first.classes is None or first.ordered)
    return Solution(fit.space, fit.model, ordered, spare, follow_target)
