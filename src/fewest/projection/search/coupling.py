"""Numeric targets whose residuals depend on each other, which a `Family` takes for independent."""

import numpy as np

from fewest.projection.arrays import Array, standardised
from fewest.projection.likelihood.distributions import Mixture, Standard
from fewest.projection.likelihood.family import Family
from fewest.projection.search.moves import Fitted

ALARM = 3.3  # The standard errors at which a check of the residuals calls for another family.
_LEAST_NOISE = 0.02  # Of a target's spread.


def coupling(fit: Fitted) -> float:
    """In standard errors, the strongest sign that two targets' residuals depend on each other."""
    ranks = standardised(np.array([signals[0] for signals in fit.model.signals(fit.space.rows)]))
    steady = np.abs(np.triu(ranks @ ranks.T, 1)).max() / np.sqrt(ranks.shape[1])
    return max(float(steady), _varying_coupling(fit, ranks)[0])


def _varying_coupling(fit: Fitted, residuals: Array) -> tuple[float, list[int]]:
    """The same for a correlation that changes with X, and the pair of targets that has it."""
    inputs, best = fit.space.rows.inputs, (-np.inf, [0, 1])
    for first in range(len(residuals) - 1):
        products = standardised(residuals[first] * residuals[first + 1 :])
        squares = ((products @ inputs.T) ** 2).sum(axis=1) / inputs.shape[1]
        excess = np.sqrt(2 * squares.max()) - np.sqrt(2 * len(inputs))  # Fisher's, for chi-squared.
        best = max(best, (float(excess), [first, first + 1 + int(squares.argmax())]))
    return best


def uncoupled(fit: Fitted) -> Fitted:
    """For combinations of the targets whose residuals are uncorrelated."""
    model, rows = fit.model, fit.space.rows
    errors = rows.targets - model.family.moments(model.heads(rows))[0]
    sizes = np.abs(errors).mean(axis=1) + 1e-12 * rows.targets.std(axis=1)
    bounded = np.clip(errors / sizes[:, None], -6, 6)
    # A target with hardly any noise stays out of the others, since its signal would swamp theirs.
    bounded[sizes < _LEAST_NOISE * rows.targets.std(axis=1)] = 0
    covariance = np.cov(bounded, aweights=rows.weights) + 1e-6 * np.eye(len(sizes))
    mixing = np.linalg.inv(np.linalg.cholesky(covariance))
    excess, pair = _varying_coupling(fit, mixing @ bounded)
    if excess > ALARM:  # A correlation that varies shows in the spreads of the sum and difference.
        mixing[pair] = np.array([[1, 1], [1, -1]]) @ mixing[pair]
    mixing /= sizes
    marginals = tuple(Mixture(Standard.of(mixed)) for mixed in mixing @ rows.targets)
    return fit.restarted(Family(marginals, mixing), model.directions)
