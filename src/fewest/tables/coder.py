"""Turn columns into small integers, in a way that can be repeated on later rows."""

import math
from collections.abc import Container, Hashable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewest.core.errors import InputError
from fewest.tables.columns import (
    bin_numbers,
    nature_of,
    quantile_edges,
    surely_continuous,
    surely_discrete,
)
from fewest.tables.levels import Coded, is_missing
from fewest.tables.table import ArrayTable, Table, infinite_values

Unit = tuple[int, ...]
"""The positions of the columns that are coded, and so chosen, together."""

N_BINS = 8
_BLOCK = 64
_FEW_ROWS = 64
_GLIMPSE_ROWS = 2048


class Coder:
    """Codes units of columns. Unless `as_is`, it sets identifiers aside and bins measurements.

    Attributes
    ----------
    units : list of tuple
        After `learn`, without the identifiers.
    identifiers : list of int
        The columns set aside.
    """

    def __init__(self, units: Sequence[Unit], *, as_is: bool, kept: Container[int] = ()) -> None:
        self.units, self._as_is, self._kept = list(units), as_is, kept
        self.identifiers: list[int] = []
        self._edges: dict[int, NDArray[np.float64]] = {}
        self._levels: dict[int, NDArray[Any]] = {}
        self._dated: set[int] = set()
        self._combinations: dict[Unit, NDArray[Any]] = {}
        self._vocabularies: dict[int | Unit, _Vocabulary] = {}

    @property
    def binned(self) -> list[int]:
        return list(self._edges)

    def learn(self, table: Table) -> Iterator[NDArray[Any]]:
        """Yield the codes in blocks of (rows, a multiple of 64 units), never all dense at once."""
        self._labels = table.labels
        if (codes := self._learn_small_integers(table)) is not None:
            yield codes
            return
        offered, self.units, block = self.units, [], []
        step = 1 if self._as_is else table.n_rows // _GLIMPSE_ROWS
        glimpse = table.take(np.arange(0, table.n_rows, step)) if step > 1 else table
        for unit in offered:
            if (joint := self._learn_unit(table, glimpse, unit)) is not None:
                self.units.append(unit)
                block.append(joint.astype(np.min_scalar_type(joint.max()), copy=False))
            if len(block) == _BLOCK:
                yield np.array(block).T
                block = []
        if block or not self.units:
            yield np.array(block or [np.zeros(table.n_rows, dtype=np.uint8)]).T

    def encode(self, table: Table, *, grow: bool) -> NDArray[np.int32]:
        """Code later rows. An unseen value gets a new code if `grow`, and otherwise -1."""
        cells = table.cells() if table.n_rows <= _FEW_ROWS else None
        codes = np.zeros((max(1, len(self.units)), table.n_rows), dtype=np.int32)
        for place, unit in enumerate(self.units):
            parts = [self._encode_column(table, column, cells, grow) for column in unit]
            if len(unit) > 1:
                parts = [self._vocabulary(unit).codes(list(zip(*parts, strict=True)), grow)]
            codes[place] = parts[0]
        return codes.T

    def decode(self, unit: Unit, code: int) -> Any:
        """The value of a code: None for a gap, text for a bin, a tuple for several columns."""
        if len(unit) > 1:
            codes = self._vocabulary(unit).values[code]
            return tuple(self.decode((c,), int(k)) for c, k in zip(unit, codes, strict=True))
        (column,) = unit
        if column in self._edges:
            return _bin_text(self._edges[column], code, dated=column in self._dated)
        if code < len(self._levels[column]):
            return _shown(_keys(self._levels[column][code : code + 1])[0])
        return _shown(self._vocabulary(column).values[code])

    def _learn_small_integers(self, table: Table) -> NDArray[Any] | None:
        """An array of small whole numbers is nearly its own codes."""
        if not isinstance(table, ArrayTable) or table.array.dtype.kind not in "biuf":
            return None
        low, high = table.array.min().item(), table.array.max().item()
        if not (high - low < 2**16 and abs(low) < 2**30 and low % 1 == 0) or not self.units:
            return None
        if not (self._as_is or surely_discrete(high - low + 1, table.n_rows)):
            return None
        if any(len(unit) > 1 for unit in self.units):
            return None
        floating = table.array.dtype.kind == "f"
        narrow = np.min_scalar_type(int(high - low))
        codes = table.array.astype(np.int32 if floating else narrow)
        if floating and (codes != table.array).any():
            return None
        codes = codes.astype(narrow, copy=False)
        if low:
            codes -= np.int64(low).astype(narrow)  # wraps around, as the cast did
        columns = [unit[0] for unit in self.units]
        levels = np.arange(int(low), int(high) + 1).astype(table.array.dtype)
        self._levels = dict.fromkeys(columns, levels)
        return codes if len(columns) == table.n_columns else codes[:, columns]

    def _learn_unit(self, table: Table, glimpse: Table, unit: Unit) -> NDArray[Any] | None:
        parts = [
            self._learn_column(table, glimpse, c, len(unit) > 1 or c in self._kept) for c in unit
        ]
        if len(unit) == 1:
            return None if parts[0] is None else parts[0].codes
        members = np.array([part.codes for part in parts if part is not None], dtype=np.intp)
        joint = members[0]
        for codes in members[1:]:
            keys = joint * (codes.max() + 1) + codes
            _, firsts, joint = np.unique(keys, return_index=True, return_inverse=True)
        self._combinations[unit] = members[:, firsts].T
        return joint

    def _learn_column(
        self, table: Table, glimpse: Table, column: int, wanted: bool
    ) -> Coded | None:
        kind = "text" if self._as_is else table.kind(column)
        if kind == "number" and surely_continuous(glimpse.numbers(column)):
            return self._learn_bins(column, table.numbers(column))
        coded = table.codes(column)
        nature = "discrete" if self._as_is else nature_of(coded, kind)
        if nature == "identifier" and not wanted:
            self.identifiers.append(column)
            return None
        if nature == "continuous":
            self._dated |= {column} if kind == "date" else set()
            return self._learn_bins(column, table.numbers(column))
        self._levels[column] = coded.levels
        return coded

    def _learn_bins(self, column: int, numbers: NDArray[np.float64]) -> Coded:
        edges = self._edges[column] = quantile_edges(numbers, N_BINS)
        self._levels[column] = np.arange(len(edges) + 1)
        return Coded(bin_numbers(numbers, edges), self._levels[column])

    def _encode_column(
        self, table: Table, column: int, cells: list[Sequence[Any]] | None, grow: bool
    ) -> Any:
        if column in self._edges:
            if table.kind(column) == "text":
                raise InputError(
                    f"Column {table.labels[column]!r} now holds text; give it the type that it "
                    "had at first."
                )
            return bin_numbers(table.numbers(column), self._edges[column])
        vocabulary = self._vocabulary(column)
        # Libraries hand out times as different Python types, so those take the long way.
        if cells is not None and self._levels[column].dtype.kind not in "mM":
            return vocabulary.codes(cells[column], grow)
        coded = table.codes(column)
        return np.array(vocabulary.codes([*_keys(coded.levels), None], grow))[coded.codes]

    def _vocabulary(self, key: int | Unit) -> "_Vocabulary":
        if key not in self._vocabularies:
            if isinstance(key, tuple):
                known = _Vocabulary(list(map(tuple, self._combinations[key].tolist())), key)
            else:
                known = _Vocabulary([*_keys(self._levels[key]), None], self._labels[key])
            self._vocabularies[key] = known
        return self._vocabularies[key]


class _Vocabulary:
    """The code of each value seen. Every kind of missing value counts as None."""

    def __init__(self, values: list[Any], label: Hashable) -> None:
        self.values, self._label = values, label
        self._codes = {value: code for code, value in enumerate(values)}

    def codes(self, values: Sequence[Any], grow: bool) -> list[int]:
        try:
            return [self._codes[value] for value in values]
        except (KeyError, TypeError):
            return [self._code(value, grow) for value in values]

    def _code(self, value: Any, grow: bool) -> int:
        if not isinstance(value, Hashable):
            value = repr(value)
        if isinstance(value, float) and math.isinf(value):
            raise infinite_values(self._label)
        key = None if is_missing(value) else value
        if grow and key not in self._codes:
            self._codes[key] = len(self.values)
            self.values.append(key)
        return self._codes.get(key, -1)


def _keys(levels: NDArray[Any]) -> list[Any]:
    """Python's own values, except for times, of which it would drop the nanoseconds."""
    return list(levels) if levels.dtype.kind in "mM" else levels.tolist()


def _shown(key: Any) -> Any:
    if isinstance(key, np.datetime64 | np.timedelta64) and key.dtype.name.endswith("[ns]"):
        coarse = key.astype(f"{key.dtype.kind}8[us]")
        return coarse.item() if coarse == key else key
    return key.item() if isinstance(key, np.generic) else key


def _bin_text(edges: NDArray[np.float64], code: int, *, dated: bool) -> str | None:
    if code > len(edges):
        return None
    digits = next(n for n in range(6, 18) if len({f"{e:.{n}g}" for e in edges}) == len(edges))
    ends = [str(np.datetime64(int(e), "s")) if dated else f"{e:.{digits}g}" for e in edges]
    above = [f"over {ends[code - 1]}"] if code else []
    return ", ".join(above + [f"up to {end}" for end in ends[code : code + 1]])
