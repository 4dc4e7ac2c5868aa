"""Turn some rows of the user's data into a trial for the engine."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fewest.core.errors import InputError
from fewest.core.splits import Rows, Split, is_in_time_order, make_splits, restrict_splits, units_of
from fewest.core.target import Target
from fewest.selection.binning import Binned, Floats, bin_columns
from fewest.selection.sampling import Sample
from fewest.selection.trial import Outcome, Trial
from fewest.tables.readings import read_column
from fewest.tables.records import copied_records
from fewest.tables.table import Table

MAX_CLASSES = 200
_N_PERIODS = 30


@dataclass(frozen=True)
class Data:
    """Rows that all have a target and a weight.

    Attributes
    ----------
    offered : list of int
        The columns that are not excluded, in the order of their names.
    origins : ndarray
        Each row's position in the X that the user gave.
    cv : int, list of splits or None
        The user's folds.
    """

    table: Table
    targets: tuple[Target, ...]
    weights: Floats
    groups: Rows | None
    offered: list[int]
    origins: Rows
    cv: int | list[Split] | None
    seed: int

    @property
    def n_rows(self) -> int:
        return self.table.n_rows

    @property
    def stratum(self) -> Target:
        """The target to balance samples and folds by: that with the smallest class, if any."""
        return min(self.targets, key=lambda t: np.bincount(t.values).min() if t.classes else np.inf)

    def take(self, sample: Sample) -> "Data":
        rows = sample.rows
        if np.array_equal(rows, np.arange(self.n_rows)):
            return self
        return replace(
            self,
            table=self.table.take(rows),
            targets=tuple(target.take(rows) for target in self.targets),
            weights=self.weights[rows] * sample.weights,
            groups=None if self.groups is None else self.groups[rows],
            origins=self.origins[rows],
            cv=restrict_splits(self.cv, rows, self.n_rows)
            if isinstance(self.cv, list)
            else self.cv,
        )

    def records(self) -> Rows | None:
        return copied_records(self.table, self.offered)

    def splits(self, records: Rows | None) -> list[Split]:
        if self.cv == []:
            raise InputError("No split of cv has usable rows on both sides; give larger splits.")
        ties: dict[str, Any] = {"groups": self.groups, "records": records}
        return make_splits(self.stratum, cv=self.cv, seed=self.seed, **ties)

    def binned(self, columns: list[int], identifiers: set[int]) -> Binned:
        """Of an identifier only the gaps are read."""

        def read(column: int) -> tuple[Floats, bool]:
            values, ordered = read_column(self.table, column)
            return (values * 0 if column in identifiers else values), ordered

        return bin_columns(map(read, columns), (len(columns), self.n_rows))

    def trial(self, columns: Binned) -> Trial:
        records = self.records()
        return Trial(
            columns,
            outcomes=tuple(Outcome.of(target) for target in self.targets),
            weights=(self.weights / self.weights.mean()).astype(np.float32),
            splits=self.splits(records),
            units=units_of(
                self.n_rows, self._periods() if self.groups is None else self.groups, records
            ),
        )

    def _periods(self) -> Rows | None:
        """Splits in time order tell that neighbouring rows are alike, so stretches count as one."""
        if isinstance(self.cv, list) and all(map(is_in_time_order, self.cv)):
            return np.arange(self.n_rows) * _N_PERIODS // self.n_rows
        return None
