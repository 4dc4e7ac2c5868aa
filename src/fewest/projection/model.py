"""The conditional model q(y | Fx), and the two sums over rows that fitting it needs."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fewest.projection.arrays import Array
from fewest.projection.basis import Basis, basis_for
from fewest.projection.family import Family
from fewest.projection.rows import Block


@dataclass(frozen=True)
class Model:
    """Directions, then terms of the projected features, then the heads of a family.

    Attributes
    ----------
    directions : ndarray of shape (n_coordinates, n_directions)
    coefficients : ndarray of shape (n_heads, n_terms)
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
    penalties: Array | None = None
    reliance: Array | None = None
    evidence: float = -np.inf

    @property
    def size(self) -> int:
        return self.directions.shape[1]

    def heads(self, block: Block) -> Array:
        return self.coefficients @ self.basis.expand(block.project(self.directions))


def constant_model(family: Family, n_coordinates: int) -> Model:
    """The model that ignores X."""
    basis = basis_for(np.empty((0, 1)))
    return Model(np.empty((n_coordinates, 0)), basis, family.constant_heads()[:, None], family)


class Slope(NamedTuple):
    """The log-likelihood, its gradient, and what gauges its curvature in the directions."""

    log_likelihood: float
    by_directions: Array
    by_coefficients: Array
    reliance: Array


def slope(model: Model, block: Block) -> Slope:
    features = block.project(model.directions)
    terms = model.basis.expand(features)
    each, scores = model.family.score(model.coefficients @ terms, block.response(model.family))
    by_features = model.basis.pull_back(features, terms, model.coefficients, scores)
    weighted = by_features * block.weights
    return Slope(
        each @ block.weights,
        block.pull_back(weighted),
        (scores * block.weights) @ terms.T,
        weighted @ by_features.T,
    )


class Normal(NamedTuple):
    """For each head, the normal equations of one step of Fisher scoring.

    `grams` solved for `heads` copies the old heads, and solved for `scores` improves them.
    """

    log_likelihood: float
    grams: Array
    heads: Array
    scores: Array


def normal_equations(model: Model, directions: Array, basis: Basis, block: Block) -> Normal:
    """Those that carry `model` over to other directions and terms."""
    heads, response = model.heads(block), block.response(model.family)
    each, scores = model.family.score(heads, response)
    curvature = model.family.curvature(heads, response) * block.weights
    terms = basis.expand(block.project(directions))
    grams = np.empty((len(heads), len(terms), len(terms)))
    for gram, roots in zip(grams, np.sqrt(curvature), strict=True):
        scaled = terms * roots
        np.matmul(scaled, scaled.T, out=gram)
    copied, improved = (curvature * heads) @ terms.T, (scores * block.weights) @ terms.T
    return Normal(each @ block.weights, grams, copied, improved)
