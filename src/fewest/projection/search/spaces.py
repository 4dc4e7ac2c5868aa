"""The coordinates in which directions are sought.

With few rows a free direction mostly fits noise, so small spaces compete with the whole one, and
held-out rows pick among them: that is how the data choose the shrinkage.
"""

from dataclasses import dataclass
from functools import cached_property
from math import prod

import numpy as np
from scipy.linalg import eigh
from scipy.linalg.blas import dsyrk

from fewest.core.blocks import row_slices
from fewest.core.run import Deadline
from fewest.projection.arrays import Array, orthonormal, outside, standardised, times
from fewest.projection.likelihood.distributions import Categorical
from fewest.projection.likelihood.family import Family
from fewest.projection.likelihood.model import Block, WhiteRows
from fewest.projection.search.screening import screen

WHOLE, DISCRIMINANT, RIDGE, SCREENED = "none", "discriminant", "ridge", "screening"
_AMPLE_ROWS, _MAX_DISCRIMINANTS = 1000, 4
# Beyond one principal component for this many rows, variances are smaller than new rows will show.
_ROWS_PER_SPARE_AXIS = 4
_AMPLE_ROWS_PER_COLUMN, _LEAST_ROWS_PER_COLUMN = 25, 1.5
# The least principal variance that counts, as a share of the largest, by the bytes in a number.
_RANK_TOLERANCES = {4: 1e-10, 8: 1e-13}
# Every step reads the white rows, so beyond the processor's cache they are held in half the bytes.
_MAX_DOUBLE_CELLS = 2**17
_RIDGE_STRENGTHS = np.logspace(-4, 2, 19)
_MAX_PRINCIPAL_COMPONENTS, _ROWS_PER_COMPONENT = 10, 25


@dataclass(frozen=True)
class Space:
    """`axes` turns standardised columns into the coordinates of `rows`."""

    axes: Array
    rows: WhiteRows
    source: "Training"

    def directions_like(self, features: Array) -> Array:
        """The directions whose features come closest to these, which have a column for each row."""
        shares = self.source.shares
        centred = features - (features @ shares)[:, None]
        # The inputs are white, so this is a regression.
        return self.rows.sample.pull_back(centred * shares)


def spaces_to_try(n_rows: int, n_columns: int, family: Family, *, sparse: bool) -> list[str]:
    """The most restrained first.

    Where classes hardly overlap, the likelihood rests on the few rows at their boundary, whereas
    the discriminants rest on all the rows (Efron, 1975).
    """
    narrow = n_rows >= _AMPLE_ROWS_PER_COLUMN * n_columns
    few_classes = not family.any_numeric and family.n_heads <= _MAX_DISCRIMINANTS
    suits = {
        DISCRIMINANT: few_classes and n_rows < _AMPLE_ROWS and not sparse,
        RIDGE: not narrow and not sparse,
        SCREENED: not narrow,
        WHOLE: n_rows >= _LEAST_ROWS_PER_COLUMN * n_columns,
    }
    return [name for name in suits if suits[name]]


@dataclass(frozen=True)
class Training:
    """Some rows of the standardised columns, and the spaces that are built from them alone."""

    table: Block
    rows: Array | slice
    family: Family
    least_size: int
    deadline: Deadline

    @property
    def block(self) -> Block:
        """A new copy each time, since one kept for each fold would fill the memory."""
        return self.table.take(self.rows)

    @cached_property
    def shares(self) -> Array:
        weights = self.table.weights[self.rows]
        return weights / weights.sum()

    def space(self, name: str) -> Space:
        if name == SCREENED:
            responses = np.vstack(self._responses())
            return self.of_columns(screen(self.block, responses, self.least_size, self.deadline))
        variances, axes = self._principal
        if name == WHOLE or not len(variances):
            return self._space(axes, self._white, 1 / variances)
        affordable = min(_MAX_PRINCIPAL_COMPONENTS, len(self.shares) // _ROWS_PER_COMPONENT)
        return self._ridge(max(self.least_size, affordable) if name == RIDGE else 0)

    def of_columns(self, columns: Array) -> Space:
        """The space of just these columns."""
        inputs = self.table.inputs[columns][:, self.rows]
        variances, own = _principal(inputs, self.shares)
        axes = np.zeros((len(self.table.inputs), len(variances)))
        axes[columns] = own
        return self._space(axes, times(own.T, inputs), 1 / variances)

    def quietest(self, loadings: Array, count: int) -> Array:
        """Up to `count` more loadings, uncorrelated with these and with the least variance."""
        size = loadings.shape[1]
        if count <= 0:
            return loadings[:, :0]
        leading = max(size + count, len(self.shares) // _ROWS_PER_SPARE_AXIS)
        variances, axes = (part[..., :leading] for part in self._principal)
        taken = orthonormal(variances[:, None] * (axes.T @ loadings))
        lengths = outside(taken, outside(taken, np.diag(1 / variances)).T)
        return axes @ np.linalg.eigh(lengths)[1][:, size:][:, ::-1][:, :count]

    def _space(self, axes: Array, inputs: Array, stiffness: Array) -> Space:
        block = Block(inputs, self.table.targets[:, self.rows], self.table.weights[self.rows])
        return Space(axes, WhiteRows(block, stiffness), self)

    @cached_property
    def _principal(self) -> tuple[Array, Array]:
        return _principal(self.block.inputs, self.shares)

    @cached_property
    def _white(self) -> Array:
        """The rows on their principal axes. A block at a time, since they need not be adjacent."""
        axes, places = self._principal[1], np.arange(self.table.n_rows)[self.rows]
        shape = (axes.shape[1], len(places))
        white = np.empty(shape, np.float32 if prod(shape) > _MAX_DOUBLE_CELLS else axes.dtype)
        for part in row_slices(len(places), len(axes)):
            white[:, part] = axes.T @ self.table.inputs[:, places[part]]
        return white

    def _responses(self) -> list[Array]:
        """A target's class indicators together; a number and its distance from the middle apart."""
        groups = []
        for marginal, coded in zip(
            self.family.marginals, self.table.response(self.family), strict=True
        ):
            y = coded[None, self.rows]
            if isinstance(marginal, Categorical):
                groups.append(y == np.arange(len(marginal.shares))[-marginal.n_heads :, None])
            else:
                groups.extend([np.clip(y, -5, 5), np.minimum(np.abs(y), 3)])
        return [standardised(group.astype(float)) for group in groups]

    def _ridge(self, n_principal: int) -> Space:
        """Ridge regressions of the responses, and this many leading principal components.

        Each training row gets the prediction made without it, so that the model meets these
        coordinates as they will be on new rows (pre-validation; Tibshirani and Efron, 2002).
        """
        variances, axes = self._principal
        means = times(self.shares, self._white.T)[:, None]
        scores = self._white - means
        fits = [_ridge(scores, variances, self.shares, y) for y in self._responses()]
        fits = fits[:1] + [fit for fit in fits[1:] if fit.explained * len(self.shares) > 4]
        leading = np.eye(min(n_principal, len(scores)), len(scores))
        slopes = np.vstack([*(fit.slopes for fit in fits), leading])
        inputs = np.vstack([*(f.predictions for f in fits), scores[:n_principal]]) + slopes @ means
        turn = _principal(inputs.astype(scores.dtype), self.shares)[1]
        # Left out in turn, the rows give a ridge fit a little spread that its axis does not have.
        turn = turn[:, ((turn.T @ slopes) ** 2).sum(axis=1) > 0.25]
        loadings = axes @ (slopes.T @ turn)
        return self._space(loadings, turn.T @ inputs, (loadings**2).sum(axis=0))


@dataclass(frozen=True)
class _RidgeFit:
    slopes: Array
    predictions: Array
    explained: float


def _ridge(scores: Array, variances: Array, shares: Array, y: Array) -> _RidgeFit:
    """Of each row of y, at the one strength with the least leave-one-out error.

    `scores` are white principal components, which had these `variances`.
    """
    y = y - (y @ shares)[:, None]
    kept = variances / (variances + _RIDGE_STRENGTHS[:, None] * variances.mean())
    slopes = times(shares * y, scores.T)
    freedom = np.maximum(1 - shares * (1 + times(kept, scores**2)), 1e-12)

    def errors(strength: int) -> Array:
        return (y - times(kept[strength] * slopes, scores)) / freedom[strength]

    losses = np.array([(errors(strength) ** 2 @ shares).sum() for strength in range(len(kept))])
    best = int(losses.argmin())
    # Leaving a row out also shifts the mean against it, which is no part of the projection.
    predictions = y / (1 - shares + 1e-12) - errors(best)
    sizes = np.sqrt(predictions**2 @ shares)[:, None] + 1e-12
    explained = (y**2 @ shares).sum() - losses[best]
    return _RidgeFit(kept[best] * slopes / sizes, predictions / sizes, explained)


def _principal(inputs: Array, shares: Array) -> tuple[Array, Array]:
    """The principal variances above rounding error, largest first, and axes that whiten them."""
    means, roots = times(shares, inputs.T)[:, None].astype(np.float64), np.sqrt(shares)
    n_inputs, n_rows = inputs.shape
    if n_inputs > n_rows:  # The rows' products have the same eigenvalues, and are fewer.
        parts = (((inputs[part] - means[part]) * roots).T for part in row_slices(n_inputs, n_rows))
    else:
        parts = ((inputs[:, part] - means) * roots[part] for part in row_slices(n_rows, n_inputs))
    products = np.zeros((min(inputs.shape),) * 2, order="F")
    for part in parts:  # In place, as is the decomposition: these are a wide fit's largest arrays.
        products = dsyrk(1.0, part, beta=1.0, c=products, lower=True, overwrite_c=True)
    variances, vectors = eigh(products, overwrite_a=True, check_finite=False)
    del products
    least = _RANK_TOLERANCES[inputs.itemsize] * max(variances[-1], 1e-6)
    kept = np.flatnonzero(variances > least)[::-1]
    variances, axes = variances[kept], vectors.astype(inputs.dtype, copy=False)[:, kept]
    axes /= np.sqrt(variances)
    if n_inputs > n_rows:
        weighted = axes * roots[:, None] / np.sqrt(variances)
        axes = times(weighted.T, inputs.T).T
        axes -= means * weighted.sum(axis=0)
    return variances, axes
