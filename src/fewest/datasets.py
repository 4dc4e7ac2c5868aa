"""The tables of Davies and Russell's paper: random Boolean functions, and graphs as tables.

Examples
--------
>>> import fewest
>>> X, y, relevant = fewest.datasets.make_boolean_function()
>>> fewest.smallest_set(X, y).columns == relevant
True
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fewest.core.errors import InputError

Binary = NDArray[np.int8]
MAX_RELEVANT = 24


def make_boolean_function(
    n_rows: int = 100, n_columns: int = 16, n_relevant: int = 5, *, random_state: Any = 0
) -> tuple[Binary, Binary, tuple[int, ...]]:
    """Fair random bits, labelled by a random function that depends on each of a few of them.

    Returns
    -------
    X : ndarray of shape (n_rows, n_columns)
    y : ndarray of shape (n_rows,)
    relevant : tuple of int
        The columns on which y depends.

    Examples
    --------
    >>> from fewest.datasets import make_boolean_function
    >>> X, y, relevant = make_boolean_function(50, 8, 3)
    >>> X.shape, len(relevant)
    ((50, 8), 3)
    """
    if not 0 <= n_relevant <= (most := min(n_columns, MAX_RELEVANT)):
        raise InputError(f"n_relevant is {n_relevant}; give a number from 0 to {most}.")
    rng = np.random.default_rng(random_state)
    relevant = np.sort(rng.choice(n_columns, n_relevant, replace=False))
    while True:
        truth = rng.integers(0, 2, (2,) * n_relevant, dtype=np.int8)
        if all(np.diff(truth, axis=axis).any() for axis in range(n_relevant)):
            break
    X = rng.integers(0, 2, (n_rows, n_columns), dtype=np.int8)
    return X, truth.ravel()[X[:, relevant] @ (1 << np.arange(n_relevant))], tuple(relevant.tolist())


def make_vertex_cover(edges: ArrayLike, n_vertices: int | None = None) -> tuple[Binary, Binary]:
    """The table whose determining sets are the vertex covers of a graph.

    Its first row is all zeros, with label 0. Each edge adds a row with ones at its two vertices
    and label 1. This reduction shows that finding a smallest set is NP-complete.

    Parameters
    ----------
    edges : array-like of shape (n_edges, 2)
        Pairs of vertices, numbered from 0.
    n_vertices : int, optional
        By default, one more than the highest vertex in `edges`.

    Returns
    -------
    X : ndarray of shape (n_edges + 1, n_vertices)
    y : ndarray of shape (n_edges + 1,)

    Examples
    --------
    >>> import fewest
    >>> fewest.smallest_set(*fewest.datasets.make_vertex_cover([(0, 1), (1, 2)])).columns
    (1,)
    """
    ends = np.asarray(edges) if np.size(edges) else np.empty((0, 2), dtype=int)
    if ends.shape[1:] != (2,) or ends.dtype.kind not in "iu" or (ends < 0).any():
        raise InputError("edges must be pairs of vertices, numbered from 0.")
    needed = int(ends.max(initial=0)) + 1
    if n_vertices is not None and n_vertices < needed:
        raise InputError(f"An edge ends at vertex {needed - 1}; give n_vertices from {needed} up.")
    X = np.zeros((len(ends) + 1, n_vertices or needed), dtype=np.int8)
    np.put_along_axis(X[1:], ends, 1, axis=1)
    return X, X.max(axis=1)
