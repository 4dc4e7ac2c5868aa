"""What one round of fitting maximises, and its approximate curvature."""

from dataclasses import replace
from functools import partial

import numpy as np

from fewest.projection.arrays import Array, outside
from fewest.projection.likelihood.model import Model, slope
from fewest.projection.likelihood.rows import Rows
from fewest.projection.likelihood.smoothing import Smoothing


class Posterior:
    """The penalised log-likelihood near a model, over a shift of its span and its coefficients.

    The prior on the span is uniform over subspaces of the *standardised* columns. That restrains
    directions along which nearly collinear columns cancel, and has no strength to tune.
    """

    def __init__(self, origin: Model, rows: Rows, smoothing: Smoothing, n_held: int) -> None:
        self.origin, self.rows, self.smoothing = origin, rows, smoothing
        self.free = np.arange(origin.size) >= n_held
        self.penalties = smoothing.penalties[:, origin.basis.groups]
        d, k = origin.directions.shape
        self.stiffness = d * rows.stiffness[:, None]
        spread = origin.directions.T @ (rows.stiffness[:, None] * origin.directions)
        self.prior_root, self.prior_inverse = np.linalg.cholesky(spread), np.linalg.inv(spread)
        self.prior_constant = d * (k / 2 - np.log(np.diagonal(self.prior_root)).sum())
        self.log_likelihood, self.best = -np.inf, -np.inf
        self.reliance = self.fisher = np.zeros((origin.size, origin.size))
        self.metric: tuple[Array, Array] | None = None

    def start(self, coefficients: Array) -> tuple[Array, float, Array]:
        """The point with these coefficients and no shift, its value and its gradient."""
        point = np.concatenate([np.zeros(self.origin.directions.size), coefficients.ravel()])
        return point, *self.evaluate(point, fisher=True)

    def evaluate(self, point: Array, *, fisher: bool = False) -> tuple[float, Array]:
        model = self._model(point)
        found = self.rows.total(partial(slope, model, fisher=fisher))
        shrinkage = self.penalties * model.coefficients
        prior, prior_slope = self._span_prior(model.directions)
        value = found.log_likelihood + prior - np.vdot(shrinkage, model.coefficients) / 2
        value += self.tilt_gain(point)
        self.log_likelihood = found.log_likelihood
        if value > self.best:
            self.best, self.reliance = value, found.reliance
            self.fisher = found.fisher if fisher else self.fisher
        turn = outside(self.origin.directions, found.by_directions + prior_slope) * self.free
        by_coefficients = found.by_coefficients + self.smoothing.tilt - shrinkage
        return value, np.concatenate([turn.ravel(), by_coefficients.ravel()])

    def tilt_gain(self, point: Array) -> float:
        """The part of the value that comes from the restricted likelihood's correction."""
        return float(
            np.vdot(self.smoothing.tilt, self._unpack(point)[1] - self.origin.coefficients)
        )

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
            evidence=value - self.tilt_gain(point) - self.smoothing.price,
        )

    def _span_prior(self, directions: Array) -> tuple[float, Array]:
        """A quadratic that touches the log-prior, -d/2 log det(W'SW), from below at the origin."""
        pull = self.stiffness * directions @ self.prior_inverse
        return self.prior_constant - np.vdot(pull, directions) / 2, -pull

    def _span_metric(self) -> tuple[Array, Array]:
        """A frame in which the likelihood's and the prior's curvatures are both diagonal."""
        reliances, turn = np.linalg.eigh(self.prior_root.T @ self.fisher @ self.prior_root)
        return self.prior_root @ turn, np.maximum(reliances, 0) + self.stiffness

    def _model(self, point: Array) -> Model:
        shift, coefficients = self._unpack(point)
        origin = self.origin
        return Model(
            origin.directions + shift, origin.basis, coefficients, origin.family, origin.detail
        )

    def _unpack(self, point: Array) -> tuple[Array, Array]:
        directions, coefficients = self.origin.directions, self.origin.coefficients
        shift, rest = point[: directions.size], point[directions.size :]
        return shift.reshape(directions.shape), rest.reshape(coefficients.shape)
