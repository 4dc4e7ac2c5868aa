"""Read the options that constrain a choice of columns."""

import math
from collections.abc import Iterable, Mapping, Set
from numbers import Real
from typing import Any

from fewest.core.errors import InputError, option
from fewest.data.table import Table


def kept_and_excluded(table: Table, keep: Any, exclude: Any) -> tuple[set[int], set[int]]:
    """The positions of the columns that must, and must not, be chosen."""
    kept, excluded = set(table.positions(keep, "keep")), set(table.positions(exclude, "exclude"))
    if both := kept & excluded:
        name = table.labels[min(both)]
        lists = f"{option('keep')} and {option('exclude')}"
        raise InputError(f"{name!r} is in both {lists}; remove it from one.")
    return kept, excluded


def grouped_columns(table: Table, groups: Any, excluded: Set[int]) -> dict[int, tuple[int, ...]]:
    """For each column in a group, the positions of the whole group less the excluded ones."""
    grouped: dict[int, tuple[int, ...]] = {}
    listed = groups.values() if isinstance(groups, Mapping) else groups
    for group in () if listed is None else listed:
        if isinstance(group, str | Real):
            raise InputError(f"feature_groups holds {group!r}; give a list of lists of columns.")
        members = tuple(sorted(set(table.positions(group, "feature_groups")) - excluded))
        if shared := grouped.keys() & members:
            name = table.labels[min(shared)]
            raise InputError(
                f"{name!r} is in two feature groups; merge them or remove it from one."
            )
        grouped |= dict.fromkeys(members, members)
    return grouped


def given_costs(table: Table, costs: Any) -> dict[int, float]:
    """By position, from a mapping of labels or a list with a cost for every column."""
    if costs is None:
        return {}
    if isinstance(costs, Mapping) or (table.named and hasattr(costs, "items")):
        given = {table.positions([name], "costs")[0]: cost for name, cost in costs.items()}
    else:
        given = dict(enumerate(costs if isinstance(costs, Iterable) else [costs]))
        if len(given) != table.n_columns:
            raise InputError(
                f"{option('costs')} has {len(given)} entries for {table.n_columns} columns; give "
                "one for each, or a dictionary."
            )
    for column, cost in given.items():
        if not (isinstance(cost, Real) and 0 <= float(cost) < math.inf):
            name = table.labels[column]
            raise InputError(f"The cost of {name!r} is {cost!r}; give a finite number from 0 up.")
    return {column: float(cost) for column, cost in given.items()}
