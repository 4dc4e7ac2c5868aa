"""Draw rows at random, by their weight."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewest.core.errors import InputError
from fewest.data.splits import Rows
from fewest.data.target import Target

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


def seed_of(random_state: Any) -> int:
    """Read `random_state` as scikit-learn does."""
    if isinstance(random_state, Integral) and int(random_state) >= 0:
        return int(random_state)
    if random_state is None or isinstance(
        random_state, np.random.RandomState | np.random.Generator
    ):
        return int(np.random.default_rng(random_state).integers(2**31))
    raise InputError(f"random_state is {random_state!r}; give a whole number from 0 up, or None.")


@dataclass(frozen=True)
class Sample:
    """Rows in the table's order, each weighted by the number of rows that it stands for."""

    rows: Rows
    weights: NDArray[np.float64]


def stratified_sample(
    target: Target, weights: NDArray[np.floating], size: int, seed: int
) -> Sample:
    """About `size` of the rows: small classes and heavy rows get more than their share."""
    strata = np.zeros(len(weights), np.intp) if target.classes is None else target.values
    counts = np.bincount(strata)
    at_least = np.minimum(size // (2 * np.count_nonzero(counts)), counts)
    is_favoured = at_least > counts * (size / len(weights))
    share = (size - at_least[is_favoured].sum()) / counts[~is_favoured].sum()
    wanted = np.maximum(at_least, np.rint(counts * share).astype(np.intp))
    rng, stands_for = np.random.default_rng(seed), np.zeros(len(weights))
    for stratum in np.flatnonzero(wanted):
        rows = np.flatnonzero(strata == stratum)
        stands_for[rows] = draw_by_weight(weights[rows], wanted[stratum], rng)
    drawn = np.flatnonzero(stands_for)
    return Sample(drawn, stands_for[drawn])
