"""k-DNF and k-CNF formulas of a Boolean table, by name."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from math import comb
from numbers import Integral
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from fewest.core.bitsets import Bits, pack
from fewest.core.errors import InputError
from fewest.core.jit import inner_kernel, lean_kernel
from fewest.data.narrow import as_narrow
from fewest.data.table import Table, as_table
from fewest.data.target import labelled

Form = Literal["dnf", "cnf"]

_BITS = np.arange(2)


@dataclass(frozen=True)
class Formula:
    """An OR of ANDs ("dnf") or an AND of ORs ("cnf").

    Attributes
    ----------
    form : {"dnf", "cnf"}
    parts : tuple
        Its terms or clauses. Each is a tuple of literals: a column, and the value that it asks.
    columns : tuple
        The columns that it uses.
    """

    form: Form
    parts: tuple[tuple[tuple[Hashable, bool], ...], ...]
    columns: tuple[Hashable, ...]

    def predict(self, X: Any) -> NDArray[np.bool_]:
        """Whether the formula holds in each row."""
        table = as_table(X)
        if not table.named and any(isinstance(name, str) for name in self.columns):
            raise InputError("The formula names its columns, and X has no names; give a frame.")
        values = _truth_values(table, table.positions(self.columns, "The formula"))
        column = dict(zip(self.columns, values.T, strict=True))
        dual = self.form == "cnf"  # by De Morgan, it fails where all of a clause's literals do
        some = np.zeros(table.n_rows, dtype=bool)
        for part in self.parts:
            some |= np.all([column[name] == (value ^ dual) for name, value in part], axis=0)
        return some ^ dual

    def __str__(self) -> str:
        if not self.columns:
            return str(bool(self.parts) == (self.form == "dnf")).lower()
        inner, outer = (" and ", " or ") if self.form == "dnf" else (" or ", " and ")
        parts = (inner.join(_literal_text(*literal) for literal in part) for part in self.parts)
        return outer.join(f"({part})" for part in parts)


def learn_dnf(X: Any, y: Any, k: int) -> Formula:
    """Find an OR of ANDs of at most `k` literals, over few columns, that equals y in every row.

    X and y hold booleans, or 0 and 1. Raises `InputError` if there is no such formula.

    Examples
    --------
    >>> import fewest
    >>> fewest.learn_dnf([[0, 0, 1], [1, 0, 1], [1, 1, 1], [0, 1, 1]], [0, 0, 1, 0], k=2).columns
    (0, 1)
    """
    return _learn("dnf", X, y, k)


def learn_cnf(X: Any, y: Any, k: int) -> Formula:
    """As `learn_dnf`, for an AND of ORs.

    Examples
    --------
    >>> import fewest
    >>> fewest.learn_cnf([[0, 0, 1], [1, 0, 1], [1, 1, 1], [0, 1, 1]], [0, 1, 1, 1], k=2).columns
    (0, 1)
    """
    return _learn("cnf", X, y, k)


def _learn(form: Form, X: Any, y: Any, k: int) -> Formula:
    if not isinstance(k, Integral) or k < 1:
        raise InputError(f"k is {k!r}; give a whole number from 1 up.")
    data, dual = labelled(X, y), form == "cnf"
    if data.y.n_columns > 1:
        raise InputError(f"y has {data.y.n_columns} columns; give one.")
    features = _truth_values(data.table, range(data.table.n_columns))
    terms = learn_terms(features, _truth_values(data.y, [0])[:, 0] ^ dual, k)
    if terms is None:
        raise InputError(
            f"No {k}-{form.upper()} formula fits every row; remove any equal rows that differ in "
            "y, or raise k."
        )
    names = data.table.labels
    parts = tuple(tuple((names[i // 2], bool(i % 2) == dual) for i in term) for term in terms)
    used = sorted({literal // 2 for term in terms for literal in term})
    return Formula(form, parts, tuple(names[column] for column in used))


def _truth_values(table: Table, columns: Sequence[int]) -> NDArray[np.bool_]:
    narrow = as_narrow(table, columns)
    if narrow is not None and narrow.fits(_BITS) and not narrow.has_missing:
        return narrow.codes(_BITS).view(bool)
    values = np.empty((table.n_rows, len(columns)), dtype=bool, order="F")
    for place, column in enumerate(columns):
        given = table.values(column)
        values[:, place] = given.spread(given.stored == 1, False)
        if not (values[:, place] | given.spread(given.stored == 0, False)).all():
            raise InputError(
                f"Column {table.labels[column]!r} is not Boolean; code every cell as 0 or 1."
            )
    return values


def _literal_text(column: Hashable, value: bool) -> str:
    return ("" if value else "not ") + (f"x{column}" if isinstance(column, int) else str(column))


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
