"""Ways to write a target before modelling it. Information is the same on any one-to-one scale."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.special import ndtr, ndtri

from fewest.projection.arrays import Array

_N_KNOTS = 65
_ROWS_PER_SLICE, _LEAST_SLICES, _MOST_SLICES = 200, 8, 16


class Scale(Protocol):
    def encode(self, y: Array) -> Array: ...

    def decode(self, coded: Array) -> Array: ...


@dataclass(frozen=True, eq=False)
class Codes:
    """Classes, as they are."""

    def encode(self, y: Array) -> Array:
        return y.astype(np.intp)

    def decode(self, coded: Array) -> Array:
        return coded


@dataclass(frozen=True, eq=False)
class Standard:
    """The target, or its logarithm, centred and scaled by statistics that outliers do not move."""

    centre: float
    spread: float
    least: float | None = None  # If given, the logarithm is taken of values from here up.

    @classmethod
    def of(cls, y: Array, *, log: bool = False) -> "Standard":
        low, middle, high = np.quantile(np.log(y) if log else y, [0.1, 0.5, 0.9])
        return cls(middle, (high - low) / 2.56 or 1.0, y.min() / 2 if log else None)

    def encode(self, y: Array) -> Array:
        values = y if self.least is None else np.log(np.maximum(y, self.least))
        return np.clip((values - self.centre) / self.spread, -1e6, 1e6)

    def decode(self, coded: Array) -> Array:
        values = self.centre + self.spread * coded
        return values if self.least is None else np.exp(np.minimum(values, 300))


@dataclass(frozen=True, eq=False)
class NormalScores:
    """Ranks, made standard normal. Ties are broken at random, which adds no information."""

    knots: Array  # Each value twice: the share of rows below it, then the share up to it.
    shares: Array

    @classmethod
    def of(cls, y: Array) -> "NormalScores":
        ordered, n = np.sort(y), len(y)
        places = ndtr(np.linspace(-1, 1, _N_KNOTS) * ndtri(1 - 0.5 / n)) * n
        values = np.unique(ordered[places.astype(int)])
        knots = np.column_stack([values, np.nextafter(values, np.inf)]).ravel()
        return cls(knots, (np.searchsorted(ordered, knots) + 0.25) / (n + 0.5))

    def encode(self, y: Array) -> Array:
        below = np.interp(y, self.knots, self.shares)
        up_to = np.interp(np.nextafter(y, np.inf), self.knots, self.shares)
        return ndtri(below + np.random.default_rng(len(y)).random(len(y)) * (up_to - below))

    def decode(self, coded: Array) -> Array:
        return np.interp(ndtr(coded), self.shares, self.knots)


@dataclass(frozen=True, eq=False)
class Slices:
    """Numbers cut into classes of about equal size."""

    edges: Array
    means: Array

    @classmethod
    def of(cls, y: Array) -> "Slices":
        count = np.clip(len(y) // _ROWS_PER_SLICE, _LEAST_SLICES, _MOST_SLICES)
        cuts = np.quantile(y, np.arange(1, count) / count, method="lower")
        edges = np.unique(np.minimum(cuts, y[y < y.max()].max()))
        codes = np.searchsorted(edges, y)
        return cls(edges, np.bincount(codes, y) / np.bincount(codes))

    def encode(self, y: Array) -> Array:
        return np.searchsorted(self.edges, y)

    def decode(self, coded: Array) -> Array:
        return self.means[coded]
