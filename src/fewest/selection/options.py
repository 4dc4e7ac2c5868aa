"""The options of a selection, and their meaning for one table."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from fewest.core.errors import InputError
from fewest.core.executor import Executor
from fewest.data.groups import grouped_columns, kept_and_excluded
from fewest.data.table import Table
from fewest.data.target import Task
from fewest.selection.result import as_tolerance
from fewest.selection.rules import Rules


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
    n_jobs: int | Executor | None = None


def rules_for(table: Table, options: SelectOptions) -> tuple[Rules, list[int]]:
    """The rules in the table's positions, and the columns that are not excluded, by name."""
    keep, excluded = kept_and_excluded(table, options.keep, options.exclude)
    blocks = grouped_columns(table, options.feature_groups, excluded)
    rules = Rules(tuple(sorted(keep)), blocks, options.max_size, as_tolerance(options.tolerance))
    least = rules.size(rules.keep)
    if (size := options.max_size) is not None and not (
        isinstance(size, Integral) and size >= least
    ):
        reason = f", since keep already holds {least}" if least else ""
        raise InputError(f"max_size is {size!r}; give a whole number of at least {least}{reason}.")
    offered = set(range(table.n_columns)) - excluded
    return rules, sorted(offered, key=lambda c: (str(table.labels[c]) if table.named else "", c))
