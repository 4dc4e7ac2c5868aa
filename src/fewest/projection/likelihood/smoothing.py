"""Choose how hard to shrink each group of coefficients, by the evidence (MacKay, 1992)."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg.lapack import dtrtri

from fewest.projection.arrays import Array
from fewest.projection.likelihood.family import Family
from fewest.projection.likelihood.laws import Categorical
from fewest.projection.likelihood.model import Normal

# Above 1, a group must do better than chance to stay in the model.
_CAUTION, _WIDTH_CAUTION = 1.3, 2.0
_KINSHIP = 0.3
_INTERCEPT_PENALTY = 1e-3
_FIRST_PENALTY, _LEAST_PENALTY, _MOST_PENALTY = 1e-2, 1e-9, 1e3  # Relative to the Gram matrix.
_COLD_UPDATES, _WARM_UPDATES = 3, 1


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

    def solve(self, right_sides: Array) -> Array:
        return _solved(self.roots, right_sides)


def smooth(normal: Normal, family: Family, groups: Array, earlier: Array | None) -> Smoothing:
    """Update the `earlier` penalties, if there are any. Group 0 is the intercept."""
    members = np.eye(groups[-1] + 1)[groups]
    sizes = np.einsum("hii->hi", normal.grams) @ members / members.sum(axis=0) + 1e-12
    kin = _kinship(family)
    caution = np.full((len(kin), 1), _CAUTION)
    caution[[width for _, width in family.centres_and_widths()]] = _WIDTH_CAUTION
    right_sides = normal.heads + normal.scores
    penalties = _bounded(_FIRST_PENALTY * sizes if earlier is None else earlier, sizes)
    for _ in range(_COLD_UPDATES if earlier is None else _WARM_UPDATES):
        roots = _inverse_roots(normal.grams, penalties[:, groups])
        freedom = (1 - penalties[:, groups] * np.einsum("hji,hji->hi", roots, roots)) @ members
        lengths = _solved(roots, right_sides) ** 2 @ members
        penalties = _bounded(
            caution * (kin @ np.maximum(freedom, 1e-9)) / (kin @ lengths + 1e-100), sizes
        )
    roots = _inverse_roots(normal.grams, penalties[:, groups])
    price = -np.log(np.einsum("hii->hi", roots) ** 2 * penalties[:, groups]).sum() / 2
    return Smoothing(penalties, roots, price, normal.tilt)


def _kinship(family: Family) -> Array:
    """How much each head's penalties borrow from the others: the classes of a target are alike."""
    laws = np.repeat(np.arange(len(family.laws)), [law.n_heads for law in family.laws])
    of_classes = np.array([isinstance(law, Categorical) for law in family.laws])[laws]
    same = (laws[:, None] == laws) & of_classes
    return np.eye(len(laws)) + _KINSHIP * same


def _bounded(penalties: Array, sizes: Array) -> Array:
    bounded = np.clip(penalties, _LEAST_PENALTY * sizes, _MOST_PENALTY * sizes)
    bounded[:, 0] = _INTERCEPT_PENALTY
    return bounded


def _inverse_roots(grams: Array, penalties: Array) -> Array:
    penalised = grams.copy()
    np.einsum("hii->hi", penalised)[:] += penalties
    roots = np.linalg.cholesky(penalised)
    for root in roots:
        root[:] = dtrtri(root.T, overwrite_c=True)[0].T
    return roots


def _solved(roots: Array, right_sides: Array) -> Array:
    return ((roots @ right_sides[:, :, None]).transpose(0, 2, 1) @ roots)[:, 0]
