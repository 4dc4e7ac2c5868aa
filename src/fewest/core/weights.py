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
