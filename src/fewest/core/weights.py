"""Sample weights, as samples of the rows need them."""

import numpy as np
from numpy.typing import NDArray

_EVEN_SHARE = 0.1
_LIGHTEST = 1e-30  # In single precision, lighter rows would round to nothing.


def relative_to(weights: NDArray[np.float64], heaviest: float) -> NDArray[np.float64]:
    """Positive weights on a scale at which their sums and squares stay in range."""
    return np.maximum(weights / heaviest, _LIGHTEST)


def claims_to_be_drawn(weights: NDArray[np.float64], mean: float) -> NDArray[np.float64]:
    """Each row's chance, relative to an even draw.

    It follows the weight, but for a share that keeps light classes, groups and periods in view.
    """
    return (1 - _EVEN_SHARE) * (weights / mean) + _EVEN_SHARE


def draw_by_weight(
    weights: NDArray[np.floating], size: int, rng: np.random.Generator
) -> NDArray[np.float64]:
    """The number of rows that each stands for, which is 0 for all but `size` of them.

    This is priority sampling: a row's chance goes with its weight, until it is certain.
    """
    if size >= len(weights):
        return np.ones(len(weights))
    priorities = weights / (1 - rng.random(len(weights)))
    threshold = np.partition(priorities, -size - 1)[-size - 1]
    is_certain = weights > threshold
    is_lucky = (priorities > threshold) & ~is_certain
    # The lucky rows share equally the weight of all those that were not certain.
    share = weights[~is_certain].sum() / max(1, np.count_nonzero(is_lucky))
    return np.divide(share, weights, out=is_certain.astype(float), where=is_lucky)
