"""Kernels for the rounds of boosting: take gradients, grow a tree, and move the predictions.

All the classes share one tree, whose splits are chosen on a few random contrasts of them. Class
shares are kept as such and multiplied by each leaf's odds, which spares an exponential per cell.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewest.core.jit import float_kernel
from fewest.selection.binning import Floats
from fewest.selection.models.trees import CHANNELS, Grower, grow_tree

_LEAST_SHARE = np.float32(1e-7)  # so that a class can always recover, and no float underflows
_ONE = np.float32(1)


class Ensemble(NamedTuple):
    """A boosted model, as its predictions for the training rows and then the test rows."""

    expected: Floats  # (n_outputs, n_rows)
    truth: Floats  # (n_outputs, n_train)
    weights: Floats  # (n_train,)
    is_classes: bool
    rate: float
    longest_step: float
    sketch: Floats  # (CHANNELS, n_rows), working space
    steps: Floats  # (2, most leaves), working space


@float_kernel
def add_trees(
    model: Ensemble, grower: Grower, contrasts: Floats, draws: NDArray[np.uint32]
) -> None:
    """Add a tree for each of `contrasts`, of shape (n_trees, CHANNELS - 1, n_outputs)."""
    for tree in range(len(contrasts)):
        for place in range(len(grower.drawn)):
            grower.drawn[place] = draws[tree, place]
        variance = _set_stats(model, contrasts[tree], grower.stats)
        n_leaves = grow_tree(grower, variance)
        for output in range(len(model.expected)):
            _find_steps(model, grower, output, n_leaves)
            _move(model, grower, output)
        if len(model.expected) > 1:
            _normalise(model.expected, model.sketch[0])


@float_kernel
def _set_stats(model: Ensemble, contrasts: Floats, stats: Floats) -> float:
    """Store each training row's Hessian and contrasts of gradients; return their variance."""
    n_train, sketch, is_classes = len(model.weights), model.sketch, model.is_classes
    hessians, first, second, third = sketch[0], sketch[1], sketch[2], sketch[3]
    for row in range(n_train):
        hessians[row] = first[row] = second[row] = third[row] = 0
    for output in range(len(model.truth)):
        truth, expected = model.truth[output], model.expected[output]
        a, b, c = contrasts[0, output], contrasts[1, output], contrasts[2, output]
        for row in range(n_train):
            hessians[row] += expected[row] * (_ONE - expected[row]) if is_classes else _ONE
        for row in range(n_train):
            error = truth[row] - expected[row]
            first[row] += a * error
            second[row] += b * error
            third[row] += c * error
    squares, total = 0.0, 1e-12
    for row in range(n_train):
        for channel in range(CHANNELS):
            stats[row, channel] = model.weights[row] * sketch[channel, row]
        total += stats[row, 0]
        squares += stats[row, 1] ** 2 + stats[row, 2] ** 2 + stats[row, 3] ** 2
    return squares / total


@float_kernel
def _find_steps(model: Ensemble, grower: Grower, output: int, n_leaves: int) -> None:
    """Put each leaf's damped Newton step in `steps[0]`: an amount, or for classes a factor."""
    steps, hessians, is_classes = model.steps[0], model.steps[1], model.is_classes
    truth, expected, weights = model.truth[output], model.expected[output], model.weights
    for leaf in range(n_leaves):
        steps[leaf], hessians[leaf] = 0, grower.ridge
    for row in range(len(weights)):
        leaf, share = grower.leaves[row], expected[row]
        steps[leaf] += weights[row] * (truth[row] - share)
        hessians[leaf] += weights[row] * (share * (_ONE - share) if is_classes else _ONE)
    for leaf in range(n_leaves):
        step = min(
            max(model.rate * steps[leaf] / hessians[leaf], -model.longest_step), model.longest_step
        )
        steps[leaf] = math.exp(np.float32(step)) if is_classes else step


@float_kernel
def _move(model: Ensemble, grower: Grower, output: int) -> None:
    expected, steps, leaves = model.expected[output], model.steps[0], grower.leaves
    if not model.is_classes:
        for row in range(len(leaves)):
            expected[row] += steps[leaves[row]]
    elif len(model.expected) > 1:
        for row in range(len(leaves)):
            expected[row] *= steps[leaves[row]]
    else:
        for row in range(len(leaves)):
            raised = max(expected[row], _LEAST_SHARE) * steps[leaves[row]]
            expected[row] = raised / (raised + max(_ONE - expected[row], _LEAST_SHARE))


@float_kernel
def _normalise(shares: Floats, totals: Floats) -> None:
    for row in range(len(totals)):
        totals[row] = 0
    for output in range(len(shares)):
        for row in range(len(totals)):
            totals[row] += shares[output, row]
    for output in range(len(shares)):
        for row in range(len(totals)):
            shares[output, row] = max(shares[output, row] / totals[row], _LEAST_SHARE)
