"""Where to look for new directions: moments of X under the current model's residuals.

The first moment finds trends, the second symmetric links and pairs, the third triples, and the
periodogram fast oscillations. Each start comes with its *promise*: roughly the nats that it would
gain on the training rows, beyond what the best of as many tries would gain on noise.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from math import log, sqrt

import numpy as np

from fewest.projection.arrays import Array, evenly, orthonormal, standardised, times
from fewest.projection.likelihood.basis import Detail
from fewest.projection.likelihood.model import Block, Model

SURE_PROMISE = 80.0  # Nats on the training rows that no chance could give.
_MAX_STARTS = 3
_SAME_START = 0.9  # The cosine above which two starts would end alike.
_SECOND_MOMENT_FLOPS, _MAX_DENSE_COORDINATES = 3e8, 160
_SECOND_MOMENTS = (4, 24)  # The fewest and the most signals to take them of.
_TRIPLE_CELLS, _MAX_TRIPLE_ROWS = 3e5, 5000
_TRIPLE_REACH = 8  # Squared coordinates per row, beyond which noise drowns every random start.
# The share of frequencies near enough to a fast wave's to reach it halves with each coordinate,
# so with many coordinates only slower waves are sought. By the most coordinates: the lowest and
# highest frequency, the number of tries, and the rows.
_WAVE_PLANS = {6: (1.5, 5.5, 1024, 500), 12: (2.0, 5.5, 8192, 500), 50: (1.5, 3.0, 768, 1500)}


@dataclass(frozen=True)
class Start:
    directions: Array
    promise: float
    detail: Detail = Detail.USUAL


@dataclass(frozen=True)
class Residuals:
    """What a model leaves unexplained (`signals`, rows of unit length) and what it does not use."""

    span: Array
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
        signals = model.family.signals(model.heads(block), block.response(model.family))
        return cls(
            span, features, unused, standardised(signals * block.weights) / sqrt(block.n_rows)
        )

    @property
    def rank(self) -> int:
        return self.span.shape[0] - self.span.shape[1]

    @cached_property
    def scrambled(self) -> "Residuals":
        """With random signs, which leave the signals' tails and nothing to find."""
        signs = np.random.default_rng(0).choice([-1.0, 1.0], self.signals.shape[1])
        return replace(self, signals=self.signals * signs)

    def modulated(self, degree: int) -> Array:
        """The signals, then their products with powers of the features already found."""
        z = np.clip(self.features, -3, 3)
        factors = np.concatenate([np.ones((1, z.shape[1])), z, z * z - 1][: degree + 1])
        products = (factors[:, None] * self.signals).reshape(-1, z.shape[1])
        return standardised(products) / sqrt(z.shape[1])

    @cached_property
    def second_moments(self) -> tuple[Array, Array, Array | None]:
        """A matrix for each signal, their eigenvalues, and the frame in which they are written."""
        frame = _krylov_frame(self)
        unused = self.unused if frame is None else times(frame.T, self.unused)
        unused = unused.astype(np.float32, copy=False)
        count = int(np.clip(_SECOND_MOMENT_FLOPS / unused.size / len(unused), *_SECOND_MOMENTS))
        signals = self.modulated(1)[:count].astype(np.float32)
        moments = np.array([(unused * signal) @ unused.T for signal in signals])
        return moments, np.linalg.eigvalsh(moments), frame

    def start(self, directions: Array, promise: float) -> Start:
        completed = orthonormal(np.hstack([self.span, directions]))
        return Start(completed[:, self.span.shape[1] :], float(promise))


Finder = Callable[[Residuals], list[Start]]
"""Gives distinct starts, the most promising first; none if it does not apply."""


def singles(residuals: Residuals) -> list[Start]:
    curves = [_discounted(start, residuals) for start in _second_moments(residuals, 1)]
    return best_distinct(curves + _first_moments(residuals))


def pairs(residuals: Residuals) -> list[Start]:
    return best_distinct(_second_moments(residuals, 2))


def triples(residuals: Residuals) -> list[Start]:
    """Three directions whose product follows a signal, each improved in turn from many points."""
    rows = evenly(residuals.signals.shape[1], _MAX_TRIPLE_ROWS)
    if residuals.rank**2 > _TRIPLE_REACH * residuals.signals[0, rows].size:
        return []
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
    return [residuals.start(points[:, best].T, (heights[best] ** 2 - 7 * residuals.rank) / 2)]


def waves(residuals: Residuals) -> list[Start]:
    """The peak of the periodogram, climbed from random frequencies of which the best go on."""
    plans = [plan for most, plan in _WAVE_PLANS.items() if residuals.rank <= most]
    if not plans or len(residuals.features) > 1:
        return []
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
    start = residuals.start(points[:1].T, powers.max() - 2 * residuals.rank - 6)
    return [replace(start, detail=Detail.FINE) if len(residuals.features) else start]


FINDERS: dict[Finder, int] = {singles: 1, pairs: 2, triples: 3, waves: 1}
"""In the order in which to try them, with the number of directions that each adds."""


def best_distinct(starts: list[Start]) -> list[Start]:
    chosen: list[Start] = []
    for start in sorted(starts, key=lambda start: -start.promise):
        overlaps = [np.linalg.norm(start.directions.T @ other.directions) for other in chosen]
        if max(overlaps, default=0) < _SAME_START * sqrt(start.directions.shape[1]):
            chosen.append(start)
    return chosen[:_MAX_STARTS]


def _first_moments(residuals: Residuals) -> list[Start]:
    """Of all the coordinates, and of the leading few, in which less is needed to beat chance."""
    every, starts = times(residuals.modulated(2), residuals.unused.T).T, []
    for rank in {residuals.rank, min(residuals.rank, 8)}:
        moments = every * (np.arange(len(every)) < rank + len(residuals.features))[:, None]
        lengths, n_tries = (moments**2).sum(axis=0), moments.shape[1]
        chance = rank + 2 * sqrt(rank * log(n_tries + 1)) + log(n_tries + 1)
        left, values, _ = np.linalg.svd(moments, full_matrices=False)
        pooled = values[0] ** 2 - (sqrt(rank) + sqrt(n_tries)) ** 2
        starts.append(residuals.start(moments[:, [lengths.argmax()]], (lengths.max() - chance) / 2))
        starts.append(residuals.start(left[:, :1], pooled / 2))
    return starts


def _second_moments(residuals: Residuals, count: int) -> list[Start]:
    moments, values, frame = residuals.second_moments
    order = np.argsort(-np.abs(values), axis=1)[:, :count]
    weakest = np.take_along_axis(values, order[:, -1:], axis=1)[:, 0]
    promises = count * (weakest**2 - (2 * sqrt(residuals.rank) + 1 / count) ** 2) / 4
    starts = []
    for best in np.argsort(-promises)[:2]:
        directions = np.linalg.eigh(moments[best])[1][:, order[best]]
        directions = directions if frame is None else frame @ directions
        starts.append(residuals.start(directions, promises[best]))
    return starts


def _discounted(start: Start, residuals: Residuals) -> Start:
    """A second moment's promise takes the variance of z² for 2, as it is for a normal feature.

    That of a sparse column is far more, and its promise would then crowd out a plain trend's.
    """
    squares = standardised(times(start.directions.T, residuals.unused)) ** 2
    return replace(start, promise=min(start.promise, start.promise * 2 / max(2, squares.var())))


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
