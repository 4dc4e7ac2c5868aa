"""The array type of this engine, and the linear algebra that its modules share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import eigh
from scipy.linalg.blas import dsyrk

from fewest.core.blocks import row_slices

Array = NDArray[Any]

_LEAST_LOG = -22.0
# The least principal variance that counts, as a share of the largest, by the bytes in a number.
_RANK_TOLERANCES = {4: 1e-10, 8: 1e-13}


def evenly(n_rows: int, most: int) -> slice:
    """Evenly spaced rows, at most this many."""
    return slice(None, None, -(-n_rows // most))


def times(small: Array, large: Array) -> Array:
    """`small @ large` in the precision of `large`, which NumPy would otherwise copy to widen."""
    return small.astype(large.dtype, copy=False) @ large


def orthonormal(columns: Array) -> Array:
    """Gram-Schmidt: each column keeps its sign, and its span with those before it."""
    frame, triangle = np.linalg.qr(columns)
    return frame * np.where(np.diagonal(triangle) < 0, -1, 1)


def outside(span: Array, vectors: Array) -> Array:
    """What is left of `vectors` once the orthonormal columns of `span` are taken out."""
    return vectors - span @ (span.T @ vectors)


def standardised(rows: Array) -> Array:
    """Each row with mean 0 and variance 1, or all zeros if it is constant."""
    centred = rows - rows.mean(axis=-1, keepdims=True)
    centred /= np.sqrt(np.einsum("...n,...n", centred, centred) / rows.shape[-1])[..., None] + 1e-12
    return centred


def floored_exp(logs: Array) -> Array:
    """In place, and never so small that products turn subnormal, which is slow."""
    return np.exp(logs.clip(_LEAST_LOG, np.inf, out=logs), out=logs)


def softmax(logits: Array) -> Array:
    """Along the first axis."""
    odds = floored_exp(logits - logits.max(axis=0))
    odds /= odds.sum(axis=0)
    return odds


def unit_rows(rows: Array) -> Array:
    """Each row with length 1, even where its squares would overflow."""
    rows = rows / np.abs(rows).max(axis=1, keepdims=True)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def whitening(inputs: Array, shares: Array) -> tuple[Array, Array]:
    """The principal variances above rounding error, largest first, and axes that whiten them."""
    means, roots = times(shares, inputs.T)[:, None].astype(np.float64), np.sqrt(shares)
    n_inputs, n_rows = inputs.shape
    if n_inputs > n_rows:  # The rows' products have the same eigenvalues, and are fewer.
        parts = (((inputs[part] - means[part]) * roots).T for part in row_slices(n_inputs, n_rows))
    else:
        parts = ((inputs[:, part] - means) * roots[part] for part in row_slices(n_rows, n_inputs))
    products = np.zeros((min(inputs.shape),) * 2, order="F")
    for part in parts:  # In place, as is the decomposition: these are a wide fit's largest arrays.
        products = dsyrk(1.0, part, beta=1.0, c=products, lower=True, overwrite_c=True)
    variances, vectors = eigh(products, overwrite_a=True, check_finite=False)
    del products
    least = _RANK_TOLERANCES[inputs.itemsize] * max(variances[-1], 1e-6)
    kept = np.flatnonzero(variances > least)[::-1]
    variances, axes = variances[kept], vectors.astype(inputs.dtype, copy=False)[:, kept]
    axes /= np.sqrt(variances)
    if n_inputs > n_rows:
        weighted = axes * roots[:, None] / np.sqrt(variances)
        axes = times(weighted.T, inputs.T).T
        axes -= means * weighted.sum(axis=0)
    return variances, axes
