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


def forward_selection(X, y, weights, n_steps):
    """The columns in their order of entry into a weighted least-squares fit."""

    def error(columns):
        design = np.column_stack([np.ones(len(y)), X[:, columns]]) * np.sqrt(weights)[:, None]
        return np.linalg.lstsq(design, y * np.sqrt(weights))[1][0]

    entered = []
    for _ in range(n_steps):
        others = set(range(X.shape[1])).difference(entered)
        entered.append(min(others, key=lambda column: error([*entered, column])))
    return entered


def concordance(durations, events, risks, weights):
    """Harrell's C, pair by pair."""
    right = total = 0
    for first, second in np.ndindex(len(risks), len(risks)):
        is_tied = durations[first] == durations[second] and not events[second]
        if events[first] and (durations[first] < durations[second] or is_tied):
            total += weights[first] * weights[second]
            right += (
                weights[first] * weights[second] * (np.sign(risks[first] - risks[second]) + 1) / 2
            )
    return right / total
