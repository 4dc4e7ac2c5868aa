"""Tell copies of one record from rows that are equal, or nearly so, by chance."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewest.data.near_copies import MAX_DIFFERING, SHARE_DIFFERING, near_copies
from fewest.data.roles import are_whole, role_of_codes
from fewest.data.rounding import unrounded
from fewest.data.table import Table

Ids = NDArray[np.intp]

# Repeats are copies when there are this many times more than chance would give.
_BEYOND_CHANCE = 4
# A row that fills this share of a table, and this many rows, is a common value and no record.
_COMMON_SHARE, _COMMON_ROWS = 0.02, 10
# Rows do not agree by chance in several measurements that each tell most records apart.
_SEVERAL, _MOST = 3, 0.6
_MAX_TIES_OF_MEASUREMENT = 0.25  # share of the pairs of rows; a mostly-zero column has more
_MAX_COMPARED = 64  # columns, in the search for near copies


def copied_records(table: Table, columns: Iterable[int] | None = None) -> Ids | None:
    """An id for each row, shared by the copies of one record; None if there are no copies.

    Copies are equal, but for rounding, in the `columns` that are no identifiers, or in all but a
    few of them. In a narrow table of few values rows are equal by chance, and to hold those out
    together would hide whole cells from a model.
    """
    columns = list(range(table.n_columns) if columns is None else columns)
    survey = _survey(table, columns)
    if not survey:
        return None
    found = (_exact_copies(survey, table.n_rows), _near_copies(survey, table.n_rows))
    return max((ids for ids in found if ids is not None), key=_share_of_equal_pairs, default=None)


@dataclass(frozen=True)
class _Column:
    """One that varies and is no identifier.

    Attributes
    ----------
    read : callable
        Gives its codes anew, since a wide sparse table would not fit in memory as codes.
    ties : float
        The share of the pairs of rows that are equal in it.
    n_measured : int
        Its count of values if it is continuous or real-valued and seldom ties; otherwise 0.
    """

    read: Callable[[], NDArray[Any]]
    checksum: int
    ties: float
    is_continuous: bool
    n_measured: int


class _Ties:
    """The rows that are equal in all the columns seen so far."""

    def __init__(self, n_rows: int) -> None:
        self.ids, self.rows = np.zeros(n_rows, dtype=np.intp), np.arange(n_rows)

    def split_by(self, codes: NDArray[Any]) -> bool:
        """See one more column; whether it told any tied rows apart."""
        # A row's id is the first row that equals it so far, which no order of columns changes.
        leaving = self.rows[codes[self.rows] != codes[self.ids[self.rows]]]
        if len(leaving) == 0:
            return False
        keys = self.ids[leaving] * (int(codes.max()) + 1) + codes[leaving]
        _, first, key = np.unique(keys, return_index=True, return_inverse=True)
        self.ids[leaving] = leaving[first][key]
        ids = self.ids[self.rows]
        self.rows = self.rows[np.bincount(ids)[ids] > 1]
        return True


def _survey(table: Table, columns: list[int]) -> list[_Column]:
    """The columns, from the one that ties least.

    There are none once all rows differ within too many separate runs of columns to be copies.
    Most tables end that way, with few of their columns read.
    """
    survey, ties = [], _Ties(table.n_rows)
    probe = np.random.default_rng(0).integers(2**16, size=table.n_rows)
    n_runs_left = 1 + min(MAX_DIFFERING, int(SHARE_DIFFERING * len(columns)))
    for column in columns:
        values = table.values(column)
        coded, kind = unrounded(values.coded), values.kind
        nature, share = role_of_codes(coded, kind), _share_of_equal_pairs(coded.codes)
        if nature == "identifier" or share == 1:
            continue
        if share:
            ties.split_by(coded.codes)
        if share == 0 or len(ties.rows) == 0:
            ties, n_runs_left = _Ties(table.n_rows), n_runs_left - 1
        if n_runs_left == 0:
            return []
        is_real = nature == "continuous" or (kind == "number" and not are_whole(coded.levels))
        n_measured = len(coded.levels) if is_real and share < _MAX_TIES_OF_MEASUREMENT else 0
        read, checksum = partial(_small_codes, table, column), int(coded.codes @ probe)
        survey.append(_Column(read, checksum, share, nature == "continuous", n_measured))
    # By content, so that the table's order of columns changes nothing.
    return sorted(survey, key=lambda column: (column.ties, column.checksum))


def _exact_copies(survey: list[_Column], n_rows: int) -> Ids | None:
    """Rows that agree in every column, if that is beyond chance."""
    ties = _Ties(n_rows)
    # A column that follows from the earlier ones, as a dummy may, makes no repeat less likely.
    telling = [column for column in survey if len(ties.rows) and ties.split_by(column.read())]
    if len(ties.rows) == 0:
        return None
    ids, sizes = ties.ids, np.bincount(ties.ids)
    most_rows = max(_COMMON_ROWS, _COMMON_SHARE * n_rows)
    if _are_measured(ids, survey):
        # Only a row or two far commoner than the rest, such as filled-in blanks, are no records.
        chance, most_rows = 0.0, max(most_rows, 2 * np.sort(sizes)[-_SEVERAL:][0])
    else:
        chance = _chance(ids, telling)
    ids = np.where(sizes[ids] > most_rows, np.arange(n_rows), ids)
    return ids if _share_of_equal_pairs(ids) > _BEYOND_CHANCE * chance else None


def _near_copies(survey: list[_Column], n_rows: int) -> Ids | None:
    """Rows that are nearly equal, if what they share would make them exact copies."""
    finest = {column: column.read() for column in survey[:_MAX_COMPARED]}
    ids = near_copies(list(finest.values()), sum(1 - column.ties for column in finest))
    if ids is None:
        return None
    copies = np.flatnonzero(ids != np.arange(n_rows))
    shared = [
        replace(column, read=partial(codes.take, ids))
        for column, codes in finest.items()
        if np.mean(codes[copies] == codes[ids[copies]]) > _MOST
    ]
    return _exact_copies(shared, n_rows)


def _small_codes(table: Table, column: int) -> NDArray[Any]:
    coded = unrounded(table.codes(column))
    return coded.codes.astype(np.min_scalar_type(len(coded.levels)))


def _are_measured(ids: Ids, survey: list[_Column]) -> bool:
    least = _MOST * int(np.count_nonzero(np.bincount(ids)))
    return sum(column.n_measured > least for column in survey) >= _SEVERAL


def _chance(ids: Ids, columns: list[_Column]) -> float:
    """The share of the pairs of rows that would be equal if the columns were independent."""
    # The copies themselves would make equal measurements look common: count each record once.
    one_of_each = np.unique(ids)
    return math.prod(
        _share_of_equal_pairs(column.read()[one_of_each]) if column.is_continuous else column.ties
        for column in columns
    )


def _share_of_equal_pairs(codes: NDArray[Any]) -> float:
    counts = np.bincount(codes).astype(float)
    return float(counts @ (counts - 1)) / max(1, len(codes) * (len(codes) - 1))
