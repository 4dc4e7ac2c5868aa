"""Measure the chosen directions on the held-out rows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import numpy as np
from scipy.linalg import norm

from fewest.data.target import Target
from fewest.projection.arrays import Array, orthonormal
from fewest.projection.likelihood.refine import BRIEF
from fewest.projection.predictor import Member
from fewest.projection.problem import Problem
from fewest.projection.search.driver import Found
from fewest.projection.search.moves import Candidate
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
class Score:
    """A held-out accuracy, or R² with its RMSE; `baseline` is that of ignoring X (RMSE for R²)."""

    value: float
    baseline: float
    rmse: float | None = None


@dataclass(frozen=True)
class Evidence:
    """What the held-out rows say.

    Attributes
    ----------
    added : tuple of Estimate
        The information that each direction adds to those before it.
    outside : Estimate or None
        What further directions would add; None if time ran out before they were tried.
    conserved : bool or None
        Whether that is negligible.
    held_out : ndarray
        The positions of the held-out rows, fold by fold.
    outputs : list of ndarray
        What the folds' models say of those rows, as in `Member.outputs`.
    """

    added: tuple[Estimate, ...]
    total: Estimate
    outside: Estimate | None
    conserved: bool | None
    scores: tuple[Score, ...]
    held_out: Array
    outputs: list[Array]


def no_evidence(problem: Problem) -> Evidence:
    """That of no direction at all."""
    weights = problem.raw.weights_or_ones()
    scores = tuple(_score(target, None, weights) for target in problem.targets)
    return Evidence((), _NONE, _NONE, True, scores, np.empty(0, int), [])


def measure(
    problem: Problem, cv: Validation, found: Found, features: Array, *, cut_short: bool
) -> Evidence:
    """`features` are those of the final, ordered directions, with a column for each row.

    They only say how to share the total among the directions: each fold keeps its own span. A
    search that was `cut_short` cannot vouch that nothing is left outside.
    """
    stage = found.stage
    held_out = np.concatenate([test for _, test in problem.splits])
    running = [np.zeros(len(held_out))]
    for own in (_sharp_scores(cv, each) for each in _leading(cv, stage, features)):
        # Further directions cannot remove information.
        better = cv.pooled_rows.mean(own - running[-1]).value > 0
        running.append(own if better else running[-1])
    added = [cv.pooled_rows.mean(after - before) for before, after in pairwise(running)]
    added = (added + [_NONE] * len(features))[: len(features)]
    outside, conserved = _outside(cv, found)
    outputs = held_out_outputs(problem, cv, stage)
    pairs = zip(problem.targets, outputs, strict=True)
    scores = (_score(target.take(held_out), own, cv.pooled_rows.weights) for target, own in pairs)
    unsure = cut_short and conserved
    return Evidence(
        tuple(added),
        cv.pooled_rows.mean(running[-1]),
        None if unsure else outside,
        None if unsure else conserved,
        tuple(scores) if stage.size else no_evidence(problem).scores,
        held_out,
        outputs,
    )


def information(cv: Validation, stage: Stage) -> float:
    """The stage's held-out nats."""
    return max(0.0, cv.pooled_rows.mean(_sharp_scores(cv, stage)).value)


def _leading(cv: Validation, whole: Stage, features: Array) -> Iterator[Stage]:
    """Models of the first direction, of the first two, and so on up to the `whole` stage."""
    stage = whole
    for size in range(1, whole.size):
        pairs = zip(whole.fits, cv.folds, strict=True)
        moves = [partial(_held_along, own, features[:size, fold.train]) for own, fold in pairs]
        yield (stage := cv.scored(stage, moves))
    yield whole


def _held_along(whole: Candidate, features: Array, last: Candidate) -> Candidate:
    """A model of the part of the whole fit's span that is closest to these features."""
    if whole.ridge:
        model, directions = whole.ridge.model(len(features)), whole.model.directions
        return replace(whole, model=replace(model, directions=directions[:, : model.size]))
    span = orthonormal(whole.model.directions)
    directions = span @ orthonormal(span.T @ whole.space.directions_like(features))
    if whole.model.family.many_classes and whole.deadline.expired:
        # A refit is dear, and the whole model with its other features held at zero bounds it.
        masked = directions @ (directions.T @ whole.model.directions)
        return replace(whole, model=replace(whole.model, directions=masked))
    effort = replace(BRIEF, n_held=len(features))
    if last is whole or not last.is_heavy:
        return whole.restarted(whole.model.family, directions, effort)
    # The model of one direction fewer is close, and far cheaper to go on from.
    return last.refined(replace(effort, n_rounds=1), directions)


def _sharp_scores(cv: Validation, stage: Stage) -> Array:
    """Against enough contrasts for what the stage is worth. No model can exceed H(y)."""
    scores = stage.scores
    if cv.information(stage) >= _SHARP and cv.folds[0].test.n_rows > FEW_CONTRASTS:
        n_contrasts = max(2 * FEW_CONTRASTS, _SHARP_CELLS // len(scores))
        pairs = zip(stage.fits, cv.folds, strict=True)
        scores = cv.pooled_rows.pooled([row_scores(*pair, n_contrasts) for pair in pairs])
    return scores - max(0.0, cv.pooled_rows.mean(scores).value - cv.entropy)


def _outside(cv: Validation, found: Found) -> tuple[Estimate, bool]:
    """What the best model seen adds to the chosen one, and whether that is negligible."""
    stage, cv = found.stage, replace(cv, tolerance=None)
    larger = [other for other in found.others if other.size > stage.size]
    gains = [cv.gain(other, stage) for other in (found.linear, *larger)]
    gain = max(gains, key=lambda gain: gain.value)
    conserved = not (
        cv.adds(found.linear, stage) or any(cv.beats(other, stage) for other in larger)
    )
    return Estimate(max(0.0, gain.value), gain.error), conserved


def held_out_outputs(problem: Problem, cv: Validation, stage: Stage) -> list[Array]:
    """For each target, what the folds' models say of their held-out rows, end to end."""
    members = (Member.of(fit.model, fit.space, problem.targets) for fit in stage.fits)
    parts = (member.outputs(fold.test) for member, fold in zip(members, cv.folds, strict=True))
    return [np.hstack(own) for own in zip(*parts, strict=True)]


def _score(target: Target, outputs: Array | None, weights: Array) -> Score:
    """With no predictions, the score of ignoring X."""
    y, shares = target.values, weights / weights.sum()
    if target.classes is not None:
        majority = float(np.bincount(y, shares).max())
        hits = majority if outputs is None else float((outputs.argmax(axis=0) == y) @ shares)
        return Score(hits, majority)
    # SciPy's norm rescales, so that huge targets do not overflow.
    spread = float(norm((y - y @ shares) * np.sqrt(shares)))
    rmse = spread if outputs is None else float(norm((y - outputs[0]) * np.sqrt(shares)))
    return Score(1 - (rmse / spread) ** 2 if spread else 0.0, spread, rmse)
