"""How a set fits the rows as they were given, copies included."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fewest.core.bitsets import Bits
from fewest.exact.rows import Rows, group_leaders


@dataclass(frozen=True)
class Merged:
    """The distinct rows, and the way back from them to the given ones."""

    labels: NDArray[np.int64]
    distinct: Rows
    leaders: NDArray[np.intp]

    @cached_property
    def copies(self) -> NDArray[np.intp]:
        """For each given row, the rows that it leads."""
        return np.bincount(self.leaders, minlength=len(self.leaders))

    @cached_property
    def firsts(self) -> NDArray[np.intp]:
        """For each distinct row, its first copy."""
        return self.copies.nonzero()[0]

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
    distinct, copies = merged.distinct, merged.copies[merged.firsts]
    contradictory = int(copies[distinct.labels < 0].sum())
    if columns is None:
        return Fit(contradictory, 0, 0)
    groups = group_leaders(distinct, columns)
    memorised = int(np.count_nonzero(np.bincount(groups, copies) == 1))
    mixed = np.zeros(len(groups), dtype=bool)
    mixed[groups[(distinct.labels < 0) | (distinct.labels != distinct.labels[groups])]] = True
    if not mixed.any():
        return Fit(contradictory, memorised, 0)
    group_of_leader = np.zeros(len(merged.leaders), dtype=np.intp)
    group_of_leader[merged.firsts] = groups
    groups = group_of_leader[merged.leaders]
    at_risk = mixed[groups]
    return Fit(contradictory, memorised, minority_count(groups[at_risk], merged.labels[at_risk]))


def minority_count(groups: NDArray[np.intp], labels: NDArray[np.int64]) -> int:
    """The rows that do not have the most common label of their group."""
    n_labels = labels.max() + 1
    cells, counts = np.unique(groups * n_labels + labels, return_counts=True)
    starts = np.flatnonzero(np.diff(cells // n_labels, prepend=-1))
    return int(len(labels) - np.maximum.reduceat(counts, starts).sum())
