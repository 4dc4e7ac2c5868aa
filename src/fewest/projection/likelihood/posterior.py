"""What one round of fitting maximises, with its smoothing chosen by evidence (MacKay, 1992)."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.linalg import get_lapack_funcs

from fewest.projection.arrays import Array, evenly, outside
from fewest.projection.likelihood.distributions import Categorical
from fewest.projection.likelihood.family import Family
from fewest.projection.likelihood.model import Model, Normal, WhiteRows, slope

# Above 1, a group must do better than chance to stay in the model.
_CAUTION = 1.3
_POOLING, _MAX_ASKED = 0.3, 5
_INTERCEPT_PENALTY = 1e-3
_FIRST_PENALTY, _LEAST_PENALTY, _MOST_PENALTY = 1e-2, 1e-9, 1e3  # Relative to the Gram matrix.
_COLD_UPDATES, _WARM_UPDATES = 3, 1
_ROUNDING = 100  # The most that a Gram matrix is off, in units of its last place.


@dataclass(frozen=True)
class Smoothing:
    """Penalties for each head and group, and what follows from them.

    Attributes
    ----------
    roots : ndarray of shape (n_heads, n_terms, n_terms)
        The inverse Cholesky factor of each head's penalised Gram matrix.
    price : float
        The nats that the coefficients' freedom costs in the Laplace approximation.
    tilt : ndarray of shape (n_heads, n_terms)
        As in `Normal`.
    """

    penalties: Array
    roots: Array
    price: float
    tilt: Array

    @classmethod
    def holding(cls, model: Model) -> "Smoothing":
        """One under which the coefficients do not move."""
        zeros = np.zeros_like(model.coefficients)
        return cls(
            zeros if model.penalties is None else model.penalties, zeros[:, None], 0.0, zeros
        )

    def solve(self, right_sides: Array) -> Array:
        return _solved(self.roots, right_sides)


def smooth(normal: Normal, family: Family, groups: Array, earlier: Array | None) -> Smoothing:
    """Update the `earlier` penalties, if there are any. Group 0 is the intercept."""
    members = np.eye(groups[-1] + 1)[groups]
    sizes = np.einsum("hii->hi", normal.grams) @ members / members.sum(axis=0) + 1e-12
    pooling = _pooling(family)
    right_sides = normal.heads + normal.scores
    penalties = _bounded(_FIRST_PENALTY * sizes if earlier is None else earlier, sizes)
    # Many classes borrow most of their penalties from each other, so a few can speak for all.
    alike = family.many_classes and len(family.marginals) == 1
    asked = evenly(len(pooling), _MAX_ASKED if alike else len(pooling))
    for _ in range(_COLD_UPDATES if earlier is None else _WARM_UPDATES):
        own = penalties[asked][:, groups]
        roots = _inverse_roots(normal.grams[asked], own)
        freedom = np.maximum((1 - own * np.einsum("hji,hji->hi", roots, roots)) @ members, 1e-9)
        lengths = _solved(roots, right_sides[asked]) ** 2 @ members
        pooled = (pooling[:, asked] @ freedom) / (pooling[:, asked] @ lengths + 1e-100)
        penalties = _bounded(_CAUTION * pooled, sizes)
    roots = _inverse_roots(normal.grams, penalties[:, groups])
    price = -np.log(np.einsum("hii->hi", roots) ** 2 * penalties[:, groups]).sum() / 2
    return Smoothing(penalties, roots, price, normal.tilt)


def _pooling(family: Family) -> Array:
    """How much each head's penalties borrow from the others: the classes of a target are alike."""
    marginals = np.repeat(
        np.arange(len(family.marginals)), [marginal.n_heads for marginal in family.marginals]
    )
    of_classes = np.array([isinstance(marginal, Categorical) for marginal in family.marginals])[
        marginals
    ]
    same = (marginals[:, None] == marginals) & of_classes
    return np.eye(len(marginals)) + _POOLING * same


def _bounded(penalties: Array, sizes: Array) -> Array:
    bounded = np.clip(penalties, _LEAST_PENALTY * sizes, _MOST_PENALTY * sizes)
    bounded[:, 0] = _INTERCEPT_PENALTY
    return bounded


def _inverse_roots(grams: Array, penalties: Array) -> Array:
    factorise, invert = get_lapack_funcs(("potrf", "trtri"), (grams,))
    roots = grams.copy()
    diagonals = np.einsum("hii->hi", roots)
    diagonals += penalties
    diagonals *= 1 + _ROUNDING * np.finfo(grams.dtype).eps
    for root, diagonal in zip(roots, diagonals.copy(), strict=True):
        # LAPACK works in place on the transpose. If rounding defeats it, the diagonal will do.
        if factorise(root.T, overwrite_a=True)[1]:
            root[:] = np.diag(np.sqrt(diagonal))
        invert(root.T, overwrite_c=True)
    return roots


def _solved(roots: Array, right_sides: Array) -> Array:
    halfway = roots @ right_sides.astype(roots.dtype)[:, :, None]
    return (halfway.transpose(0, 2, 1) @ roots)[:, 0].astype(np.float64)


class Posterior:
    """The penalised log-likelihood near a model, over a shift of its span and its coefficients.

    The prior on the span is uniform over subspaces of the *standardised* columns. That restrains
    directions along which nearly collinear columns cancel, and has no strength to tune.
    """

    def __init__(self, origin: Model, rows: WhiteRows, smoothing: Smoothing, n_held: int) -> None:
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
