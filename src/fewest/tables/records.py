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
    ids, tied = np.zeros(table.n_rows, dtype=np.intp), np.arange(table.n_rows)
    chance, measurements = 1.0, []
    for column in range(table.n_columns) if columns is None else columns:
        coded = table.codes(column)
        nature, codes = nature_of(coded, table.kind(column)), coded.codes[tied]
        # A column that follows from the earlier ones, as a dummy may, makes no repeat less likely.
        if nature == "identifier" or (codes == coded.codes[ids[tied]]).all():
            continue
        # A row's id is the first row that equals it so far, which no order of columns changes.
        keys = ids[tied] * (len(coded.levels) + 1) + codes
        _, first, key, sizes = np.unique(
            keys, return_index=True, return_inverse=True, return_counts=True
        )
        ids[tied] = tied[first][key]
        if len(tied := tied[sizes[key] > 1]) == 0:
            return None
        if nature == "continuous":
            measurements.append(column)
        else:
            chance *= _share_of_equal_pairs(coded.codes)

    # The copies themselves would make equal measurements look common, so count each record once.
    one_of_each = np.unique(ids)
    for column in measurements:
        chance *= _share_of_equal_pairs(table.codes(column).codes[one_of_each])

    common = np.bincount(ids)[ids] > max(_COMMON_ROWS, _COMMON_SHARE * table.n_rows)
    ids[common] = np.flatnonzero(common)
    return ids if _share_of_equal_pairs(ids) > _BEYOND_CHANCE * chance else None


def _share_of_equal_pairs(codes: NDArray[np.intp]) -> float:
    counts = np.bincount(codes).astype(float)
    return float(counts @ (counts - 1)) / max(1, len(codes) * (len(codes) - 1))
