"""Fit a model's directions and coefficients together.

Each round lays a new basis over the features, carries the model over by a step of Fisher scoring
that also chooses the smoothing, and runs L-BFGS from there. In white coordinates the Fisher
information is close to block diagonal, so its blocks precondition the steps, and each costs one
pass over the rows, however many columns there are.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from math import sqrt

import numpy as np

from fewest.core.run import Deadline
from fewest.projection.arrays import Array, orthonormal, outside
from fewest.projection.likelihood.basis import basis_for
from fewest.projection.likelihood.model import Block, Model, Slope, normal_equations, slope
from fewest.projection.likelihood.smoothing import Smoothing, smooth

Objective = Callable[[Array], tuple[float, Array]]
_MAX_CUTS, _MOST_SCALE = 4, 2.0


@dataclass(frozen=True)
class Effort:
    """How long to fit: rounds of steps, until a round gains under `least_gain` nats in all."""

    n_rounds: int
    n_steps: int
    least_gain: float
    n_held: int = 0  # The first directions, which may not move.


BRIEF = Effort(n_rounds=3, n_steps=4, least_gain=12.0)
SEARCH = Effort(n_rounds=8, n_steps=6, least_gain=6.0)
POLISH = Effort(n_rounds=12, n_steps=10, least_gain=0.5)


def refine(
    model: Model,
    block: Block,
    stiffness: Array,
    effort: Effort,
    deadline: Deadline,
    directions: Array | None = None,
) -> Model:
    """Improve `model` on a `block` of white rows, first moving it to any `directions` given.

    `stiffness` is the squared length of each coordinate's loadings on the standardised columns.
    """
    if model.family.many_classes:
        # Such a fit is dear, and chance alone moves its likelihood more with each head.
        effort = replace(effort, least_gain=effort.least_gain * sqrt(model.family.n_heads))
    best = _round(model, block, stiffness, effort, directions)
    gain = best.evidence - model.evidence if directions is None else np.inf
    for _ in range(effort.n_rounds - 1):
        if abs(gain) < effort.least_gain or deadline.expired:
            break
        latest = _round(best, block, stiffness, effort, None)
        if not (gain := latest.evidence - best.evidence) > 0:
            break
        best = latest
    return best


def principal_axes(model: Model) -> Array:
    """The model's span, as orthonormal directions from the most used to the least."""
    return orthonormal(model.directions) @ np.linalg.eigh(model.reliance)[1][:, ::-1]


def _round(
    model: Model, block: Block, stiffness: Array, effort: Effort, directions: Array | None
) -> Model:
    family, earlier = model.family, None
    if model.size:
        family = family.tuned(model.heads(block), block.response(family), block.weights)
    if directions is None:
        directions = model.directions if effort.n_held else principal_axes(model)
        earlier = model.penalties
    directions = orthonormal(directions)
    features = block.project(directions)
    basis = basis_for(features, family)
    grams, sides = normal_equations(replace(model, family=family), block, basis.expand(features))
    smoothing = smooth(grams, sides, basis.groups, earlier)
    origin = Model(directions, basis, smoothing.solve(sides), family, smoothing.penalties)
    return maximised(origin, partial(slope, block), stiffness, effort, smoothing)


def maximised(
    origin: Model,
    slope_of: Callable[..., Slope],
    stiffness: Array,
    effort: Effort,
    smoothing: Smoothing | None = None,
) -> Model:
    """The posterior's mode near `origin`. Without a `smoothing`, only the directions move.

    The prior on the span is uniform over subspaces of the *standardised* columns. That restrains
    directions along which nearly collinear columns cancel, and has no strength to tune. Its
    logarithm, -d/2 log det(W'SW), is replaced by the quadratic that touches it from below.
    """
    span, (d, k) = origin.directions, origin.directions.shape
    penalties = smoothing.penalties[:, origin.basis.groups] if smoothing else 0.0
    spread = span.T @ (stiffness[:, None] * span)
    root, inverse = np.linalg.cholesky(spread), np.linalg.inv(spread)
    stiffness, is_free = d * stiffness[:, None], np.arange(k) >= effort.n_held
    first = slope_of(origin, with_reliance=True)
    # In this frame the likelihood's and the prior's curvatures are both diagonal.
    reliances, turn = np.linalg.eigh(root.T @ first.reliance @ root)
    frame, curvatures = root @ turn, np.maximum(reliances, 0) + stiffness

    def unpacked(point: Array) -> tuple[Array, Array]:
        return point[: d * k].reshape(d, k), point[d * k :].reshape(origin.coefficients.shape)

    def packed(turn: Array, coefficients: Array) -> Array:
        return np.append(outside(span, turn) * is_free, coefficients)

    def model_at(point: Array) -> Model:
        shift, coefficients = unpacked(point)
        return Model(span + shift, origin.basis, coefficients, origin.family, origin.penalties)

    def posterior(model: Model, found: Slope) -> tuple[float, Array]:
        pull, shrinkage = stiffness * model.directions @ inverse, penalties * model.coefficients
        prior = -(np.vdot(pull, model.directions) + np.vdot(shrinkage, model.coefficients)) / 2
        gradient = packed(found.by_directions - pull, found.by_coefficients - shrinkage)
        return found.log_likelihood + prior, gradient

    def objective(point: Array) -> tuple[float, Array]:
        return posterior(model := model_at(point), slope_of(model))

    def precondition(gradient: Array) -> Array:
        by_directions, by_coefficients = unpacked(gradient)
        step = smoothing.solve(by_coefficients) if smoothing else 0 * by_coefficients
        return packed((by_directions @ frame / curvatures) @ frame.T, step)

    start = (packed(0 * span, origin.coefficients), *posterior(origin, first))
    point, value = lbfgs(objective, precondition, start, effort.n_steps, effort.least_gain / 20)
    value += d * (k / 2 - np.log(root.diagonal()).sum()) - (smoothing.price if smoothing else 0)
    return replace(model_at(point), reliance=first.reliance, evidence=value)


def lbfgs(
    objective: Objective,
    precondition: Callable[[Array], Array],
    start: tuple[Array, float, Array],
    n_steps: int,
    least_gain: float,
) -> tuple[Array, float]:
    """Maximise from a point, with its value and gradient, until a step promises too little.

    Returns the best point and its value.
    """
    point, value, gradient = start
    memory: list[tuple[Array, Array, float]] = []
    for _ in range(n_steps):
        step = _newton_step(gradient, memory, precondition)
        promise = gradient @ step
        if not promise > 2 * least_gain:
            break
        for _ in range(_MAX_CUTS):
            new_value, new_gradient = objective(point + step)
            if new_value > value + 1e-4 * promise:
                break
            # Go to the top of the parabola through what is known, but not too far back.
            cut = max(0.1, promise / (2 * (promise + value - new_value)))
            step, promise = cut * step, cut * promise
        else:
            break
        change = gradient - new_gradient
        if (bend := step @ change) > 1e-3 * promise:
            memory.append((step, change, bend))
        point, value, gradient = point + step, new_value, new_gradient
    return point, value


def _newton_step(
    gradient: Array,
    memory: list[tuple[Array, Array, float]],
    precondition: Callable[[Array], Array],
) -> Array:
    shares = []
    for step, change, bend in reversed(memory):
        shares.append(step @ gradient / bend)
        gradient = gradient - shares[-1] * change
    result = precondition(gradient)
    if memory:  # The last step shows by what factor the first guess is off.
        _, change, bend = memory[-1]
        result *= min(_MOST_SCALE, bend / (change @ precondition(change)))
    for (step, change, bend), share in zip(memory, reversed(shares), strict=True):
        result = result + (share - change @ result / bend) * step
    return result
