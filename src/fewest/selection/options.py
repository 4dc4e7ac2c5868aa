"""The options of a selection, and their meaning for one table."""

from dataclasses import KW_ONLY, dataclass
from numbers import Integral, Real
from typing import Any

from fewest.core.errors import InputError, option
from fewest.core.run import Progress
from fewest.data.groups import given_costs, grouped_columns, kept_and_excluded
from fewest.data.table import Table

Block = tuple[int, ...]
"""The positions of columns that are kept or dropped together: a feature group, or one column."""


@dataclass(eq=False, repr=False)
class SelectOptions:
    """The options of `FewestSelector`, whose docstring explains them."""

    tolerance: float | str = "auto"
    _: KW_ONLY
    size: int | None = None
    max_size: int | None = None
    keep: Any = ()
    exclude: Any = ()
    feature_groups: Any = None
    costs: Any = None
    cv: Any = None
    estimator: Any = None
    scoring: Any = None
    task: str = "auto"
    holdout: bool = True
    time_limit: float | None = None
    progress: Progress | None = None
    random_state: Any = 0
    n_jobs: Any = None


@dataclass(frozen=True)
class Constraints:
    """In the table's positions. `offered` are the columns not excluded, in the order of names."""

    offered: list[int]
    keep: set[int]
    groups: dict[int, Block]
    costs: dict[int, float]

    @staticmethod
    def of(table: Table, options: SelectOptions) -> "Constraints":
        keep, excluded = kept_and_excluded(table, options.keep, options.exclude)
        offered = sorted(
            set(range(table.n_columns)) - excluded,
            key=lambda column: (str(table.labels[column]) if table.named else "", column),
        )
        groups = grouped_columns(table, options.feature_groups, excluded)
        constraints = Constraints(offered, keep, groups, given_costs(table, options.costs))
        as_tolerance(options.tolerance)
        least = len(set(map(constraints.block_of, keep)))
        check_size("size", options.size, least)
        check_size("max_size", options.max_size, least)
        if None not in (options.size, options.max_size):
            raise InputError(f"{option('size')} and {option('max_size')} clash; give only one.")
        return constraints

    def block_of(self, column: int) -> Block:
        return self.groups.get(column, (column,))

    def cost_of(self, block: Block) -> float:
        """The sum of the costs given for its columns, or 1 if none is given."""
        return sum([self.costs[column] for column in block if column in self.costs] or [1.0])


def check_size(name: str, size: Any, least: int) -> None:
    if size is not None and not (isinstance(size, Integral) and int(size) >= least):
        reason = f", since {option('keep')} already holds {least}" if least else ""
        raise InputError(
            f"{option(name)} is {size!r}; give a whole number of at least {least}{reason}."
        )


def as_tolerance(tolerance: Any) -> float | None:
    """A number, or None for "auto"."""
    if isinstance(tolerance, Real) and float(tolerance) >= 0:
        return float(tolerance)
    if tolerance != "auto":
        raise InputError(
            f"{option('tolerance')} is {tolerance!r}; give 'auto' or a number from 0 up."
        )
    return None
