"""The judge for clusters. After whitening, a column that others span adds exactly nothing."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fewest.core.jit import float_kernel
from fewest.core.splits import Split
from fewest.selection.binning import Binned, Floats
from fewest.selection.judges.model import Forecast, features, n_features
from fewest.selection.trial import Outcome

_MAX_FEATURES = 100
_MAX_DIMENSIONS = 24
_MAX_PAIRS = 30_000_000  # of a test row and a training row, in one fold
_FAINT = 0.003  # directions of less variance fade out instead of being blown up
_REACHES = (5, 10, 20)  # neighbours, whose votes fall to nothing at the last


@dataclass(frozen=True)
class Neighbours:
    points: NDArray[np.float32]  # (n_dimensions, n_rows)

    def forecast(self, outcome: Outcome, weights: Floats, split: Split) -> Forecast:
        train, test = split
        # Shuffled, because ties go to the first row and the table may be sorted by its target.
        known = np.random.default_rng(0).permutation(train)[: max(2000, _MAX_PAIRS // len(test))]
        nearest = np.zeros((len(test), min(_REACHES[-1], len(known))), dtype=np.intp)
        _find_nearest(self.points.take(known, axis=1), self.points.T[test].copy("C"), nearest)
        voters = known[nearest]
        strengths = weights[voters]
        votes, prior = outcome.values[:, voters] * strengths, outcome.mean(weights, train)
        predictions = []
        for reach in _REACHES:
            say = (1 - np.arange(nearest.shape[1], dtype=np.float32) / reach).clip(0)
            predictions.append((votes @ say + 0.1 * prior) / (strengths @ say + 0.1))
        return Forecast(predictions)


def neighbours(columns: Binned, _: Outcome) -> Neighbours | None:
    """None if the columns span too many dimensions for distances to mean much."""
    if n_features(columns) > _MAX_FEATURES:
        return None
    plain = features(columns)
    centred = plain - plain.mean(axis=1, keepdims=True, dtype=np.float64)
    variances, directions = np.linalg.eigh(centred @ centred.T / columns.n_rows)
    spanned = variances > _FAINT / 100
    if not 0 < np.count_nonzero(spanned) <= _MAX_DIMENSIONS:
        return None
    whitening = directions[:, spanned] / np.sqrt(variances[spanned] + _FAINT)
    return Neighbours((whitening.T @ centred).astype(np.float32))


@float_kernel
def _find_nearest(known: Floats, queries: Floats, nearest: NDArray[np.intp]) -> None:
    """Fill `nearest` with each query's nearest columns of `known`, the nearest first."""
    n_known, last = known.shape[1], nearest.shape[1] - 1
    distances, least = np.empty(n_known, np.float32), np.empty(last + 1, np.float32)
    for query in range(len(queries)):
        for row in range(n_known):
            distances[row] = 0
        for dimension in range(len(known)):
            coordinates, origin = known[dimension], queries[query, dimension]
            for row in range(n_known):
                distances[row] += (coordinates[row] - origin) * (coordinates[row] - origin)
        found, bound = nearest[query], np.float32(np.inf)
        for place in range(last + 1):
            least[place] = bound
        for row in range(n_known):
            if distances[row] < bound:
                place = last
                while place > 0 and least[place - 1] > distances[row]:
                    least[place], found[place] = least[place - 1], found[place - 1]
                    place -= 1
                least[place], found[place] = distances[row], row
                bound = least[last]
