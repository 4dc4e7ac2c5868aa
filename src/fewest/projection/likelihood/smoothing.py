"""How much to penalise each group of terms, chosen by marginal likelihood (MacKay, 1992)."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import get_lapack_funcs

from fewest.projection.arrays import Array

# Above 1, a group must do better than chance to stay in the model.
_CAUTION = 1.3
_INTERCEPT_PENALTY = 1e-3
_FIRST_PENALTY, _LEAST_PENALTY, _MOST_PENALTY = 1e-2, 1e-9, 1e3  # Relative to the Gram matrix.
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
    """

    penalties: Array
    roots: Array
    price: float

    def solve(self, right_sides: Array) -> Array:
        return _solved(self.roots, right_sides)


def smooth(grams: Array, right_sides: Array, groups: Array, earlier: Array | None) -> Smoothing:
    """Update the `earlier` penalties once, or start afresh. Group 0 is the intercept."""
    members = np.eye(groups[-1] + 1)[groups]
    sizes = np.einsum("hii->hi", grams) @ members / members.sum(axis=0) + 1e-12
    penalties = _bounded(_FIRST_PENALTY * sizes if earlier is None else earlier, sizes)
    for _ in range(3 if earlier is None else 1):
        roots = _inverse_roots(grams, own := penalties[:, groups])
        freedom = np.maximum((1 - own * np.einsum("hji,hji->hi", roots, roots)) @ members, 1e-9)
        lengths = _solved(roots, right_sides) ** 2 @ members
        penalties = _bounded(_CAUTION * freedom / (lengths + 1e-100), sizes)
    roots = _inverse_roots(grams, penalties[:, groups])
    price = -np.log(np.einsum("hii->hi", roots) ** 2 * penalties[:, groups]).sum() / 2
    return Smoothing(penalties, roots, price)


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
