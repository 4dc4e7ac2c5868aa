"""Find rows that differ in a few columns only, and stand apart from all the others.

Sorted by their columns in some random order, near copies are likely to be next to each other.
Whether they are close by chance is not computed but seen, since columns are seldom independent:
around a row that is close to another by chance, more rows lie a little further off.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewest.data.splits import Rows, first_linked

Columns = list[NDArray[Any]]

SHARE_DIFFERING = 0.25
"""Of the columns in which two unrelated rows differ."""
MAX_DIFFERING = 6

_N_TRIAL_SORTS, _N_SORTS = 5, 16
_N_PROBES, _SHARE_APART = 16, 0.6


def near_copies(columns: Columns, usual_distance: float) -> Rows | None:
    """Each row's first near copy, which may be itself; None if there are none beyond chance.

    `columns` hold codes from 0, and two rows differ in `usual_distance` of them on average.
    """
    limit = min(MAX_DIFFERING, int(SHARE_DIFFERING * usual_distance + 0.1))
    if limit == 0:
        return None
    rng = np.random.default_rng(0)
    pairs = [_close_pairs(columns, limit, rng) for _ in range(_N_TRIAL_SORTS)]
    linked = np.unique(np.hstack(pairs))
    probes = rng.choice(linked, min(len(linked), _N_PROBES), replace=False)
    if sum(_stands_apart(columns, row, limit) for row in probes) <= _SHARE_APART * len(probes):
        return None
    pairs += [_close_pairs(columns, limit, rng) for _ in range(_N_SORTS - _N_TRIAL_SORTS)]
    return first_linked(np.hstack(pairs), len(columns[0]))


def _close_pairs(columns: Columns, limit: int, rng: np.random.Generator) -> Rows:
    """The neighbours in one sort that differ in at most `limit` columns, of shape (2, n_pairs)."""
    shuffled = [columns[place] for place in rng.permutation(len(columns))]
    keys, room = np.zeros(len(columns[0]), dtype=np.int64), 2**63
    for codes in shuffled:
        n_codes = int(codes.max()) + 1
        if (room := room // n_codes) == 0:
            break
        keys = keys * n_codes + codes
    order = keys.argsort(kind="stable")
    first, second, distances = order[:-1], order[1:], np.zeros(len(order) - 1, dtype=np.uint8)
    for codes in reversed(shuffled):
        distances += codes[first] != codes[second]
        if not (is_close := distances <= limit).all():
            first, second, distances = first[is_close], second[is_close], distances[is_close]
    return np.array([first, second])


def _stands_apart(columns: Columns, row: int, limit: int) -> bool:
    """Whether all other rows are over twice as far from this one as its near copies are."""
    distances = np.zeros(len(columns[0]), dtype=np.uint8)
    for codes in columns:
        distances += codes != codes[row]
    is_close = distances <= limit
    return bool(distances[~is_close].min(initial=255) >= 2 * distances[is_close].max() + 2)
