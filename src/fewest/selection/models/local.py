"""Models that go by the distance between rows, for shapes that trees only approach."""

import numpy as np
from scipy.spatial import KDTree

from fewest.selection.binning import Floats
from fewest.selection.models.linear import Fit, LeastSquares

_MAX_WHITENED, _MAX_RADIAL = 8, 256  # dimensions, and terms
_FAINT = 0.001  # directions of less variance fade out instead of being blown up
_N_LANDMARKS = 100
_PENALTIES = np.array([3.0, 0.3, 0.01])
_MAX_VOTERS = 8000
# The weights of the neighbours' votes, which fall to nothing at the 10th or the 20th.
_VOTES = (1 - np.arange(20) / [[10], [20]]).clip(0)


def radial(fold: LeastSquares, centred: Floats) -> Fit | None:
    """Gaussian kernel ridge regression on landmark rows."""
    if fold.n_plain > _MAX_RADIAL:
        return None
    n_train, points = len(fold.roots), _points(fold).astype(np.float32)
    lengths = np.einsum("tr,tr->r", points, points)
    sharpness = 1 / max(lengths[:n_train].mean(), 1e-9)
    landmarks = np.random.default_rng(0).permutation(n_train)[:_N_LANDMARKS]
    exponents = (2 * sharpness * points[:, landmarks].T) @ points
    exponents -= sharpness * lengths
    exponents -= sharpness * lengths[landmarks, None]
    bumps = np.exp(exponents.clip(-30, out=exponents), out=exponents)
    roughness = bumps[:, landmarks] + 1e-3 * np.eye(len(landmarks))
    weights = (fold.roots**2).astype(np.float32)
    bumps -= (bumps[:, :n_train] @ weights / weights.sum())[:, None]
    train = bumps[:, :n_train] * fold.roots
    systems = train @ train.T + _PENALTIES[:, None, None] * roughness
    coefficients = np.linalg.solve(systems, (train @ (centred * fold.roots).T)[None])
    return Fit(coefficients.transpose(0, 2, 1).astype(np.float32) @ bumps[:, n_train:])


def neighbours(fold: LeastSquares, centred: Floats) -> Fit | None:
    """The nearest training rows' vote, which finds clusters in a few dimensions."""
    n_train = len(fold.roots)
    if not len(_VOTES[0]) < n_train <= _MAX_VOTERS or fold.n_plain > 4 * _MAX_WHITENED:
        return None
    if not 1 < len(points := _points(fold)) <= _MAX_WHITENED:
        return None
    # Shuffled, because ties go by position and the table may be sorted by its target.
    known = np.random.default_rng(0).permutation(n_train)
    tree = KDTree(points.T[known], leafsize=32, balanced_tree=False)
    voters = known[tree.query(points.T[n_train:], len(_VOTES[0]), eps=0.5)[1]]
    votes = _VOTES * fold.roots[voters][:, None] ** 2  # (n_test, n_settings, n_voters)
    means = votes @ centred.T[voters] / votes.sum(axis=2, keepdims=True)
    return Fit(means.transpose(1, 2, 0))


def _points(fold: LeastSquares) -> Floats:
    """The training and then the test rows, as columns.

    A few dimensions are whitened, so that a column that the others span adds exactly nothing.
    """
    plain = fold.train[: fold.n_plain]
    points = np.hstack([plain / fold.roots, fold.test[: fold.n_plain]])
    if len(points) > 4 * _MAX_WHITENED:
        return points
    variances, directions = np.linalg.eigh(plain @ plain.T / len(fold.roots))
    if np.count_nonzero(spanned := variances > _FAINT / 100) > _MAX_WHITENED:
        return points
    return (directions[:, spanned] / np.sqrt(variances[spanned] + _FAINT)).T @ points
