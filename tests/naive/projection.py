"""Slow, obvious twins of the projection engine's numerics."""

import numpy as np
from scipy import stats


def gradient(function, point, step=1e-6):
    """By central differences."""
    found = np.zeros(point.shape)
    for index in np.ndindex(point.shape):
        shift = np.zeros(point.shape)
        shift[index] = step
        found[index] = (function(point + shift) - function(point - shift)) / (2 * step)
    return found


def mixture_density(y, centres, widths, shares, tail):
    return sum(
        share * stats.t.pdf(y, tail, centre, width)
        for centre, width, share in zip(centres, widths, shares, strict=True)
    )


def contrastive_scores(densities, weights):
    """`densities[i][j]` is that of row i's target under row j's parameters."""
    return np.array(
        [np.log(row[i] / np.average(row, weights=weights)) for i, row in enumerate(densities)]
    )


def ridge_predictions_left_out(X, y, strength):
    """Each row's prediction by a ridge regression, with an intercept, on all the other rows."""
    predictions = []
    for row in range(len(X)):
        others, targets = np.delete(X, row, axis=0), np.delete(y, row)
        centred = others - others.mean(axis=0)
        gram = centred.T @ centred + strength * np.eye(X.shape[1])
        slopes = np.linalg.solve(gram, centred.T @ targets)
        predictions.append(targets.mean() + (X[row] - others.mean(axis=0)) @ slopes)
    return np.array(predictions)
