"""Learn an OR of ANDs of at most k literals, over few columns, in polynomial time.

Every term that holds in no negative row is allowed. A greedy cover of the positive rows then
keeps few of them, within a logarithmic factor of the fewest.
"""

from collections.abc import Iterator
from functools import reduce
from math import comb

import numpy as np
from numpy.typing import NDArray

from fewest.core.bitsets import Bits, pack
from fewest.core.errors import InputError
from fewest.core.jit import inner_kernel, lean_kernel

Term = tuple[int, ...]
"""Literals, where 2j stands for column j being true and 2j + 1 for it being false."""

Terms = NDArray[np.int64]
"""A term in each row. A short one repeats its last literal."""

MAX_TERMS = 10**8
_WORDS_PER_BATCH = 2**24
_ALLOWED, _TOO_WIDE = 1, 2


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
    positives, negatives = _literal_rows(X[y]), _literal_rows(X[~y])
    empty = np.empty((1, 0), dtype=np.int64)
    terms = np.concatenate(list(_allowed_terms(positives, negatives, empty, min(k, n_columns))))
    covers = reduce(np.bitwise_and, (positives[literals] for literals in terms.T))
    uncovered = positives[0] | positives[1]
    if (uncovered & ~np.bitwise_or.reduce(covers)).any():
        return None
    chosen = _without_spare(_cover(terms, covers, uncovered), covers)
    return sorted(tuple(dict.fromkeys(term)) for term in terms[chosen].tolist())


def _literal_rows(X: NDArray[np.bool_]) -> Bits:
    """For each literal, the rows in which it holds."""
    true, everywhere = pack(X.T), pack(np.ones(len(X), dtype=bool))
    return np.stack([true, true ^ everywhere], axis=1).reshape(2 * len(true), -1)


def _allowed_terms(positives: Bits, negatives: Bits, starts: Terms, k: int) -> Iterator[Terms]:
    """The terms that extend `starts` by later columns, and hold in positive rows only."""
    last = starts.shape[1] + 1 == k
    batch = max(1, _WORDS_PER_BATCH // (positives.size + negatives.size))
    for first in range(0, len(starts), batch):
        some = starts[first : first + batch]
        verdicts = np.zeros((len(some), len(positives)), dtype=np.uint8)
        _judge(positives, negatives, some, last, verdicts)
        yield np.pad(
            _extended(some, verdicts == _ALLOWED), ((0, 0), (0, k - 1 - some.shape[1])), "edge"
        )
        if not last:
            yield from _allowed_terms(
                positives, negatives, _extended(some, verdicts == _TOO_WIDE), k
            )


def _extended(starts: Terms, flags: NDArray[np.bool_]) -> Terms:
    places, literals = np.divmod(np.flatnonzero(flags), flags.shape[1])
    return np.column_stack([starts[places], literals])


@lean_kernel
def _judge(
    positives: Bits, negatives: Bits, starts: Terms, last: bool, verdicts: NDArray[np.uint8]
) -> None:
    """Judge each start with each later literal. One that is too wide matters unless it is last."""
    for place in range(len(starts)):
        start = starts[place]
        for literal in range((start[-1] | 1) + 1 if len(start) else 0, len(positives)):
            spoilt = _holds_somewhere(negatives, start, literal)
            if not (spoilt and last) and _holds_somewhere(positives, start, literal):
                verdicts[place, literal] = _TOO_WIDE if spoilt else _ALLOWED


@inner_kernel
def _holds_somewhere(rows: Bits, start: NDArray[np.int64], literal: int) -> bool:
    for word in range(rows.shape[1]):
        common = rows[np.uint64(literal), word]
        for other in start:
            common &= rows[np.uint64(other), word]
        if common:
            return True
    return False


def _cover(terms: Terms, covers: Bits, uncovered: Bits) -> list[int]:
    """Take the term that covers most; among equals, that with fewest new columns, then literals."""
    chosen: list[int] = []
    while uncovered.any():
        gains = np.bitwise_count(covers & uncovered).sum(axis=1)
        tied = np.flatnonzero(gains == gains.max())
        distinct = np.diff(terms[tied], prepend=-1) != 0
        new = distinct & ~np.isin(terms[tied] // 2, terms[chosen] // 2)
        chosen.append(int(tied[np.lexsort((distinct.sum(axis=1), new.sum(axis=1)))[0]]))
        uncovered = uncovered & ~covers[chosen[-1]]
    return chosen


def _without_spare(chosen: list[int], covers: Bits) -> list[int]:
    for term in reversed(chosen):
        others = [other for other in chosen if other != term]
        if not (covers[term] & ~np.bitwise_or.reduce(covers[others])).any():
            chosen = others
    return chosen
