"""The rows of a selection: their targets, weights and dependence, a sample of them, and folds."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

import numpy as np

from fewest.core.errors import InputError, option
from fewest.data.dependence import Dependence
from fewest.data.sampling import relative_to, seed_of, stratified_sample
from fewest.data.splits import Rows, Split, read_cv, restrict_splits
from fewest.data.table import Table
from fewest.data.target import (
    Labelled,
    Target,
    Task,
    as_targets,
    check_class_counts,
    group_ids,
    in_given_order,
)
from fewest.data.timeline import Timeline, given_timeline
from fewest.data.typed import with_finite_extremes, with_text_typed
from fewest.selection.binning import Floats
from fewest.selection.options import SelectOptions
from fewest.selection.problem import Outcome
from fewest.selection.survival import Survival

MAX_CLASSES = 200
_LEAST_ORDERED_CLASSES = 4
_FEW_ROWS, _AMPLE_ROWS = 400, 5000  # for folds that are dealt twice, and for only three folds
_OUTLYING = 3  # times the distance from the median that holds nine values in ten


@dataclass(frozen=True)
class Dataset:
    """Rows that all have a target and a weight. For survival, the one target is the event.

    Attributes
    ----------
    offered : list of int
        The columns that are not excluded.
    origins : ndarray
        Each row's position in the X that the user gave.
    cv : int, list of splits or None
        The user's folds.
    """

    table: Table
    offered: list[int]
    targets: tuple[Target, ...]
    survival: Survival | None
    weights: Floats
    groups: Rows | None
    origins: Rows
    cv: int | list[Split] | None
    given_timeline: Timeline | None
    seed: int
    is_task_given: bool

    @staticmethod
    def of(
        X: Any, given: Labelled, offered: list[int], options: SelectOptions, groups: Any, time: Any
    ) -> "Dataset":
        if options.task not in (tasks := ("auto", "classification", "regression", "survival")):
            choices = ", ".join(map(repr, tasks))
            raise InputError(f"{option('task')} is {options.task!r}; choose from {choices}.")
        survival = Survival.of(given.y) if options.task == "survival" else None
        if survival:
            targets: tuple[Target, ...] = (Target(survival.events.astype(np.int64), (False, True)),)
        else:
            targets = in_given_order(given.y, as_targets(given.y, cast(Task, options.task)))
            targets = tuple(map(_whatever_the_names, targets))
            check_class_counts(given, targets, MAX_CLASSES)
        table = with_finite_extremes(with_text_typed(given.table, offered))
        ids, weights = group_ids(groups, given), given.weights
        typed = replace(given, table=table)
        return Dataset(
            table,
            offered,
            targets,
            survival,
            np.ones(table.n_rows) if weights is None else relative_to(weights, weights.max()),
            groups=ids,
            origins=given.rows,
            cv=read_cv(options.cv, X, targets[0], groups, given),
            given_timeline=None if time is None else given_timeline(typed, targets[0], time, ids),
            seed=seed_of(options.random_state),
            is_task_given=options.task != "auto",
        )

    @property
    def n_rows(self) -> int:
        return self.table.n_rows

    @property
    def stratum(self) -> Target:
        """The target to balance samples and folds by: that with the smallest class, if any."""
        return min(self.targets, key=lambda t: np.bincount(t.values).min() if t.classes else np.inf)

    def sample(self, size: int) -> "Dataset":
        """About `size` rows, in which rare classes and heavy rows get more than their share."""
        if size >= self.n_rows:
            return self
        sample = stratified_sample(self.stratum, self.weights, size, self.seed)
        rows, cv = sample.rows, self.cv
        return replace(
            self,
            table=self.table.take(rows),
            targets=tuple(target.take(rows) for target in self.targets),
            survival=self.survival and self.survival.take(rows),
            weights=self.weights[rows] * sample.weights,
            groups=None if self.groups is None else self.groups[rows],
            origins=self.origins[rows],
            cv=restrict_splits(cv, rows, self.n_rows) if isinstance(cv, list) else cv,
            given_timeline=self.given_timeline and self.given_timeline.take(rows),
        )

    def as_classes(self) -> "Dataset":
        """With the numbers of its lone target as labels."""
        levels, codes = np.unique(self.targets[0].values, return_inverse=True)
        return replace(self, targets=(Target(codes, tuple(levels.tolist())),))

    @cached_property
    def dependence(self) -> Dependence:
        splits = self.cv if isinstance(self.cv, list) else []
        given = self.groups, self.given_timeline, splits
        return Dependence.of(self.table, self.offered, self.stratum, *given)

    @property
    def timeline(self) -> Timeline | None:
        return self.dependence.timeline

    def splits(self) -> list[Split]:
        if self.cv == []:
            raise InputError("No split of cv has usable rows on both sides; give larger splits.")
        if isinstance(self.cv, list):
            return self.cv
        n_splits = self.cv or (3 if self.n_rows >= _AMPLE_ROWS else 5)
        n_deals = 2 if self.n_rows < _FEW_ROWS and not (self.cv or self.timeline) else 1
        dealt = (
            self.dependence.splits(self.stratum, n_splits, self.seed + k) for k in range(n_deals)
        )
        return [split for splits in dealt for split in splits]

    @cached_property
    def numbers(self) -> dict[int, Floats]:
        """Each numeric target, winsorised so that a few rows cannot decide every comparison."""
        found = {}
        for place, target in enumerate(self.targets):
            if target.classes is None:
                middle = float(np.quantile(target.values, 0.5, method="lower"))
                distances = np.abs(target.values[target.values != middle] / 2 - middle / 2)
                reach = 2 * _OUTLYING * float(np.quantile(distances, 0.9)) if len(distances) else 0
                found[place] = target.values.clip(middle - reach, middle + reach)
        return found

    def outcomes(self) -> tuple[Outcome, ...]:
        if self.survival:
            return (Outcome.of_numbers(self.survival.residuals(self.weights)),)
        return tuple(
            Outcome.of_classes(target.values)
            if target.classes
            else Outcome.of_numbers(self.numbers[place])
            for place, target in enumerate(self.targets)
        )


def _whatever_the_names(target: Target) -> Target:
    """Classes without an order, coded from the commonest, so that renaming them changes nothing."""
    if not target.classes or (target.ordered and target.n_classes >= _LEAST_ORDERED_CLASSES):
        return target
    present, first_rows, codes, counts = np.unique_all(target.values)
    order = np.lexsort((first_rows, -counts))
    return Target(np.argsort(order)[codes], tuple(target.classes[code] for code in present[order]))
