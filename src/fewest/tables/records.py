"""Tell copies of one record from rows that are equal by chance."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from fewest.tables.columns import nature_of
from fewest.tables.table import Table

# Repeats are copies when there are this many times more than chance would give.
_BEYOND_CHANCE = 4
# A row that fills this share of a table, and this many rows, is a common value and no record.
_COMMON_SHARE, _COMMON_ROWS = 0.02, 10


def copied_records(table: Table, columns: Iterable[int] | None = None) -> NDArray[np.intp] | None:
    """An id for each row, shared by the copies of one record; None if there are no copies.

    Copies are equal in all the `columns` but the identifiers. In a narrow table of few values
    rows are equal by chance, and to hold those out together would hide whole cells from a model.
    """
    ids = np.zeros(table.n_rows, dtype=np.intp)
    n_distinct, chance = 1, 1.0
    measurements = []
    for column in range(table.n_columns) if columns is None else columns:
        coded = table.codes(column)
        nature = nature_of(coded, table.kind(column))
        if nature == "identifier":
            continue
        distinct, ids = np.unique(ids * (len(coded.levels) + 1) + coded.codes, return_inverse=True)
        if len(distinct) == table.n_rows:
            return None
        # A column that follows from the earlier ones, as a dummy may, makes no repeat less likely.
        if len(distinct) > n_distinct:
            if nature == "continuous":
                measurements.append(column)
            else:
                chance *= _share_of_equal_pairs(coded.codes)
        n_distinct = len(distinct)

    # The copies themselves would make equal measurements look common, so count each record once.
    one_of_each = np.unique(ids, return_index=True)[1]
    for column in measurements:
        chance *= _share_of_equal_pairs(table.codes(column).codes[one_of_each])

    common = np.bincount(ids)[ids] > max(_COMMON_ROWS, _COMMON_SHARE * table.n_rows)
    ids[common] = n_distinct + np.arange(np.count_nonzero(common))
    return ids if _share_of_equal_pairs(ids) > _BEYOND_CHANCE * chance else None


def _share_of_equal_pairs(codes: NDArray[np.intp]) -> float:
    counts = np.bincount(codes).astype(float)
    return float(counts @ (counts - 1)) / max(1, len(codes) * (len(codes) - 1))
