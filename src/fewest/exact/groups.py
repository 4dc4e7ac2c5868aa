"""Count the rows that a set memorises or gets wrong, from the groups that it makes of them.

`groups` gives each row the number of its group.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewest.data.levels import code_values

Ints = NDArray[np.int64]


class RowCounts(NamedTuple):
    """Numbers of given rows."""

    contradictory: int  # equal in every column to a row with another label
    memorised: int = 0  # alone in their group
    errors: int = 0  # not of their group's commonest label


def row_counts(groups: Ints, labels: Ints, copies: Ints | None = None) -> RowCounts:
    """Rows in mixed groups count as contradictory, as they are if the set determines the labels."""
    sizes = np.bincount(groups, copies)
    memorised, (mixed,) = int(np.count_nonzero(sizes == 1)), in_mixed(groups, labels).nonzero()
    if not len(mixed):
        return RowCounts(0, memorised)
    copies = np.ones_like(mixed) if copies is None else copies[mixed]
    wrong = majorities(groups[mixed], labels[mixed], copies) != labels[mixed]
    return RowCounts(int(copies.sum()), memorised, int(copies[wrong].sum()))


def in_mixed(groups: Ints, labels: Ints) -> NDArray[np.bool_]:
    """Whether each row's group has two labels or more."""
    n_groups = groups.max(initial=0) + 1
    some_label, is_mixed = np.empty(n_groups, np.int64), np.zeros(n_groups, dtype=bool)
    some_label[groups] = labels
    is_mixed[groups[some_label[groups] != labels]] = True
    return is_mixed[groups]


def majorities(groups: Ints, labels: Ints, copies: Ints | None = None) -> Ints:
    """The commonest label in each row's group."""
    n_labels = labels.max(initial=0) + 1
    cells = code_values(groups * n_labels + labels)
    rising = cells.levels[np.bincount(cells.codes, copies).argsort(kind="stable")]
    commonest = np.empty(groups.max(initial=0) + 1, np.int64)
    commonest[rising // n_labels] = rising % n_labels  # the last to be written stays
    return commonest[groups]
