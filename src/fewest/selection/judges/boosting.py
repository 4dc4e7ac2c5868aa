"""The judge for any table: gradient-boosted trees that split only where the gain beats noise."""

from dataclasses import dataclass

import numpy as np

from fewest.core.splits import Rows, Split
from fewest.selection.binning import Binned, Floats
from fewest.selection.judges import trees
from fewest.selection.judges.linear import Linear, curves
from fewest.selection.judges.model import Forecast
from fewest.selection.trial import Outcome

# The numbers of trees at which test rows are predicted.
_CHECKPOINTS = (2, 4, 7, 11, 16, 23, 32, 45, 64, 90, 128)
_SETTLED = 0.002  # a fit ends once a checkpoint gains less than this share of its loss
_RATE = 0.3


@dataclass(frozen=True)
class Boosting:
    """Trees that start from the mean or, to spare them the smooth part, from a fit of that."""

    columns: Binned
    start: Linear | None = None

    def forecast(self, outcome: Outcome, weights: Floats, split: Split) -> Forecast:
        train, test = split
        fit = _Fit(self.columns, outcome, weights, split)
        if self.start is not None:
            fit.raw[:] = self.start.sums(outcome, weights, split)
        truth, test_weights = outcome.values[:, test], weights[test]
        predictions, least_loss = [], np.inf
        for n_trees in np.diff(_CHECKPOINTS, prepend=0):
            for _ in range(n_trees):
                fit.add_tree()
            predictions.append(outcome.expected(fit.raw[:, len(train) :]))
            loss = ((truth - predictions[-1]) ** 2).sum(axis=0) @ test_weights
            is_settled = loss > (1 - _SETTLED) * least_loss or loss < 1e-4 * test_weights.sum()
            if is_settled and len(predictions) > 2:
                break
            least_loss = min(least_loss, loss)
        return Forecast(predictions, fit.grower.gains)


def trees_on_curves(columns: Binned, outcome: Outcome) -> Boosting | None:
    """None if there is too much to fit.

    No model may need a least number of columns, or a useless one would pay by unlocking it.
    """
    start = curves(columns, outcome)
    return None if start is None else Boosting(columns, start)


class _Fit:
    """The model so far, as its sums `raw` for the training rows and then the test rows."""

    def __init__(self, columns: Binned, outcome: Outcome, weights: Floats, split: Split) -> None:
        train, rows = split[0], np.concatenate(split)
        self.outcome = outcome
        self.truth, self.weights = outcome.values.take(train, axis=1), weights[train]
        start = outcome.raw(outcome.mean(weights, train))
        self.raw = np.tile(start.astype(np.float32), len(rows))
        self.grower = _grower(columns, rows, len(train), outcome)
        limit = 4.0 if outcome.is_classes else np.inf
        self.steps = np.array([_RATE, self.grower.ridge, limit])
        self.rng = np.random.default_rng(0)

    def add_tree(self) -> None:
        expected = self.outcome.expected(self.raw[:, : len(self.weights)])
        gradients = self.weights * (self.truth - expected)
        hessians = self.weights[None]
        if self.outcome.is_classes:
            hessians = hessians * expected * (1 - expected)
        sketch = gradients
        if len(gradients) > 1:
            # All classes share one tree, whose splits are chosen on a few random contrasts.
            shape = (trees.CHANNELS - 1, len(gradients))
            sketch = self.rng.standard_normal(shape, dtype=np.float32) @ gradients
        variance = trees.set_stats(self.grower.stats, sketch, hessians.sum(axis=0))
        trees.grow_tree(self.grower, variance)
        trees.add_tree(self.grower.leaves, gradients, hessians, self.raw, self.steps)


def _grower(columns: Binned, rows: Rows, n_train: int, outcome: Outcome) -> trees.Grower:
    first_bin = np.append(0, columns.n_bins.cumsum())
    n_bins, n_rows = first_bin[-1], len(rows)
    bins = np.add(columns.codes.T[rows], first_bin[:-1].astype(np.uint32), order="C")
    # The best of m useless cuts gains a little under 2 log m variances.
    luck = max(1.0, 2 * np.log(max(1, (columns.n_levels - 1).sum())) - 3)
    return trees.Grower(
        bins=bins,
        first_bin=first_bin,
        ordered=columns.ordered.copy(),  # a read-only array from a cluster would compile anew
        n_train=n_train,
        ridge=0.5 if outcome.is_classes else 3.0,
        least_hessian=0.05 if outcome.is_classes else 3.0,
        least_gain=luck if len(outcome.values) == 1 else luck / 2,
        gains=np.zeros(len(columns)),
        leaves=np.zeros(n_rows, dtype=np.uint32),
        rows=np.zeros((2, n_rows), dtype=np.uint32),
        stats=np.zeros((n_train, trees.CHANNELS)),
        histograms=np.zeros((trees.MAX_DEPTH + 2, n_bins * trees.CHANNELS)),
        nodes=np.zeros((trees.MAX_DEPTH + 2, 5), dtype=np.intp),
        order=np.arange(n_bins),
        keys=np.zeros(n_bins),
        goes_left=np.zeros(n_bins, dtype=np.uint8),
    )
