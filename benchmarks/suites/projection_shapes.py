"""Projection models of other shapes than `projection.py` has, in the same form.

`INFORMATION` holds I(y; X) in nats where it has a closed form or a one-dimensional integral.
"""

import numpy as np
from scipy import stats
from scipy.special import entr, expit, softmax


def linear(Z, e, rng):
    return Z, Z[:, 0] + 0.5 * e, np.eye(1)


def weak_linear(Z, e, rng):
    return Z, 0.35 * Z[:, 0] + e, np.eye(1)


def sharp_linear(Z, e, rng):
    return Z, Z[:, 0] + 0.05 * e, np.eye(1)


def lognormal(Z, e, rng):
    return Z, np.exp(2 * Z[:, 0] + e), np.eye(1)


def cauchy_noise(Z, e, rng):
    return Z, Z[:, 0] + 0.5 * rng.standard_cauchy(len(Z)), np.eye(1)


def skewed_noise(Z, e, rng):
    return Z, Z[:, 0] + rng.exponential(size=len(Z)), np.eye(1)


def skew_only(Z, e, rng):
    sign = np.where(rng.random(len(Z)) < expit(4 * Z[:, 0]), 1, -1)
    return Z, sign * (rng.exponential(size=len(Z)) - 1), np.eye(1)


def two_modes(Z, e, rng):
    return Z, rng.choice([-1, 1], len(Z)) * (Z[:, 0] + 2) + 0.3 * e, np.eye(1)


def crossing_lines(Z, e, rng):
    return Z, np.where(rng.random(len(Z)) < 0.5, Z[:, 0], Z[:, 1]) + 0.2 * e, np.eye(2)


def mean_and_spread(Z, e, rng):
    return Z, Z[:, 0] + 0.5 * np.exp(0.6 * Z[:, 1]) * e, np.eye(2)


def counts(Z, e, rng):
    return Z, rng.poisson(np.exp(0.5 + 0.7 * Z[:, 0])), np.eye(1)


def zero_inflated(Z, e, rng):
    present = rng.random(len(Z)) < expit(2.5 * Z[:, 0])
    return Z, present * np.exp(Z[:, 1] + 0.5 * e), np.eye(2)


def step(Z, e, rng):
    return Z, (Z[:, 0] > 0.3) + 0.3 * e, np.eye(1)


def noiseless_kink(Z, e, rng):
    return Z, np.abs(Z[:, 0]) + np.tanh(2 * Z[:, 1]), np.eye(2)


def radial_wave(Z, e, rng):
    return Z, np.cos(2 * np.hypot(Z[:, 0], Z[:, 1])) + 0.2 * e, np.eye(2)


def three_additive(Z, e, rng):
    return Z, np.sin(2 * Z[:, 0]) + 0.5 * Z[:, 1] ** 2 + np.abs(Z[:, 2]) + 0.2 * e, np.eye(3)


def triple_product(Z, e, rng):
    return Z, Z[:, :3].prod(axis=1) + 0.2 * e, np.eye(3)


def parity(Z, e, rng):
    return Z, (Z[:, :3].prod(axis=1) > 0).astype(int), np.eye(3)


def heavy_inputs(Z, e, rng):
    Z = rng.standard_t(3, Z.shape)
    return Z, Z[:, 0] + 2 * np.tanh(Z[:, 1]) ** 2 + 0.3 * e, np.eye(2)


def logistic(Z, e, rng):
    return Z, (rng.random(len(Z)) < expit(2 * Z[:, 0])).astype(int), np.eye(1)


def half_space(Z, e, rng):
    return Z, (Z[:, 0] > 0).astype(int), np.eye(1)


def rare_class(Z, e, rng):
    return Z, (Z[:, 0] + 0.3 * e > 1.9).astype(int), np.eye(1)


def twelve_sectors(Z, e, rng):
    sector = np.floor(6 * (np.arctan2(Z[:, 1], Z[:, 0]) / np.pi + 1)).astype(int)
    return Z, np.array(list("abcdefghijkl"))[sector], np.eye(2)


def four_classes(Z, e, rng):
    chances = softmax(np.column_stack([2.5 * Z[:, :3], np.zeros(len(Z))]), axis=1)
    return Z, (chances.cumsum(axis=1) < rng.random((len(Z), 1))).sum(axis=1), np.eye(3)


def two_targets(Z, e, rng):
    return Z, Z[:, :2] + 0.5 * rng.standard_normal((len(Z), 2)), np.eye(2)


def shared_noise(Z, e, rng):
    y = np.column_stack([Z[:, 0] + 2 * e, 2 * e + 0.5 * rng.standard_normal(len(Z))])
    return Z, y, np.eye(1)


def varying_correlation(Z, e, rng):
    share = np.tanh(1.5 * Z[:, 0])
    other = share * e + np.sqrt(1 - share**2) * rng.standard_normal(len(Z))
    return Z, np.column_stack([e, other]), np.eye(1)


def chequered(Z, e, rng):
    Z = rng.uniform(-2, 2, Z.shape)
    return Z, np.floor(Z[:, :2]).sum(axis=1).astype(int) % 2, np.eye(2)


def heavy_noise_only(Z, e, rng):
    return rng.standard_t(3, Z.shape), rng.standard_cauchy(len(Z)), np.eye(0)


def coin_flips(Z, e, rng):
    return Z, (e > 0).astype(int), np.eye(0)


MODELS = [
    linear, weak_linear, sharp_linear, lognormal, cauchy_noise, skewed_noise, skew_only, two_modes,
    crossing_lines, mean_and_spread, counts, zero_inflated, step, noiseless_kink, radial_wave,
    three_additive, triple_product, parity, heavy_inputs, logistic, half_space, rare_class,
    twelve_sectors, four_classes, two_targets, shared_noise, varying_correlation, chequered,
    heavy_noise_only, coin_flips,
]  # fmt: skip


def _information(densities, step=1.0):
    """From p(y | z), with a row for each node of `_Z` and a column for each value of y."""
    return float(step * (entr(_CHANCES @ densities).sum() - _CHANCES @ entr(densities).sum(axis=1)))


def _of_classes(chance):
    return _information(np.hstack([chance, 1 - chance]))


_Z = np.linspace(-6, 6, 601)[:, None]
_CHANCES = softmax(-(_Z[:, 0] ** 2) / 2)
_STEP = 0.02
_Y = np.arange(-20, 20, _STEP) + _STEP / 2
_normal, _exponential = stats.norm.pdf, stats.expon.pdf

INFORMATION = {
    linear: np.log(5) / 2,
    weak_linear: np.log(1 + 0.35**2) / 2,
    sharp_linear: np.log(401) / 2,
    lognormal: np.log(5) / 2,
    skewed_noise: _information(_exponential(_Y - _Z), _STEP),
    skew_only: _information(
        expit(4 * _Z) * _exponential(1 + _Y) + expit(-4 * _Z) * _exponential(1 - _Y), _STEP
    ),
    two_modes: _information((_normal(_Y, _Z + 2, 0.3) + _normal(-_Y, _Z + 2, 0.3)) / 2, _STEP),
    counts: _information(stats.poisson.pmf(np.arange(300), np.exp(0.5 + 0.7 * _Z))),
    logistic: _of_classes(expit(2 * _Z)),
    half_space: np.log(2),
    rare_class: _of_classes(stats.norm.cdf((_Z - 1.9) / 0.3)),
    parity: np.log(2),
    twelve_sectors: np.log(12),
    two_targets: np.log(5),
    shared_noise: np.log(1 + 4.25) / 2,
    coin_flips: 0.0,
}
