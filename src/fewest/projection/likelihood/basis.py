"""The functions of the projected features from which the conditional model is built.

Low-degree polynomials fit smooth links with few terms, and Gaussian bumps fit the rest. Terms come
in groups that each get their own penalty, so a link pays only for the groups that it needs.
Arrays hold one feature or term per row, and one observation per column.
"""

from dataclasses import dataclass
from functools import cache
from itertools import combinations_with_replacement
from math import factorial, prod

import numpy as np

from fewest.projection.arrays import Array, evenly, floored_exp, times
from fewest.projection.likelihood.family import FEW_HEADS, Family

# Past this many standard deviations features grow as a logarithm, or polynomials would explode.
_REACH = 5.0
# The most features that get cubic terms, with few heads and with many, and quadratic terms.
_MAX_CUBIC, _MAX_CUBIC_MANY_HEADS, _MAX_QUADRATIC = 7, 4, 12
_ROWS_FOR_CENTRES = 400
# By the number of features, with the last entry for any more: the groups of bumps along each
# feature, and those across all of them.
_BUMPS = [((), ()), ((7, 18), ()), ((9,), (20,)), ((7,), (20,)), ((6,), (16,)), ((), (30,))]


@dataclass(frozen=True)
class Monomials:
    """Products of features, each being an earlier one (`parents`) times a feature (`factors`)."""

    degrees: Array
    parents: Array
    factors: Array
    gains: Array
    derivatives: Array  # (feature, monomial, monomial of a lower degree)
    stages: tuple[slice, ...]


@dataclass(frozen=True)
class Basis:
    """Monomials, then bumps. The logarithm of each bump is `exponents @ [1, z, z**2]`."""

    monomials: Monomials
    exponents: Array
    groups: Array
    reach: float = _REACH

    def expand(self, features: Array) -> Array:
        """The value of each term at each observation, in the precision of `exponents`."""
        z = _compressed(features, self.reach).astype(self.exponents.dtype, copy=False)
        table = self.monomials
        terms = np.empty((len(self.groups), z.shape[1]), z.dtype)
        terms[0] = 1.0
        for stage in table.stages:
            scaled = z[table.factors[stage]]
            scaled *= table.gains[stage, None].astype(z.dtype)
            np.multiply(terms[table.parents[stage]], scaled, out=terms[stage])
        bumps = terms[len(table.degrees) :]
        floored_exp(np.matmul(self.exponents, np.concatenate([terms[:1], z, z * z]), out=bumps))
        return terms

    def pull_back(self, features: Array, terms: Array, coefficients: Array, scores: Array) -> Array:
        """The derivative of `sum(scores * (coefficients @ terms))` by each entry of `features`."""
        z = _compressed(features, self.reach)
        k, n_monomials, n_lower = self.monomials.derivatives.shape
        slopes = coefficients[:, :n_monomials] @ self.monomials.derivatives
        first, second = terms[:n_lower], scores
        if len(scores) > n_lower:  # The same sum, in the order that leaves the smaller array.
            slopes, first, second = slopes.transpose(0, 2, 1), second, first
        halfway = times(slopes.reshape(k * len(second), len(first)), first)
        gradient = np.einsum("khn,hn->kn", halfway.reshape(k, *second.shape), second).astype(float)
        pull = times(coefficients[:, n_monomials:].T, scores)
        pull *= terms[n_monomials:]
        parts = self.exponents[:, 1:].T @ pull
        gradient += parts[:k] + 2 * z * parts[k:]
        if z is not features:
            gradient /= 1 + np.maximum(np.abs(features) - _REACH, 0)
        return gradient


def linear_basis(n_features: int, family: Family) -> Basis:
    """An intercept and the features themselves."""
    monomials = _monomials(n_features, 1)
    no_bumps = np.empty((0, 2 * n_features + 1), family.precision)
    return Basis(monomials, no_bumps, monomials.degrees, np.inf)


def basis_for(features: Array, family: Family) -> Basis:
    """Lay terms over a sample of standardised features."""
    k = len(features)
    z = _compressed(features[:, evenly(features.shape[1], _ROWS_FOR_CENTRES)])
    max_cubic = _MAX_CUBIC if family.n_heads <= FEW_HEADS else _MAX_CUBIC_MANY_HEADS
    monomials = _monomials(k, (k > 0) * (1 + (k <= _MAX_QUADRATIC) + (k <= max_cubic)))
    along, across = _BUMPS[min(k, len(_BUMPS) - 1)]
    bumps = [_axis_bumps(z, axis, count) for axis in range(k) for count in along]
    bumps += [_joint_bumps(z, count) for count in across]
    first = monomials.degrees[-1] + 1
    labels = np.repeat(first + np.arange(len(bumps)), [len(group) for group in bumps])
    exponents = np.concatenate([np.empty((0, 2 * k + 1)), *bumps], dtype=family.precision)
    return Basis(monomials, exponents, np.concatenate([monomials.degrees, labels]))


def _compressed(features: Array, reach: float = _REACH) -> Array:
    size = np.abs(features)
    if size.max(initial=0.0) <= reach:
        return features
    excess = np.maximum(size - reach, 0)
    return features - np.sign(features) * (excess - np.log1p(excess))


def _axis_bumps(z: Array, axis: int, count: int) -> Array:
    """Centres halfway between even steps and quantiles, so dense regions get finer bumps."""
    ordered = np.sort(z[axis])
    even = np.arange(count) / (count - 1)
    places = (0.005 + 0.99 * even) * (len(ordered) - 1)
    quantiles = ordered[places.round().astype(int)]
    centres, precisions = np.zeros((2, count, len(z)))
    centres[:, axis] = (quantiles + quantiles[0] + even * (quantiles[-1] - quantiles[0])) / 2
    steps = centres[1:, axis] - centres[:-1, axis]
    padded = np.concatenate([steps[:1], steps, steps[-1:]])
    precisions[:, axis] = (0.6 * (padded[1:] + padded[:-1]) + 1e-3) ** -2
    return _exponents(centres, precisions)


def _joint_bumps(z: Array, count: int) -> Array:
    """Centres spread over the central rows, each the farthest from those before it."""
    radii = (z * z).sum(axis=0)
    points = z[:, np.argsort(radii)[: max(1, int(0.9 * len(radii)))]].T
    lengths = (points * points).sum(axis=1)
    distances = lengths[:, None] + lengths - 2 * points @ points.T
    chosen, nearest = [0], distances[0]
    for _ in range(count - 1):
        chosen.append(int(nearest.argmax()))
        nearest = np.minimum(nearest, distances[chosen[-1]])
    centres = points[chosen]
    return _exponents(centres, np.full(centres.shape, 1 / (1.5 * nearest.max() + 0.05)))


def _exponents(centres: Array, precisions: Array) -> Array:
    constant = -0.5 * (precisions * centres**2).sum(axis=1, keepdims=True)
    return np.concatenate([constant, precisions * centres, -0.5 * precisions], axis=1)


@cache
def _monomials(k: int, top: int) -> Monomials:
    """All those of `k` features up to degree `top`."""
    words = [w for size in range(top + 1) for w in combinations_with_replacement(range(k), size)]
    places = {word: place for place, word in enumerate(words)}
    degrees = np.array([len(word) for word in words])
    # With these sizes a group's penalty does not change when the features are rotated.
    sizes = np.array([prod(factorial(w.count(a)) for a in set(w)) ** -0.5 for w in words])
    parents = np.array([places[word[:-1]] for word in words])
    derivatives = np.zeros((k, len(words), np.count_nonzero(degrees < top)))
    for place, word in enumerate(words):
        for position, feature in enumerate(word):
            lower = places[word[:position] + word[position + 1 :]]
            derivatives[feature, place, lower] += sizes[place] / sizes[lower]
    stages = tuple(slice(*np.searchsorted(degrees, [d, d + 1])) for d in range(1, top + 1))
    factors = np.array([word[-1] if word else 0 for word in words])
    return Monomials(degrees, parents, factors, sizes / sizes[parents], derivatives, stages)
