"""Divide rows into training and test sets."""

import warnings
from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np
from narwhals.dependencies import is_into_dataframe, is_into_series
from numpy.typing import NDArray

from fewest.core.errors import InputError, option
from fewest.data.frames import take_rows
from fewest.data.table import as_array, is_sparse
from fewest.data.target import Labelled, Target, group_ids

Rows = NDArray[np.intp]
Split = tuple[Rows, Rows]


def make_splits(target: Target, units: Rows, n_splits: int, seed: int) -> list[Split]:
    """Folds of whole units, alike in the target: each hand of similar units is dealt over all."""
    sizes = np.bincount(units)
    if len(sizes) < 2:
        raise InputError("There is only 1 sample or group to split; give at least two.")
    n_splits, rng = min(n_splits, len(sizes)), np.random.default_rng(seed)
    level = np.bincount(units, target.values) / sizes
    order = np.lexsort((rng.random(len(sizes)), level, -sizes))
    hands = np.tile(np.arange(n_splits), (-(-len(sizes) // n_splits), 1))
    if target.classes is None:  # in a fixed order, one fold would get the least of every hand
        hands = rng.permuted(hands, axis=1)
    fold = np.empty(len(sizes), dtype=np.intp)
    fold[order] = hands.ravel()[: len(sizes)]
    tests = (fold[units] == each for each in range(n_splits))
    return [(np.flatnonzero(~is_test), np.flatnonzero(is_test)) for is_test in tests]


def read_cv(
    cv: Any, X: Any, target: Target, groups: Any, given: Labelled
) -> int | list[Split] | None:
    """A number of folds, or the user's splits as positions among the rows that are used.

    A splitter gets X and groups as they came. It may divide a group only in time order.
    """
    if cv is None or isinstance(cv, Integral):
        if cv is not None and int(cv) < 2:
            raise InputError(f"{option('cv')} is {cv}; give at least 2 folds.")
        return None if cv is None else int(cv)
    if hasattr(cv, "test_fold"):  # a PredefinedSplit names rows, as an iterable does
        cv = cv.split()
    if hasattr(cv, "split") and not isinstance(cv, str):
        rows, labels = (rows_of(each, given.rows, given.n_rows_given) for each in (X, groups))
        splits = _checked(_split_by(cv, rows, target.labels, labels), len(given.rows))
    else:
        splits = restrict_splits(_checked(cv, given.n_rows_given), given.rows, given.n_rows_given)
    ids = group_ids(groups, given)
    if ids is not None and any(_leaks_a_group(split, ids) for split in splits):
        raise InputError(
            "cv puts rows of one group in both training and test, which passes noise for signal; "
            "give a number of folds, a splitter such as GroupKFold, or splits in the rows' order."
        )
    return splits


def rows_of(data: Any, rows: Rows, n_rows: int | None = None) -> Any:
    """Some rows of a frame, series, matrix or list; `data` itself if they are all `n_rows`."""
    if data is None or len(rows) == n_rows:
        return data
    if is_into_dataframe(data) or is_into_series(data):
        return take_rows(data, rows)
    return (data.tocsr() if is_sparse(data) else as_array(data))[rows]


def is_in_time_order(split: Split) -> bool:
    """Whether all the training rows come before the test rows."""
    train, test = split
    return bool(train.max() < test.min())


def restrict_splits(splits: list[Split], rows: Rows, n_rows: int) -> list[Split]:
    """The splits as positions within `rows`, less any that are left with an empty side."""
    place = np.full(n_rows, -1)
    place[rows] = np.arange(len(rows))
    moved = ((place[train], place[test]) for train, test in splits)
    inside = ((train[train >= 0], test[test >= 0]) for train, test in moved)
    return [(train, test) for train, test in inside if len(train) and len(test)]


def units_of(n_rows: int, groups: NDArray[Any] | None, records: NDArray[Any] | None) -> Rows:
    """Number the independent units from 0: rows tied by a group or a record are one."""
    ties = [np.unique(ids, return_inverse=True)[1] for ids in (groups, records) if ids is not None]
    if len(ties) < 2:
        return ties[0] if ties else np.arange(n_rows)
    group_of_row, record_of_row = ties[0], n_rows + ties[1]
    firsts = first_linked(np.array([group_of_row, record_of_row]), 2 * n_rows)
    merged = np.unique(firsts[group_of_row], return_inverse=True)
    # Copies can chain all the groups into one, and then the user's groups must do alone.
    return merged[1] if len(merged[0]) > 1 else ties[0]


def first_linked(pairs: Rows, n_items: int) -> Rows:
    """For each item, the first to which a chain of `pairs`, of shape (2, n_pairs), leads."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(pairs.shape[1]), tuple(pairs)), shape=(n_items, n_items))
    labels = connected_components(links, directed=False)[1]
    return np.unique(labels, return_index=True)[1][labels]


def _split_by(splitter: Any, X: Any, y: Any, groups: Any) -> list[Split]:
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The groups parameter is ignored")
            return list(splitter.split(X, y, groups))
    except ValueError as error:
        remedy = "pass groups to fit" if groups is None and "groups" in str(error) else "change it"
        raise InputError(
            f"cv is a {type(splitter).__name__}, which cannot split these rows "
            f"({str(error).rstrip('.')}); {remedy}, or give a number of folds."
        ) from error


def _leaks_a_group(split: Split, groups: NDArray[Any]) -> bool:
    train, test = split
    return not is_in_time_order(split) and bool(np.isin(groups[test], groups[train]).any())


def _checked(pairs: Iterable[Any], n_rows: int) -> list[Split]:
    everything = np.arange(n_rows)
    try:
        splits = [(everything[train], everything[test]) for train, test in pairs]
    except (IndexError, TypeError, ValueError):
        raise InputError(
            "cv is not understood; give a number of folds, a splitter, or pairs of training and "
            f"test positions below {n_rows:,}."
        ) from None
    if not splits or not all(train.size and test.size for train, test in splits):
        raise InputError(
            "cv gives no splits, or an empty one; a generator can be read only once, so pass "
            "a list to fit again."
        )
    return splits
