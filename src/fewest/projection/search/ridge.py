"""Regularisation: how far to trust each principal axis of X, chosen from the training rows.

A regression keeps the share 1 / (1 + (c / v)**p) of an axis of variance v. With p = 1 that is
ridge; p = 2 cuts off more sharply, as PLS does; and as c falls to 0 it becomes the free fit. The
shares are averaged over c and p by how well each predicts, so they move smoothly with the data.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from math import prod

import numpy as np
from scipy.linalg import eigh, solve_triangular
from scipy.linalg.blas import dsyrk

from fewest.core.blocks import row_slices
from fewest.projection.arrays import Array, evenly, orthonormal, outside, softmax, times
from fewest.projection.columns import outlier_limits
from fewest.projection.likelihood.basis import Detail, basis_for
from fewest.projection.likelihood.distributions import Categorical
from fewest.projection.likelihood.family import Family
from fewest.projection.likelihood.model import Block, Model, WhiteRows, slope

# Beyond one principal component for this many rows, variances are smaller than new rows will show.
_ROWS_PER_AXIS = 4
_LEAST_ROWS_PER_COLUMN, _GLANCE_ROWS = 1.5, 1000
# The least principal variance that counts, as a share of the largest, by the bytes in a number.
_RANK_TOLERANCES = {4: 1e-10, 8: 1e-13}
# Every step reads the white rows, so beyond the processor's cache they are held in half the bytes.
_MAX_DOUBLE_CELLS = 2**17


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


@dataclass(frozen=True)
class Ridge:
    """The regularised regressions of all the targets, in white principal coordinates.

    Attributes
    ----------
    directions : ndarray of shape (n_axes, n_directions)
        Orthonormal, from the one that explains most. For classes these are the discriminants.
    left_out : Block
        The features of each training row under the regression that leaves it out, which are as
        those of new rows will be (pre-validation; Tibshirani and Efron, 2002).
    slopes : list of ndarray of shape (n_responses, n_directions)
        For each target, those of its responses on the features.
    kept : ndarray of shape (n_axes,)
        The largest share of each axis that any regression keeps.
    """

    family: Family
    directions: Array
    left_out: Block
    slopes: list[Array]
    kept: Array

    def model(self, size: int) -> Model:
        """On the first directions: linear regression for numbers, and discriminant analysis."""
        rows = replace(self.left_out, inputs=self.left_out.inputs[:size])
        z, shares = rows.inputs, rows.weights / rows.weights.sum()
        response, parts = rows.response(self.family), []
        for marginal, slopes, y in zip(self.family.marginals, self.slopes, response, strict=True):
            if isinstance(marginal, Categorical):
                parts.append(_discriminants(marginal, z, y, rows.weights))
                continue
            errors = _winsorised(y) - slopes[0, :size] @ z
            width = np.sqrt(np.cov(errors, aweights=shares) + 1e-30)
            parts += [
                np.r_[errors @ shares, slopes[0, :size]],
                np.r_[np.log(width), np.zeros(size)],
            ]
        basis = basis_for(z, self.family, Detail.LINEAR)
        model = Model(np.eye(size), basis, np.vstack(parts), self.family, Detail.LINEAR)
        rows = rows.take(evenly(rows.n_rows, _GLANCE_ROWS))
        tuned = self.family.tuned(model.heads(rows), rows.response(self.family), rows.weights)
        model = replace(model, family=tuned)
        reliance = slope(model, rows, fisher=True).fisher * len(shares) / rows.n_rows
        return replace(model, directions=self.directions[:, :size], reliance=reliance)


@dataclass(frozen=True)
class Training:
    """Some rows and `columns` of the standardised table, and all that is built from them alone."""

    table: Block
    rows: Array | slice
    family: Family
    columns: Array | None = None

    @property
    def block(self) -> Block:
        """A new copy each time, since one kept for each fold would fill the memory."""
        return self.table.take(self.rows)

    @cached_property
    def shares(self) -> Array:
        weights = self.table.weights[self.rows]
        return weights / weights.sum()

    @cached_property
    def responses(self) -> list[Array]:
        """For each target, centred rows to regress: the number, or the classes' indicators."""
        groups = []
        for marginal, y in zip(
            self.family.marginals, self.table.response(self.family), strict=True
        ):
            if isinstance(marginal, Categorical):
                chosen = y[self.rows] == np.arange(len(marginal.shares))[-marginal.n_heads :, None]
                groups.append(chosen / np.sqrt(marginal.shares[-marginal.n_heads :, None]))
            else:
                groups.append(_winsorised(y[self.rows])[None])
        return [group - (group @ self.shares)[:, None] for group in groups]

    @cached_property
    def whole(self) -> Space:
        """That of all the principal axes."""
        inputs = self.table.inputs if self.columns is None else self.table.inputs[self.columns]
        variances, axes = _principal(inputs[:, self.rows], self.shares)
        places = np.arange(self.table.n_rows)[self.rows]
        shape = (len(variances), len(places))
        white = np.empty(shape, np.float32 if prod(shape) > _MAX_DOUBLE_CELLS else axes.dtype)
        for part in row_slices(len(places), len(axes)):  # The rows need not be adjacent.
            white[:, part] = axes.T @ inputs[:, places[part]]
        if self.columns is not None:
            own, axes = axes, np.zeros((len(self.table.inputs), len(variances)))
            axes[self.columns] = own
        return self._space(axes, white, 1 / variances)

    @cached_property
    def ridge(self) -> Ridge:
        sample, shares = self.whole.rows.sample, self.shares
        means = times(shares, sample.inputs.T)[:, None]
        scores, variances = sample.inputs - means, 1 / self.whole.rows.stiffness
        wide = len(self.whole.axes) >= len(shares) and 2 * len(scores) > len(shares)
        fits = [_regression(scores, variances, shares, y, wide=wide) for y in self.responses]
        kept, slopes, left_out = (np.vstack(each) for each in zip(*fits, strict=True))
        # As in canonical correlation, a target counts for more the smaller its errors are.
        pairs = zip(self.responses, fits, strict=True)
        noise = [np.full(len(y), ((y - fit[2]) ** 2 @ shares).mean() + 1e-8) for y, fit in pairs]
        scales = np.concatenate(noise)[:, None] ** -0.5
        explained = times(scales * slopes, scores) * shares @ (scales * np.vstack(self.responses)).T
        strengths, mixing = np.linalg.eigh(explained + explained.T)
        useful = np.flatnonzero(strengths > 1e-11 * strengths[-1] + 1e-20)[::-1][: len(scores)]
        mixing = scales * mixing[:, useful]
        directions, triangle = np.linalg.qr(slopes.T @ mixing)
        features = solve_triangular(triangle, mixing.T @ left_out, trans="T") + directions.T @ means
        by_target = np.split(slopes @ directions, np.cumsum([len(y) for y in self.responses])[:-1])
        rows = Block(features, sample.targets, sample.weights)
        return Ridge(self.family, directions, rows, by_target, kept.max(axis=0))

    @cached_property
    def searchable(self) -> Space:
        """The axes along which the rows can fix a free direction, and the ridge's for the rest."""
        whole, ridge, n_rows = self.whole, self.ridge, len(self.shares)
        white, count = whole.rows.sample.inputs, n_rows // _ROWS_PER_AXIS
        if count < len(white) and ridge.kept[count:].sum() < 0.2 * ridge.kept.sum():
            return self._space(whole.axes[:, :count], white[:count], whole.rows.stiffness[:count])
        if _LEAST_ROWS_PER_COLUMN * len(white) <= n_rows:
            return whole
        count = min(10, n_rows // 25)
        inputs = np.vstack([ridge.left_out.inputs, white[:count]])
        slopes = np.hstack([ridge.directions, np.eye(len(white), count)])
        turn = _principal(inputs, self.shares)[1]
        # Left out in turn, the rows give a regression a little spread that its axis does not have.
        turn = turn[:, ((slopes @ turn) ** 2).sum(axis=0) > 0.25]
        axes = whole.axes @ (slopes @ turn)
        return self._space(axes, turn.T @ inputs, (axes**2).sum(axis=0))

    def quietest(self, loadings: Array, count: int) -> Array:
        """Up to `count` more loadings, uncorrelated with these and with the least variance."""
        size = loadings.shape[1]
        if count <= 0:
            return loadings[:, :0]
        leading = max(size + count, len(self.shares) // _ROWS_PER_AXIS)
        stiffness, axes = self.whole.rows.stiffness[:leading], self.whole.axes[:, :leading]
        taken = orthonormal(axes.T @ loadings / stiffness[:, None])
        lengths = outside(taken, outside(taken, np.diag(stiffness)).T)
        return axes @ np.linalg.eigh(lengths)[1][:, size:][:, ::-1][:, :count]

    def _space(self, axes: Array, inputs: Array, stiffness: Array) -> Space:
        block = Block(inputs, self.table.targets[:, self.rows], self.table.weights[self.rows])
        return Space(axes, WhiteRows(block, stiffness), self)


def _regression(
    scores: Array, variances: Array, shares: Array, y: Array, *, wide: bool
) -> tuple[Array, Array, Array]:
    """The share kept of each axis, the slopes, and each row's prediction when it is left out.

    `scores` are white principal components, which had these `variances`. A filter's weight comes
    half from its marginal likelihood and half from its expected leave-one-out error: on real
    tables each of them alone now and then settles on far too little or too much shrinkage.
    """
    free, n_rows = times(shares * y, scores.T).astype(float), 1 / (shares @ shares)
    logs = np.log(np.r_[variances, 1.0])
    ratios = np.exp(np.arange(logs.min() - 8, logs.max() + 4, 0.5))[:, None] / variances
    dropped = np.vstack([ratios / (1 + ratios), ratios**2 / (1 + ratios**2)])
    along, total = (free**2).sum(axis=0), (y**2 @ shares).sum() + 1e-30
    beyond = max(total - along.sum(), 0.0) + 1e-14 * total
    some = evenly(len(shares), _GLANCE_ROWS)
    freedom = _freedom(dropped, scores[:, some], shares[some])
    # Copies of rows are fitted with no error, which says nothing of the noise on new ones.
    n_copies = len(shares) - 1 - len(along)
    if wide and beyond < n_copies * np.median(along[-len(along) // 10 :]):
        n_rows, beyond = n_rows * (1 - n_copies / len(shares)), 1e-14 * total
        freedom = dropped @ (shares[some] * scores[:, some] ** 2) + 1e-14
    evidence = (n_rows - 1) * np.log(dropped @ along + beyond) - np.log(dropped).sum(axis=1)
    errors = (dropped**2 @ along + beyond) * (1 / freedom).mean(axis=1) / freedom.mean(axis=1)
    losses = len(y) * (evidence + n_rows * np.log(errors)) / 4
    dropped = softmax(-losses) @ dropped
    slopes = (1 - dropped) * free
    residuals = (y - times(slopes, scores)) / _freedom(dropped, scores, shares)
    # Leaving a row out also shifts the mean against it, which is no part of the projection.
    return 1 - dropped, slopes, y / (1 - shares + 1e-12) - residuals


def _freedom(dropped: Array, scores: Array, shares: Array) -> Array:
    """One less each row's leverage, summed so that it keeps its digits where it is near zero."""
    leverages = shares * np.square(scores, dtype=float)
    return np.maximum(1 - shares - leverages.sum(axis=0), 0) + dropped @ leverages + 1e-14


def _winsorised(y: Array) -> Array:
    low, _, high = outlier_limits(y[:, None])
    return np.clip(y, low, high)


def _discriminants(marginal: Categorical, z: Array, y: Array, weights: Array) -> Array:
    """The logits of Gaussian classes with one covariance, as an intercept and slopes."""
    members = (y == np.arange(len(marginal.shares))[:, None]) * weights
    middle = z @ weights / weights.sum()
    centres = (members @ z.T + 1e-3 * middle) / (members.sum(axis=1, keepdims=True) + 1e-3)
    errors = z - centres[y].T
    within = errors * weights @ errors.T
    within += np.diag(within.diagonal() + 1e-3) * 4 * len(z) / weights.sum()
    slopes = np.linalg.solve(within / weights.sum(), centres.T).T
    logits = np.c_[np.log(marginal.shares) - (slopes * centres).sum(axis=1) / 2, slopes]
    return logits if marginal.n_heads > 1 else logits[1:] - logits[:1]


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
