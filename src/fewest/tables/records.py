"""Tell copies of one record from rows that are equal by chance."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fewest.tables.columns import are_whole, nature_of
from fewest.tables.table import Table

Ids = NDArray[np.intp]

# Repeats are copies when there are this many times more than chance would give.
_BEYOND_CHANCE = 4
# A row that fills this share of a table, and this many rows, is a common value and no record.
_COMMON_SHARE, _COMMON_ROWS = 0.02, 10
# Copies may differ in so many columns, such as a load time, if they share enough for each.
_MAX_DIFFERING, _SHARED_PER_DIFFERING = 2, 3
# Rows do not agree by chance in several measurements that each tell most records apart.
_SEVERAL, _MOST = 3, 0.6
_MAX_TIES_OF_MEASUREMENT = 0.25  # share of the pairs of rows; a mostly-zero column has more


def copied_records(table: Table, columns: Iterable[int] | None = None) -> Ids | None:
    """An id for each row, shared by the copies of one record; None if there are no copies.

    Copies are equal in all the `columns` but the identifiers and at most two more. In a narrow
    table of few values rows are equal by chance, and to hold those out together would hide whole
    cells from a model.
    """
    columns = list(range(table.n_columns) if columns is None else columns)
    if _are_far_apart(table, columns):
        return None
    survey = _Survey.of(table, columns)
    found = [survey.copies(survey.columns), *map(survey.near_copies, survey.bases())]
    copies = [ids for ids in found if ids is not None]
    return max(copies, key=_share_of_equal_pairs, default=None)


class _Ties:
    """The rows that are equal in all the columns seen so far."""

    def __init__(self, n_rows: int) -> None:
        self.ids, self.rows = np.zeros(n_rows, dtype=np.intp), np.arange(n_rows)

    def split_by(self, codes: Ids) -> bool:
        """See one more column; whether it told any tied rows apart."""
        ids, tied = self.ids, self.rows
        if (codes[tied] == codes[ids[tied]]).all():
            return False
        # A row's id is the first row that equals it so far, which no order of columns changes.
        keys = ids[tied] * (codes.max() + 1) + codes[tied]
        _, first, key, sizes = np.unique(
            keys, return_index=True, return_inverse=True, return_counts=True
        )
        ids[tied] = tied[first][key]
        self.rows = tied[sizes[key] > 1]
        return True


def _are_far_apart(table: Table, columns: list[int]) -> bool:
    """Rows that differ within each of three runs of columns are no copies. Most tables end here."""
    ties, n_runs = _Ties(table.n_rows), 0
    for column in columns:
        coded = table.codes(column)
        if nature_of(coded, table.kind(column)) != "identifier":
            ties.split_by(coded.codes)
        if len(ties.rows) == 0:
            ties, n_runs = _Ties(table.n_rows), n_runs + 1
        if n_runs > _MAX_DIFFERING:
            return True
    return False


@dataclass(frozen=True)
class _Survey:
    """The columns that vary and are no identifiers.

    Attributes
    ----------
    measurements : dict
        The count of values of each continuous or real-valued column that seldom ties.
    """

    table: Table
    columns: list[int]
    continuous: set[int]
    measurements: dict[int, int]

    @staticmethod
    def of(table: Table, columns: list[int]) -> "_Survey":
        survey = _Survey(table, [], set(), {})
        for column in columns:
            coded, kind = table.codes(column), table.kind(column)
            nature, ties = nature_of(coded, kind), _share_of_equal_pairs(coded.codes)
            if nature == "identifier" or ties == 1:
                continue
            survey.columns.append(column)
            if nature == "continuous":
                survey.continuous.add(column)
            is_real = kind == "number" and not are_whole(coded.levels)
            if (nature == "continuous" or is_real) and ties < _MAX_TIES_OF_MEASUREMENT:
                survey.measurements[column] = len(coded.levels)
        return survey

    def bases(self) -> Iterator[list[int]]:
        """Sets of columns on which inexact copies may agree.

        What differs is likely to be a measurement with more values than the others, or else no
        measurement at all, such as the number of a batch.
        """
        finest = sorted(self.measurements, key=self.measurements.__getitem__, reverse=True)
        for n_differing in range(min(_MAX_DIFFERING, len(finest)) + 1):
            if n_differing:
                yield [column for column in self.columns if column not in finest[:n_differing]]
            if len(finest) - n_differing >= _SEVERAL and len(finest) < len(self.columns):
                yield finest[n_differing:]

    def near_copies(self, base: list[int]) -> Ids | None:
        """Rows that agree on `base` and in nearly all else, unlike the rows of one category."""
        if (ids := self.copies(base)) is None:
            return None
        others = map(self._codes, set(self.columns).difference(base))
        n_differing = sum(bool((codes != codes[ids]).any()) for codes in others)
        if n_differing > min(_MAX_DIFFERING, len(self.columns) // (_SHARED_PER_DIFFERING + 1)):
            return None
        # Related discrete columns tie some rows beyond chance, but not most of them.
        are_most_repeated = np.mean(np.bincount(ids)[ids] > 1) > _MOST
        return ids if are_most_repeated or self._are_measured(ids, base) else None

    def copies(self, columns: list[int]) -> Ids | None:
        """Rows that agree in all of `columns`, if that is beyond chance."""
        ties = _Ties(self.table.n_rows)
        # A column that follows from the earlier ones, as a dummy may, makes no repeat less likely.
        telling = [c for c in columns if len(ties.rows) and ties.split_by(self._codes(c))]
        if len(ties.rows) == 0:
            return None
        ids, sizes = ties.ids, np.bincount(ties.ids)
        most_rows = max(_COMMON_ROWS, _COMMON_SHARE * len(ids))
        if self._are_measured(ids, columns):
            # Only a row or two far commoner than the rest, such as filled-in gaps, are no records.
            chance, most_rows = 0.0, max(most_rows, 2 * np.sort(sizes)[-_SEVERAL:][0])
        else:
            chance = self._chance(ids, telling)
        common = sizes[ids] > most_rows
        ids[common] = np.flatnonzero(common)
        return ids if _share_of_equal_pairs(ids) > _BEYOND_CHANCE * chance else None

    def _are_measured(self, ids: Ids, columns: list[int]) -> bool:
        least = _MOST * np.count_nonzero(np.bincount(ids))
        return len([c for c in columns if self.measurements.get(c, 0) > least]) >= _SEVERAL

    def _chance(self, ids: Ids, columns: list[int]) -> float:
        """The share of the pairs of rows that would be equal if the columns were independent."""
        # The copies themselves would make equal measurements look common: count each record once.
        one_of_each, chance = np.unique(ids), 1.0
        for column in columns:
            rows = one_of_each if column in self.continuous else slice(None)
            chance *= _share_of_equal_pairs(self._codes(column)[rows])
        return chance

    def _codes(self, column: int) -> Ids:
        return self.table.codes(column).codes


def _share_of_equal_pairs(codes: Ids) -> float:
    counts = np.bincount(codes).astype(float)
    return float(counts @ (counts - 1)) / max(1, len(codes) * (len(codes) - 1))
