"""The judge for one column of few values. The others shrink what only a row or two can show."""

from dataclasses import dataclass

import numpy as np

from fewest.data.splits import Split
from fewest.selection.judges.model import Forecast
from fewest.selection.sample.binning import Binned, Floats, sums_by
from fewest.selection.sample.trial import Outcome

_MAX_LEVELS = 10


@dataclass(frozen=True)
class Lookup:
    """Predicts the mean of the training rows that have the same value."""

    column: Binned

    def forecast(self, outcome: Outcome, weights: Floats, split: Split) -> Forecast:
        train, test = split
        codes, n_bins = self.column.codes[0].astype(np.intp), self.column.n_bins[0]
        totals = sums_by(codes[train], weights[train], n_bins)
        weighted = outcome.values[:, train] * weights[train]
        sums = np.array([sums_by(codes[train], output, n_bins) for output in weighted])
        means = np.tile(outcome.mean(weights, train), n_bins).astype(np.float64)
        np.divide(sums, totals, out=means, where=totals > 0)
        return Forecast([means[:, codes[test]]])


def lookup(columns: Binned, _: Outcome) -> Lookup | None:
    return Lookup(columns) if len(columns) == 1 and columns.n_levels[0] <= _MAX_LEVELS else None
