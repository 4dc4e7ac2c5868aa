"""Turn some rows of the user's data into a trial for the engine."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fewest.core.errors import InputError
from fewest.data.readings import Reading
from fewest.data.records import copied_records
from fewest.data.sampling import Sample, stratified_sample
from fewest.data.splits import Rows, Split, is_in_time_order, make_splits, restrict_splits, units_of
from fewest.data.table import Table
from fewest.data.target import Target
from fewest.selection.sample.binning import Binned, Floats, bin_columns
from fewest.selection.sample.trial import Outcome, Trial

MAX_CLASSES = 200
_N_PERIODS = 30
# Three folds take half the time of five, and with ample rows they train nearly as well.
_AMPLE_ROWS, _COSTLY = 3000, 20_000  # rows, and values to predict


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

    def sample(self, among: Rows, size: int) -> Sample:
        return stratified_sample(self.stratum, self.weights, among, size, self.seed)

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
        """None if most classes are a single record each: held out whole, none could be learnt."""
        ids, target = copied_records(self.table, self.offered), self.stratum
        if ids is None or target.n_classes <= 2:
            return ids
        one_of_each = np.unique(ids, return_index=True)[1]
        n_records = np.bincount(target.values[one_of_each], minlength=target.n_classes)
        return None if np.mean(n_records[target.values] == 1) > 0.5 else ids

    def splits(self, records: Rows | None) -> list[Split]:
        if self.cv == []:
            raise InputError("No split of cv has usable rows on both sides; give larger splits.")
        if isinstance(self.cv, list):
            return self.cv
        ties: dict[str, Any] = {"groups": self.groups, "records": records}
        n_values = self.n_rows * sum(max(1, target.n_classes - 1) for target in self.targets)
        n_splits = 3 if self.n_rows >= _AMPLE_ROWS and n_values >= _COSTLY else 5
        return make_splits(self.stratum, cv=self.cv, n_splits=n_splits, seed=self.seed, **ties)

    def binned(self, readings: list[Reading]) -> Binned:
        return bin_columns((each.of(self.table) for each in readings), (len(readings), self.n_rows))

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
