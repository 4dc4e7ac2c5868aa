"""Fit a model's directions and coefficients together.

Each round lays a new basis over the features, carries the model over by a step of Fisher scoring
that also chooses the smoothing, and climbs from there. In white coordinates the Fisher information
is close to block diagonal, so its blocks precondition the climb and a step costs one pass over the
rows, however many columns there are. Rows are reached only through `Rows.total`.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from fewest.core.deadline import Deadline
from fewest.projection.arrays import Array, orthonormal, outside
from fewest.projection.basis import basis_for
from fewest.projection.descent import climb
from fewest.projection.model import Model, normal_equations, slope
from fewest.projection.rows import Rows
from fewest.projection.smoothing import Smoothing, smooth

_SCORING_STEPS = (1.0, 0.3, 0.0)


@dataclass(frozen=True)
class Effort:
    """How long to fit: rounds of steps, until a round gains under `least_gain` nats in all."""

    n_rounds: int
    n_steps: int
    least_gain: float
    rough: bool = False
    n_held: int = 0  # The first directions, which may not move.


GLANCE = Effort(n_rounds=1, n_steps=6, least_gain=2.0, rough=True)
SEARCH = Effort(n_rounds=8, n_steps=6, least_gain=4.0)
BRIEF = Effort(n_rounds=3, n_steps=6, least_gain=8.0)
POLISH = Effort(n_rounds=12, n_steps=12, least_gain=0.3)


def refine(
    model: Model,
    rows: Rows,
    effort: Effort,
    directions: Array | None = None,
    deadline: Deadline | None = None,
) -> Model:
    """Improve `model`, first moving it to other `directions` if they are given."""
    best = _round(model, rows, effort, directions)
    gain = best.evidence - model.evidence if directions is None else np.inf
    for _ in range(effort.n_rounds - 1):
        if abs(gain) < effort.least_gain or (deadline and deadline.expired):
            break
        latest = _round(best, rows, effort, None)
        gain = latest.evidence - best.evidence
        if not gain > 0:
            break
        best = latest
    return best


def principal_axes(model: Model) -> Array:
    """The model's span, as orthonormal directions from the most used to the least."""
    directions = orthonormal(model.directions)
    if model.reliance is None:
        return directions
    return directions @ np.linalg.eigh(model.reliance)[1][:, ::-1]


def _round(model: Model, rows: Rows, effort: Effort, directions: Array | None) -> Model:
    sample = rows.sample
    if model.size:
        heads, response = model.heads(sample), sample.response(model.family)
        model = replace(model, family=model.family.tuned(heads, response, sample.weights))
    earlier = model.penalties if directions is None else None
    if directions is None:
        directions = model.directions if effort.n_held else principal_axes(model)
    directions = orthonormal(directions)
    basis = basis_for(sample.project(directions), rough=effort.rough)
    if not np.array_equal(basis.groups, model.basis.groups):
        earlier = None
    normal = rows.total(partial(normal_equations, model, directions, basis))
    smoothing = smooth(normal, basis.groups, earlier)
    copied, improvement = smoothing.solve(normal.heads), smoothing.solve(normal.scores)
    posterior = _Posterior(Model(directions, basis, copied, model.family), rows, smoothing, effort)
    starts = []
    for share in _SCORING_STEPS:
        point = np.concatenate([np.zeros(directions.size), (copied + share * improvement).ravel()])
        starts.append((point, *posterior.evaluate(point)))
        if posterior.log_likelihood > normal.log_likelihood - effort.least_gain:
            break
        if len(starts) > 1 and starts[-1][1] < starts[-2][1]:
            break
    start = max(starts, key=lambda tried: tried[1])
    least_gain = effort.least_gain / 20
    point, value = climb(
        posterior.evaluate, posterior.precondition, start, effort.n_steps, least_gain
    )
    return posterior.finished(point, value)


class _Posterior:
    """The penalised log-likelihood near a model, over a shift of its span and its coefficients.

    The prior on the span is uniform over subspaces of the *standardised* columns. That restrains
    directions along which nearly collinear columns cancel, and has no strength to tune.
    """

    def __init__(self, origin: Model, rows: Rows, smoothing: Smoothing, effort: Effort) -> None:
        self.origin, self.rows, self.smoothing = origin, rows, smoothing
        self.free = np.arange(origin.size) >= effort.n_held
        self.penalties = smoothing.penalties[:, origin.basis.groups]
        self.log_likelihood, self.best = -np.inf, -np.inf
        self.reliance = np.zeros((origin.size, origin.size))
        self.metric: tuple[Array, Array] | None = None

    def evaluate(self, point: Array) -> tuple[float, Array]:
        model = self._model(point)
        found = self.rows.total(partial(slope, model))
        shrinkage = self.penalties * model.coefficients
        prior, prior_slope = self._span_prior(model.directions)
        value = found.log_likelihood + prior - (shrinkage * model.coefficients).sum() / 2
        self.log_likelihood = found.log_likelihood
        if value > self.best:
            self.best, self.reliance = value, found.reliance
        turn = outside(self.origin.directions, found.by_directions + prior_slope) * self.free
        return value, np.concatenate([turn.ravel(), (found.by_coefficients - shrinkage).ravel()])

    def precondition(self, gradient: Array) -> Array:
        if self.metric is None:
            self.metric = self._span_metric()
        frame, curvatures = self.metric
        by_directions, by_coefficients = self._unpack(gradient)
        turn = outside(self.origin.directions, (by_directions @ frame / curvatures) @ frame.T)
        turn *= self.free
        return np.concatenate([turn.ravel(), self.smoothing.solve(by_coefficients).ravel()])

    def finished(self, point: Array, value: float) -> Model:
        return replace(
            self._model(point),
            penalties=self.smoothing.penalties,
            reliance=self.reliance,
            evidence=value - self.smoothing.price,
        )

    def _span_prior(self, directions: Array) -> tuple[float, Array]:
        stiff = self.rows.stiffness[:, None] * directions
        grams = np.stack([directions.T @ stiff, directions.T @ directions])
        inverses, logs = np.linalg.inv(grams), np.linalg.slogdet(grams)[1]
        d = self.rows.n_coordinates
        return d * (logs[1] - logs[0]) / 2, d * (directions @ inverses[1] - stiff @ inverses[0])

    def _span_metric(self) -> tuple[Array, Array]:
        """A frame in which the likelihood's and the prior's curvatures are both diagonal."""
        directions, stiffness = self.origin.directions, self.rows.stiffness[:, None]
        root = np.linalg.cholesky(directions.T @ (stiffness * directions))
        reliances, turn = np.linalg.eigh(root.T @ self.reliance @ root)
        return root @ turn, np.maximum(reliances, 0) + self.rows.n_coordinates * stiffness

    def _model(self, point: Array) -> Model:
        shift, coefficients = self._unpack(point)
        return Model(
            self.origin.directions + shift, self.origin.basis, coefficients, self.origin.family
        )

    def _unpack(self, point: Array) -> tuple[Array, Array]:
        directions, coefficients = self.origin.directions, self.origin.coefficients
        shift, rest = point[: directions.size], point[directions.size :]
        return shift.reshape(directions.shape), rest.reshape(coefficients.shape)
