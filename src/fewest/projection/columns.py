"""From X as users give it to the standardised columns that the engine works on, and back."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from fewest.core.blocks import MemoryBlocks, RowBlocks, added_up, row_slices
from fewest.core.errors import InputError
from fewest.core.executor import Executor
from fewest.data.sampling import claims_to_be_drawn, draw_by_weight
from fewest.projection.arrays import Array, evenly, unit_rows
from fewest.projection.imputer import Imputer, rows_to_learn_from
from fewest.projection.likelihood.model import Block

# While fitting, cells are pulled in to this many robust standard deviations from the median.
_OUTLIER_REACH = 8.0
_ROWS_FOR_QUANTILES = 2000
# Larger tables are held in single precision: once standardised, they lose nothing that matters.
_MAX_DOUBLE_CELLS = 2e6
# A smaller spread is rounding error, or has no reciprocal.
_LEAST_RELATIVE_SPREAD, _LEAST_SPREAD = 4e-15, 1e-303


@dataclass(frozen=True)
class RawBlock:
    """Rows as they come.

    Attributes
    ----------
    X : ndarray of shape (n_rows, n_columns)
        Floats, with NaN for missing values.
    targets : ndarray of shape (n_targets, n_rows)
        The `values` of each `Target`.
    weights : ndarray of shape (n_rows,) or None
    """

    X: Array
    targets: Array
    weights: Array | None = None

    def take(self, rows: Array | slice) -> "RawBlock":
        weights = None if self.weights is None else self.weights[rows]
        return RawBlock(self.X[rows], self.targets[:, rows], weights)

    def sample(self, size: int, seed: int) -> tuple[Array, "RawBlock"]:
        """At most `size` rows in order, drawn by their weight, and their block.

        Its weights undo the draw, on a scale at which its `weight_unit` also suits all the rows.
        """
        rng, n_rows, weights = np.random.default_rng(seed), len(self.X), self.weights
        if size >= n_rows:
            return np.arange(n_rows), self
        if weights is None:
            rows = np.sort(rng.choice(n_rows, size, replace=False))
            return rows, self.take(rows)
        stands_for = draw_by_weight(claims_to_be_drawn(weights, weights.mean()), size, rng)
        rows = np.flatnonzero(stands_for)
        undone = weights[rows] * stands_for[rows]
        undone *= (weights @ weights) / (undone @ undone)
        return rows, replace(self.take(rows), weights=undone)

    def in_blocks(self, executor: Executor) -> "RowBlocks[RawBlock]":
        blocks = [self.take(rows) for rows in row_slices(*self.X.shape)]
        return MemoryBlocks(blocks, len(self.X), executor)

    def weights_or_ones(self) -> Array:
        return np.ones(len(self.X)) if self.weights is None else self.weights


@dataclass(frozen=True)
class Standardiser:
    """Each column's mean, its spread, and its limits once standardised.

    A constant column has an infinite spread, so it becomes zero. `weight_unit` makes the weights
    add up to the effective number of rows. In an `extreme` column, one cell outweighs all the
    others. A `faint` one varies too little for floats to carry, and counts as constant. A missing
    value becomes its column's mean, unless there is an `imputer`.
    """

    means: Array
    spreads: Array
    limits: Array
    extreme: Array
    faint: Array
    weight_unit: float
    precision: type[np.floating[Any]]
    imputer: Imputer | None = None

    @classmethod
    @np.errstate(over="ignore")  # A limit that overflows is no limit.
    def of(cls, raw: RawBlock) -> "Standardiser":
        low, middle, high = outlier_limits(raw.X[evenly(len(raw.X), _ROWS_FOR_QUANTILES)])
        values, weights = np.clip(raw.X, low, high, dtype=np.float64), raw.weights_or_ones()
        missing = np.isnan(values)
        values -= middle  # Keeps the digits of a column with a large offset.
        values[missing] = 0
        sizes = np.maximum(values.max(axis=0), -values.min(axis=0)) + 1e-305
        values /= sizes  # Keeps the sums and the squares in range.
        totals = np.maximum(weights.sum() - (weights @ missing if missing.any() else 0), 1e-300)
        shifts = weights @ values / totals
        values -= shifts
        values[missing] = 0
        means = middle + sizes * shifts
        spreads = sizes * np.sqrt(weights @ np.square(values, out=values) / weights.sum())
        spreads[spreads <= _LEAST_RELATIVE_SPREAD * np.abs(means) + _LEAST_SPREAD] = np.inf
        varying = np.isfinite(spreads)
        limits = np.divide(
            [low, high] - means, spreads, out=np.zeros((2, len(means))), where=varying
        )
        precision = np.float32 if raw.X.size > _MAX_DOUBLE_CELLS else np.float64
        least, most = np.fmin.reduce(raw.X), np.fmax.reduce(raw.X)
        extreme = np.fmax(most - means, means - least) / np.sqrt(2 * len(raw.X)) > spreads
        faint = (least < most) & ~varying
        if faint.any() and not varying.any():
            raise InputError(
                "X varies only in its last digits, or by under 1e-303, which floats cannot carry; "
                "remove its offset or rescale it at the source."
            )
        weight_unit = weights.sum() / (weights @ weights)
        return cls(means, spreads, limits, extreme, faint, weight_unit, precision)

    def without(self, columns: Array) -> "Standardiser":
        """As if the columns of this mask were constant."""
        return replace(self, spreads=np.where(columns, np.inf, self.spreads))

    def block(self, raw: RawBlock) -> Block:
        values = np.empty(raw.X.shape, self.precision, order="F" if np.isfortran(raw.X) else "C")
        low, high = self.limits.astype(self.precision)
        for rows in row_slices(*values.shape):
            own = values[rows]
            with np.errstate(over="ignore"):  # An outlier that overflows is pulled in all the same.
                np.multiply(raw.X[rows] - self.means, 1 / self.spreads, out=own)
            np.minimum(np.maximum(own, low, out=own), high, out=own)
            np.copyto(own, 0, where=(missing := np.isnan(own)))
            if self.imputer and missing.any():
                self.imputer.fill(own, missing)
        return Block(values.T, raw.targets, raw.weights_or_ones() * self.weight_unit)

    def imputing(self, raw: RawBlock) -> "Standardiser":
        """With an imputer that is learnt from some of these rows."""
        some = raw.take(evenly(len(raw.X), rows_to_learn_from(len(self.means))))
        block, missing = self.block(some), np.isnan(some.X) & np.isfinite(self.spreads)
        return replace(self, imputer=Imputer.of(block.inputs.T, missing, block.weights))

    def filled(self, X: Array) -> Array:
        """X in its own units, with any missing values as the `imputer` has them."""
        if not (self.imputer and (missing := np.isnan(X)).any()):
            return X
        values = self.block(RawBlock(X, np.empty(0))).inputs.T
        guesses = self.means + values * np.nan_to_num(self.spreads, posinf=0)
        return np.where(missing, guesses.astype(X.dtype), X)


def outlier_limits(X: Array) -> tuple[Array, Array, Array]:
    """For each column, the least value that is no outlier, the median, and the greatest."""
    ordered = np.sort(X, axis=0).astype(np.float64)
    last = np.maximum(np.count_nonzero(~np.isnan(X), axis=0) - 1, 0)
    places = (np.array([[0.05], [0.25], [0.5], [0.75], [0.95]]) * last).round().astype(int)
    low, lower, middle, upper, high = np.nan_to_num(np.take_along_axis(ordered, places, axis=0))
    # In a column that mostly holds one value, the other values are the point.
    reach = np.where(upper > lower, _OUTLIER_REACH / 1.645, np.inf)
    # The long tail of a skewed column holds real values, so each side has its own spread.
    below, above = np.maximum([middle - low, high - middle], (high - low) / 2 + 1e-305)
    return middle - reach * below, middle, middle + reach * above


class _Moments(NamedTuple):
    weight: float
    sums: Array
    products: Array


def components_from(
    loadings: Array, standardiser: Standardiser, blocks: RowBlocks[RawBlock], *, follow_target: bool
) -> Array:
    """Unit rows in the units of X whose features are uncorrelated, each with a fixed sign.

    `loadings` has a column for each direction, on the standardised columns. If `follow_target`,
    features correlate positively with the first target; otherwise the largest entry is positive.
    Correlations are taken with outliers pulled in, or a few cells would turn every direction.
    """
    weight, sums, products = added_up(blocks.map(partial(_moments, standardiser, loadings)))
    covariance = products / weight - np.outer(sums, sums) / weight**2
    among, with_target = covariance[:-1, :-1], covariance[:-1, -1]
    unmixing = np.linalg.inv(np.linalg.cholesky(among + np.diag(1e-10 * (1 + among.diagonal()))))
    components = unit_rows(unmixing @ loadings.T / standardiser.spreads)
    largest = components[np.arange(len(components)), np.abs(components).argmax(axis=1)]
    leads = unmixing @ with_target if follow_target else largest
    return components * np.where(leads < 0, -1, 1)[:, None] + 0.0


def _moments(standardiser: Standardiser, loadings: Array, raw: RawBlock) -> _Moments:
    block = standardiser.block(raw)
    values = np.vstack([block.project(loadings), block.targets[0]])
    weighted = values * block.weights
    return _Moments(block.weights.sum(), weighted.sum(axis=1), weighted @ values.T)
