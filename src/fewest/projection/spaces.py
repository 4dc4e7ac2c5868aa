"""The coordinates in which directions are sought.

With few rows per column a free direction mostly fits noise, so two small spaces compete with the
whole one, and held-out rows pick among them: that is how the data choose the shrinkage.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fewest.projection.arrays import Array, standardised
from fewest.projection.family import Family
from fewest.projection.laws import Categorical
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
        return self.rows.sample.pull_back(
            centred * shares
        )  # A regression, as the inputs are white.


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
        return self._space(axes, axes.T @ self.block.inputs, 1 / variances)

    def of_columns(self, columns: Array) -> Space:
        """The space of just these columns."""
        inputs = self.block.inputs[columns]
        variances, vectors = _spectrum(inputs, self.shares)
        axes = np.zeros((len(self.block.inputs), len(variances)))
        axes[columns] = vectors / np.sqrt(variances)
        return self._space(axes, axes[columns].T @ inputs, 1 / variances)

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
        scores = vectors.T @ self.block.inputs
        means = scores @ self.shares
        centred = scores - means[:, None]
        fits = [_ridge(centred, variances, self.shares, y) for y in self._responses()]
        fits = fits[:1] + [fit for fit in fits[1:] if fit.explained * self.block.n_rows > 4]
        count = min(_MAX_PRINCIPAL_COMPONENTS, self.block.n_rows // _ROWS_PER_PRINCIPAL_COMPONENT)
        leading = slice(max(count, self.least_size))
        inputs = np.vstack(
            [*(fit.predictions + fit.slopes @ means for fit in fits), scores[leading]]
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
    slopes = inverses * (scores @ (shares * y))
    leverages = shares * (1 + inverses @ scores**2)
    errors = (y - slopes @ scores) / np.maximum(1 - leverages, 1e-12)
    losses = errors**2 @ shares
    best = losses.argmin()
    # Leaving a row out also shifts the mean against it, which is no part of the projection.
    predictions = y / (1 - shares + 1e-12) - errors[best]
    size = np.sqrt(predictions**2 @ shares) + 1e-12
    return _RidgeFit(slopes[best] / size, predictions / size, y**2 @ shares - losses[best])


def _spectrum(inputs: Array, shares: Array) -> tuple[Array, Array]:
    """The covariance's eigenvalues above rounding error, largest first, and its eigenvectors."""
    scaled = inputs - (inputs @ shares)[:, None]
    scaled *= np.sqrt(shares)
    wide = scaled.shape[0] > scaled.shape[1]
    variances, vectors = np.linalg.eigh(scaled.T @ scaled if wide else scaled @ scaled.T)
    kept = np.flatnonzero(variances > _RANK_TOLERANCE * max(variances[-1], 1e-6))[::-1]
    variances, vectors = variances[kept], vectors[:, kept]
    return variances, scaled @ vectors / np.sqrt(variances) if wide else vectors
