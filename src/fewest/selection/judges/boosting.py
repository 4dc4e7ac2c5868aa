"""The judge for any table: gradient-boosted trees that split only where the gain beats noise."""

from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fewest.data.splits import Split
from fewest.selection.judges import trees
from fewest.selection.judges.linear import Linear, curves
from fewest.selection.judges.model import Forecast, squared_errors
from fewest.selection.judges.rounds import Fit, add_trees
from fewest.selection.sample.binning import Binned, Floats
from fewest.selection.sample.trial import Outcome

# The numbers of trees at which test rows are predicted.
_CHECKPOINTS = (2, 4, 7, 11, 16, 23, 32, 45, 64, 90, 128)
_SETTLED = 0.002  # a fit ends once a checkpoint gains less than this share of its loss


class _Pace(NamedTuple):
    """How fast a kind of target is learnt, and from how little."""

    rate: float
    longest_step: float
    ridge: float
    least_hessian: float
    least_gain: float  # as a share of what luck would gain
    settled: float  # a fit also ends on gaining less than this share of all that it has gained
    patience: int = 1  # checkpoints over which that gain is taken

    def is_settled(self, losses: list[float], blank_loss: float) -> bool:
        if len(losses) < self.patience + 2:
            return False
        loss, earlier = min(losses[-self.patience :]), min(losses[: -self.patience])
        worthwhile = max(_SETTLED * loss, self.settled * (blank_loss - loss))
        return earlier - loss < worthwhile or loss < 2e-4 * blank_loss


# An interaction is learnt in fits and starts. If a pause ended the fit, a useless column could
# seem to help, merely by moving the pauses.
_NUMBERS = _Pace(0.3, np.inf, 3.0, 3.0, 1.0, 0.0, patience=2)
# A long step in the log odds overshoots, and it takes a hundred trees to undo that.
_TWO_CLASSES = _Pace(0.5, 0.6, 0.5, 0.05, 0.9, 0.01)
_MANY_CLASSES = _Pace(0.5, 0.55, 0.3, 0.3, 0.35, 0.025)


@dataclass(frozen=True)
class Boosting:
    """Trees that start from the mean or, to spare them the smooth part, from a fit of that."""

    columns: Binned
    start: Linear | None = None

    def forecast(self, outcome: Outcome, weights: Floats, split: Split) -> Forecast:
        (train, test), pace = split, _pace(outcome)
        fit = _blank_fit(outcome, weights, split)
        grower = _grower(self.columns, split, pace)
        truth, test_weights = outcome.values[:, test], weights[test]
        unseen = fit.expected[:, len(train) :]
        blank_loss = float(squared_errors(truth, unseen) @ test_weights)
        if self.start is not None:
            fit.expected[:] = self.start.fitted(outcome, weights, split)
        predictions, losses = [], []
        for first, last in pairwise((0, *_CHECKPOINTS)):
            add_trees(fit, grower, _contrasts(len(truth))[first:last])
            predictions.append(unseen.copy())
            losses.append(float(squared_errors(truth, unseen) @ test_weights))
            if pace.is_settled(losses, blank_loss):
                break
        return Forecast(predictions, grower.gains)


def trees_on_curves(columns: Binned, outcome: Outcome) -> Boosting | None:
    """None if there is too much to fit.

    No model may need a least number of columns, or a useless one would pay by unlocking it.
    """
    start = curves(columns, outcome)
    return None if start is None else Boosting(columns, start)


def _pace(outcome: Outcome) -> _Pace:
    if not outcome.is_classes:
        return _NUMBERS
    return _TWO_CLASSES if len(outcome.values) == 1 else _MANY_CLASSES


@cache
def _contrasts(n_outputs: int) -> Floats:
    """For each tree, the weighted sums of the outputs on which it splits."""
    shape = (_CHECKPOINTS[-1], trees.CHANNELS - 1, n_outputs)
    if n_outputs == 1:
        return np.tile(np.eye(*shape[1:], dtype=np.float32), (shape[0], 1, 1))
    return np.random.default_rng(0).standard_normal(shape, dtype=np.float32)


def _blank_fit(outcome: Outcome, weights: Floats, split: Split) -> Fit:
    train, n_rows, pace = split[0], sum(map(len, split)), _pace(outcome)
    return Fit(
        expected=np.tile(outcome.mean(weights, train).astype(np.float32), n_rows),
        truth=outcome.values.take(train, axis=1),
        weights=weights[train],
        is_classes=outcome.is_classes,
        rate=pace.rate,
        longest_step=pace.longest_step,
        sketch=np.empty((trees.CHANNELS, n_rows), dtype=np.float32),
        steps=np.empty((2, 2**trees.MAX_DEPTH), dtype=np.float32),
    )


def _grower(columns: Binned, split: Split, pace: _Pace) -> trees.Grower:
    rows, n_train = np.concatenate(split), len(split[0])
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
        ridge=pace.ridge,
        least_hessian=pace.least_hessian,
        least_gain=luck * pace.least_gain,
        gains=np.zeros(len(columns)),
        leaves=np.zeros(n_rows, dtype=np.uint32),
        rows=np.zeros((2, n_rows), dtype=np.uint32),
        stats=np.zeros((n_train, trees.CHANNELS)),
        histograms=np.zeros((trees.MAX_DEPTH + 2, n_bins * trees.CHANNELS)),
        nodes=np.zeros((trees.MAX_DEPTH + 2, 5), dtype=np.intp),
        order=np.arange(n_bins, dtype=np.uint32),
        keys=np.zeros(n_bins),
        goes_left=np.zeros(n_bins, dtype=np.uint8),
    )
