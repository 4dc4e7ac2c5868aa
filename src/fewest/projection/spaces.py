"""The coordinates in which directions are sought.

With few rows per column a free direction mostly fits noise, so two small spaces compete with the
whole one, and held-out rows pick among them: that is how the data choose the shrinkage.
"""

from dataclasses import dataclass
from functools import cached_property, reduce
from operator import iadd

import numpy as np

from fewest.projection.arrays import Array, standardised, times
from fewest.projection.family import Family
from fewest.projection.laws import Categorical
from fewest.projection.plan import row_slices
from fewest.projection.rows import Block, Rows
from fewest.projection.screening import screen

WHOLE, RIDGE, SCREENED = "none", "ridge", "screening"
_AMPLE_ROWS_PER_COLUMN, _LEAST_ROWS_PER_COLUMN = 25, 1.5
_RANK_TOLERANCE = 1e-10
_RIDGE_STRENGTHS = np.logspace(-4, 2, 19)
_MAX_PRINCIPAL_COMPONENTS, _ROWS_PER_PRINCIPAL_COMPONENT = 10, 25


@dataclass(frozen=True)
class Space:
    """`axes` turns standardised columns into the coordinates of `rows`."""

    axes: Array
    rows: Rows
    source: "Training"

    def directions_like(self, features: Array) -> Array:
        """The directions whose features come closest to these, which have a column for each row."""
        shares = self.source.shares
        centred = features - (features @ shares)[:, None]
        # The inputs are white, so this is a regression.
        return self.rows.sample.pull_back(centred * shares)


def spaces_to_try(n_rows: int, n_columns: int, *, sparse: bool) -> list[str]:
    if n_rows >= _AMPLE_ROWS_PER_COLUMN * n_columns:
        return [WHOLE]
    small = [SCREENED] if sparse else [RIDGE, SCREENED]
    return [*small, WHOLE] if n_rows >= _LEAST_ROWS_PER_COLUMN * n_columns else small


class Training:
    """Training rows of standardised columns, and the spaces that are built from them alone."""

    def __init__(self, block: Block, family: Family, least_size: int) -> None:
        self.block, self.family, self.least_size = block, family, least_size
        self.shares = block.weights / block.weights.sum()

    def space(self, name: str) -> Space:
        if name == SCREENED:
            return self.of_columns(screen(self.block, self._responses(), self.least_size))
        variances, vectors = self._spectrum
        if name == RIDGE and len(variances):
            return self._ridge()
        axes = vectors / np.sqrt(variances)
        return self._space(axes, times(axes.T, self.block.inputs), 1 / variances)

    def of_columns(self, columns: Array) -> Space:
        """The space of just these columns."""
        inputs = self.block.inputs[columns]
        variances, vectors = _spectrum(inputs, self.shares)
        axes = np.zeros((len(self.block.inputs), len(variances)))
        axes[columns] = vectors / np.sqrt(variances)
        return self._space(axes, times(axes[columns].T, inputs), 1 / variances)

    def _space(self, axes: Array, inputs: Array, stiffness: Array) -> Space:
        rows = Rows(Block(inputs, self.block.targets, self.block.weights), stiffness)
        return Space(axes, rows, self)

    @cached_property
    def _spectrum(self) -> tuple[Array, Array]:
        return _spectrum(self.block.inputs, self.shares)

    def _responses(self) -> Array:
        """Indicators of the classes; for numbers, the value and its distance from the middle."""
        responses = []
        for law, y in zip(self.family.laws, self.block.response(self.family), strict=True):
            if isinstance(law, Categorical):
                responses.extend(y == np.arange(len(law.shares))[-law.n_heads :, None])
            else:
                responses.extend([np.clip(y, -5, 5), np.minimum(np.abs(y), 3)])
        return standardised(np.array(responses, dtype=float))

    def _ridge(self) -> Space:
        """Ridge regressions of the responses, and the leading principal components.

        Each training row gets the prediction made without it, so that the model meets these
        coordinates as they will be on new rows (pre-validation; Tibshirani and Efron, 2002).
        """
        variances, vectors = self._spectrum
        scores = times(vectors.T, self.block.inputs)
        means = times(self.shares, scores.T)
        scores -= means[:, None]
        fits = [_ridge(scores, variances, self.shares, y) for y in self._responses()]
        fits = fits[:1] + [fit for fit in fits[1:] if fit.explained * self.block.n_rows > 4]
        count = min(_MAX_PRINCIPAL_COMPONENTS, self.block.n_rows // _ROWS_PER_PRINCIPAL_COMPONENT)
        leading = slice(max(count, self.least_size))
        inputs = np.vstack(
            [
                *(fit.predictions + fit.slopes @ means for fit in fits),
                scores[leading] + means[leading, None],
            ]
        )
        axes = np.column_stack([*(vectors @ fit.slopes for fit in fits), vectors[:, leading]])
        spreads, turn = _spectrum(inputs, self.shares)
        # Left out in turn, the rows give a ridge fit a little spread that its axis does not have.
        real = ((turn.T @ axes.T @ vectors) ** 2 @ variances) > 0.25 * spreads
        turn = (turn / np.sqrt(spreads))[:, real]
        return self._space(axes @ turn, turn.T @ inputs, ((axes @ turn) ** 2).sum(axis=0))


@dataclass(frozen=True)
class _RidgeFit:
    slopes: Array
    predictions: Array
    explained: float


def _ridge(scores: Array, variances: Array, shares: Array, y: Array) -> _RidgeFit:
    """At the strength with the least leave-one-out error. `scores` are principal components."""
    y = y - y @ shares
    inverses = 1 / (variances + _RIDGE_STRENGTHS[:, None] * variances.mean())
    slopes = inverses * times(shares * y, scores.T)
    leverages = shares * (1 + times(inverses, scores**2))
    errors = (y - times(slopes, scores)) / np.maximum(1 - leverages, 1e-12)
    losses = errors**2 @ shares
    best = losses.argmin()
    # Leaving a row out also shifts the mean against it, which is no part of the projection.
    predictions = y / (1 - shares + 1e-12) - errors[best]
    size = np.sqrt(predictions**2 @ shares) + 1e-12
    return _RidgeFit(slopes[best] / size, predictions / size, y**2 @ shares - losses[best])


def _spectrum(inputs: Array, shares: Array) -> tuple[Array, Array]:
    """The covariance's eigenvalues above rounding error, largest first, and its eigenvectors."""
    means, roots = times(shares, inputs.T)[:, None].astype(np.float64), np.sqrt(shares)
    n_inputs, n_rows = inputs.shape
    if n_inputs > n_rows:  # The rows' products have the same eigenvalues, and are fewer.
        parts = (((inputs[part] - means[part]) * roots).T for part in row_slices(n_inputs, n_rows))
    else:
        parts = ((inputs[:, part] - means) * roots[part] for part in row_slices(n_rows, n_inputs))
    variances, vectors = np.linalg.eigh(reduce(iadd, (part @ part.T for part in parts)))
    kept = np.flatnonzero(variances > _RANK_TOLERANCE * max(variances[-1], 1e-6))[::-1]
    variances, vectors = variances[kept], vectors[:, kept]
    if n_inputs > n_rows:
        weighted = vectors * roots[:, None] / np.sqrt(variances)
        vectors = times(weighted.T, inputs.T).T - means * weighted.sum(axis=0)
    return variances, vectors
