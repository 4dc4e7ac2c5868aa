"""What one round of fitting maximises, and its approximate curvature."""

from dataclasses import replace
from functools import partial

import numpy as np

from fewest.projection.arrays import Array, outside
from fewest.projection.model import Model, slope
from fewest.projection.rows import Rows
from fewest.projection.smoothing import Smoothing


class Posterior:
    """The penalised log-likelihood near a model, over a shift of its span and its coefficients.

    The prior on the span is uniform over subspaces of the *standardised* columns. That restrains
    directions along which nearly collinear columns cancel, and has no strength to tune.
    """

    def __init__(self, origin: Model, rows: Rows, smoothing: Smoothing, n_held: int) -> None:
        self.origin, self.rows, self.smoothing = origin, rows, smoothing
        self.free = np.arange(origin.size) >= n_held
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
        value += self.tilt_gain(point)
        self.log_likelihood = found.log_likelihood
        if value > self.best:
            self.best, self.reliance = value, found.reliance
        turn = outside(self.origin.directions, found.by_directions + prior_slope) * self.free
        by_coefficients = found.by_coefficients + self.smoothing.tilt - shrinkage
        return value, np.concatenate([turn.ravel(), by_coefficients.ravel()])

    def tilt_gain(self, point: Array) -> float:
        """The part of the value that comes from the restricted likelihood's correction."""
        return (self.smoothing.tilt * (self._unpack(point)[1] - self.origin.coefficients)).sum()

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
