"""Pick out the few columns that matter: forwards from none, or backwards from a fitted model."""

from math import log

import numpy as np

from fewest.core.blocks import row_slices
from fewest.core.run import Deadline
from fewest.projection.arrays import Array, standardised
from fewest.projection.likelihood.model import Block, Model
from fewest.projection.problem import has_time
from fewest.projection.search.ridge import Training

_MAX_COLUMNS, _ROWS_PER_COLUMN = 60, 6
_PATIENCE, _PICKS_PER_EXTRA = 3, 6
_PAIR_SCAN_FLOPS, _MAX_PAIR_COLUMNS = 4e10, 4000


def screen(training: Training, least_size: int, deadline: Deadline) -> tuple[Array, float]:
    """Add columns, alone or in pairs, and keep as many as together do most to beat chance.

    A few picks that do not beat it are allowed, since each clears away noise that hid the next.
    Also returns roughly the nats that they carry over all the rows, less the price of the picks.
    """
    block, responses = training.block, standardised(np.vstack(training.responses))
    if training.family.all_numeric:
        responses = np.vstack([responses, standardised(np.minimum(np.abs(responses), 3))])
    n_columns = len(block.inputs)
    columns, curved = np.empty((2, *block.inputs.shape), np.float32)
    for part in row_slices(*columns.shape):
        columns[part] = standardised(np.clip(block.inputs[part], -3, 3, dtype=np.float32))
        curved[part] = standardised(columns[part] ** 2)
    room = min(n_columns, max(least_size, min(_MAX_COLUMNS, block.n_rows // _ROWS_PER_COLUMN)))
    chosen: list[int] = []
    n_kept, debt = least_size, 0.0
    while len(chosen) < min(room, n_kept + _PATIENCE * (not deadline.expired)):
        residuals = _residuals(block, chosen, responses)[0]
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
    kept = sorted(chosen[:n_kept])
    return np.array(kept), _residuals(block, kept, responses)[1] - n_kept * log(n_columns)


def needed_columns(
    training: Training, features: Array, model: Model, *, strict: bool, least: int
) -> Array:
    """Few columns from which a regression makes nearly these `features` of the `model`.

    Columns go while each costs the model less than its price: that of the extended BIC if `strict`,
    and otherwise AIC's. Working backwards keeps columns that matter only together, as wavelengths
    do. While there are too many for a test, those with the smallest slopes go first.
    """
    roots, X = np.sqrt(training.shares), training.block.inputs
    X = (X - (X @ training.shares)[:, None]) * roots
    values, vectors = np.linalg.eigh(model.reliance)
    wanted = (vectors * np.sqrt(values.clip(0) + 1)).T @ features
    wanted = ((wanted - (wanted @ training.shares)[:, None]) * roots).T
    kept, least = np.flatnonzero(training.whole.axes.any(axis=1)), max(least, model.size)
    while len(kept) > (most := max(least, 2 * len(roots) // 3)):
        own = X[kept]
        slopes = own @ np.linalg.solve(own.T @ own + 1e-10 * np.eye(len(roots)), wanted)
        kept = kept[np.argsort(-(slopes**2).sum(axis=1))[: max(most, int(0.8 * len(kept)))]]
    covariance = np.linalg.inv(X[kept] @ X[kept].T + 1e-10 * np.eye(len(kept)))
    slopes = covariance @ (X[kept] @ wanted)
    price = _column_price(model, len(X), len(roots)) if strict else model.size
    while len(kept) > least:
        wald = (slopes**2).sum(axis=1) / covariance.diagonal().clip(1e-12)
        if wald[weakest := wald.argmin()] > price:
            break
        regression = covariance[:, [weakest]] / covariance[weakest, weakest]
        others = np.arange(len(kept)) != weakest
        slopes = (slopes - regression * slopes[weakest])[others]
        covariance = (covariance - regression * covariance[weakest])[np.ix_(others, others)]
        kept = kept[others]
    return np.sort(kept)


def idle_columns(model: Model, axes: Array, n_rows: int) -> Array:
    """A mask of the columns that have a loading, and that the model could each do without."""
    loadings, variances = axes @ model.directions, np.einsum("ij,ij->i", axes, axes)
    wald = ((loadings @ model.reliance) * loadings).sum(axis=1) / np.maximum(variances, 1)
    return (variances > 0) & (wald < _column_price(model, len(axes), n_rows))


def _column_price(model: Model, n_columns: int, n_rows: int) -> float:
    return model.size * log(n_rows) + 2 * log(n_columns)


def _scores(terms: Array, signals: Array) -> Array:
    """Squared sums of products, each over its own spread so that heavy tails raise no alarm."""
    squares, parts = signals.T**2, (terms[part] for part in row_slices(*terms.shape))
    return np.vstack([(part @ signals.T) ** 2 / (part**2 @ squares + 1e-12) for part in parts])


def _chance(scores: Array) -> float:
    """What the largest of these squared normal scores seldom exceeds."""
    return 2 * log(scores.size) + 1


def _residuals(block: Block, chosen: list[int], responses: Array) -> tuple[Array, float]:
    """Of a regression on the chosen columns, quadratic as far as the rows allow, and its nats."""
    linear = block.inputs[chosen]
    first, second = np.triu_indices(len(chosen))
    if len(first) > min(120, block.n_rows / 8):
        first = second = np.arange(len(chosen))
    design = np.vstack([np.ones(block.n_rows), linear, linear[first] * linear[second]])
    weighted = design * block.weights
    gram = weighted @ design.T + 1e-3 * np.eye(len(design))
    slopes = np.linalg.solve(gram, weighted @ responses.T)
    errors = responses - slopes.T @ design
    logs = [np.linalg.slogdet(each @ each.T + np.eye(len(each)))[1] for each in (responses, errors)]
    nats = block.n_rows * (logs[0] - logs[1]) / 2 - len(responses) * (len(design) - 1) / 2
    # Squashed, since large residuals would add more to a sum's spread than to its size.
    squashed = np.tanh(1.5 * standardised(errors))
    squashed -= np.linalg.solve(gram, weighted @ squashed.T).T @ design
    return (squashed * block.weights).astype(np.float32), nats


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
