"""The exact search as plain functions, which take values as they are."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewest.core.bitsets import bitset_of
from fewest.data.coder import Coder
from fewest.data.table import Table
from fewest.data.target import Labelled, labelled
from fewest.exact.coding import Names
from fewest.exact.job import run_exact
from fewest.exact.listing import Determinations
from fewest.exact.options import ExactOptions
from fewest.exact.result import ExactResult
from fewest.exact.search.planes import bit_planes, join_planes
from fewest.exact.search.rows import PackedRows, group_leaders

_FIRST_ROWS = 16  # which most often show that a set fails


def smallest_set(
    X: Any,
    y: Any,
    keep: Any = (),
    exclude: Any = (),
    costs: Any = None,
    max_errors: float = 0,
    max_size: int | None = None,
    time_limit: float | None = 60,
    n_jobs: int | None = None,
    *,
    feature_groups: Any = None,
) -> ExactResult:
    """Find a smallest set of columns that determines y, and prove it smallest.

    This is the MIN-FEATURES problem of Davies and Russell (1994). At the time limit, or on Ctrl-C,
    the best set so far comes back unproved, with a lower bound.

    Parameters
    ----------
    X : array, sparse matrix or frame of shape (n_rows, n_columns)
        Values of any kind. Missing is one more value.
    y : array-like of shape (n_rows,) or (n_rows, n_targets)
        Matched to X by position. Rows with no target are left out.
    keep, exclude : list of names or positions
        Columns that the set must, or must not, have.
    costs : dict by column, or list with one entry per column, optional
        Find the cheapest set instead. A column that a dict omits costs 1.
    max_errors : int or float, default 0
        The number (int) or share (float) of rows that may differ from their group's majority
        label, beyond those that do so with all the columns.
    max_size : int, optional
        The most columns to allow, kept ones included. `columns` is None if that is too few.
    time_limit : float or None, default 60
        In seconds.
    n_jobs : int, optional
        Threads; -1 for all cores. The answer does not depend on it.
    feature_groups : list of lists of columns, or a dict of them, optional
        Columns that are chosen together, and count as one.

    Returns
    -------
    ExactResult
    """
    options = ExactOptions(
        keep=keep,
        exclude=exclude,
        costs=costs,
        feature_groups=feature_groups,
        max_errors=max_errors,
        max_size=max_size,
        as_is=True,
        time_limit=time_limit,
        n_jobs=n_jobs,
    )
    return run_exact(X, y, options)


def determines(X: Any, y: Any, columns: Any) -> bool:
    """Whether `columns` separate every pair of differently labelled rows that X separates."""
    data = labelled(X, y)
    return separates_as_all_do(data, data.table.positions(columns, "columns"))


def smallest_sets(X: Any, y: Any, **options: Any) -> Iterator[Names]:
    """Iterate over every smallest set that determines y, as tuples, in bounded memory.

    Takes the options of `smallest_set`, by keyword. There is no time limit unless one is given;
    when it passes, the iterator raises TimeoutError.
    """
    return _determinations(X, y, options).smallest()


def minimal_sets(X: Any, y: Any, **options: Any) -> Iterator[Names]:
    """Iterate over every set that determines y and has no column to spare (Schlimmer, 1993).

    Takes `keep`, `exclude`, `feature_groups`, `max_size` and `time_limit` as `smallest_sets` does.
    """
    return _determinations(X, y, options).minimal()


def count_smallest_sets(X: Any, y: Any, **options: Any) -> int:
    """The number of `smallest_sets`, without building them."""
    return _determinations(X, y, options).count_smallest()


def count_minimal_sets(X: Any, y: Any, **options: Any) -> int:
    """The number of `minimal_sets`, without building them."""
    return _determinations(X, y, options).count_minimal()


def core_columns(X: Any, y: Any, **options: Any) -> Names:
    """The columns that are in all the `minimal_sets`. Only `max_size` needs a search."""
    return _determinations(X, y, options).core()


def _determinations(X: Any, y: Any, options: dict[str, Any]) -> Determinations:
    return Determinations(X, y, ExactOptions(**{"as_is": True, "time_limit": None, **options}))


def separates_as_all_do(data: Labelled, columns: list[int]) -> bool:
    """It does unless a group of two labels holds rows that some other column tells apart."""
    leaders = _leaders(data.table, columns)
    mixed = np.zeros(len(leaders), dtype=bool)
    mixed[leaders[_differing(data.y, leaders)]] = True
    (rows,) = (mixed[leaders] & (leaders != np.arange(len(leaders)))).nonzero()
    for some in (rows[:_FIRST_ROWS], rows[_FIRST_ROWS:]):
        if len(some):
            pairs = data.table.take(np.concatenate([some, leaders[some]]))
            if _differing(pairs, np.tile(np.arange(len(some)), 2)).any():
                return False
    return True


def _leaders(table: Table, columns: list[int]) -> NDArray[np.intp]:
    """For each row, the first that agrees with it on these columns."""
    blocks = Coder([(column,) for column in columns], as_is=True).learn(table)
    planes, n_columns = join_planes(list(map(bit_planes, blocks))), len(columns)
    rows = PackedRows(planes, np.zeros(table.n_rows, np.int64), bitset_of((), n_columns))
    return group_leaders(rows, bitset_of(range(n_columns), n_columns))


def _differing(table: Table, others: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Whether each row differs in any column from its row among `others`."""
    differing = np.zeros(table.n_rows, dtype=bool)
    for codes in Coder([(column,) for column in range(table.n_columns)], as_is=True).learn(table):
        differing |= (codes != codes.take(others, axis=0)).any(axis=1)
    return differing
