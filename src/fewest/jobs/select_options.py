"""The options of a selection, and their meaning for one table."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from fewest.core.errors import InputError
from fewest.core.target import Task
from fewest.results.selection import as_tolerance
from fewest.selection.rules import Rules
from fewest.tables.table import Table


@dataclass(frozen=True)
class SelectOptions:
    """As the parameters of `FewestSelector`, where they are described."""

    tolerance: float | str = "auto"
    keep: Any = ()
    exclude: Any = ()
    max_size: int | None = None
    feature_groups: Iterable[Iterable[Hashable]] | Mapping[Any, Iterable[Hashable]] | None = None
    cv: Any = None
    estimator: Any = None
    scoring: Any = None
    task: Task = "auto"
    holdout: bool = False
    time_limit: float | None = None
    random_state: Any = 0
    n_jobs: int | None = None


def seed_of(random_state: Any) -> int:
    """Read `random_state` as scikit-learn does."""
    if isinstance(random_state, Integral) and int(random_state) >= 0:
        return int(random_state)
    if random_state is None or isinstance(
        random_state, np.random.RandomState | np.random.Generator
    ):
        return int(np.random.default_rng(random_state).integers(2**31))
    raise InputError(f"random_state is {random_state!r}; give a whole number from 0 up, or None.")


def rules_for(table: Table, options: SelectOptions) -> tuple[Rules, list[int]]:
    """The rules in the table's positions, and the columns that are not excluded."""
    keep = table.positions(options.keep, "keep")
    excluded = set(table.positions(options.exclude, "exclude"))
    if both := excluded.intersection(keep):
        name = table.labels[min(both)]
        raise InputError(f"{name!r} is in both keep and exclude; remove it from one.")
    blocks = _blocks(table, options.feature_groups, excluded)
    rules = Rules(tuple(sorted(keep)), blocks, options.max_size, as_tolerance(options.tolerance))
    least = rules.size(rules.keep)
    if (size := options.max_size) is not None and not (
        isinstance(size, Integral) and size >= least
    ):
        reason = ", the size of keep," if least else ""
        raise InputError(f"max_size is {size!r}; give a whole number from {least}{reason} up.")
    return rules, [column for column in range(table.n_columns) if column not in excluded]


def _blocks(table: Table, groups: Any, excluded: set[int]) -> dict[int, tuple[int, ...]]:
    blocks: dict[int, tuple[int, ...]] = {}
    for group in (
        groups.values() if isinstance(groups, Mapping) else () if groups is None else groups
    ):
        if isinstance(group, str | Real):
            raise InputError(f"feature_groups holds {group!r}; give a list of lists of columns.")
        block = tuple(sorted(set(table.positions(group, "feature_groups")) - excluded))
        if shared := blocks.keys() & block:
            name = table.labels[min(shared)]
            raise InputError(
                f"{name!r} is in two feature groups; merge them or remove it from one."
            )
        blocks |= dict.fromkeys(block, block)
    return blocks
