"""Slow, obvious twins of the selection kernels."""

from itertools import combinations

import numpy as np


def g_statistic(cells, labels):
    """The likelihood-ratio test of independence."""
    total = 0.0
    for cell in set(cells):
        for label in set(labels):
            seen = np.sum((cells == cell) & (labels == label))
            expected = np.sum(cells == cell) * np.mean(labels == label)
            total += 2 * seen * np.log(seen / expected) if seen else 0
    return total


def parity_strengths(flags, owners, n_high, order):
    """The two-sample statistic of every set of bits from different columns."""
    strengths, slack = {}, 1 / n_high + 1 / (flags.shape[1] - n_high)
    for members in combinations(range(len(flags)), order):
        if len(set(owners[list(members)])) == order:
            odd = flags[list(members)].sum(axis=0) % 2
            gap = odd[:n_high].mean() - odd[n_high:].mean()
            strengths[members] = gap**2 / (odd.var() + slack)
    return strengths


def nearest(known, query, count):
    return sorted(range(len(known)), key=lambda row: np.sum((known[row] - query) ** 2))[:count]
