"""Check one set of columns, reading the others only where it leaves labels mixed."""

import numpy as np
from numpy.typing import NDArray

from fewest.core.bitsets import bitset_of
from fewest.data.coder import Coder
from fewest.data.table import Table
from fewest.data.target import Labelled
from fewest.exact.planes import bit_planes, join_planes
from fewest.exact.rows import Rows, group_leaders

_FIRST_ROWS = 16  # which most often show that a set fails


def separates_as_all_do(data: Labelled, columns: list[int]) -> bool:
    """It does unless a group of two labels holds rows that some other column tells apart."""
    leaders = _leaders(data.table, columns)
    mixed = np.zeros(len(leaders), dtype=bool)
    mixed[leaders[_differing(data.y, leaders)]] = True
    (rows,) = (mixed[leaders] & (leaders != np.arange(len(leaders)))).nonzero()
    for some in (rows[:_FIRST_ROWS], rows[_FIRST_ROWS:]):
        if len(some):
            pairs = data.table.take(np.concatenate([some, leaders[some]]))
            if _differing(pairs, np.tile(np.arange(len(some)), 2)).any():
                return False
    return True


def _leaders(table: Table, columns: list[int]) -> NDArray[np.intp]:
    """For each row, the first that agrees with it on these columns."""
    blocks = Coder([(column,) for column in columns], as_is=True).learn(table)
    planes, n_columns = join_planes(list(map(bit_planes, blocks))), len(columns)
    rows = Rows(planes, np.zeros(table.n_rows, np.int64), bitset_of((), n_columns))
    return group_leaders(rows, bitset_of(range(n_columns), n_columns))


def _differing(table: Table, others: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Whether each row differs in any column from its row among `others`."""
    differing = np.zeros(table.n_rows, dtype=bool)
    for codes in Coder([(column,) for column in range(table.n_columns)], as_is=True).learn(table):
        differing |= (codes != codes.take(others, axis=0)).any(axis=1)
    return differing
