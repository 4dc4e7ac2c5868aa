"""Pick out the few columns that matter: forwards from none, or backwards from a fitted model."""

from math import log

import numpy as np

from fewest.core.blocks import row_slices
from fewest.core.run import Deadline
from fewest.projection.arrays import Array, standardised
from fewest.projection.likelihood.model import Block, Model
from fewest.projection.problem import has_time

_MAX_COLUMNS, _ROWS_PER_COLUMN = 60, 6
_PATIENCE, _PICKS_PER_EXTRA = 3, 6
_PAIR_SCAN_FLOPS, _MAX_PAIR_COLUMNS = 4e10, 4000


def screen(block: Block, responses: Array, least_size: int, deadline: Deadline) -> Array:
    """Add columns, alone or in pairs, and keep as many as together do most to beat chance.

    A few picks that do not beat it are allowed, since each clears away noise that hid the next.
    """
    n_columns = len(block.inputs)
    columns, curved = np.empty((2, *block.inputs.shape), np.float32)
    for part in row_slices(*columns.shape):
        columns[part] = standardised(np.clip(block.inputs[part], -3, 3, dtype=np.float32))
        curved[part] = standardised(columns[part] ** 2)
    room = min(n_columns, max(least_size, min(_MAX_COLUMNS, block.n_rows // _ROWS_PER_COLUMN)))
    chosen: list[int] = []
    n_kept, debt = least_size, 0.0
    while len(chosen) < min(room, n_kept + _PATIENCE * (not deadline.expired)):
        residuals = _residuals(block, chosen, responses)
        scores = np.hstack([_scores(columns, residuals), _scores(curved, residuals)])
        by_column = scores.max(axis=1)
        by_column[chosen] = -1
        surplus = by_column.max() - _chance(scores)
        stuck = surplus < 0 and debt == 0 and has_time(deadline, 4.0 * columns.size * n_columns)
        if stuck and (pair := _best_pair(columns, residuals[0], chosen)):
            chosen.extend(pair)
        else:
            # A long list grows by several clear columns at a time.
            best = np.argsort(-by_column, kind="stable")[: 1 + len(chosen) // _PICKS_PER_EXTRA]
            n_clear = np.count_nonzero(by_column[best] > _chance(scores))
            chosen.extend(best[: max(1, min(n_clear, room - len(chosen)))].tolist())
            debt = max(0.0, debt - surplus)
        if debt == 0:
            n_kept = max(n_kept, len(chosen))
    return np.array(sorted(chosen[:n_kept]))


def needed_columns(model: Model, axes: Array, n_rows: int) -> Array:
    """Drop the column with the least Wald statistic while that improves the extended BIC."""
    assert model.reliance is not None
    kept = np.flatnonzero(axes.any(axis=1))
    loadings, covariance = axes[kept] @ model.directions, axes[kept] @ axes[kept].T
    price = _column_price(model, axes, n_rows)
    while len(kept) > model.size:
        variances = np.diagonal(covariance)
        wald = ((loadings @ model.reliance) * loadings).sum(axis=1) / np.maximum(variances, 1e-12)
        weakest = wald.argmin()
        if wald[weakest] > price:
            break
        regression = covariance[:, [weakest]] / max(variances[weakest], 1e-12)
        others = np.arange(len(kept)) != weakest
        loadings = (loadings - regression * loadings[weakest])[others]
        covariance = (covariance - regression * covariance[weakest])[np.ix_(others, others)]
        kept = kept[others]
    return kept


def idle_columns(model: Model, axes: Array, n_rows: int) -> Array:
    """A mask of the columns that have a loading, and that the model could each do without."""
    if model.reliance is None:
        return np.zeros(len(axes), bool)
    loadings, variances = axes @ model.directions, np.einsum("ij,ij->i", axes, axes)
    wald = ((loadings @ model.reliance) * loadings).sum(axis=1) / np.maximum(variances, 1)
    return (variances > 0) & (wald < _column_price(model, axes, n_rows))


def _column_price(model: Model, axes: Array, n_rows: int) -> float:
    return model.size * log(n_rows) + 2 * log(len(axes))


def _scores(terms: Array, signals: Array) -> Array:
    """Squared sums of products, each over its own spread so that heavy tails raise no alarm."""
    squares, parts = signals.T**2, (terms[part] for part in row_slices(*terms.shape))
    return np.vstack([(part @ signals.T) ** 2 / (part**2 @ squares + 1e-12) for part in parts])


def _chance(scores: Array) -> float:
    """What the largest of these squared normal scores seldom exceeds."""
    return 2 * log(scores.size) + 1


def _residuals(block: Block, chosen: list[int], responses: Array) -> Array:
    """Of a regression on the chosen columns, quadratic as far as the rows allow."""
    linear = block.inputs[chosen]
    first, second = np.triu_indices(len(chosen))
    if len(first) > min(120, block.n_rows / 8):
        first = second = np.arange(len(chosen))
    design = np.vstack([np.ones(block.n_rows), linear, linear[first] * linear[second]])
    weighted = design * block.weights
    gram = weighted @ design.T + 1e-3 * np.eye(len(design))
    slopes = np.linalg.solve(gram, weighted @ responses.T)
    # Squashed, since large residuals would add more to a sum's spread than to its size.
    squashed = np.tanh(1.5 * standardised(responses - slopes.T @ design))
    squashed -= np.linalg.solve(gram, weighted @ squashed.T).T @ design
    return (squashed * block.weights).astype(np.float32)


def _best_pair(columns: Array, residuals: Array, chosen: list[int]) -> list[int]:
    """The new columns in the product that best explains the residuals, if it beats chance."""
    if columns.size * len(columns) > _PAIR_SCAN_FLOPS or len(columns) > _MAX_PAIR_COLUMNS:
        return []
    scores = np.zeros((len(columns),) * 2, np.float32)
    for part in row_slices(*columns.shape):  # The scores are symmetric, so half of them will do.
        scores[part.start :, part] = _scores(columns[part.start :], columns[part] * residuals)
    scores[np.ix_(chosen, chosen)] = 0
    if scores.max() < _chance(scores):
        return []
    return sorted({int(c) for c in np.unravel_index(scores.argmax(), scores.shape)} - {*chosen})
