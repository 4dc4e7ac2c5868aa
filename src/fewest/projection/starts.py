"""Where to look for new directions: moments of X under the current model's residuals.

The first moment finds trends, the second symmetric links and pairs, the third triples, and the
periodogram fast oscillations. Each start comes with the nats that it promises beyond what the
best of as many tries would show on noise.
"""

from dataclasses import dataclass
from math import log, sqrt

import numpy as np

from fewest.projection.arrays import Array, orthonormal, outside, standardised
from fewest.projection.model import Model
from fewest.projection.rows import Block

_MAX_STARTS = 3
_SAME_START = 0.9  # The cosine above which two starts would end alike.
_SECOND_MOMENT_FLOPS = 5e8
_MAX_DENSE_COORDINATES = 160
_MAX_CUBIC_ROWS = 4000


@dataclass(frozen=True)
class Start:
    directions: Array
    promise: float


class Residuals:
    """What a model leaves unexplained, and the part of X that it does not use."""

    def __init__(self, model: Model, block: Block) -> None:
        self.span = orthonormal(model.directions)
        self.features = block.project(self.span)
        self.rank = len(self.span) - model.size
        unused = block.inputs - self.span @ self.features
        # Far rows would capture the higher moments.
        lengths = np.einsum("rn,rn->n", unused, unused)
        self.unused = unused * np.sqrt(np.minimum(1, (2 * self.rank + 6) / (lengths + 1e-12)))
        signals = model.family.signals(model.heads(block), block.response(model.family))
        self.signals = standardised(signals * block.weights) / sqrt(block.n_rows)

    def starts(self, count: int) -> list[Start]:
        """The most promising distinct sets of `count` new directions, the best first."""
        if count > self.rank:
            return []
        if count == 3:
            return [self._triple()]
        found = self._second_moments(count) + (self._first_moments() if count == 1 else [])
        chosen: list[Start] = []
        for start in sorted(found, key=lambda start: -start.promise):
            overlaps = [np.linalg.norm(start.directions.T @ c.directions) for c in chosen]
            if max(overlaps, default=0) < _SAME_START * sqrt(count):
                chosen.append(start)
        return chosen[:_MAX_STARTS]

    def _modulated(self, degree: int) -> Array:
        """The signals, then their products with powers of the features already found."""
        z = np.clip(self.features, -3, 3)
        factors = np.concatenate([np.ones((1, z.shape[1])), z, z * z - 1][: degree + 1])
        products = (factors[:, None] * self.signals).reshape(-1, z.shape[1])
        return standardised(products) / sqrt(z.shape[1])

    def _first_moments(self) -> list[Start]:
        moments = self.unused @ self._modulated(2).T
        lengths, n_tries = (moments**2).sum(axis=0), moments.shape[1]
        chance = self.rank + 2 * sqrt(self.rank * log(n_tries + 1)) + log(n_tries + 1)
        left, values, _ = np.linalg.svd(moments, full_matrices=False)
        pooled = values[0] ** 2 - (sqrt(self.rank) + sqrt(n_tries)) ** 2
        return [
            self._start(moments[:, [lengths.argmax()]], (lengths.max() - chance) / 2),
            self._start(left[:, :1], pooled / 2),
        ]

    def _second_moments(self, count: int) -> list[Start]:
        signals, frame = self._modulated(1), self._second_moment_frame()
        unused = self.unused if frame is None else frame.T @ self.unused
        affordable = max(4, int(_SECOND_MOMENT_FLOPS / unused.size / len(unused)))
        moments = np.stack([(unused * signal) @ unused.T for signal in signals[:affordable]])
        values, vectors = np.linalg.eigh(moments)
        order = np.argsort(-np.abs(values), axis=1)[:, :count]
        weakest = np.take_along_axis(values, order[:, -1:], axis=1)[:, 0]
        promises = count * (weakest**2 - (2 * sqrt(self.rank) + 1 / count) ** 2) / 4
        starts = []
        for best in np.argsort(-promises)[:2]:
            directions = vectors[best][:, order[best]]
            directions = directions if frame is None else frame @ directions
            starts.append(self._start(directions, promises[best]))
        return starts

    def _second_moment_frame(self) -> Array | None:
        """With many coordinates, a Krylov subspace that holds the extreme eigenvectors."""
        if len(self.unused) <= _MAX_DENSE_COORDINATES:
            return None
        signals = self.signals[:4]
        steps = [np.random.default_rng(0).normal(size=(len(signals), len(self.unused)))]
        for _ in range(16):
            steps.append(standardised((steps[-1] @ self.unused * signals) @ self.unused.T))
        return orthonormal(np.concatenate(steps[1:]).T)

    def _triple(self) -> Start:
        """Climb the third moment from many points, then add the pair that acts with the best."""
        kept = slice(_MAX_CUBIC_ROWS)
        unused, n_rows = self.unused[:, kept].astype(np.float32), len(self.signals[0])
        signals = self.signals[:2, kept] * sqrt(n_rows / unused.shape[1])
        signals = np.repeat(signals, 16 // len(signals), axis=0).astype(np.float32)
        points = np.random.default_rng(0).normal(size=(len(signals), len(unused)))
        trends = signals @ unused.T
        for _ in range(12):
            points = points / (np.linalg.norm(points, axis=1, keepdims=True) + 1e-12)
            best, along = points, points.astype(np.float32) @ unused
            pulls = (signals * along * along) @ unused.T - trends
            pulls -= 2 * points * (trends * points).sum(axis=1, keepdims=True)
            heights = (pulls * points).sum(axis=1, keepdims=True)
            points = pulls + 0.3 * heights * points
        top = np.abs(heights).argmax()
        rest = outside(best[top, :, None], unused)
        values, vectors = np.linalg.eigh((rest * (signals[top] * along[top])) @ rest.T)
        directions = np.column_stack([best[top], vectors[:, np.argsort(-np.abs(values))[:2]]])
        promise = (heights[top, 0] ** 2 / 6 - (1.6 * sqrt(self.rank) + 0.5) ** 2) / 2
        return self._start(directions, promise)

    def _start(self, directions: Array, promise: float) -> Start:
        completed = orthonormal(np.hstack([self.span, directions]))
        return Start(completed[:, self.span.shape[1] :], float(promise))
