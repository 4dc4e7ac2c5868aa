"""How a set fits the rows as they were given, copies included."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fewest.core.bitsets import Bits, lowest_bit, popcount
from fewest.core.jit import lean_kernel
from fewest.exact.conflicts import Pairs
from fewest.exact.rows import Rows, difference, group_leaders

Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Merged:
    """The distinct rows, and the way back from them to the given ones."""

    labels: NDArray[np.int64]
    distinct: Rows
    leaders: NDArray[np.intp]

    @cached_property
    def copies(self) -> NDArray[np.intp]:
        """For each given row, the rows that it leads."""
        if len(self.distinct.labels) == len(self.leaders):
            return np.ones_like(self.leaders)
        return np.bincount(self.leaders, minlength=len(self.leaders))

    @cached_property
    def firsts(self) -> NDArray[np.intp]:
        """For each distinct row, its first copy."""
        return (
            self.leaders
            if len(self.distinct.labels) == len(self.leaders)
            else (self.copies > 0).nonzero()[0]
        )

    def differently_labelled(self, row: int, other: int) -> tuple[int, int]:
        """Copies of two clashing distinct rows whose labels differ."""
        first, second = int(self.firsts[row]), int(self.firsts[other])
        if self.labels[first] != self.labels[second]:
            return first, second
        copies = np.isin(self.leaders, (first, second))
        contradicting = int(np.argmax(copies & (self.labels != self.labels[first])))
        return (
            (contradicting, second)
            if self.leaders[contradicting] == first
            else (first, contradicting)
        )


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
    distinct, copies = merged.distinct, merged.copies
    contradictory = int(copies[merged.firsts[distinct.labels < 0]].sum())
    if columns is None:
        return Fit(contradictory, 0, 0)
    groups = group_leaders(distinct, columns)
    alone, mixed = (copies == 1)[merged.firsts], distinct.labels < 0
    _mark_groups(groups, distinct.labels, alone, mixed)
    memorised = int(np.count_nonzero(alone))
    if not mixed.any():
        return Fit(contradictory, memorised, 0)
    group_of_leader = np.zeros(len(merged.leaders), dtype=np.intp)
    group_of_leader[merged.firsts] = groups
    groups = group_of_leader[merged.leaders]
    at_risk = mixed[groups]
    return Fit(contradictory, memorised, minority_count(groups[at_risk], merged.labels[at_risk]))


@lean_kernel
def _mark_groups(
    groups: NDArray[np.intp], labels: NDArray[np.int64], alone: Flags, mixed: Flags
) -> None:
    """Rows that share a group are not `alone`, and its leader is `mixed` if their labels differ."""
    for row in range(len(groups)):
        leader = np.uint64(groups[row])
        if groups[row] != row:
            alone[row] = alone[leader] = False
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


def minority_count(groups: NDArray[np.intp], labels: NDArray[np.int64]) -> int:
    """The rows that do not have the most common label of their group."""
    n_labels = labels.max() + 1
    cells, counts = np.unique(groups * n_labels + labels, return_counts=True)
    starts = np.flatnonzero(np.diff(cells // n_labels, prepend=-1))
    return int(len(labels) - np.maximum.reduceat(counts, starts).sum())
