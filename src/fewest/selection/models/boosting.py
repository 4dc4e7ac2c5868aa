"""Gradient-boosted trees that split only where the gain beats noise."""

from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewest.data.splits import Rows, Split
from fewest.selection.binning import Floats
from fewest.selection.models import trees
from fewest.selection.models.linear import Fit
from fewest.selection.models.rounds import Ensemble, add_trees
from fewest.selection.problem import Outcome, Problem

_CHECKPOINTS = (4, 8, 14, 22, 32, 45, 64, 90)  # the numbers of trees that are settings
_MAX_DRAWN = 1500  # features that one tree sees
_SETTLED = 0.01  # a fit ends once a checkpoint gains less than this share of its error


class _Pace(NamedTuple):
    """How fast a kind of target is learnt, and from how little."""

    rate: float
    longest_step: float
    ridge: float
    least_hessian: float
    least_gain: float  # as a share of what chance would gain


_NUMBERS = _Pace(0.3, np.inf, 3.0, 3.0, 1.0)
# A long step in the log odds overshoots, and it takes a hundred trees to undo that.
_TWO_CLASSES = _Pace(0.4, 0.6, 0.5, 0.05, 0.9)
_MANY_CLASSES = _Pace(0.5, 0.55, 0.3, 0.3, 0.35)


def boost(
    problem: Problem, features: Rows, outcome: Outcome, split: Split, last: int | None
) -> Fit:
    """Grow up to the setting `last` or, if that is None, until the test rows gain no more."""
    (train, test), weights = split, problem.weights
    is_binary = len(outcome.values) == 1
    pace = (_TWO_CLASSES if is_binary else _MANY_CLASSES) if outcome.is_classes else _NUMBERS
    mean, n_rows = outcome.mean(weights, train).astype(np.float32), len(train) + len(test)
    model = Ensemble(
        expected=np.tile(mean, n_rows),
        truth=outcome.values.take(train, axis=1),
        weights=weights[train],
        is_classes=outcome.is_classes,
        rate=pace.rate,
        longest_step=pace.longest_step,
        sketch=np.empty((trees.CHANNELS, n_rows), dtype=np.float32),
        steps=np.empty((2, 2**trees.MAX_DEPTH), dtype=np.float32),
    )
    contrasts, draws = _contrasts(len(mean)), _draws(len(features))
    grower = _grower(problem, features, split, pace, draws.shape[1])
    truth, unseen = outcome.values[:, test], model.expected[:, len(train) :]
    predictions, gains, errors = [], [], []
    for start, stop in pairwise((0, *_CHECKPOINTS[: None if last is None else last + 1])):
        add_trees(model, grower, contrasts[start:stop], draws[start:stop])
        predictions.append(unseen - mean)
        gains.append(grower.gains.copy())
        errors.append(((truth - unseen) ** 2).sum(axis=0) @ weights[test])
        if last is None and len(errors) > 2 and errors[-1] >= (1 - _SETTLED) * min(errors[:-1]):
            break
    reached = np.arange(len(_CHECKPOINTS)).clip(max=len(errors) - 1)
    return Fit(np.array(predictions)[reached], np.array(gains)[reached])


@lru_cache(8)
def _contrasts(n_outputs: int) -> Floats:
    """For each tree, the weighted sums of the outputs on which it splits."""
    shape = (_CHECKPOINTS[-1], trees.CHANNELS - 1, n_outputs)
    if n_outputs == 1:
        return np.tile(np.eye(*shape[1:], dtype=np.float32), (shape[0], 1, 1))
    return np.random.default_rng(0).standard_normal(shape, dtype=np.float32)


@lru_cache(32)
def _draws(n_features: int) -> NDArray[np.uint32]:
    """For each tree, the features that it sees. Drawing spreads the gain over more of them."""
    rng, n_drawn = np.random.default_rng(0), min(n_features, 12 + n_features // 4, _MAX_DRAWN)
    draws = [rng.choice(n_features, n_drawn, replace=False) for _ in range(_CHECKPOINTS[-1])]
    return np.sort(draws).astype(np.uint32)


def _grower(
    problem: Problem, features: Rows, split: Split, pace: _Pace, n_drawn: int
) -> trees.Grower:
    binned, rows, n_train = problem.features, np.concatenate(split), len(split[0])
    first_bin = np.append(0, binned.n_bins[features].cumsum())
    n_bins, n_rows = first_bin[-1], len(rows)
    codes = binned.codes[features].take(rows, axis=1)
    # The best of m useless cuts gains a little under 2 log m variances.
    by_chance = max(1.0, 2 * np.log(max(1, (binned.n_levels[features] - 1).mean() * n_drawn)) - 3)
    return trees.Grower(
        bins=np.add(codes.T, first_bin[:-1].astype(np.uint32), order="C"),
        first_bin=first_bin,
        ordered=binned.ordered[features],
        drawn=np.zeros(n_drawn, dtype=np.uint32),
        n_train=n_train,
        ridge=pace.ridge,
        least_hessian=pace.least_hessian,
        least_gain=by_chance * pace.least_gain,
        gains=np.zeros(len(features)),
        leaves=np.zeros(n_rows, dtype=np.uint32),
        rows=np.zeros((2, n_rows), dtype=np.uint32),
        stats=np.zeros((n_train, trees.CHANNELS)),
        histograms=np.empty((trees.MAX_DEPTH + 2, n_bins * trees.CHANNELS)),
        nodes=np.zeros((trees.MAX_DEPTH + 2, 5), dtype=np.intp),
        order=np.arange(n_bins, dtype=np.uint32),
        keys=np.zeros(n_bins),
        goes_left=np.zeros(n_bins, dtype=np.uint8),
    )
