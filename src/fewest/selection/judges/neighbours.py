"""The judge for clusters. After whitening, a column that others span adds exactly nothing."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fewest.core.jit import float_kernel
from fewest.data.splits import Rows, Split
from fewest.selection.judges.model import Forecast, features, n_features
from fewest.selection.sample.binning import Binned, Floats
from fewest.selection.sample.trial import Outcome

_MAX_FEATURES = 100
_MAX_DIMENSIONS = 24
_MAX_PAIRS = 30_000_000  # of a test row and a training row, in one fold
_FAINT = 0.003  # directions of less variance fade out instead of being blown up
# The weights of the neighbours' votes, which fall to nothing at the 5th, 10th or 20th.
_SAY = (1 - np.arange(20) / [[5], [10], [20]]).clip(0).astype(np.float32)
_LANES = 64


@dataclass(frozen=True)
class Neighbours:
    points: NDArray[np.float32]  # (n_dimensions, n_rows)

    def forecast(self, outcome: Outcome, weights: Floats, split: Split) -> Forecast:
        train, test = split
        # Shuffled, because ties go to the first row and the table may be sorted by its target.
        known = np.random.default_rng(0).permutation(train)[: max(2000, _MAX_PAIRS // len(test))]
        points, queries = self.points.take(known, axis=1), self.points.take(test, axis=1)
        voters = known[find_nearest(points, queries, len(_SAY[0]))]
        say = _SAY[:, : voters.shape[1]] * weights[voters][:, None]  # (n_test, n_reaches, n_voters)
        votes = say @ outcome.by_row.take(voters, axis=0) + 0.1 * outcome.mean(weights, train).T
        return Forecast(list((votes / (say.sum(axis=2, keepdims=True) + 0.1)).transpose(1, 2, 0)))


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


def find_nearest(known: Floats, queries: Floats, count: int) -> Rows:
    """Each query's `count` nearest points of `known`, the nearest first. Points are columns."""
    n_dimensions, n_known = known.shape
    # Whole vectors leave the kernel no ragged ends: dimensions of zeros, and points far away.
    padded = np.zeros((n_dimensions + -n_dimensions % 4, n_known + -n_known % _LANES), np.float32)
    padded[:n_dimensions, :n_known], padded[0, n_known:] = known, 1e15
    origins = np.zeros((queries.shape[1], len(padded)), dtype=np.float32)
    origins[:, :n_dimensions] = queries.T
    nearest = np.zeros((len(origins), min(count, n_known)), dtype=np.intp)
    _fill_nearest(padded, origins, nearest)
    return nearest


@float_kernel
def _fill_nearest(known: Floats, origins: Floats, nearest: Rows) -> None:
    """The points are dealt into lanes, and only the lanes with the nearest minima are read."""
    last = nearest.shape[1] - 1
    distances, least = np.empty(known.shape[1], np.float32), np.empty(last + 1, np.float32)
    minima = np.empty(_LANES, np.float32)
    for query in range(len(origins)):
        _measure(known, origins[query], distances)
        bound, found = _bound(distances, minima, last), nearest[query]
        for place in range(last + 1):
            least[place] = bound
        for lane in range(_LANES):
            for row in range(lane, len(distances) if minima[lane] < bound else 0, _LANES):
                if distances[row] < bound:
                    place = last
                    while place > 0 and least[place - 1] > distances[row]:
                        least[place], found[place] = least[place - 1], found[place - 1]
                        place -= 1
                    least[place], found[place] = distances[row], row
                    bound = least[last]


@float_kernel
def _measure(known: Floats, origin: Floats, distances: Floats) -> None:
    for row in range(len(distances)):
        distances[row] = 0
    for at in range(0, len(known), 4):
        first, second, third, fourth = known[at], known[at + 1], known[at + 2], known[at + 3]
        a, b, c, d = origin[at], origin[at + 1], origin[at + 2], origin[at + 3]
        for row in range(len(distances)):
            w, x, y, z = first[row] - a, second[row] - b, third[row] - c, fourth[row] - d
            distances[row] += w * w + x * x + y * y + z * z


@float_kernel
def _bound(distances: Floats, minima: Floats, n_nearer: int) -> np.float32:
    """Fill in each lane's minimum, and return a distance that over `n_nearer` of them are under."""
    for lane in range(len(minima)):
        minima[lane] = np.inf
    for start in range(0, len(distances), _LANES):
        dealt = distances[start:]
        for lane in range(len(minima)):
            minima[lane] = dealt[lane] if dealt[lane] < minima[lane] else minima[lane]
    bound = np.float32(0)
    for candidate in minima:
        rank = np.int32(0)
        for lane in range(len(minima)):
            rank = np.int32(rank + (minima[lane] < candidate))
        bound = max(bound, candidate if rank <= n_nearer else np.float32(0))
    return bound * np.float32(1.0001) + np.float32(1e-30)
