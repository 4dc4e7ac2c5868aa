"""Measure the chosen directions on the held-out rows."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise

import numpy as np

from fewest.projection.arrays import Array, orthonormal
from fewest.projection.likelihood.refine import BRIEF
from fewest.projection.predictor import Member
from fewest.projection.problem import ProjectionProblem
from fewest.projection.search.driver import Found
from fewest.projection.search.moves import Fitted
from fewest.projection.search.validation import (
    FEW_CONTRASTS,
    Estimate,
    Stage,
    Validation,
    row_scores,
)

_NONE = Estimate(0.0, 0.0)
# Above this many nats, few contrasts would understate the information.
_SHARP, _SHARP_CELLS = 1.8, 6_000_000


@dataclass(frozen=True)
class Evidence:
    """What the held-out rows say; by default, of no direction at all.

    Attributes
    ----------
    added : tuple of Estimate
        The information that each direction adds to those before it.
    outside : Estimate or None
        What further directions would add; None if time ran out before they were tried.
    conserved : bool or None
        Whether that is negligible.
    outputs : list of ndarray
        What the folds' models say of their held-out rows, as in `Member.outputs`.
    """

    added: tuple[Estimate, ...] = ()
    total: Estimate = _NONE
    outside: Estimate | None = _NONE
    conserved: bool | None = True
    outputs: list[Array] = field(default_factory=list)


def measure(
    problem: ProjectionProblem, cv: Validation, found: Found, features: Array, *, cut_short: bool
) -> Evidence:
    """`features` are those of the final, ordered directions, with a column for each row.

    They only say how to share the total among the directions: each fold keeps its own span. A
    search that was `cut_short` cannot vouch that nothing is left outside.
    """
    stage, mean = found.stage, cv.pooled_rows.mean
    running = [0 * stage.scores]
    for own in (_sharp_scores(cv, each) for each in _leading(cv, stage, features)):
        # Further directions cannot remove information.
        running.append(own if mean(own - running[-1]).value > 0 else running[-1])
    added = [mean(after - before) for before, after in pairwise(running)]
    added = (added + [_NONE] * len(features))[: len(features)]
    outside, conserved = _outside(cv, found)
    outputs = held_out_outputs(problem, cv, stage) if len(features) else []
    evidence = Evidence(tuple(added), mean(running[-1]), outside, conserved, outputs)
    return replace(evidence, outside=None, conserved=None) if cut_short and conserved else evidence


def _leading(cv: Validation, whole: Stage, features: Array) -> Iterator[Stage]:
    """Models of the first direction, of the first two, and so on up to the `whole` stage."""
    stage = whole
    for size in range(1, whole.size):
        pairs = zip(whole.fits, cv.folds, strict=True)
        moves = [partial(_held_along, own, features[:size, fold.train]) for own, fold in pairs]
        yield (stage := cv.scored(stage, moves))
    yield whole


def _held_along(whole: Fitted, features: Array, last: Fitted) -> Fitted:
    """A model of the part of the whole fit's span that is closest to these features."""
    if whole.linear_of:
        model, directions = whole.linear_of.ridge.model(len(features)), whole.model.directions
        return replace(whole, model=replace(model, directions=directions[:, : model.size]))
    span = orthonormal(whole.model.directions)
    directions = span @ orthonormal(span.T @ whole.space.directions_like(features))
    if whole.model.family.many_classes and whole.deadline.expired:
        # A refit is dear, and the whole model with its other features held at zero bounds it.
        masked = directions @ (directions.T @ whole.model.directions)
        return replace(whole, model=replace(whole.model, directions=masked))
    effort = replace(BRIEF, n_held=len(features))
    if last is whole:
        return whole.restarted(whole.model.family, directions, effort)
    return last.refined(effort, directions)


def _sharp_scores(cv: Validation, stage: Stage) -> Array:
    """Against enough contrasts for what the stage is worth. No model can exceed H(y)."""
    scores = stage.scores
    had_all = stage.family.is_one_label or cv.folds[0].test.n_rows <= FEW_CONTRASTS
    if cv.information(stage) >= _SHARP and not had_all:
        n_contrasts = max(2 * FEW_CONTRASTS, _SHARP_CELLS // len(scores))
        pairs = zip(stage.fits, cv.folds, strict=True)
        scores = cv.pooled_rows.pooled([row_scores(*pair, n_contrasts) for pair in pairs])
    return scores - max(0.0, cv.pooled_rows.mean(scores).value - cv.entropy)


def _outside(cv: Validation, found: Found) -> tuple[Estimate, bool]:
    """What the best model seen adds to the chosen one, and whether that is negligible."""
    stage, cv = found.stage, replace(cv, tolerance=None)
    rivals = [found.linear, *(other for other in found.others if other.size > stage.size)]
    gain = max((cv.gain(rival, stage) for rival in rivals), key=lambda gain: gain.value)
    conserved = not any(cv.beats(rival, stage) for rival in rivals)
    return Estimate(max(0.0, gain.value), gain.error), conserved


def held_out_outputs(problem: ProjectionProblem, cv: Validation, stage: Stage) -> list[Array]:
    """For each target, what the folds' models say of their held-out rows, end to end."""
    members = (Member.of(fit, problem.targets) for fit in stage.fits)
    parts = (member.outputs(fold.test) for member, fold in zip(members, cv.folds, strict=True))
    return [np.hstack(own) for own in zip(*parts, strict=True)]
