"""Regularisation: how far to trust each principal axis of X, chosen from the training rows.

A regression keeps the share 1 / (1 + (c / v)**p) of an axis of variance v. With p = 1 that is
ridge; p = 2 cuts off more sharply, as PLS does; and as c falls to 0 it becomes the free fit. The
shares are averaged over c and p by their leave-one-out errors, so they move smoothly with the data.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod

import numpy as np
from scipy.fft import dct, idct
from scipy.linalg import solve_triangular

from fewest.core.blocks import row_slices
from fewest.projection.arrays import Array, evenly, orthonormal, outside, softmax, times, whitening
from fewest.projection.columns import outlier_limits
from fewest.projection.likelihood.basis import linear_basis
from fewest.projection.likelihood.distributions import Categorical
from fewest.projection.likelihood.family import Family
from fewest.projection.likelihood.model import Block, Model, slope

# Beyond one principal component for this many rows, variances are smaller than new rows will show.
_ROWS_PER_AXIS = 4
_LEAST_ROWS_PER_COLUMN = 1.5
_FEW_ROWS, _FEW_CLASSES = 1000, 8  # Enough to tune a distribution, and to weigh the filters.
# Every step reads the white rows, so beyond the processor's cache they are held in half the bytes.
_MAX_DOUBLE_CELLS = 2**17


@dataclass(frozen=True)
class Coordinates:
    """Training `rows` that are white: uncorrelated, with unit variance.

    `axes` makes them from the standardised columns, and `stiffness` is each axis's squared length.
    """

    axes: Array
    rows: Block
    stiffness: Array
    source: "Training"

    @property
    def n_axes(self) -> int:
        return len(self.stiffness)

    def directions_like(self, features: Array) -> Array:
        """The directions whose features come closest to these, which have a column for each row."""
        shares = self.source.shares
        centred = features - (features @ shares)[:, None]
        # The inputs are white, so this is a regression.
        return self.rows.pull_back(centred * shares)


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
        size = len(rows.inputs)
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
        model = Model(np.eye(size), linear_basis(size, self.family), np.vstack(parts), self.family)
        rows = rows.take(evenly(rows.n_rows, _FEW_ROWS))
        tuned = self.family.tuned(model.heads(rows), rows.response(self.family), rows.weights)
        model = replace(model, family=tuned)
        reliance = slope(rows, model, with_reliance=True).reliance * len(shares) / rows.n_rows
        return replace(model, directions=self.directions[:, :size], reliance=reliance)


@dataclass(frozen=True)
class Training:
    """Some rows and `columns` of the standardised table, and all that is built from them alone.

    Rows of the table that are not independent share a number in `units`.
    """

    table: Block
    units: Array
    rows: Array | slice
    family: Family
    columns: Array | None = None

    @property
    def block(self) -> Block:
        """A new copy each time, since one kept for each fold would fill the memory."""
        return self.table.take(self.rows)

    def features(self, loadings: Array) -> Array:
        return self.table.project(loadings)[:, self.rows]

    @cached_property
    def shares(self) -> Array:
        weights = self.table.weights[self.rows]
        return weights / weights.sum()

    @cached_property
    def responses(self) -> list[Array]:
        """For each target, centred rows to regress: the number, or the classes' indicators."""
        groups, response = [], self.table.response(self.family)
        for marginal, y in zip(self.family.marginals, response, strict=True):
            if isinstance(marginal, Categorical):
                chosen = y[self.rows] == np.arange(len(marginal.shares))[-marginal.n_heads :, None]
                groups.append(chosen / np.sqrt(marginal.shares[-marginal.n_heads :, None]))
            else:
                groups.append(_winsorised(y[self.rows])[None])
        return [group - (group @ self.shares)[:, None] for group in groups]

    @cached_property
    def whole(self) -> Coordinates:
        """That of all the principal axes."""
        inputs = self.table.inputs if self.columns is None else self.table.inputs[self.columns]
        variances, axes = whitening(inputs[:, self.rows], self.shares)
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
        white, shares, units = self.whole.rows, self.shares, self.units[self.rows]
        means, roots = times(shares, white.inputs.T)[:, None], np.sqrt(shares)
        scores = white.inputs - means
        scores *= roots
        design, variances = _Design.of(scores, roots, units), 1 / self.whole.stiffness
        fits = [_regression(design, variances, y) for y in self.responses]
        kept, slopes, left_out = (np.vstack(each) for each in zip(*fits, strict=True))
        # As in canonical correlation, a target counts for more the smaller its errors are.
        pairs = zip(self.responses, fits, strict=True)
        noise = [np.full(len(y), ((y - fit[2]) ** 2 @ shares).mean() + 1e-8) for y, fit in pairs]
        scales = np.concatenate(noise)[:, None] ** -0.5
        explained = times(scales * slopes, scores) * roots @ (scales * np.vstack(self.responses)).T
        strengths, mixing = np.linalg.eigh(explained + explained.T)
        useful = np.flatnonzero(strengths > 1e-11 * strengths[-1] + 1e-20)[::-1][: len(scores)]
        mixing = scales * mixing[:, useful]
        directions, triangle = np.linalg.qr(slopes.T @ mixing)
        features = solve_triangular(triangle, mixing.T @ left_out, trans="T") + directions.T @ means
        by_target = np.split(slopes @ directions, np.cumsum([len(y) for y in self.responses])[:-1])
        rows = Block(features, white.targets, white.weights)
        return Ridge(self.family, directions, rows, by_target, kept.max(axis=0))

    @cached_property
    def searchable(self) -> Coordinates:
        """The axes along which the rows can fix a free direction, and the ridge's for the rest."""
        whole, ridge, n_rows = self.whole, self.ridge, len(self.shares)
        white, count = whole.rows.inputs, n_rows // _ROWS_PER_AXIS
        if count < len(white) and ridge.kept[count:].sum() < 0.2 * ridge.kept.sum():
            return self._space(whole.axes[:, :count], white[:count], whole.stiffness[:count])
        if _LEAST_ROWS_PER_COLUMN * len(white) <= n_rows:
            return whole
        count = min(10, n_rows // 25)
        inputs = np.vstack([ridge.left_out.inputs, white[:count]])
        slopes = np.hstack([ridge.directions, np.eye(len(white), count)])
        turn = whitening(inputs, self.shares)[1]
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
        stiffness, axes = self.whole.stiffness[:leading], self.whole.axes[:, :leading]
        taken = orthonormal(axes.T @ loadings / stiffness[:, None])
        lengths = outside(taken, outside(taken, np.diag(stiffness)).T)
        return axes @ np.linalg.eigh(lengths)[1][:, size:][:, ::-1][:, :count]

    def _space(self, axes: Array, inputs: Array, stiffness: Array) -> Coordinates:
        block = Block(inputs, self.table.targets[:, self.rows], self.table.weights[self.rows])
        return Coordinates(axes, block, stiffness, self)


@dataclass(frozen=True)
class _Design:
    """Orthonormal principal components, in which to leave out one column at a time.

    The rows of a unit are replaced by their cosine transform: their mean, and ever quicker
    contrasts. Replicates and neighbours in time predict one another, and these do not, so leaving
    out one of them is close to leaving out the whole unit.
    """

    scores: Array
    roots: Array  # Of the rows' shares.
    members: list[Array]  # For each size of unit above one, the rows of each such unit.

    @classmethod
    def of(cls, scores: Array, roots: Array, units: Array) -> "_Design":
        order = np.argsort(units, kind="stable")
        sizes = np.bincount(units)[units[order]]
        members = [order[sizes == size].reshape(-1, size) for size in np.unique(sizes[sizes > 1])]
        design = cls(scores, roots, members)
        return replace(design, scores=design.transformed(scores))

    @cached_property
    def slack(self) -> Array:
        """One less the leverage of the intercept."""
        return 1 - self.transformed(self.roots) ** 2

    def transformed(self, values: Array, transform: Callable[..., Array] = dct) -> Array:
        values = values.copy() if self.members else values
        for rows in self.members:
            values[..., rows] = transform(values[..., rows], norm="ortho")
        return values

    def errors(self, y: Array, free: Array, dropped: Array) -> Iterator[Array]:
        """Those left out, block by block, if these shares of the `free` slopes are `dropped`."""
        for part in row_slices(*self.scores.shape[::-1]):
            scores = self.scores[:, part]
            leverages = scores**2
            # One less the leverage, summed so that it keeps its digits where it is near zero.
            slack = np.maximum(self.slack[part] - leverages.sum(axis=0, dtype=float), 0)
            residuals = y[:, None, part] - times((1 - dropped) * free[:, None], scores)
            yield residuals / (slack + times(dropped, leverages) + 1e-14)


def _regression(design: _Design, variances: Array, y: Array) -> tuple[Array, Array, Array]:
    """The share kept of each axis, the slopes, and each row's prediction when it is left out."""
    y, some = design.transformed(y * design.roots), evenly(len(y), _FEW_CLASSES)
    free, n_rows = times(y, design.scores.T).astype(float), 1 / (design.roots**4).sum()
    logs = np.log(np.r_[variances, 1.0])
    ratios = np.exp(np.arange(logs.min() - 8, logs.max() + 4, 0.5))[:, None] / variances
    dropped = np.vstack([ratios / (1 + ratios), ratios**2 / (1 + ratios**2)])
    squares = sum((own**2).sum(axis=(0, 2)) for own in design.errors(y[some], free[some], dropped))
    dropped = softmax(-len(y) * n_rows / 2 * np.log(squares + 1e-30)) @ dropped
    errors = np.concatenate(list(design.errors(y, free, dropped[None])), axis=2)[:, 0]
    # Leaving a row out also shifts the mean against it, which is no part of the projection.
    predictions = design.transformed(y / (design.slack + 1e-12) - errors, idct) / design.roots
    return 1 - dropped, (1 - dropped) * free, predictions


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
