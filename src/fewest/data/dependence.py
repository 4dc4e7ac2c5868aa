"""Which rows are not independent, and the folds that respect that."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fewest.data.records import copied_records
from fewest.data.splits import Rows, Split, make_splits, units_of
from fewest.data.table import Table
from fewest.data.target import Target
from fewest.data.timeline import Timeline, noticed_timeline


@dataclass(frozen=True)
class Dependence:
    """Rows with the same number in `units` share a group, a record or a period."""

    units: Rows
    timeline: Timeline | None

    @staticmethod
    def of(
        table: Table,
        columns: Sequence[int],
        target: Target,
        groups: Rows | None = None,
        timeline: Timeline | None = None,
        splits: Sequence[Split] = (),
    ) -> "Dependence":
        """Add what `columns` show to the `groups`, `timeline` and `splits` that the user gave."""
        if timeline and groups is None:  # the periods are the units, so copies need no search
            return Dependence(timeline.periods, timeline)
        records = _records(table, columns, target)
        # Groups and copies explain alike neighbours by themselves.
        if not timeline and (splits or groups is None):
            noticed = noticed_timeline(table, columns, target, splits)
            are_copies_rare = records is None or len(np.unique(records)) > 0.9 * table.n_rows
            timeline = noticed if noticed and (noticed.is_given or are_copies_rare) else None
        if timeline and groups is None:
            return Dependence(timeline.periods, timeline)
        return Dependence(units_of(table.n_rows, groups, records), timeline)

    def splits(self, target: Target, n_splits: int, seed: int) -> list[Split]:
        """Stretches of time, or else folds of whole units that are alike in the target."""
        if self.timeline:
            return self.timeline.splits(n_splits)
        return make_splits(target, self.units, n_splits, seed)


def _records(table: Table, columns: Sequence[int], target: Target) -> Rows | None:
    """None if most classes are a single record each: held out whole, none could be learnt."""
    ids = copied_records(table, columns)
    if ids is None or target.n_classes <= 2:
        return ids
    one_of_each = np.unique(ids, return_index=True)[1]
    n_records = np.bincount(target.values[one_of_each], minlength=target.n_classes)
    return None if np.mean(n_records[target.values] == 1) > 0.5 else ids
