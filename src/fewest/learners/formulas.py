"""Learn an OR of ANDs of at most k literals, over few columns, in polynomial time.

Every term that holds in no negative row is allowed. A greedy cover of the positive rows then
keeps few of them, within a logarithmic factor of the fewest.
"""

from collections.abc import Iterator
from math import comb

import numpy as np
from numpy.typing import NDArray

from fewest.core.bitsets import Bits, pack
from fewest.core.errors import InputError

Term = tuple[int, ...]
"""Literals, where 2j stands for column j being true and 2j + 1 for it being false."""

MAX_TERMS = 10**8


def learn_terms(X: NDArray[np.bool_], y: NDArray[np.bool_], k: int) -> list[Term] | None:
    """Terms whose OR is y, or None if there are none."""
    n_columns = X.shape[1]
    if sum(comb(n_columns, size) * 2**size for size in range(min(k, n_columns) + 1)) > MAX_TERMS:
        raise InputError(
            f"{n_columns:,} columns make over {MAX_TERMS:,} terms of {k}; lower k, or select "
            "columns first."
        )
    if y.all() or not y.any():
        return [()] if y.all() else []
    literals = np.stack([X.T, ~X.T], axis=1).reshape(2 * n_columns, len(X))
    positives, negatives = pack(literals[:, y]), pack(literals[:, ~y])
    terms = list(_allowed_terms(positives, negatives, (), k))
    covers = np.array([np.bitwise_and.reduce(positives[list(term)]) for term in terms])
    uncovered = pack(np.ones(y.sum(), dtype=bool))
    if not terms or (uncovered & ~np.bitwise_or.reduce(covers)).any():
        return None
    return sorted(terms[i] for i in _without_spare(_cover(terms, covers, uncovered), covers))


def _allowed_terms(positives: Bits, negatives: Bits, start: Term, k: int) -> Iterator[Term]:
    """The terms that extend `start` by later columns, and hold in positive rows only."""
    first = start[-1] // 2 * 2 + 2 if start else 0
    useful, spoilt = (
        (rows[first:] & np.bitwise_and.reduce(rows[list(start)])).any(axis=1)
        for rows in (positives, negatives)
    )
    for literal in np.flatnonzero(useful & ~spoilt).tolist():
        yield (*start, first + literal)
    for literal in np.flatnonzero(useful & spoilt).tolist() if len(start) + 1 < k else ():
        yield from _allowed_terms(positives, negatives, (*start, first + literal), k)


def _cover(terms: list[Term], covers: Bits, uncovered: Bits) -> list[int]:
    """Take the term that covers most; among equals, that with fewest new columns, then literals."""
    chosen: list[int] = []
    used: set[int] = set()
    while uncovered.any():
        gains = np.bitwise_count(covers & uncovered).sum(axis=1)
        best = min(
            np.flatnonzero(gains == gains.max()).tolist(),
            key=lambda i: (len({literal // 2 for literal in terms[i]} - used), len(terms[i])),
        )
        chosen.append(best)
        used.update(literal // 2 for literal in terms[best])
        uncovered = uncovered & ~covers[best]
    return chosen


def _without_spare(chosen: list[int], covers: Bits) -> list[int]:
    for term in reversed(chosen):
        others = [other for other in chosen if other != term]
        if not (covers[term] & ~np.bitwise_or.reduce(covers[others])).any():
            chosen = others
    return chosen
