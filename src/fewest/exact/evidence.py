"""How a set fits the rows as they were given, copies included."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from fewest.core.bitsets import Bits, lowest_bit, popcount
from fewest.core.jit import lean_kernel
from fewest.exact.merged import Merged
from fewest.exact.rows import Pairs, Rows, difference, group_leaders

Positions = NDArray[np.intp]
Counts = NDArray[np.int64]


@dataclass(frozen=True)
class Fit:
    """Counts of given rows.

    Attributes
    ----------
    contradictory : int
        Equal in every column to a row with another label.
    memorised : int
        Alone in their group under the set.
    errors : int
        Not of their group's majority label under the set.
    """

    contradictory: int
    memorised: int
    errors: int


def fit_of(merged: Merged, columns: Bits | None) -> Fit:
    """The counts for the given rows; without a set, only the contradictory ones."""
    contradictory = int(np.count_nonzero(merged.distinct.labels[merged.places] < 0))
    if columns is None:
        return Fit(contradictory, 0, 0)
    groups = merged.firsts[group_leaders(merged.distinct, columns)][merged.places]
    fit = fit_of_groups(groups, merged.labels, np.ones_like(groups))
    return replace(fit, contradictory=contradictory)


def fit_of_groups(groups: Positions, labels: Counts, counts: Counts) -> Fit:
    """The counts for rows that name their group's first row, and stand for `counts` rows each.

    Every row in a group of mixed labels is taken as contradictory, as it is if the set determines.
    """
    sizes, mixed = np.zeros_like(counts), np.zeros(len(groups), dtype=bool)
    _measure_groups(groups, labels, counts, sizes, mixed)
    memorised = int(np.count_nonzero(sizes == 1))
    if not mixed.any():
        return Fit(0, memorised, 0)
    rows, n_labels = np.flatnonzero(mixed[groups]), labels.max() + 1
    cells, places = np.unique(groups[rows] * n_labels + labels[rows], return_inverse=True)
    sizes = np.bincount(places, counts[rows])
    majorities = np.maximum.reduceat(sizes, np.flatnonzero(np.diff(cells // n_labels, prepend=-1)))
    return Fit(int(sizes.sum()), memorised, int(sizes.sum() - majorities.sum()))


@lean_kernel
def _measure_groups(
    groups: Positions, labels: Counts, counts: Counts, sizes: Counts, mixed: NDArray[np.bool_]
) -> None:
    for row in range(len(groups)):
        leader = np.uint64(groups[row])
        sizes[leader] += counts[row]
        mixed[leader] |= labels[row] != labels[leader]


def witnesses_among(rows: Rows, pairs: Pairs, columns: Bits) -> dict[int, list[int]]:
    """For each of `columns` that is alone in separating one of the pairs, the first such pair."""
    places = np.full(64 * len(columns), -1)
    _find_witnesses(rows.planes, pairs, columns, places)
    (found,) = (places >= 0).nonzero()
    return dict(zip(found.tolist(), pairs[places[found]].tolist(), strict=True))


@lean_kernel
def _find_witnesses(planes: Bits, pairs: Pairs, columns: Bits, places: NDArray[np.int64]) -> None:
    for place in range(len(pairs)):
        n_separating, column, word = 0, 0, 0
        while n_separating < 2 and word < len(columns):
            bits = columns[word] & difference(planes, word, pairs[place, 0], pairs[place, 1])
            if bits:
                n_separating, column = n_separating + popcount(bits), 64 * word + lowest_bit(bits)
            word += 1
        if n_separating == 1 and places[column] < 0:
            places[column] = place
