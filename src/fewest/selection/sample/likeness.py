"""How far columns follow one another, whatever the target is."""

import numpy as np

from fewest.selection.sample.binning import Binned, Floats

_N_PROBES = 3


def rank_correlations(columns: Binned, column: int) -> Floats:
    """Every column's squared rank correlation with `column`; zero where either has no order."""
    ranks = columns.quantiles - 0.5
    spreads = (ranks * ranks * columns.counts).sum(axis=1).clip(1e-9)
    products = (columns.sums(ranks[column, columns.codes[column]]) * ranks).sum(axis=1)
    has_order = columns.ordered | (columns.n_levels == 2)
    return products**2 / (spreads * spreads[column]) * has_order * has_order[column]


def share_recovered(columns: Binned, column: int) -> Floats:
    """The share of `column`'s variation that each column's bins recover, beyond chance."""
    probes = (columns.quantiles[column] - 0.5)[None]
    if not columns.ordered[column]:
        probes = np.random.default_rng(0).normal(size=(_N_PROBES, probes.shape[1]))
    recovered, total = np.zeros(len(columns)), 1e-9
    for probe in probes[:, columns.codes[column]]:
        centred = probe - probe.mean()
        recovered += (columns.sums(centred) ** 2 / columns.counts.clip(1)).sum(axis=1)
        total += centred @ centred
    spare_rows = columns.n_rows - columns.n_levels
    lost = (1 - recovered / total) * (columns.n_rows - 1) / spare_rows.clip(1)
    return np.where(2 * spare_rows > columns.n_rows, 1 - lost, 0)
