"""Tests of patterns in residuals, sound far out in the tail where a wide search needs them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewest.data.splits import Rows
from fewest.selection.binning import Floats, sums_by

_TILTS = np.concatenate([-np.geomspace(30, 0.01, 40), [0], np.geomspace(0.01, 30, 40)])
_FARTHEST = 30  # standard deviations


def minus_log_p(statistic: Any, freedom: Any = 1) -> Floats:
    """Of a chi-squared statistic, by a bound that is tight in the tail and never underflows."""
    k = np.maximum(freedom, 1)
    x = np.maximum(statistic, k)
    exponent = (x - k - (k - 2) * np.log(x / k) + np.log(k)) / 2
    return np.where(x > k, np.maximum(0, exponent - np.log(x / (x - k + 2) / np.sqrt(np.pi))), 0)


class Residual:
    """One standardised residual for each row, and how its sums vary by chance.

    The normal approximation finds signal in noise when a class is rare or a tail is long. So
    deviances come from the residuals' own cumulant function; for two classes that is the G-test.
    """

    def __init__(self, values: Floats, units: Rows) -> None:
        centred = values - values.mean(dtype=np.float64)
        self.values = centred / (centred.std() or 1.0)
        self.units = units
        self._means, self._roots = _tabulate_deviance(self.values)
        self._sizes = np.bincount(units)
        totals = sums_by(units, self.values)
        self._excess = max(0.0, float(totals @ totals) / len(units) - 1)

    def deviance(self, sums: Floats, counts: NDArray[Any]) -> Floats:
        """Of each cell of `counts` rows whose residuals add up to `sums`."""
        return counts * np.interp(sums / np.maximum(counts, 1), self._means, self._roots) ** 2

    def table_statistic(self, sums: Floats, counts: NDArray[Any]) -> Floats:
        """Chi-squared over the last axis. Pearson's has the right mean; the deviance, the tail."""
        pearson = (sums**2 / np.maximum(counts, 1)).sum(axis=-1)
        return np.minimum(pearson, self.deviance(sums, counts).sum(axis=-1))

    def contrast_statistic(self, contrast: Floats) -> float:
        """Chi-squared of the residuals' slope on `contrast`, safe from a few lucky rows."""
        contrast = contrast - contrast.mean()
        terms = contrast * self.values
        variance = max(float(terms @ terms), float(contrast @ contrast), 1e-9)
        return float(terms.sum() ** 2 / variance / self.inflation(contrast))

    @property
    def is_clustered(self) -> bool:
        return bool(self._sizes.max() > 1)

    def inflation(self, feature: Floats) -> float:
        """The factor by which rows that are alike within units overstate a statistic."""
        return 1 + self._likeness(feature) * self._excess if self.is_clustered else 1.0

    def _likeness(self, feature: Floats) -> float:
        """1 if constant within units, wherever the large ones lie, and 0 if blind to them."""
        within = feature - (sums_by(self.units, feature) / self._sizes.clip(1))[self.units]
        freedom = len(feature) - np.count_nonzero(self._sizes)
        return max(0.0, 1 - float(within @ within) / freedom / max(float(feature.var()), 1e-12))


def _tabulate_deviance(values: Floats) -> tuple[Floats, Floats]:
    """Means that a cell may have, and the signed root of the deviance of one row at each."""
    slots = ((values.clip(-_FARTHEST, _FARTHEST) + _FARTHEST) * 8).astype(np.intp)
    counts = np.bincount(slots)
    levels = sums_by(slots, values)[counts > 0] / counts[counts > 0]
    exponents = _TILTS[:, None] * levels
    peak = exponents.max(axis=1)
    tilted = np.exp(exponents - peak[:, None]) * counts[counts > 0] / len(values)
    means = tilted @ levels / tilted.sum(axis=1)
    rates = _TILTS * means - peak - np.log(tilted.sum(axis=1))
    return np.maximum.accumulate(means), np.sign(_TILTS) * np.sqrt(2 * rates.clip(0))
