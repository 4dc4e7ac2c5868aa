"""Choose how hard to shrink each group of coefficients, by the evidence (MacKay, 1992)."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import get_lapack_funcs

from fewest.projection.arrays import Array, evenly
from fewest.projection.likelihood.family import Family
from fewest.projection.likelihood.laws import Categorical
from fewest.projection.likelihood.model import Model, Normal

# Above 1, a group must do better than chance to stay in the model.
_CAUTION, _WIDTH_CAUTION = 1.3, 2.0
_KINSHIP, _MAX_ASKED = 0.3, 5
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
        assert model.penalties is not None
        zeros = np.zeros_like(model.coefficients)
        return cls(model.penalties, zeros[:, None], 0.0, zeros)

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
    # Many classes borrow most of their penalties from each other, so a few can speak for all.
    alike = family.many_classes and len(family.laws) == 1
    asked = evenly(len(kin), _MAX_ASKED if alike else len(kin))
    for _ in range(_COLD_UPDATES if earlier is None else _WARM_UPDATES):
        own = penalties[asked][:, groups]
        roots = _inverse_roots(normal.grams[asked], own)
        freedom = np.maximum((1 - own * np.einsum("hji,hji->hi", roots, roots)) @ members, 1e-9)
        lengths = _solved(roots, right_sides[asked]) ** 2 @ members
        pooled = (kin[:, asked] @ freedom) / (kin[:, asked] @ lengths + 1e-100)
        penalties = _bounded(caution * pooled, sizes)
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
