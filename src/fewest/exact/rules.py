"""Put a small answer with cuts into words: the conditions under which the target has each value."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from fewest.core.bitsets import bitset_of
from fewest.data.bins import edge_texts
from fewest.exact.coding import Coding
from fewest.exact.groups import majorities
from fewest.exact.report import in_words
from fewest.exact.search.planes import codes_at
from fewest.exact.search.rows import PackedRows, group_leaders

_MAX_COLUMNS, _MAX_CASES, _MAX_LINES = 8, 512, 8

Flags = NDArray[np.bool_]


def rule_of(coding: Coding, rows: PackedRows, units: Sequence[int]) -> str | None:
    """A rule that gives every group its commonest label, or None if that takes many lines."""
    if len(units) > _MAX_COLUMNS:
        return None
    leaders = group_leaders(rows, bitset_of(units, len(coding.prices)))
    if len(cases := np.flatnonzero(leaders == np.arange(len(leaders)))) > _MAX_CASES:
        return None
    labels = majorities(leaders, rows.labels)[cases]
    if not 1 < len(set(labels)) <= _MAX_LINES:
        return None
    texts, holds = zip(
        *(c for unit in units for c in _conditions(coding, rows, unit, cases)), strict=True
    )
    terms = {
        label: _terms(np.array(holds), labels == label) for label in sorted(set(labels.tolist()))
    }
    default = max(terms, key=lambda label: (len(terms[label]), -label))
    del terms[default]
    if sum(map(len, terms.values())) > _MAX_LINES:
        return None
    lines = [
        f"if {' and '.join(texts[k] for k in term)} then {in_words(coding.label_of(label))}"
        for label in terms
        for term in terms[label]
    ]
    return "\n".join([*lines, f"otherwise {in_words(coding.label_of(default))}"])


def _conditions(
    coding: Coding, rows: PackedRows, unit: int, cases: NDArray[np.intp]
) -> Iterator[tuple[str, Flags]]:
    coder = coding.coder
    members = coder.members(
        coder.units[unit], codes_at(rows.planes[:, : coding.n_bits], np.array(unit), cases)
    )
    for column, codes in zip(coder.units[unit], members.T, strict=True):
        name = coding.labels[column] if isinstance(coding.labels[column], str) else f"x{column}"
        known = codes != coder.missing_code(column)
        if column in coder.edges:
            for code, edge in enumerate(edge_texts(coder.edges[column])):
                yield f"{name} > {edge}", known & (codes > code)
                yield f"{name} <= {edge}", codes <= code
        for code in np.unique(codes[~known] if column in coder.edges else codes).tolist():
            value = in_words(coder.decode((column,), code))
            yield f"{name} is {value}", codes == code
            yield f"{name} is not {value}", codes != code


def _terms(holds: Flags, wanted: Flags) -> list[list[int]]:
    """Conjunctions that between them hold for the wanted cases, and for no other."""
    terms: list[list[int]] = []
    left = wanted.copy()
    while left.any() and len(terms) <= _MAX_LINES:
        usable, term, passing = np.flatnonzero(holds[:, left.argmax()]), [], np.ones_like(wanted)
        while (others := passing & ~wanted).any():
            n_barred = (others & ~holds[usable]).sum(axis=1)
            n_lost = (passing & left & ~holds[usable]).sum(axis=1)
            term.append(int(usable[np.argmax(n_barred / (n_lost + 1e-3))]))
            passing &= holds[term[-1]]
        for condition in term[:]:
            if not (holds[[k for k in term if k != condition]].all(axis=0) & ~wanted).any():
                term.remove(condition)
        terms.append(sorted(term))
        left &= ~holds[term].all(axis=0)
    return terms
