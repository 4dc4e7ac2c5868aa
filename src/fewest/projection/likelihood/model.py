"""The conditional model q(y | Fx), its rows, and the two sums over them that fitting needs."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from fewest.projection.arrays import Array, times
from fewest.projection.likelihood.basis import Basis, Detail, basis_for
from fewest.projection.likelihood.distributions import Scale
from fewest.projection.likelihood.family import Family, Response

Sums = TypeVar("Sums", bound=tuple[Any, ...])
_FAINT = 0.2  # Of a head's mean curvature.


@dataclass(frozen=True)
class Block:
    """Some rows, held with one observation per column.

    Attributes
    ----------
    inputs : ndarray of shape (n_inputs, n_rows)
        The coordinates in which directions are written, unless `axes` is given.
    targets : ndarray of shape (n_targets, n_rows)
    weights : ndarray of shape (n_rows,)
    axes : ndarray of shape (n_inputs, n_coordinates) or None
        Turns the inputs into those coordinates. It is applied to the directions, which is far
        cheaper than applying it to rows that are visited once.
    """

    inputs: Array
    targets: Array
    weights: Array
    axes: Array | None = None
    _coded: dict[Scale, Array] = field(default_factory=dict, repr=False)

    @property
    def n_rows(self) -> int:
        return len(self.weights)

    def take(self, rows: Array | slice) -> "Block":
        return Block(self.inputs[:, rows], self.targets[:, rows], self.weights[rows], self.axes)

    def through(self, axes: Array) -> "Block":
        """The same rows, seen in other coordinates."""
        return replace(self, axes=axes)

    def project(self, directions: Array) -> Array:
        loadings = directions if self.axes is None else times(directions.T, self.axes.T).T
        return times(loadings.T, self.inputs).astype(np.float64, copy=False)

    def pull_back(self, by_features: Array) -> Array:
        """From derivatives by the projected features to the derivative by the directions."""
        by_inputs = times(by_features, self.inputs.T).T.astype(np.float64, copy=False)
        return by_inputs if self.axes is None else times(by_inputs.T, self.axes).T.astype(float)

    def response(self, family: Family) -> Response:
        for position, scale in enumerate(family.scales):
            if scale not in self._coded:
                mixed = self.targets if family.mixing is None else family.mixing @ self.targets
                self._coded[scale] = scale.encode(mixed[position])
        return [self._coded[scale] for scale in family.scales]


@dataclass(frozen=True)
class WhiteRows:
    """Training rows in white coordinates: uncorrelated, with unit variance.

    Attributes
    ----------
    sample : Block
        The rows at hand. Here they are all the rows.
    stiffness : ndarray of shape (n_coordinates,)
        The squared length of each coordinate's loadings on the standardised columns.
    """

    sample: Block
    stiffness: Array

    @property
    def n_coordinates(self) -> int:
        return len(self.stiffness)

    def total(self, task: Callable[[Block], Sums]) -> Sums:
        """Add up a picklable task's named tuple over all the rows."""
        return task(self.sample)


@dataclass(frozen=True)
class Model:
    """Directions, then terms of the projected features, then the heads of a family.

    Attributes
    ----------
    directions : ndarray of shape (n_coordinates, n_directions)
    coefficients : ndarray of shape (n_heads, n_terms)
    detail : Detail
        That of the bases to lay from now on.
    penalties : ndarray of shape (n_heads, n_groups) or None
        The prior precision of each group of coefficients.
    reliance : ndarray of shape (n_directions, n_directions) or None
        The Fisher information about a shift of the features: how much the model leans on each.
    evidence : float
        The log-likelihood of the training rows, less the price of the coefficients.
    """

    directions: Array
    basis: Basis
    coefficients: Array
    family: Family
    detail: Detail = Detail.USUAL
    penalties: Array | None = None
    reliance: Array | None = None
    evidence: float = -np.inf

    @property
    def size(self) -> int:
        return self.directions.shape[1]

    def heads(self, block: Block) -> Array:
        return times(self.coefficients, self.basis.expand(block.project(self.directions)))


def constant_model(family: Family, n_coordinates: int) -> Model:
    """The model that ignores X."""
    basis = basis_for(np.empty((0, 1)), family)
    return Model(np.empty((n_coordinates, 0)), basis, family.constant_heads()[:, None], family)


class Slope(NamedTuple):
    """The log-likelihood, its gradient, and two gauges of its curvature in the features.

    `reliance` comes free from the squared scores, but vanishes where the model fits exactly.
    `fisher` does not, and is zero unless it was asked for.
    """

    log_likelihood: float
    by_directions: Array
    by_coefficients: Array
    reliance: Array
    fisher: Array


def slope(model: Model, block: Block, *, fisher: bool = False) -> Slope:
    features, response = block.project(model.directions), block.response(model.family)
    terms = model.basis.expand(features)
    heads, weights = times(model.coefficients, terms), block.weights.astype(terms.dtype)
    each, scores = model.family.score(heads, response)
    by_features = model.basis.pull_back(features, terms, model.coefficients, scores)
    weighted, expected = by_features * block.weights, by_features[:, :0]
    if fisher:
        # Scores of their expected size. Their own signs make the heads' cross terms cancel.
        roots = np.sqrt(model.family.curvature(heads, response) * weights)
        expected = model.basis.pull_back(
            features, terms, model.coefficients, np.copysign(roots, scores)
        )
    return Slope(
        float(each @ block.weights),
        block.pull_back(weighted),
        (scores * weights) @ terms.T,
        weighted @ by_features.T,
        expected @ expected.T,
    )


class Normal(NamedTuple):
    """For each head, the normal equations of one step of Fisher scoring.

    `grams` solved for `heads` copies the old heads, and solved for `scores` improves them. `tilt`
    is the part of `scores` that comes from `_leverages`, and not from the likelihood.
    """

    log_likelihood: float
    grams: Array
    heads: Array
    scores: Array
    tilt: Array


def normal_equations(model: Model, directions: Array, basis: Basis, block: Block) -> Normal:
    """Those that carry `model` over to other directions and terms."""
    old_features, response = block.project(model.directions), block.response(model.family)
    old_terms = model.basis.expand(old_features)
    heads, weights = times(model.coefficients, old_terms), block.weights.astype(old_terms.dtype)
    each, scores = model.family.score(heads, response)
    curvature = model.family.curvature(heads, response) * weights
    terms = basis.expand(block.project(directions))
    if model.family.many_classes:
        grams, curvature = _pooled_grams(terms, curvature, weights)
    else:
        grams = _grams(terms, curvature, weights)
    tilt = _leverages(model, old_features, old_terms, curvature) @ terms.T
    copied, improved = (curvature * heads) @ terms.T, (scores * weights) @ terms.T
    return Normal(float(each @ block.weights), grams, copied, improved + tilt, tilt)


def _gram(scaled: Array) -> Array:
    return scaled @ scaled.T


def _grams(terms: Array, curvature: Array, weights: Array) -> Array:
    """One for each head. Those whose curvature is the same on every row, as widths' is, share."""
    levels = curvature.sum(axis=1) / weights.sum()
    steady = np.abs(curvature - levels[:, None] * weights).max(axis=1) < 1e-9 * levels
    grams = np.empty((len(curvature), len(terms), len(terms)))
    if steady.any():
        grams[steady] = levels[steady, None, None] * _gram(terms * np.sqrt(weights))
    for head in np.flatnonzero(~steady):
        grams[head] = _gram(terms * np.sqrt(curvature[head]))
    return grams


def _pooled_grams(terms: Array, curvature: Array, weights: Array) -> tuple[Array, Array]:
    """Gram matrices for many classes, and the curvature that they stand for.

    Most rows are far from any one class. They get their mean curvature, and so share one product.
    """
    faint = curvature * weights.sum() <= _FAINT * curvature.sum(axis=1, keepdims=True) * weights
    floors = (curvature * faint).sum(axis=1) / (faint @ weights + 1e-30)
    excess = np.where(faint, 0, curvature - floors[:, None] * weights)
    grams, by_row = floors[:, None, None] * _gram(terms * np.sqrt(weights)), terms.T.copy()
    for gram, own in zip(grams, excess, strict=True):
        near = np.flatnonzero(own > 0)
        gram += _gram(by_row[near].T * np.sqrt(own[near]))
    return grams, excess + floors[:, None] * weights


def _leverages(model: Model, features: Array, terms: Array, curvature: Array) -> Array:
    """For each width head, the share of each row's noise that fitting the directions soaks up.

    Residuals look too small where the link is steep. A width that believed them would give those
    rows more weight, and shrink them further. Restricted likelihood adds these shares back.
    """
    leverages, (d, k) = np.zeros_like(curvature), model.directions.shape
    if model.reliance is None:
        return leverages
    doubt = (d - k) * np.linalg.inv(model.reliance + d * np.eye(k))
    for centre, width in model.family.centres_and_widths():
        roots = np.sqrt(curvature[[centre]])
        slopes = model.basis.pull_back(features, terms, model.coefficients[[centre]], roots)
        odds = (doubt @ slopes * slopes).sum(axis=0)
        leverages[width] = np.minimum(odds / (1 + odds), 0.4 * curvature[width])
    return leverages
