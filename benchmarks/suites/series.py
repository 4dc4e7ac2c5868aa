"""Series that depend on their own past alone. Each maps (rng, n_rows, n) to n columns."""

import numpy as np

N_CITIES = 20


def random_walks(rng, n_rows, n):
    return rng.normal(size=(n_rows, n)).cumsum(axis=0)


def rolling_sums(rng, n_rows, n):
    """As overlapping 21-day returns are."""
    totals = random_walks(rng, n_rows + 21, n)
    return totals[21:] - totals[:-21]


def panel_by_city(rng, n_rows, n):
    cities = [
        random_walks(rng, n_rows // N_CITIES, n) + rng.normal(0, 5, n) for _ in range(N_CITIES)
    ]
    return np.concatenate(cities)


def panel_by_month(rng, n_rows, n):
    return panel_by_city(rng, n_rows, n).reshape(N_CITIES, -1, n).transpose(1, 0, 2).reshape(-1, n)


SERIES = [random_walks, rolling_sums, panel_by_city, panel_by_month]


def draw_series(kind, seed, n_rows=600):
    """Ten series as X, and an eleventh that is unrelated to them."""
    columns = kind(np.random.default_rng(seed), n_rows, 11)
    return columns[:, :10], columns[:, 10]
