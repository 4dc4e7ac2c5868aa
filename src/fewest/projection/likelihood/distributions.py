"""Distributions of one target, whose parameters (*heads*) are functions of the features.

`heads` has one row for each parameter and one column for each observation. `y` is on the marginal's
own scale.
"""

from dataclasses import dataclass, replace
from math import lgamma, log, pi
from typing import ClassVar

import numpy as np
from numpy.polynomial.legendre import legvander
from scipy.special import ndtr, ndtri, stdtr

from fewest.projection.arrays import Array, softmax

_N_KNOTS = 65
_FLIP_RATES = np.array([1e-4, 0.01, 0.025, 0.05, 0.1, 0.2, 0.35])
_TAILS = (1.0, 2.0, 3.0, 5.0, 10.0, 100.0)
# On a standardised target. It keeps the likelihood finite where there is no noise at all.
_LEAST_WIDTH = 1e-4
# Of a class head: a floor that keeps far rows in view, and the most that one row may move a logit.
_LEAST_CURVATURE, _LONGEST_STEP = 3e-4, 4.0
_NORMAL_NODES = ndtri((np.arange(16) + 0.5) / 16)


@dataclass(frozen=True, eq=False)
class Standard:
    """The target, centred and scaled by statistics that outliers do not move."""

    centre: float
    spread: float

    @classmethod
    def of(cls, y: Array) -> "Standard":
        low, middle, high = np.quantile(y, [0.1, 0.5, 0.9])
        return cls(middle, (high - low) / 2.56 or y.std() or 1.0)

    def encode(self, y: Array) -> Array:
        return np.clip((y - self.centre) / self.spread, -1e6, 1e6)

    def decode(self, coded: Array) -> Array:
        return self.centre + self.spread * coded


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


Scale = Standard | NormalScores


@dataclass(frozen=True)
class Categorical:
    """A softmax, with a share of labels that are drawn at random so that boundaries stay sharp."""

    scale: ClassVar[None] = None
    shares: Array
    flip_rate: float = 0.025

    @property
    def n_heads(self) -> int:
        return len(self.shares) if len(self.shares) > 2 else 1

    def constant_heads(self) -> Array:
        logits = np.log(self.shares)
        return logits if self.n_heads > 1 else logits[1:] - logits[:1]

    def score(self, heads: Array, y: Array) -> tuple[Array, Array]:
        """Each observation's log-likelihood, and its derivative by each head."""
        return self._score(self._clean(heads), y)

    def curvature(self, heads: Array, y: Array) -> Array:
        """The diagonal of each observation's Fisher information, raised where it would mislead."""
        clean, shares = self._clean(heads), self.shares.astype(heads.dtype)[:, None]
        kept = (1 - self.flip_rate) * clean
        chances = kept + self.flip_rate * shares
        fisher = (kept * (1 - clean)) ** 2 / (chances * (1 - chances) + 1e-12)
        fisher += _LEAST_CURVATURE * shares
        return np.maximum(fisher[-self.n_heads :], np.abs(self._score(clean, y)[1]) / _LONGEST_STEP)

    def tuned(self, heads: Array, y: Array, weights: Array) -> "Categorical":
        """With the most likely rate of random labels."""
        clean = self._clean(heads)[y, np.arange(len(y))]
        totals = np.log(clean + _FLIP_RATES[:, None] * (self.shares[y] - clean)) @ weights
        return replace(self, flip_rate=float(_FLIP_RATES[totals.argmax()]))

    def log_densities(self, heads: Array, y: Array) -> Array:
        """Of every y (rows) under every observation's heads (columns)."""
        return np.log(self.chances(heads)).astype(np.float32, copy=False)[y]

    def signals(self, heads: Array, y: Array) -> Array:
        """Residuals, with mean zero given X if the model is right."""
        return self.score(heads, y)[1] / np.sqrt(self.shares[-self.n_heads :, None])

    def chances(self, heads: Array) -> Array:
        by_chance = (self.flip_rate * self.shares[:, None]).astype(heads.dtype)
        return (1 - self.flip_rate) * self._clean(heads) + by_chance

    def log_chances(self, heads: Array, n_classes: int) -> Array:
        """Of each class."""
        return np.log(self.chances(heads)[:n_classes])

    def _score(self, clean: Array, y: Array) -> tuple[Array, Array]:
        """Overwrites `clean`."""
        own = (y, np.arange(len(y)))
        kept = (1 - self.flip_rate) * clean[own]
        likelihood = kept + self.flip_rate * self.shares[y]
        clean[own] -= 1
        clean *= (-kept / likelihood).astype(clean.dtype, copy=False)
        return np.log(likelihood), clean[-self.n_heads :]

    def _clean(self, heads: Array) -> Array:
        return softmax(heads if self.n_heads > 1 else np.concatenate([0 * heads, heads]))


@dataclass(frozen=True)
class Mixture:
    """Student-t modes. The heads are their centres, their log widths and all logits but one."""

    scale: Scale
    n_modes: int = 1
    tail: float = 10.0  # The degrees of freedom.

    @property
    def n_heads(self) -> int:
        return 3 * self.n_modes - 1

    def constant_heads(self) -> Array:
        return np.zeros(self.n_heads)

    def score(self, heads: Array, y: Array) -> tuple[Array, Array]:
        """Each observation's log-likelihood, and its derivative by each head."""
        centres, widths, shares = self._modes(heads)
        residuals = (y - centres) / widths
        total, membership = _combined(self._log_modes(residuals, widths, shares))
        pull = (self.tail + 1) * residuals / (self.tail + residuals**2)
        freedom = 1 - _LEAST_WIDTH * self._narrowing / widths
        parts = [membership * pull / widths, membership * (pull * residuals - 1) * freedom]
        return total, np.concatenate([*parts, (membership - shares)[1:]])

    def curvature(self, heads: Array, y: Array) -> Array:
        """The diagonal of each observation's Fisher information, were its mode known."""
        centres, widths, shares = self._modes(heads)
        membership = _combined(self._log_modes((y - centres) / widths, widths, shares))[1] + 1e-4
        of_centres = membership * ((self.tail + 1) / (self.tail + 3)) / widths**2
        of_widths = membership * (2 * self.tail / (self.tail + 3))
        return np.concatenate([of_centres, of_widths, (shares * (1 - shares))[1:] + 1e-4])

    def tuned(self, heads: Array, y: Array, weights: Array) -> "Mixture":
        """With likelier tails."""
        place = _TAILS.index(self.tail)  # One step each round is enough.
        marginals = [replace(self, tail=tail) for tail in _TAILS[max(0, place - 1) : place + 2]]
        return max(marginals, key=lambda marginal: marginal._log_density(heads, y) @ weights)

    def log_densities(self, heads: Array, y: Array) -> Array:
        """Of every y (rows) under every observation's heads (columns)."""
        return self._log_density(heads.astype(np.float32)[:, None], y.astype(np.float32)[:, None])

    def signals(self, heads: Array, y: Array) -> Array:
        """Residuals in the mean, the spread, the skew and the tails, uncorrelated and bounded."""
        centres, widths, shares = self._modes(heads)
        uniform = (shares * stdtr(self.tail, (y - centres) / widths)).sum(axis=0)
        return legvander(2 * uniform - 1, 4).T[1:] * np.sqrt([[3], [5], [7], [9]])

    def moments(self, heads: Array) -> tuple[Array, Array]:
        """The mean and standard deviation in the target's units, taking the modes for normal."""
        centres, widths, shares = self._modes(heads)
        values = self.scale.decode(centres + widths * _NORMAL_NODES[:, None, None])
        mean = (shares * values.mean(axis=0)).sum(axis=0)
        return mean, np.sqrt((shares * ((values - mean) ** 2).mean(axis=0)).sum(axis=0))

    def log_chances(self, heads: Array, n_classes: int) -> Array:
        """Of each of some ordered classes, whose positions are the numbers modelled."""
        centres, widths, shares = self._modes(heads)
        edges = self.scale.encode(np.arange(n_classes - 1) + 0.5)[:, None, None]
        below = (shares * stdtr(self.tail, (edges - centres) / widths)).sum(axis=1)
        return np.log(np.diff(below, axis=0, prepend=0, append=1).clip(1e-9))

    def split(self, heads: Array, y: Array, n_modes: int) -> tuple["Mixture", Array]:
        """Several modes and their heads, from this distribution's one, placed by its residuals."""
        centre, width, _ = self._modes(heads)
        parts = np.array_split(np.sort(np.clip((y - centre) / width, -5, 5)[0]), n_modes)
        centres = [centre + width * part.mean() for part in parts]
        widths = [np.log(width * (part.std() + 0.1)) for part in parts]
        logits = np.zeros((n_modes - 1, len(y)))
        return Mixture(self.scale, n_modes), np.concatenate([*centres, *widths, logits])

    @property
    def _narrowing(self) -> float:
        # Makes the widths orthogonal to the tails, so that either can be fitted alone.
        return self.tail / (self.tail + 1)

    def _modes(self, heads: Array) -> tuple[Array, Array, Array]:
        j = self.n_modes
        widths = (np.exp(np.minimum(heads[j : 2 * j], 20)) + _LEAST_WIDTH) * self._narrowing
        if j == 1:
            return heads[:1], widths, np.ones_like(widths)
        return heads[:j], widths, softmax(np.concatenate([0 * heads[:1], heads[2 * j :]])) + 1e-12

    def _log_modes(self, residuals: Array, widths: Array, shares: Array) -> Array:
        tail = self.tail
        constant = lgamma((tail + 1) / 2) - lgamma(tail / 2) - log(tail * pi) / 2
        heights = np.log(shares / widths) + constant
        return heights - (tail + 1) / 2 * np.log(1 + residuals**2 / tail)

    def _log_density(self, heads: Array, y: Array) -> Array:
        centres, widths, shares = self._modes(heads)
        return _combined(self._log_modes((y - centres) / widths, widths, shares))[0]


Distribution = Categorical | Mixture


def _combined(log_modes: Array) -> tuple[Array, Array]:
    """The log of the modes' total, and each one's share of it."""
    if len(log_modes) == 1:
        return log_modes[0], np.ones_like(log_modes)
    top = log_modes.max(axis=0)
    odds = np.exp(log_modes - top)
    total = odds.sum(axis=0)
    return top + np.log(total), odds / total
