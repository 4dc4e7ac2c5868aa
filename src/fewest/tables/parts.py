"""A table that is too large to hold: parts that Dask loads, each with its targets."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from numbers import Integral
from typing import Any, TypeVar

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from fewest.core.cluster import DaskBlocks
from fewest.core.errors import InputError
from fewest.tables.frames import take_rows
from fewest.tables.table import as_table
from fewest.tables.target import Labelled, labelled, matching_targets, target_table, usable_rows

Answer = TypeVar("Answer")

MAX_COLUMNS = 5_000
MAX_ROWS = 10**10
_MAX_STRATA = 1_000


@dataclass(frozen=True)
class Census:
    """The rows of one part or of all, and for each target its classes' sizes (None if many)."""

    n_given: int
    n_usable: int
    n_unlabelled: int
    classes: tuple[Counter[Any] | None, ...]


@dataclass(frozen=True)
class Drawn:
    """Usable rows in the table's order, as frames, and how many rows each stands for."""

    X: Any
    y: Any
    sample_weight: NDArray[np.float64] | None
    groups: Any
    stands_for: NDArray[np.float64]


@dataclass(frozen=True)
class Parts:
    """For each part: delayed frames of features and targets, and weights and groups or None."""

    columns: Sequence[Hashable]
    part_loaders: Sequence[Any]
    targets: Sequence[Any]
    weights: Sequence[Any]
    groups: Sequence[Any]

    @classmethod
    def of(cls, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> "Parts":
        """From a Dask frame, and Dask series or frames that are partitioned like it."""
        if isinstance(X, Parts):
            return X
        check_width(len(X.columns))
        if y is None:
            raise InputError("y is None; give the target as a Dask series.")
        others = {"y": y, "sample_weight": sample_weight, "groups": groups}
        aligned = [_aligned(X, given, name) for name, given in others.items()]
        return cls(list(X.columns), X.to_delayed(), *aligned)

    @cached_property
    def censuses(self) -> list[Census]:
        """One for each part, from a pass over the targets alone."""
        return DaskBlocks(self.targets).derive(_count, self.weights).gather()

    @cached_property
    def census(self) -> Census:
        counts = [(each.n_given, each.n_usable, each.n_unlabelled) for each in self.censuses]
        n_given, n_usable, n_unlabelled = map(sum, zip(*counts, strict=True))
        if n_usable == 0:
            raise InputError("The table has no rows with a target; give at least one.")
        if n_given > MAX_ROWS:
            raise InputError(f"The table has over {MAX_ROWS:,} rows, the limit; give a sample.")
        classes = zip(*(c.classes for c in self.censuses if c.n_usable), strict=True)
        return Census(n_given, n_usable, n_unlabelled, tuple(map(_total, classes)))

    def blocks(self, prepare: Callable[[Labelled, int], Answer]) -> DaskBlocks[Answer]:
        """`prepare(rows, first)` of each part with usable rows, which starts at row `first`."""
        firsts = np.cumsum([0] + [census.n_given for census in self.censuses]).tolist()
        X, *others = self._in_use(self.part_loaders, self.targets, self.weights, firsts[:-1])
        return DaskBlocks(X, self.census.n_usable).derive(partial(_prepared, prepare), *others)

    def draw(self, size: int, least_of_class: int, seed: int) -> Drawn:
        """About `size` rows, and more so that each class has `least_of_class` or all of its own."""
        rate = size / self.census.n_usable
        rates = [_class_rates(classes, least_of_class, size) for classes in self.census.classes]
        seeds = [(seed, number) for number in range(len(self.targets))]
        X, *others = self._in_use(self.part_loaders, self.targets, self.weights, self.groups, seeds)
        drawn = DaskBlocks(X).derive(partial(_draw, rate, rates), *others).gather()
        return Drawn(*(_stacked(pieces) for pieces in zip(*drawn, strict=True)))

    def _in_use(self, *per_part: Sequence[Any]) -> list[list[Any]]:
        used = [number for number, census in enumerate(self.censuses) if census.n_usable]
        return [[values[number] for number in used] for values in per_part]


def check_width(n_columns: int) -> None:
    if n_columns > MAX_COLUMNS:
        raise InputError(
            f"The table has {n_columns:,} columns, and the limit on Dask is {MAX_COLUMNS:,}; "
            "screen the columns on a sample first."
        )


def check_cv(cv: Any) -> None:
    if not (cv is None or isinstance(cv, Integral) or hasattr(cv, "split")):
        raise InputError(
            "cv lists rows, but on Dask a sample is split; give a splitter or a count."
        )


def _aligned(X: Any, given: Any, name: str) -> list[Any]:
    if given is None:
        return [None] * X.npartitions
    if not hasattr(given, "divisions") or given.npartitions != X.npartitions:
        raise InputError(f"{name} is not partitioned like X; take both from one Dask frame.")
    return list(given.to_delayed())


def _count(y: Any, weights: Any) -> Census:
    if len(y) == 0:
        return Census(0, 0, 0, ())
    targets = target_table(y)
    rows, n_unlabelled, _ = usable_rows(targets, weights)
    classes: list[Counter[Any] | None] = []
    for column in range(targets.n_columns):
        coded = targets.codes(column)
        if len(coded.levels) > _MAX_STRATA:
            classes.append(None)
        else:
            sizes = np.bincount(coded.codes[rows]).tolist()
            classes.append(+Counter(dict(zip(coded.levels.tolist(), sizes, strict=False))))
    return Census(targets.n_rows, len(rows), n_unlabelled, tuple(classes))


def _total(parts: Sequence[Counter[Any] | None]) -> Counter[Any] | None:
    total: Counter[Any] = Counter()
    for classes in parts:
        total.update(classes)
        if classes is None or len(total) > _MAX_STRATA:
            return None
    return total


def _class_rates(classes: Counter[Any] | None, least: int, size: int) -> dict[Any, float]:
    """Small classes add at most half as much again to the sample."""
    if not classes:
        return {}
    quota = min(least, size // (2 * len(classes)))
    return {label: quota / n_rows for label, n_rows in classes.items()}


def _prepared(
    prepare: Callable[[Labelled, int], Answer], X: Any, y: Any, weights: Any, first: int
) -> Answer:
    return prepare(labelled(X, y, weights), first)


def _draw(
    rate: float,
    class_rates: list[dict[Any, float]],
    X: Any,
    y: Any,
    weights: Any,
    groups: Any,
    seed: tuple[int, int],
) -> tuple[Any, ...]:
    targets = matching_targets(as_table(X), y)
    rows, _, weights = usable_rows(targets, weights)
    rates = np.full(len(rows), rate)
    for column, rate_of in enumerate(class_rates):
        if rate_of:
            coded = targets.codes(column)
            by_code = np.array([rate_of.get(label, 0) for label in coded.levels.tolist()])
            rates = np.maximum(rates, by_code[coded.codes[rows]])
    lucky = np.random.default_rng(seed).random(len(rows)) < rates
    rows = rows[lucky]
    weights = None if weights is None else weights[rows]
    stands_for = 1 / np.minimum(1, rates[lucky])
    groups = None if groups is None else take_rows(groups, rows)
    return take_rows(X, rows), take_rows(y, rows), weights, groups, stands_for


def _stacked(pieces: Sequence[Any]) -> Any:
    if pieces[0] is None or isinstance(pieces[0], np.ndarray):
        return None if pieces[0] is None else np.concatenate(pieces)
    if not hasattr(pieces[0], "iloc"):
        return nw.get_native_namespace(pieces[0]).concat(pieces)
    from dask.dataframe.dispatch import concat  # unlike pandas' own, it unites categories

    return concat(list(pieces))
