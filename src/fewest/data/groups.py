"""Read the options that constrain a choice of columns."""

from collections.abc import Mapping, Set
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
