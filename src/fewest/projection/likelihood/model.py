"""The conditional model q(y | Fx), its rows, and the two sums over them that fitting needs."""

from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from fewest.projection.arrays import Array, times
from fewest.projection.likelihood.basis import Basis, basis_for
from fewest.projection.likelihood.distributions import Scale
from fewest.projection.likelihood.family import Family, Response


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
    _coded: dict[tuple[int, Scale | None], Array] = field(default_factory=dict, repr=False)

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
        targets = self.targets if family.mixing is None else family.mixing @ self.targets
        keys = list(enumerate(marginal.scale for marginal in family.marginals))
        for j, scale in set(keys) - self._coded.keys():
            self._coded[j, scale] = scale.encode(targets[j]) if scale else targets[j].astype(int)
        return [self._coded[key] for key in keys]


@dataclass(frozen=True)
class Model:
    """Directions, then terms of the projected features, then the heads of a family.

    Attributes
    ----------
    directions : ndarray of shape (n_coordinates, n_directions)
    coefficients : ndarray of shape (n_heads, n_terms)
    penalties : ndarray of shape (n_heads, n_groups) or None
        The prior precision of each group of coefficients.
    reliance : ndarray of shape (n_directions, n_directions)
        The Fisher information about a shift of the features: how much the model leans on each.
    evidence : float
        The log-likelihood of the training rows, less the price of the coefficients.
    """

    directions: Array
    basis: Basis
    coefficients: Array
    family: Family
    penalties: Array | None = None
    reliance: Array = field(default_factory=lambda: np.empty((0, 0)))
    evidence: float = -np.inf

    @property
    def size(self) -> int:
        return self.directions.shape[1]

    def heads(self, block: Block) -> Array:
        return times(self.coefficients, self.basis.expand(block.project(self.directions)))

    def signals(self, block: Block) -> list[Array]:
        """For each target, weighted residuals with mean zero given X if the model is right."""
        signals = self.family.signals(self.heads(block), block.response(self.family))
        return [own * block.weights for own in signals]


def constant_model(family: Family, n_coordinates: int) -> Model:
    """The model that ignores X."""
    basis = basis_for(np.empty((0, 1)), family)
    return Model(np.empty((n_coordinates, 0)), basis, family.constant_heads()[:, None], family)


class Slope(NamedTuple):
    """The log-likelihood, its gradient, and the `Model.reliance` if that was asked for."""

    log_likelihood: float
    by_directions: Array
    by_coefficients: Array
    reliance: Array


def slope(block: Block, model: Model, *, with_reliance: bool = False) -> Slope:
    features, response = block.project(model.directions), block.response(model.family)
    terms = model.basis.expand(features)
    heads, weights = times(model.coefficients, terms), block.weights.astype(terms.dtype)
    each, scores = model.family.score(heads, response)
    pulled_back = partial(model.basis.pull_back, features, terms, model.coefficients)
    expected = features[:, :0]
    if with_reliance:
        # Scores of their expected size. Their own signs make the heads' cross terms cancel.
        roots = np.sqrt(model.family.curvature(heads, response) * weights)
        expected = pulled_back(np.copysign(roots, scores))
    scores *= weights
    by_directions = block.pull_back(pulled_back(scores))
    return Slope(float(each @ block.weights), by_directions, scores @ terms.T, _gram(expected))


def normal_equations(model: Model, block: Block, terms: Array) -> tuple[Array, Array]:
    """For each head, both sides of a step of Fisher scoring from `model` onto other `terms`."""
    heads, response = model.heads(block), block.response(model.family)
    weights = block.weights.astype(heads.dtype)
    curvature = model.family.curvature(heads, response) * weights
    grams = np.array([_gram(terms * roots) for roots in np.sqrt(curvature)])
    return grams, (curvature * heads + model.family.score(heads, response)[1] * weights) @ terms.T


def _gram(scaled: Array) -> Array:
    return scaled @ scaled.T
