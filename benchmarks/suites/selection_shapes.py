"""More tables whose smallest sufficient set is known, of shapes that the main suite lacks.

Each task maps (rng, n_rows) to X, y and the number of leading columns that form the true set.
"""

import numpy as np
import pandas as pd
from sklearn.datasets import make_regression


def flipped(rng, labels, share=0.1):
    return labels.astype(bool) ^ (rng.random(len(labels)) < share)


def coin(rng, logit):
    return rng.random(len(logit)) < 1 / (1 + np.exp(-logit))


def xor4(rng, n):
    X = rng.integers(0, 2, (n, 100))
    return X, flipped(rng, X[:, :4].sum(axis=1) % 2), 4


def signs4(rng, n):
    X = rng.normal(size=(n, 100))
    return X, flipped(rng, X[:, :4].prod(axis=1) > 0), 4


def product3(rng, n):
    X = rng.normal(size=(n, 60))
    return X, X[:, :3].prod(axis=1) + 0.5 * rng.normal(size=n), 3


def checkerboard(rng, n):
    X = rng.random((n, 50))
    return X, flipped(rng, (4 * X[:, :2]).astype(int).sum(axis=1) % 2), 2


def sum_modulo_five(rng, n):
    X = rng.integers(0, 5, (n, 40))
    y = np.where(rng.random(n) < 0.2, rng.integers(0, 5, n), X[:, :3].sum(axis=1) % 5)
    return np.array([rng.permutation(list("abcde"))[column] for column in X.T]).T, y, 3


def latin_square(rng, n):
    X = rng.integers(0, 12, (n, 30))
    effects = rng.normal(size=12)[(rng.permutation(12)[X[:, 0]] + X[:, 1]) % 12]
    return X.astype(str), effects + rng.normal(size=n), 2


def xor_behind_a_slope(rng, n):
    X = rng.normal(size=(n, 80))
    return X, 5 * X[:, 0] + (X[:, 1:4].prod(axis=1) > 0) + 0.5 * rng.normal(size=n), 4


def xor_behind_odds(rng, n):
    X = rng.normal(size=(n, 60))
    return X, coin(rng, 3 * X[:, 0] + 1.2 * np.sign(X[:, 1:4].prod(axis=1))), 4


def two_xors(rng, n):
    X = rng.integers(0, 2, (n, 60))
    return X, X[:, :2].sum(axis=1) % 2 + X[:, 2:5].sum(axis=1) % 2 + rng.normal(0, 0.5, n), 5


def multiplexer(rng, n):
    X = rng.integers(0, 2, (n, 50))
    return X, flipped(rng, X[np.arange(n), 3 + X[:, :3] @ [1, 2, 4]], 0.05), 11


def fading_slopes(rng, n):
    X = rng.normal(size=(n, 100))
    return X, X[:, :10] @ np.linspace(1, 0.3, 10) + rng.normal(size=n), 10


def chained(rng, n):
    """Each column has a correlation of 0.8 with the next; every twelfth matters."""
    X = rng.normal(size=(n, 60))
    for column in range(1, 60):
        X[:, column] = 0.8 * X[:, column - 1] + 0.6 * X[:, column]
    X = X[:, np.argsort(np.arange(60) % 12 != 5, kind="stable")]
    return X, coin(rng, X[:, :5] @ [1.2, -1, 1, -0.8, 0.8]), 5


def noisy_copies(rng, n):
    X = rng.normal(size=(n, 40))
    X[:, 3:12] = np.tile(X[:, :3], 3) + 0.4 * X[:, 3:12]
    return X, 2 * np.sin(2 * X[:, 0]) + abs(X[:, 1]) * 2 + X[:, 2] + 0.7 * rng.normal(size=n), 3


def decoy(rng, n):
    """The best single column is a noisy sum of the true ones."""
    X = rng.normal(size=(n, 30))
    X[:, 3] = X[:, :3].sum(axis=1) + X[:, 3]
    return X, coin(rng, 1.5 * X[:, :3].sum(axis=1)), 3


def suppressor(rng, n):
    X = rng.normal(size=(n, 50))
    signal = 0.4 * X[:, 0]
    X[:, 0] = signal + X[:, 1]
    return X, coin(rng, 5 * signal), 2


def eight_classes(rng, n):
    X = rng.normal(size=(n, 50))
    return X, (X[:, :4] @ rng.normal(0, 1.5, (4, 8)) + rng.gumbel(size=(n, 8))).argmax(axis=1), 4


def heavy_tails(rng, n):
    X = rng.lognormal(size=(n, 50))
    return X, np.exp(np.log(X[:, :4]).sum(axis=1) / 2 + 0.5 * rng.normal(size=n)), 4


def rare_flags(rng, n):
    X = (rng.random((n, 300)) < 0.03).astype(int)
    return X, coin(rng, 4 * X[:, :6].sum(axis=1) - 3), 6


def three_targets(rng, n):
    X = rng.normal(size=(n, 50))
    y = np.column_stack([100 * X[:, 0], X[:, 1] * X[:, 2], np.sin(2 * X[:, 3])])
    return X, y + rng.normal(size=(n, 3)) * [50, 0.5, 0.5], 4


def ratings(rng, n):
    X = rng.normal(size=(n, 50))
    return X, np.rint(X[:, :5] @ [1.5, 1, 1, 0.7, 0.5] + rng.normal(0, 1.5, n)).astype(int), 5


def parity_of_digits(rng, n):
    X = rng.integers(0, 10, (n, 50))
    return X, flipped(rng, X[:, :3].sum(axis=1) % 2), 3


def wave_among_slopes(rng, n):
    X = rng.normal(size=(n, 60))
    return X, X[:, :10].sum(axis=1) + 1.2 * np.sin(3 * X[:, 10]) + rng.normal(size=n), 11


def few_rows(rng, n):
    X = rng.normal(size=(n // 10, 50))
    return X, X[:, 0] + X[:, 1] > 0, 2


def many_columns(rng, n):
    X = rng.normal(size=(n // 8, 1000))
    return X, X[:, :4].sum(axis=1) + rng.normal(size=len(X)), 4


def narrow_parity(rng, n):
    X = rng.integers(0, 2, (n // 2, 10))
    return X, flipped(rng, X[:, :6].sum(axis=1) % 2, 0.05), 6


def mistyped_target(rng, n):
    X = rng.normal(size=(n // 10, 20))
    return X, np.append(999_999, (X[:, 0] + X[:, 1] + rng.normal(size=len(X)))[1:]), 2


def cauchy_noise(rng, n):
    X = rng.normal(size=(n // 2, 20))
    return X, X[:, 0] + X[:, 1] + rng.standard_cauchy(len(X)), 2


def exact_and_short(rng, n):
    return *make_regression(60, 30, shuffle=False, random_state=rng.integers(2**31)), 10


def exact_and_wide(rng, n):
    return *make_regression(100, 200, shuffle=False, random_state=rng.integers(2**31)), 10


def store_codes(rng, n):
    X, stores = rng.normal(size=(n, 10)), rng.integers(0, 300, n)
    X[:, 1] = stores
    return X, rng.normal(size=300)[stores] + 0.4 * X[:, 0] + 0.5 * rng.normal(size=n), 2


def copied_noise(rng, n):
    rows = rng.integers(0, n // 4, n)
    return rng.normal(size=(n // 4, 30))[rows], rng.integers(0, 2, n // 4)[rows], 0


def skewed_noise(rng, n):
    X = pd.DataFrame(
        rng.lognormal(size=(n, 40)) * (rng.random((n, 40)) < np.geomspace(0.005, 1, 40))
    )
    X[40] = rng.integers(0, 300, n).astype(str)
    return X, rng.lognormal(0, 1.5, n), 0


def rare_noise(rng, n):
    return rng.poisson(np.geomspace(0.01, 5, 60), (n, 60)), rng.random(n) < 0.02, 0


SHAPES = [
    xor4, signs4, product3, checkerboard, sum_modulo_five, latin_square, xor_behind_a_slope,
    xor_behind_odds, two_xors, multiplexer, fading_slopes, chained, noisy_copies, decoy,
    suppressor, eight_classes, heavy_tails, rare_flags, three_targets, few_rows, many_columns,
    narrow_parity, ratings, parity_of_digits, wave_among_slopes, copied_noise, skewed_noise,
    rare_noise, mistyped_target, cauchy_noise, exact_and_short, exact_and_wide, store_codes,
]  # fmt: skip


def draw_shape(task, seed, n_rows=2000):
    """X with its columns shuffled, y, and the names of the true set."""
    rng = np.random.default_rng(seed)
    X, y, size = task(rng, n_rows)
    X = pd.DataFrame(X).add_prefix("x")
    return X.iloc[:, rng.permutation(X.shape[1])], y, set(X.columns[:size])
