"""The exact search as plain functions, which take values as they are."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewest.core.bitsets import bitset_of
from fewest.data.coder import Coder
from fewest.data.table import Table
from fewest.data.target import Labelled
from fewest.exact.coding import Names, code_table, read_rows
from fewest.exact.job import run_exact
from fewest.exact.listing import Determinations
from fewest.exact.options import ExactOptions, MissingAs, MissingTarget
from fewest.exact.result import ExactResult
from fewest.exact.search.loop import Schedule
from fewest.exact.search.planes import bit_planes, join_planes
from fewest.exact.search.rows import PackedRows, group_leaders

_FIRST_ROWS = 16  # which most often show that a set fails


def smallest_set(
    X: Any,
    y: Any = None,
    keep: Any = (),
    exclude: Any = (),
    costs: Any = None,
    max_errors: float = 0,
    max_size: int | None = None,
    time_limit: float | None = 60,
    n_jobs: int | None = None,
    *,
    feature_groups: Any = None,
    missing_as: MissingAs = "auto",
    min_separation: int = 1,
    missing_target: MissingTarget = "skip",
) -> ExactResult:
    """Find a smallest set of columns that determines y, and prove it smallest.

    This is the MIN-FEATURES problem of Davies and Russell (1994). At the time limit, or on Ctrl-C,
    the best set so far comes back unproved, with a lower bound.

    Parameters
    ----------
    X : array, sparse matrix or frame of shape (n_rows, n_columns)
        Values of any kind, taken as they are.
    y : array-like of shape (n_rows,) or (n_rows, n_targets), optional
        Matched to X by position. Without it, the set is a key: it tells all distinct rows apart.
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
    missing_as : {"auto", "value", "unknown"}, default "auto"
        Whether missing is one more value, or separates nothing. "auto" holds either way.
    min_separation : int, default 1
        Rows with different targets must differ in this many chosen columns, or in all they can.
    missing_target : {"skip", "value"}, default "skip"
        Whether rows with a missing target are left out, or have that as their label.

    Returns
    -------
    ExactResult

    Examples
    --------
    >>> import fewest
    >>> X = [[0, 0, 1], [0, 1, 1], [1, 0, 0], [1, 1, 0]]
    >>> fewest.smallest_set(X, ["no", "yes", "no", "yes"]).headline
    '1 of 3 columns determines the target, proved smallest.'
    >>> fewest.smallest_set(X).size
    2
    """
    options = dict(locals())
    return run_exact(options.pop("X"), options.pop("y"), ExactOptions(as_is=True, **options))


def determines(X: Any, y: Any, columns: Any, **options: Any) -> bool:
    """Whether `columns` separate every pair of differently labelled rows that X separates.

    Takes `missing_as`, `min_separation` and `missing_target`. With y None, it tests for a key.

    Examples
    --------
    >>> import fewest
    >>> fewest.determines([[0, 0], [0, 1]], ["a", "b"], [1])
    True
    """
    settings = ExactOptions(**{"as_is": True, **options})
    data = read_rows(X, y, settings)
    positions = data.table.positions(columns, "columns")
    if options.keys() <= {"missing_target"}:  # most often, only these columns need reading
        coder = Coder([(column,) for column in positions], as_is=True)
        planes = join_planes(list(map(bit_planes, coder.learn(data.table))))
        if not coder.any_missing:
            rows = PackedRows(
                planes, np.zeros(data.table.n_rows, np.int64), bitset_of((), len(positions))
            )
            return _separates_as_all_do(data, group_leaders(rows, ~rows.kept))
    problem = code_table(data, replace(settings, keep=[data.table.labels[c] for c in positions]))[1]
    return problem.search(Schedule()).space.accepts(problem.rows.kept)


def smallest_sets(X: Any, y: Any = None, **options: Any) -> Iterator[Names]:
    """Iterate over every smallest set that determines y, as tuples, in bounded memory.

    Takes the options of `smallest_set`, by keyword. There is no time limit unless one is given;
    when it passes, the iterator raises TimeoutError.

    Examples
    --------
    >>> import fewest
    >>> list(fewest.smallest_sets([[0, 0, 0], [1, 1, 0], [1, 0, 1]], [0, 1, 1]))
    [(0,)]
    """
    return _determinations(X, y, options).sets("smallest")


def minimal_sets(X: Any, y: Any = None, **options: Any) -> Iterator[Names]:
    """Iterate over every set that determines y and has no column to spare (Schlimmer, 1993).

    Takes the options of `smallest_sets`, but allows no errors and ignores costs.

    Examples
    --------
    >>> import fewest
    >>> sorted(fewest.minimal_sets([[0, 0, 0], [1, 1, 0], [1, 0, 1]], [0, 1, 1]))
    [(0,), (1, 2)]
    """
    return _determinations(X, y, options).sets("minimal")


def count_smallest_sets(X: Any, y: Any = None, **options: Any) -> int:
    """The number of `smallest_sets`, without building them.

    Examples
    --------
    >>> import fewest
    >>> fewest.count_smallest_sets([[0, 0, 0], [1, 1, 0], [1, 0, 1]], [0, 1, 1])
    1
    """
    return _determinations(X, y, options).count("smallest")


def count_minimal_sets(X: Any, y: Any = None, **options: Any) -> int:
    """The number of `minimal_sets`, without building them.

    Examples
    --------
    >>> import fewest
    >>> fewest.count_minimal_sets([[0, 0, 0], [1, 1, 0], [1, 0, 1]], [0, 1, 1])
    2
    """
    return _determinations(X, y, options).count("minimal")


def core_columns(X: Any, y: Any = None, **options: Any) -> Names:
    """The columns that are in all the `minimal_sets`. Only `max_size` needs a search.

    Examples
    --------
    >>> import fewest
    >>> fewest.core_columns([[0, 0, 0], [1, 0, 0], [0, 1, 1]], [0, 1, 1])
    (0,)
    """
    return _determinations(X, y, options).core()


def _determinations(X: Any, y: Any, options: dict[str, Any]) -> Determinations:
    return Determinations(X, y, ExactOptions(**{"as_is": True, "time_limit": None, **options}))


def _separates_as_all_do(data: Labelled, leaders: NDArray[np.intp]) -> bool:
    """It does unless a group of two labels holds rows that some other column tells apart."""
    mixed = np.zeros(len(leaders), dtype=bool)
    mixed[leaders[_differing(data.y, leaders)]] = True
    (rows,) = (mixed[leaders] & (leaders != np.arange(len(leaders)))).nonzero()
    for some in (rows[:_FIRST_ROWS], rows[_FIRST_ROWS:]):
        if len(some):
            pairs = data.table.take(np.concatenate([some, leaders[some]]))
            if _differing(pairs, np.tile(np.arange(len(some)), 2)).any():
                return False
    return True


def _differing(table: Table, others: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Whether each row differs in any column from its row among `others`."""
    differing = np.zeros(table.n_rows, dtype=bool)
    for codes in Coder([(column,) for column in range(table.n_columns)], as_is=True).learn(table):
        differing |= (codes != codes.take(others, axis=0)).any(axis=1)
    return differing
