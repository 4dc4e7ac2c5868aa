"""Predict new rows with the models that the search has fitted, calibrated on its held-out rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.special import ndtri

from fewest.core.blocks import row_slices
from fewest.data.target import Target
from fewest.projection.arrays import Array, softmax
from fewest.projection.columns import RawBlock, Standardiser, outlier_limits
from fewest.projection.likelihood.model import Block, Model
from fewest.projection.problem import ProjectionProblem
from fewest.projection.search.moves import Fitted


@dataclass(frozen=True)
class Member:
    """A model whose directions are written on the standardised columns, and which holds no rows.

    A curve says nothing beyond the range of the features that it was fitted on, `low` to `high`.
    From there on, numbers follow the straight `trends` of the training rows. Within that range
    it is held between the targets' `ends`, since few rows or none may fix it in a corner.
    """

    model: Model
    n_classes: tuple[int, ...]
    low: Array
    high: Array
    ends: Array
    trends: Array
    usual_spreads: Array

    @classmethod
    def of(cls, fit: Fitted, targets: Sequence[Target]) -> "Member":
        model, sample = fit.model, fit.space.rows
        z = sample.project(model.directions)
        means, spreads = model.family.moments(model.heads(sample))
        trends = np.linalg.lstsq((z - z.mean(axis=1, keepdims=True)).T, means.T)[0].T
        low, high = z.min(axis=1, keepdims=True), z.max(axis=1, keepdims=True)
        model = replace(model, directions=fit.loadings)
        n_classes = tuple(target.n_classes for target in targets)
        ends = np.quantile(sample.targets, [0, 1], axis=1, keepdims=True)
        return cls(model, n_classes, low, high, ends, trends, np.median(spreads, axis=1))

    def outputs(self, block: Block) -> list[Array]:
        """For each target, the classes' log-probabilities, or the mean and the relative spread."""
        model, z = self.model, block.project(self.model.directions)
        inside = np.clip(z, self.low, self.high)
        excess = np.linalg.norm(z - inside, axis=0)
        is_line = np.isinf(model.basis.reach)
        inside = z if is_line else inside
        heads = model.coefficients @ model.basis.expand(inside)
        means, spreads = model.family.moments(heads)
        means = means if is_line else means.clip(*self.ends) + self.trends @ (z - inside)
        spreads = (spreads + 1e-300) / (self.usual_spreads[:, None] + 1e-300) * (1 + excess)
        parts = model.family.parts(heads, means)
        return [
            marginal.log_chances(own, count) if count else np.array([mean, spread])
            for (marginal, own, mean), spread, count in zip(
                parts, spreads, self.n_classes, strict=True
            )
        ]


@dataclass(frozen=True)
class Stacking:
    """For one target, the weights of the members' departures from a guess that ignores X.

    For numbers, `errors` are those of the held-out rows over their spreads, in order, and `levels`
    the share of new rows that each is expected to exceed.
    """

    n_classes: int
    baseline: Array
    weights: Array
    errors: Array | None = None
    levels: Array | None = None

    @classmethod
    def of(cls, outputs: Array, target: Target, rows: Array, weights: Array) -> "Stacking":
        """From the members' `outputs` on these held-out `rows`. The others have one entry a row."""
        y, own = target.values[rows], weights[rows]
        if target.n_classes:
            totals = np.bincount(target.values, weights, target.n_classes)[:, None]
            baseline = np.log(totals / weights.sum() + 1e-12)
            return cls(
                target.n_classes, baseline, _likeliest_powers(outputs - baseline, baseline, y, own)
            )
        low, _, high = outlier_limits(target.values[:, None])
        baseline = np.average(target.values, weights=weights)
        guesses = np.vstack([outputs[:, 0], np.full(len(y), baseline)])
        # An outlier counts only as far as some member foresaw it.
        errors = guesses - y.clip(guesses.min(axis=0).clip(max=low), guesses.max(axis=0).clip(high))
        stacking = cls(0, baseline, _best_mixture(errors, own)[:-1])
        means, spreads = stacking.combined(outputs)
        order = np.argsort(errors := (y - means) / spreads)
        levels = np.cumsum(own[order]) - (own[order] - own.mean()) / 2
        return replace(stacking, errors=errors[order], levels=levels / (own.sum() + own.mean()))

    def combined(self, outputs: Array) -> Array:
        """The classes' probabilities, or the mean and the relative spread."""
        if self.n_classes:
            return softmax(self.baseline + np.tensordot(self.weights, outputs - self.baseline, 1))
        means = self.baseline + self.weights @ (outputs[:, 0] - self.baseline)
        # A part of the spread is the same on every row, since a fitted one can be far too small.
        return np.array([means, outputs[:1, 1].sum(axis=0) + 0.2])

    def interval(self, outputs: Array, share: float) -> Array:
        """Lower and upper ends, from quantiles of the held-out errors (conformal prediction)."""
        assert self.errors is not None and self.levels is not None
        means, spreads = self.combined(outputs)
        ends = np.interp([0.5 - share / 2, 0.5 + share / 2], self.levels, self.errors)
        return means + np.array([[min(ends[0], 0)], [max(ends[1], 0)]]) * spreads


@dataclass(frozen=True)
class Predictor:
    """All that predicting needs. `complete` masks the columns that missed no value in the fit."""

    standardiser: Standardiser
    members: tuple[Member, ...]
    stackings: tuple[Stacking, ...]
    complete: Array

    @classmethod
    def of(
        cls,
        problem: ProjectionProblem,
        standardiser: Standardiser,
        fits: Sequence[tuple[Fitted, list[Array]]],
    ) -> "Predictor":
        """From fits to all the rows, each with the held-out outputs of its like in the folds."""
        targets, rows = problem.targets, problem.held_out
        weights = problem.raw.weights_or_ones() * standardiser.weight_unit
        pairs = zip(_stacked([own for _, own in fits], targets, len(rows)), targets, strict=True)
        stackings = tuple(Stacking.of(own, target, rows, weights) for own, target in pairs)
        members = tuple(Member.of(fit, targets) for fit, _ in fits)
        complete = np.count_nonzero(np.isnan(problem.raw.X), axis=0) == 0
        return cls(standardiser, members, stackings, complete)

    def predict(self, X: Array, method: Callable[[Stacking, Array], Array]) -> list[Array]:
        """For each target, a `Stacking` method's answer with a row for each row of X."""
        parts = []
        for rows in row_slices(*X.shape):
            block = self.standardiser.block(RawBlock(X[rows], np.empty(0)))
            outputs = [member.outputs(block) for member in self.members]
            by_target = _stacked(outputs, self.stackings, block.n_rows)
            parts.append(list(map(method, self.stackings, by_target)))
        return [np.hstack(own).T for own in zip(*parts, strict=True)]

    def intervals(self, X: Array, share: float) -> list[Array]:
        """The stackings' intervals, widened by what the cells that were replaced could have done.

        They reach to where outliers would lead if they were true, and allow for missing values
        unless the held-out errors already do.
        """
        scales, answers = (
            self.standardiser,
            self.predict(X, partial(Stacking.interval, share=share)),
        )
        assert scales.imputer
        for j, (stacking, ends) in enumerate(zip(self.stackings, answers, strict=True)):
            trends = [member.model.directions @ member.trends[j] for member in self.members]
            slopes = stacking.weights @ np.reshape(trends, (len(trends), X.shape[1]))
            for rows in row_slices(*X.shape):
                with np.errstate(over="ignore"):
                    values = ((X[rows] - scales.means) / scales.spreads).clip(-1e100, 1e100)
                shift = np.nan_to_num(values - values.clip(*scales.limits)) @ slopes
                size, missing = np.abs(slopes).max() + 1e-300, np.isnan(values)
                doubt = size * np.sqrt(
                    scales.imputer.variances(self.complete * slopes / size, missing)
                )
                half = np.ptp(ends[rows], axis=1) / 2
                margin = np.hypot(half, ndtri(0.5 + share / 2) * doubt) - half
                ends[rows] += np.c_[shift.clip(max=0) - margin, shift.clip(min=0) + margin]
        return answers


def _stacked(
    outputs: list[list[Array]], targets: Sequence[Target | Stacking], n_rows: int
) -> list[Array]:
    """For each target, the outputs of the members, of which there may be none."""
    shapes = ((len(outputs), target.n_classes or 2, n_rows) for target in targets)
    return [np.reshape([own[j] for own in outputs], shape) for j, shape in enumerate(shapes)]


def _best_mixture(errors: Array, weights: Array) -> Array:
    """The shares, in tenths, in which the rows of `errors` have the least squared error."""
    errors = errors / (np.abs(errors).max() + 1e-300)
    tenths = np.indices([11] * len(errors)).reshape(len(errors), -1)
    grid = tenths[:, tenths.sum(axis=0) == 10] / 10
    return grid[:, ((errors * weights @ errors.T @ grid) * grid).sum(axis=0).argmin()]


def _likeliest_powers(ratios: Array, baseline: Array, y: Array, weights: Array) -> Array:
    """Those to which to raise each member's likelihood ratios. A prior keeps them finite."""
    from scipy.optimize import minimize  # Slow to import, and the command never predicts.

    own = (y, np.arange(len(y)))

    def loss(powers: Array) -> tuple[float, Array]:
        chances = softmax(baseline + np.tensordot(powers, ratios, 1))
        value, shift = -np.log(chances[own]) @ weights, powers - 1 / len(powers)
        chances[own] -= 1
        return value + shift @ shift, (ratios * chances).sum(axis=1) @ weights + 2 * shift

    start, bounds = np.ones(len(ratios)) / max(1, len(ratios)), [(0, None)] * len(ratios)
    return minimize(loss, start, jac=True, bounds=bounds).x if bounds else start
