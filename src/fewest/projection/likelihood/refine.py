"""Fit a model's directions and coefficients together.

Each round lays a new basis over the features, carries the model over by a step of Fisher scoring
that also chooses the smoothing, and runs L-BFGS from there. In white coordinates the Fisher
information is close to block diagonal, so its blocks precondition the steps, and each costs one
pass over the rows, however many columns there are. Rows are reached only through `WhiteRows.total`.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from math import sqrt

import numpy as np

from fewest.core.run import Deadline
from fewest.projection.arrays import Array, orthonormal
from fewest.projection.likelihood.basis import Detail, basis_for
from fewest.projection.likelihood.model import Model, Normal, WhiteRows, normal_equations
from fewest.projection.likelihood.posterior import Posterior, Smoothing, smooth

_FEW_DIRECTIONS = 2
Objective = Callable[[Array], tuple[float, Array]]
_MAX_CUTS, _MOST_SCALE = 4, 2.0


@dataclass(frozen=True)
class Effort:
    """How long to fit: rounds of steps, until a round gains under `least_gain` nats in all."""

    n_rounds: int
    n_steps: int
    least_gain: float
    rough: bool = False
    n_held: int = 0  # The first directions, which may not move.


GLANCE = Effort(n_rounds=1, n_steps=4, least_gain=10.0, rough=True)
SEARCH = Effort(n_rounds=8, n_steps=6, least_gain=6.0)
ONE_ROUND = replace(SEARCH, n_rounds=1)
BRIEF = Effort(n_rounds=3, n_steps=4, least_gain=12.0)
POLISH = Effort(n_rounds=12, n_steps=10, least_gain=0.5)


def refine(
    model: Model,
    rows: WhiteRows,
    effort: Effort,
    directions: Array | None = None,
    deadline: Deadline | None = None,
) -> Model:
    """Improve `model`, first moving it to other `directions` if they are given."""
    size = model.size if directions is None else directions.shape[1]
    if model.family.many_classes and size > _FEW_DIRECTIONS:
        # Such a fit is dear, and chance alone moves its likelihood more with each head.
        effort = replace(effort, least_gain=effort.least_gain * sqrt(model.family.n_heads))
    best, gain = _round(model, rows, effort, directions)
    for _ in range(effort.n_rounds - 1):
        if abs(gain) < effort.least_gain or (deadline and deadline.expired):
            break
        latest, gain = _round(best, rows, effort, None)
        if not gain > 0:
            break
        best = latest
    return best


def turn(model: Model, rows: WhiteRows, n_steps: int) -> Model:
    """Improve only the directions, which takes one pass over the rows and one for each step."""
    posterior = Posterior(model, rows, Smoothing.holding(model), n_held=0)
    start = posterior.start(model.coefficients)
    # Chance alone offers half a nat for each loading, so a tenth of that is not worth a pass.
    least_gain = model.directions.size / 20
    top = lbfgs(posterior.evaluate, posterior.precondition, start, n_steps, least_gain)
    return posterior.finished(*top)


def principal_axes(model: Model) -> Array:
    """The model's span, as orthonormal directions from the most used to the least."""
    directions = orthonormal(model.directions)
    if model.reliance is None:
        return directions
    return directions @ np.linalg.eigh(model.reliance)[1][:, ::-1]


def _round(
    model: Model, rows: WhiteRows, effort: Effort, directions: Array | None
) -> tuple[Model, float]:
    """The model after one round, and the nats gained; infinite if it was moved to `directions`."""
    sample, moved = rows.sample, directions is not None
    if model.size:
        heads, response = model.heads(sample), sample.response(model.family)
        model = replace(model, family=model.family.tuned(heads, response, sample.weights))
    if directions is None:
        directions = model.directions if effort.n_held else principal_axes(model)
    directions = orthonormal(directions)
    detail = Detail.ROUGH if effort.rough else model.detail
    basis = basis_for(sample.project(directions), model.family, detail)
    alike = not moved and np.array_equal(basis.groups, model.basis.groups)
    normal = rows.total(partial(normal_equations, model, directions, basis))
    smoothing = smooth(normal, model.family, basis.groups, model.penalties if alike else None)
    origin = Model(directions, basis, smoothing.solve(normal.heads), model.family, model.detail)
    posterior = Posterior(origin, rows, smoothing, effort.n_held)
    start = _scoring_step(posterior, normal, effort)
    point, value = lbfgs(
        posterior.evaluate, posterior.precondition, start, effort.n_steps, effort.least_gain / 20
    )
    fitted = posterior.finished(point, value)
    gain = fitted.evidence - model.evidence + posterior.tilt_gain(point)
    return fitted, np.inf if moved else gain


def _scoring_step(
    posterior: Posterior, normal: Normal, effort: Effort
) -> tuple[Array, float, Array]:
    """A point with its value and gradient. The step is not taken if it does harm."""
    held = posterior.origin.coefficients
    stepped = posterior.start(held + posterior.smoothing.solve(normal.scores))
    if posterior.log_likelihood > normal.log_likelihood - effort.least_gain:
        return stepped
    return max(stepped, posterior.start(held), key=lambda start: start[1])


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
