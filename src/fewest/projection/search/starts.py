"""Where to look for new directions: moments of X under the current model's residuals.

The first moment finds trends, the second symmetric links and pairs, the third triples, and the
periodogram fast oscillations. Each start comes with its *promise*: as in a score test, roughly the
nats that it would gain on the training rows, less what the best of as many tries gains on noise.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from math import log, sqrt
from typing import NamedTuple

import numpy as np

from fewest.projection.arrays import Array, evenly, orthonormal, standardised, times
from fewest.projection.likelihood.model import Block, Model

_SECOND_MOMENT_FLOPS, _MAX_DENSE_COORDINATES = 3e8, 160
_SECOND_MOMENTS = (4, 24)  # The fewest and the most signals to take them of.
_TRIPLE_CELLS, _MAX_TRIPLE_ROWS = 3e5, 5000
_TRIPLE_REACH = 8  # Squared coordinates per row, beyond which noise drowns every random start.
# The share of frequencies near enough to a fast wave's to reach it halves with each coordinate,
# so with many coordinates only slower waves are sought. By the most coordinates: the lowest and
# highest frequency, the number of tries, and the rows.
_WAVE_PLANS = {6: (1.5, 5.5, 1024, 500), 12: (2.0, 5.5, 8192, 500), 50: (1.5, 3.0, 768, 1500)}


class Start(NamedTuple):
    """New directions, as columns that are not yet orthogonal to the model's."""

    directions: Array
    promise: float


_NO_START = Start(np.empty(0), -np.inf)


@dataclass(frozen=True)
class Residuals:
    """What a model leaves unexplained (`signals`, rows of unit length) and what it does not use."""

    features: Array
    unused: Array
    signals: Array

    @classmethod
    def of(cls, model: Model, block: Block) -> "Residuals":
        span = orthonormal(model.directions)
        features = block.project(span)
        unused = span.astype(block.inputs.dtype) @ features.astype(block.inputs.dtype)
        np.subtract(block.inputs, unused, out=unused)
        unused -= unused.mean(axis=1, keepdims=True)
        # Far rows would capture the higher moments.
        lengths = np.einsum("rn,rn->n", unused, unused)
        unused *= np.sqrt(np.minimum(1, (2 * len(span) + 6) / (lengths + 1e-12)))
        signals = standardised(np.vstack(model.signals(block))) / sqrt(block.n_rows)
        return cls(features, unused, signals)

    @property
    def rank(self) -> int:
        return len(self.unused) - len(self.features)

    def modulated(self, degree: int) -> Array:
        """The signals, then their products with powers of the features already found."""
        z = np.clip(self.features, -3, 3)
        factors = np.concatenate([np.ones((1, z.shape[1])), z, z * z - 1][: degree + 1])
        products = (factors[:, None] * self.signals).reshape(-1, z.shape[1])
        return standardised(products) / sqrt(z.shape[1])

    @cached_property
    def second_moments(self) -> tuple[Array, Array, Array, Array | None]:
        """Signals, a matrix for each, its eigenvalues, and the frame in which they are written."""
        frame = _krylov_frame(self)
        unused = self.unused if frame is None else times(frame.T, self.unused)
        unused = unused.astype(np.float32, copy=False)
        count = int(np.clip(_SECOND_MOMENT_FLOPS / unused.size / len(unused), *_SECOND_MOMENTS))
        signals = self.modulated(1)[:count].astype(np.float32)
        moments = np.array([(unused * signal) @ unused.T for signal in signals])
        return signals, moments, np.linalg.eigvalsh(moments), frame


Finder = Callable[[Residuals], Start]


def singles(residuals: Residuals) -> Start:
    return max(_first_moment(residuals), _second_moment(residuals, 1), key=lambda own: own.promise)


def pairs(residuals: Residuals) -> Start:
    return _second_moment(residuals, 2)


def triples(residuals: Residuals) -> Start:
    """Three directions whose product follows a signal, each improved in turn from many points."""
    rows = evenly(residuals.signals.shape[1], _MAX_TRIPLE_ROWS)
    if residuals.rank**2 > _TRIPLE_REACH * residuals.signals[0, rows].size:
        return _NO_START
    unused = residuals.unused[:, rows].astype(np.float32)
    signals = standardised(residuals.signals[:2, rows]) / sqrt(unused.shape[1])
    n_points = int(np.clip(_TRIPLE_CELLS / unused.size, 24, 96))
    signals = np.resize(signals.astype(np.float32), (n_points, unused.shape[1]))
    points = np.random.default_rng(0).standard_normal((3, n_points, len(unused)), np.float32)
    along = points @ unused
    for turn in range(30):
        own, others = turn % 3, ((turn + 1) % 3, (turn + 2) % 3)
        pulls = (signals * along[others[0]] * along[others[1]]) @ unused.T
        for other in points[others, :] if turn > 1 else ():
            pulls -= other * (pulls * other).sum(axis=1, keepdims=True)
        heights = np.sqrt((pulls * pulls).sum(axis=1))
        points[own] = pulls / (heights[:, None] + 1e-12)
        along[own] = points[own] @ unused
    best = heights.argmax()
    score = _studentised(signals[best], along[:, best].prod(axis=0), 1)
    return Start(points[:, best].T, (score - 7 * residuals.rank) / 2)


def waves(residuals: Residuals) -> Start:
    """The peak of the periodogram, climbed from random frequencies of which the best go on."""
    plans = [plan for most, plan in _WAVE_PLANS.items() if residuals.rank <= most]
    if not plans or len(residuals.features) > 1:
        return _NO_START
    lowest, highest, n_tries, n_rows = plans[0]
    rng, rows = np.random.default_rng(0), evenly(residuals.signals.shape[1], n_rows)
    unused = residuals.unused[:, rows].astype(np.float32)
    signal = (standardised(residuals.signals[0, rows]) / sqrt(unused.shape[1])).astype(np.float32)
    sums = np.vstack([signal, signal * unused]).T
    points = rng.standard_normal((n_tries, len(unused)), np.float32)
    frequencies = rng.uniform(lowest, highest, (n_tries, 1))
    points *= frequencies / np.linalg.norm(points, axis=1, keepdims=True)
    for _ in range(8):
        phases = points @ unused
        cosines, sines = np.cos(phases) @ sums, np.sin(phases) @ sums
        powers = cosines[:, 0] ** 2 + sines[:, 0] ** 2
        slopes = sines[:, :1] * cosines[:, 1:] - cosines[:, :1] * sines[:, 1:]
        kept = np.argsort(-powers)[: max(8, len(points) // 3)]
        points = (points + slopes / (powers[:, None] + 2))[kept]
    return Start(points[:1].T, powers.max() - 2 * residuals.rank - 6)


FINDERS: dict[Finder, int] = {singles: 1, pairs: 2, triples: 3, waves: 1}
"""In the order in which to try them, with the number of directions that each adds."""


def _first_moment(residuals: Residuals) -> Start:
    """Of as many leading coordinates as AIC chooses, since the later ones may add only noise."""
    moments, n_used = times(residuals.modulated(2), residuals.unused.T), len(residuals.features)
    ranks, tries = np.arange(1, residuals.rank + 1), log(len(moments) + 1)
    sums = np.cumsum(moments**2, axis=1)[:, n_used:]
    promises = (sums - ranks - 2 * np.sqrt(ranks * tries) - tries) / 2
    best, last = np.unravel_index((promises - ranks / 2).argmax(), promises.shape)
    moments[best, n_used + last + 1 :] = 0
    return Start(moments[[best]].T, promises[best, last])


def _second_moment(residuals: Residuals, count: int) -> Start:
    """The most extreme eigenvectors, of the signal for which the weakest of them is strongest."""
    signals, moments, values, frame = residuals.second_moments
    order = np.argsort(-np.abs(values), axis=1)[:, :count]
    best = np.abs(np.take_along_axis(values, order[:, -1:], axis=1)).argmax()
    vectors = np.linalg.eigh(moments[best])[1][:, order[best]]
    directions = vectors if frame is None else frame @ vectors
    squares = times(directions.T, residuals.unused) ** 2
    weakest = min(_studentised(signals[best], own - own.mean(), 2) for own in squares)
    return Start(directions, count * (weakest - (2 * sqrt(residuals.rank) + 1 / count) ** 2) / 4)


def _studentised(signal: Array, term: Array, variance: float) -> float:
    """The squared sum of their products, less what it owes to tails heavier than normal ones.

    `variance` is what the term would have if the features were normal. A true link can triple it.
    """
    products = signal * term
    return float(products.sum() ** 2 * min(1, 3 * variance / (products @ products + 1e-12)))


def _krylov_frame(residuals: Residuals) -> Array | None:
    """With many coordinates, a subspace that holds the second moments' extreme eigenvectors."""
    unused, signals = residuals.unused, residuals.signals[:4]
    if len(unused) <= _MAX_DENSE_COORDINATES:
        return None
    steps = [np.random.default_rng(0).normal(size=(len(signals), len(unused)))]
    for _ in range(16):
        step = times(times(steps[-1], unused) * signals, unused.T)
        steps.append(step / (np.linalg.norm(step, axis=1, keepdims=True) + 1e-12))
    return orthonormal(np.concatenate(steps[1:]).T)
