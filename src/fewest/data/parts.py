"""A table that is too large to hold: parts that Dask loads, each with its targets."""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from numbers import Integral
from typing import Any, TypeVar

import dask
import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from fewest.core.cluster import DaskBlocks
from fewest.core.errors import InputError, option
from fewest.data.frames import take_rows
from fewest.data.sampling import claims_to_be_drawn, draw_by_weight
from fewest.data.target import Labelled, labelled, target_table, usable_rows

Answer = TypeVar("Answer")
Part = dict[str, Any]

TARGET_ROLES = ("y", "sample_weight")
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
    mean_weight: float = 1.0  # Of the usable rows.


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
    """Delayed dictionaries of each part's "X", "y" and, if given, "sample_weight" and "groups".

    `target_loaders` give just y and the weights, which is far less to read.
    """

    columns: Sequence[Hashable]
    part_loaders: Sequence[Any]
    target_loaders: Sequence[Any]

    @classmethod
    def of(cls, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> "Parts":
        """From a Dask frame, and Dask series or frames that are partitioned like it."""
        if isinstance(X, Parts):
            return X
        check_width(len(X.columns))
        optional = {"sample_weight": sample_weight, "groups": groups}
        roles = {"X": X, "y": y} | {name: v for name, v in optional.items() if v is not None}
        for name, given in roles.items():
            if not hasattr(given, "divisions") or given.npartitions != X.npartitions:
                raise InputError(
                    f"{name} is not partitioned like X; take both from one Dask frame."
                )
        targets = {name: roles[name] for name in roles if name in TARGET_ROLES}
        parts, of_targets = _loaded_together(roles), _loaded_together(targets)
        if len(parts) != len(of_targets):  # Some parts would go unread.
            raise InputError("Dask has merged some partitions; upgrade it, or persist the frame.")
        return cls(list(X.columns), parts, of_targets)

    @cached_property
    def censuses(self) -> list[Census]:
        """One for each part."""
        return DaskBlocks(self.target_loaders).map(_count)

    @cached_property
    def census(self) -> Census:
        counts = [(each.n_given, each.n_usable, each.n_unlabelled) for each in self.censuses]
        n_given, n_usable, n_unlabelled = map(sum, zip(*counts, strict=True))
        if n_usable == 0:
            raise InputError("The table has no rows with a target; give at least one.")
        if n_given > MAX_ROWS:
            raise InputError(f"The table has over {MAX_ROWS:,} rows, the limit; give a sample.")
        classes = zip(*(c.classes for c in self.censuses if c.n_usable), strict=True)
        mean_weight = sum(c.n_usable / n_usable * c.mean_weight for c in self.censuses)
        return Census(n_given, n_usable, n_unlabelled, tuple(map(_total, classes)), mean_weight)

    def blocks(self, prepare: Callable[[Labelled, int], Answer]) -> DaskBlocks[Answer]:
        """`prepare(rows, first)` of each part with usable rows, which starts at row `first`."""
        firsts = np.cumsum([0] + [census.n_given for census in self.censuses]).tolist()
        return self._in_use(partial(_prepared, prepare), firsts)

    def draw(self, size: int, least_of_class: int, seed: int) -> Drawn:
        """About `size` rows, and more so that each class has `least_of_class` or all of its own.

        Unless all fit, heavy rows are likelier, and fewer are drawn where a few hold the weight.
        """
        mean_weight = self.census.mean_weight if size < self.census.n_usable else None
        rate = size / self.census.n_usable
        rates = [_class_rates(classes, least_of_class, size) for classes in self.census.classes]
        seeds = [(seed, number) for number in range(len(self.part_loaders))]
        drawn = self._in_use(partial(_draw, rate, rates, mean_weight), seeds).gather()
        return Drawn(*(_stacked(pieces) for pieces in zip(*drawn, strict=True)))

    def _in_use(self, task: Callable[..., Answer], extras: Sequence[Any]) -> DaskBlocks[Answer]:
        used = [number for number, census in enumerate(self.censuses) if census.n_usable]
        parts: DaskBlocks[Part] = DaskBlocks(
            [self.part_loaders[n] for n in used], self.census.n_usable
        )
        return parts.derive(task, [extras[n] for n in used])


def check_width(n_columns: int) -> None:
    if n_columns > MAX_COLUMNS:
        raise InputError(
            f"The table has {n_columns:,} columns, and the limit on Dask is {MAX_COLUMNS:,}; "
            "screen the columns on a sample first."
        )


def check_time(time: Any) -> None:
    if not isinstance(time, str | None):
        raise InputError(f"On Dask, {option('time')} must name a column of X.")


def check_cv(cv: Any) -> None:
    if not (cv is None or isinstance(cv, Integral) or hasattr(cv, "split")):
        raise InputError(
            "cv lists rows, but on Dask a sample is split; give a splitter or a count."
        )


def _loaded_together(roles: dict[str, Any]) -> list[Any]:
    """One graph for all roles: apart, a shuffle could put their rows in different orders."""
    from dask.dataframe import map_partitions

    # Tuning would merge the partitions of a few columns, but not those of many.
    with dask.config.set({"optimization.tune.active": False}):
        unaltered = {"align_dataframes": False, "enforce_metadata": False}
        named = partial(_by_role, tuple(roles))
        return map_partitions(named, *roles.values(), meta=(None, object), **unaltered).to_delayed()


def _by_role(roles: tuple[str, ...], *values: Any) -> Part:
    return dict(zip(roles, values, strict=True))


def _count(part: Part) -> Census:
    if len(part["y"]) == 0:
        return Census(0, 0, 0, ())
    targets = target_table(part["y"])
    rows, n_unlabelled, weights = usable_rows(targets, part.get("sample_weight"))
    classes: list[Counter[Any] | None] = []
    for column in range(targets.n_columns):
        coded = targets.codes(column)
        if len(coded.levels) > _MAX_STRATA:
            classes.append(None)
        else:
            sizes = np.bincount(coded.codes[rows]).tolist()
            classes.append(+Counter(dict(zip(coded.levels.tolist(), sizes, strict=False))))
    mean_weight = 1.0 if weights is None else float((weights[rows] / len(rows)).sum())
    return Census(targets.n_rows, len(rows), n_unlabelled, tuple(classes), mean_weight)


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


def _prepared(prepare: Callable[[Labelled, int], Answer], part: Part, first: int) -> Answer:
    return prepare(labelled(part["X"], part["y"], part.get("sample_weight")), first)


def _draw(
    rate: float,
    class_rates: list[dict[Any, float]],
    mean_weight: float | None,
    part: Part,
    seed: tuple[int, int],
) -> tuple[Any, ...]:
    X, y, groups = part["X"], part["y"], part.get("groups")
    if len(X) != len(y):
        raise InputError("X and y differ in a partition's rows; take both from one Dask frame.")
    targets = target_table(y)
    rows, _, weights = usable_rows(targets, part.get("sample_weight"))
    rates = np.full(len(rows), rate)
    if weights is not None and mean_weight:
        rates *= claims_to_be_drawn(weights[rows], mean_weight)
    for column, rate_of in enumerate(class_rates):
        if rate_of:
            coded = targets.codes(column)
            by_code = np.array([rate_of.get(label, 0) for label in coded.levels.tolist()])
            rates = np.maximum(rates, by_code[coded.codes[rows]])
    rates = np.minimum(1, rates)
    stands_for = draw_by_weight(rates, math.ceil(rates.sum()), np.random.default_rng(seed))
    rows, stands_for = rows[stands_for > 0], stands_for[stands_for > 0]
    weights = None if weights is None else weights[rows]
    groups = None if groups is None else take_rows(groups, rows)
    return take_rows(X, rows), take_rows(y, rows), weights, groups, stands_for


def _stacked(pieces: Sequence[Any]) -> Any:
    if pieces[0] is None or isinstance(pieces[0], np.ndarray):
        return None if pieces[0] is None else np.concatenate(pieces)
    if not hasattr(pieces[0], "iloc"):
        return nw.get_native_namespace(pieces[0]).concat(pieces)
    from dask.dataframe.dispatch import concat  # unlike pandas' own, it unites categories

    return concat(list(pieces))
