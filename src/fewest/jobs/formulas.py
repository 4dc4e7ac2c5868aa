"""k-DNF and k-CNF formulas of a Boolean table, by name."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from fewest.core.errors import InputError
from fewest.learners.formulas import learn_terms
from fewest.tables.narrow import as_narrow
from fewest.tables.table import Table, as_table
from fewest.tables.target import labelled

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
    """
    return _learn("dnf", X, y, k)


def learn_cnf(X: Any, y: Any, k: int) -> Formula:
    """As `learn_dnf`, for an AND of ORs."""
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
    if narrow is not None and narrow.fits(_BITS) and not narrow.has_gaps:
        return narrow.codes(_BITS).view(bool)
    values = np.empty((table.n_rows, len(columns)), dtype=bool, order="F")
    for place, column in enumerate(columns):
        given = table.values(column)
        values[:, place] = given.spread(given.stored == 1, False)
        if not (values[:, place] | given.spread(given.stored == 0, False)).all():
            raise InputError(
                f"Column {table.labels[column]!r} is not Boolean; code it as 0 and 1, with no gaps."
            )
    return values


def _literal_text(column: Hashable, value: bool) -> str:
    return ("" if value else "not ") + (f"x{column}" if isinstance(column, int) else str(column))
