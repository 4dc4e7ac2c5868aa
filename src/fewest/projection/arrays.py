"""The array type of this engine, and the linear algebra that its modules share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

_LEAST_LOG = -22.0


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
