"""The one rule for a column's role: discrete, continuous, or an identifier that jobs set aside.

Only a column's own cells count. Its name, the other columns and the target do not.
"""

import math
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from fewest.core.errors import setting
from fewest.core.wording import listed
from fewest.data.levels import Coded, Kind, code_values, starts_of_runs
from fewest.data.table import ArrayTable, SparseTable, Table
from fewest.data.values import Values

Role = Literal["discrete", "continuous", "identifier"]

FEW_LEVELS = 10
MAX_CLASS_LEVELS = 30
_NEARLY_ALL = 0.9
_SHARE_OF_MEASUREMENTS = 0.05
_MAX_FRACTIONS = 256
_GLANCE = 32  # rows
# A column predicts a target if they depend beyond this normal score, and share this much variance.
_LEAST_SCORE, _LEAST_SHARE = 3.5, 0.02
_COLUMN_BINS, _TARGET_BINS = 8, 4


def role_of(values: Values) -> Role:
    """As `role_of_codes`. It spares coding text and measurements, which is slow for many levels."""
    if values.kind == "text":
        assert values.places is not None
        return _role_of_text(values.places[values.places >= 0], len(values.stored))
    glance = values.measures[:: max(1, len(values.measures) // _GLANCE)]
    if values.kind == "date" or len(set(glance[glance == glance].tolist())) <= _GLANCE // 2:
        return role_of_codes(values.coded, values.kind)
    ordered = values.ordered
    return _role_of_numbers(ordered[starts_of_runs(ordered)], len(ordered))


def role_of_codes(column: Coded, kind: Kind) -> Role:
    """Identifiers and continuous columns tell rows apart whatever the target is."""
    if len(column.levels) <= FEW_LEVELS:
        return "discrete"
    codes = column.codes[~column.missing]
    if kind == "text":
        return _role_of_text(codes, len(column.levels))
    if kind == "date" and len(column.levels) >= _NEARLY_ALL * len(codes):
        steps = np.diff(codes)
        if (steps >= 0).all() or (steps <= 0).all():  # It only says where a row stands.
            return "identifier"
    return _role_of_numbers(column.levels, len(codes))


def find_identifiers(table: Table, columns: Iterable[int] | None = None) -> list[int]:
    """The positions of the identifiers, among these columns or all. Few columns are read whole."""
    glance = table.take(np.arange(0, table.n_rows, max(1, table.n_rows // _GLANCE)))
    suspects = set(range(table.n_columns) if columns is None else columns)
    if isinstance(glance, SparseTable):
        glance = ArrayTable(glance.matrix.toarray())
    if isinstance(glance, ArrayTable) and glance.array.dtype.kind in "biuf":
        suspects.intersection_update(_whole_and_varied(glance.array).nonzero()[0].tolist())
    else:
        suspects = {column for column in suspects if _may_identify(glance.values(column))}
    return [column for column in sorted(suspects) if role_of(table.values(column)) == "identifier"]


def predicts(identifier: Values, target: Values) -> bool:
    """Whether a target changes along an identifier's order, or with its missing values.

    This is Pearson's test on quantile bins. Rows that repeat an identifier count once.
    """
    coded, labels = identifier.coded, target.coded
    is_used = coded.missing
    is_used[np.unique(coded.codes, return_index=True)[1]] = True
    is_used &= ~labels.missing
    if not is_used.any():
        return False
    bins = coded.codes[is_used] * _COLUMN_BINS // max(1, len(coded.levels))
    classes = labels.codes[is_used]
    if len(labels.levels) > (MAX_CLASS_LEVELS if target.kind == "text" else FEW_LEVELS):
        classes = np.sort(classes).searchsorted(classes) * _TARGET_BINS // len(classes)
    across, down = code_values(bins), code_values(classes)
    counts = np.zeros((len(across.levels), len(down.levels)))
    np.add.at(counts, (across.codes, down.codes), 1)
    if not (freedom := (len(across.levels) - 1) * (len(down.levels) - 1)):
        return False
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / len(bins)
    statistic = float(((counts - expected) ** 2 / expected).sum())
    variance = 2 / (9 * freedom)  # of the cube root, which is about normal (Wilson and Hilferty)
    score = (math.cbrt(statistic / freedom) - 1 + variance) / math.sqrt(variance)
    return score > _LEAST_SCORE and statistic - freedom > _LEAST_SHARE * len(bins)


def predictive_identifiers(table: Table, identifiers: Iterable[int], y: Table) -> list[Hashable]:
    """The labels of those identifiers that predict any column of `y`."""
    targets = [y.values(column) for column in range(y.n_columns)]
    return [
        table.labels[column]
        for column in identifiers
        if any(predicts(table.values(column), target) for target in targets)
    ]


def set_aside_note(labels: Sequence[Hashable]) -> str:
    """The note that lists the identifiers."""
    return f"Set aside as identifiers: {listed(labels, 8)}."


def predictive_warning(labels: Sequence[Hashable]) -> str:
    """The sentence for the headline's side, on `predictive_identifiers`. Empty if there is none."""
    if not labels:
        return ""
    names, remedy = listed(list(map(repr, labels)), 3), setting("keep", list(labels[:3]))
    if len(labels) == 1:
        return f"{names} predicts the target but was set aside as an identifier; {remedy} uses it."
    return f"{names} predict the target but were set aside as identifiers; {remedy} uses them."


def surely_discrete(n_levels: int, n_rows: int) -> bool:
    """Whether whole numbers with at most this many levels, none missing, need no closer look."""
    return n_levels <= max(FEW_LEVELS, _SHARE_OF_MEASUREMENTS * n_rows)


def are_whole(levels: NDArray[Any]) -> bool:
    """Whether numbers of any dtype are all whole."""
    if levels.dtype.kind in "biu":
        return True
    if levels.dtype == object:
        return all(int(level) == level for level in levels)
    return levels.dtype.kind == "f" and bool((np.floor(levels) == levels).all())


def _role_of_text(codes: NDArray[np.intp], n_levels: int) -> Role:
    """Nearly all values of an identifier come once, or twice in a table pasted under itself."""
    if n_levels <= FEW_LEVELS or 3 * n_levels < len(codes):
        return "discrete"
    in_pairs = n_levels > MAX_CLASS_LEVELS and (np.bincount(codes) == 2).mean() >= _NEARLY_ALL
    return "identifier" if in_pairs or n_levels >= _NEARLY_ALL * len(codes) else "discrete"


def _role_of_numbers(levels: NDArray[Any], n_present: int) -> Role:
    whole = are_whole(levels)
    if whole and _were_dealt_out(len(levels), n_present, int(levels[-1]) - int(levels[0]) + 1):
        return "identifier"
    least_share = _SHARE_OF_MEASUREMENTS if len(levels) > MAX_CLASS_LEVELS else 0.5
    measured = len(levels) > least_share * n_present or (not whole and len(levels) > _MAX_FRACTIONS)
    return "continuous" if measured else "discrete"


def _were_dealt_out(n_levels: int, n_present: int, span: int) -> bool:
    """Whether whole numbers repeat far less than any measurement of their range would.

    That holds for a counter, and still does once its rows are shuffled or some are left out.
    """
    if n_levels < _NEARLY_ALL * n_present:
        return False
    repeats_by_chance = n_present + span * math.expm1(-n_present / span)
    return span < 1.1 * n_levels or n_present - n_levels <= repeats_by_chance / 4 - 2


def _whole_and_varied(glance: NDArray[Any]) -> NDArray[np.bool_]:
    ordered = np.sort(glance.astype(np.float64) if glance.dtype == bool else glance, axis=0)
    n_repeats = (ordered[1:] == ordered[:-1]).sum(axis=0)
    return ~(np.floor(ordered) < ordered).any(axis=0) & (2 * n_repeats <= len(ordered))


def _may_identify(glance: Values) -> bool:
    if glance.kind == "number" and not are_whole(glance.coded.levels):
        return False
    return 3 * len(glance.coded.levels) >= int((~glance.missing).sum())
