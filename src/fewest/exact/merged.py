"""Merge equal rows, so that the search sees each only once."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewest.core.bitsets import ALL
from fewest.core.jit import lean_kernel
from fewest.exact.rows import Rows, group_leaders


class Merged(NamedTuple):
    """The distinct rows, and the way between them and the given ones.

    A distinct row whose copies contradict each other conflicts with every other row, so it has a
    negative label of its own.
    """

    distinct: Rows
    firsts: NDArray[np.intp]  # per distinct row: its first copy
    places: NDArray[np.intp]  # per given row: its distinct row
    labels: NDArray[np.int64]  # per given row

    def differently_labelled(self, row: int, other: int) -> tuple[int, int]:
        """Copies of two clashing distinct rows whose labels differ."""
        first, second = int(self.firsts[row]), int(self.firsts[other])
        if self.labels[first] != self.labels[second]:
            return first, second
        copies = (self.places == row) | (self.places == other)
        contradicting = int(np.argmax(copies & (self.labels != self.labels[first])))
        if self.places[contradicting] == row:
            return contradicting, second
        return first, contradicting


def merge(rows: Rows) -> Merged:
    places = group_leaders(rows, np.full_like(rows.kept, ALL))
    firsts, labels = np.empty_like(places), np.empty_like(rows.labels)
    n_distinct = _number_groups(places, rows.labels, firsts, labels)
    firsts, labels = firsts[:n_distinct], labels[:n_distinct]
    planes = rows.planes if n_distinct == len(places) else rows.planes.take(firsts, axis=2)
    return Merged(Rows(planes, labels, rows.kept), firsts, places, rows.labels)


@lean_kernel
def _number_groups(
    places: NDArray[np.intp],
    given: NDArray[np.int64],
    firsts: NDArray[np.intp],
    labels: NDArray[np.int64],
) -> int:
    """Replace each row's leader by its group's number, and fill in the groups."""
    n_groups = 0
    for row in range(len(places)):
        if places[row] == row:
            places[row], firsts[n_groups], labels[n_groups] = n_groups, row, given[row]
            n_groups += 1
        else:
            group = places[row] = places[places[row]]
            if labels[group] != given[row]:
                labels[group] = -1 - group
    return n_groups
