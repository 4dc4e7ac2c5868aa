"""Turn columns into small integers, in a way that can be repeated on later rows."""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewest.data.bins import are_comparable, bin_text, bin_values, equally_precise, quantile_edges
from fewest.data.levels import keys_of, shown
from fewest.data.narrow import Narrow, as_narrow
from fewest.data.roles import FEW_LEVELS, role_of, surely_discrete
from fewest.data.table import SparseTable, Table
from fewest.data.typed import with_text_typed
from fewest.data.values import Values
from fewest.data.vocabulary import UNSEEN, Vocabulary, changed_type

Unit = tuple[int, ...]
"""The positions of the columns that are coded, and so chosen, together."""

N_BINS = 8
_WORD = 64  # units, which the exact search packs together
_CELLS_PER_BLOCK = 2**25
_FEW_ROWS = 64


class Coder:
    """Codes units of columns. Unless `as_is`, it sets identifiers aside and bins measurements.

    Attributes
    ----------
    units : list of tuple
        After `learn`, without the identifiers.
    identifiers : list of int
        The columns set aside.
    edges : dict
        For each binned column, the upper ends of all its bins but the last.
    any_missing : bool
        Whether `learn` met a missing value.
    """

    _shared_levels: NDArray[Any] | None = None  # of every column, if they were coded in bulk

    def __init__(
        self,
        units: Sequence[Unit],
        *,
        as_is: bool,
        kept: Container[int] = (),
        cuts: Mapping[int, NDArray[Any] | None] | None = None,
        texts: dict[int, Values] | None = None,
    ) -> None:
        """`cuts` has the edges of bins for some columns, or None to take one as it is.

        Text is slow to read, so coders of one table may keep it in `texts` for each other.
        """
        self._cuts, self._texts, self.any_missing = cuts or {}, texts, False
        self._typed: list[int] = []
        self.units, self._as_is, self._kept = list(units), as_is, kept
        self.identifiers: list[int] = []
        self.edges: dict[int, NDArray[Any]] = {}
        self._levels: dict[int, NDArray[Any]] = {}
        self._combinations: dict[Unit, NDArray[Any]] = {}
        self._vocabularies: dict[int | Unit, Vocabulary] = {}

    def learn(
        self, table: Table, check_time: Callable[[], None] = lambda: None
    ) -> Iterator[NDArray[Any]]:
        """Yield the codes in blocks of (rows, a multiple of 64 units), never all dense at once.

        `check_time` is called often, and may raise to give up.
        """
        self._labels = table.labels
        width = _WORD * max(1, _CELLS_PER_BLOCK // (_WORD * table.n_rows))
        ungrouped = set(map(len, self.units)) == {1}
        narrow = as_narrow(table, [c for (c,) in self.units], check_time) if ungrouped else None
        if narrow is None or not self._learn_shared_levels(narrow, table.n_rows):
            if ungrouped and narrow is None and (codes := self._learn_by_rows(table)) is not None:
                yield codes
            else:
                yield from self._learn_units(table, width, check_time)
            return
        for start in range(0, len(self.units), width):
            check_time()
            yield narrow.codes(narrow.levels(), slice(start, start + width))

    def encode(
        self, table: Table, *, grow: bool, places: Sequence[int] | None = None
    ) -> NDArray[Any]:
        """Code later rows, in the units at these `places` or else in all.

        An unseen value gets a new code if `grow`, and is otherwise `UNSEEN`.
        """
        units = self.units if places is None else [self.units[place] for place in places]
        table = with_text_typed(table, self._typed) if self._typed else table
        rows = table.rows() if table.n_rows <= _FEW_ROWS else None
        if rows is None and (levels := self._shared_levels) is not None:
            narrow = as_narrow(table, [column for (column,) in units])
            if narrow is not None and narrow.fits(levels):
                return narrow.codes(levels)
        codes = np.zeros((max(1, len(units)), table.n_rows), dtype=np.int32)
        for place, unit in enumerate(units):
            parts = [self._encode_column(table, column, rows, grow) for column in unit]
            if len(unit) > 1:
                parts = [self._vocabulary(unit).codes(list(zip(*parts, strict=True)), grow)]
            codes[place] = parts[0]
        return codes.T

    def decode(self, unit: Unit, code: int) -> Any:
        """The value of a code: None if missing, text for a bin, a tuple for several columns."""
        if len(unit) > 1:
            codes = self._vocabulary(unit).values[code]
            return tuple(self.decode((c,), int(k)) for c, k in zip(unit, codes, strict=True))
        (column,) = unit
        if column in self.edges:
            return bin_text(self.edges[column], code)
        if code < len(self._levels[column]):
            return shown(keys_of(self._levels[column][code : code + 1])[0])
        return shown(self._vocabulary(column).values[code])

    def members(self, unit: Unit, codes: NDArray[Any]) -> NDArray[Any]:
        """From a unit's codes to those of its columns, of shape (rows, columns)."""
        return np.array(self._vocabulary(unit).values)[codes] if len(unit) > 1 else codes[:, None]

    def missing_code(self, column: int) -> int:
        return len(self.edges[column]) + 1 if column in self.edges else len(self._levels[column])

    def values(self, table: Table, column: int) -> Values:
        """A column of the first table. Much text that spells numbers or dates is read as such."""
        if self._texts and column in self._texts:
            return replace(self._texts[column])  # a copy, so that its codes are not kept too
        values = table.values(column)
        if self._as_is or values.kind != "text" or values.places is None:
            return values
        is_varied = len(values.stored) > FEW_LEVELS
        if is_varied and (typed := with_text_typed(table, [column])) is not table:
            self._typed.append(column)
            return typed.values(column)
        if self._texts is not None:
            small = values.places.astype(np.min_scalar_type(-len(values.stored) - 1))
            self._texts[column] = replace(values, places=small)
        return values

    def _learn_shared_levels(self, narrow: Narrow, n_rows: int) -> bool:
        """False if some column may need preparing."""
        levels = narrow.levels()
        is_discrete = surely_discrete(len(levels), 0 if narrow.has_missing else n_rows)
        if self._cuts or not (self._as_is or is_discrete):
            return False
        self._shared_levels, self.any_missing = levels, narrow.has_missing
        self._levels = {column: levels for (column,) in self.units}
        return True

    def _learn_by_rows(self, table: Table) -> NDArray[np.uint8] | None:
        """A short, wide frame of a few values, such as markers, is far quicker to read whole."""
        is_wide = max(table.n_rows, 4 * _WORD) < len(self.units) <= _CELLS_PER_BLOCK / table.n_rows
        if (
            not is_wide
            or isinstance(table, SparseTable)
            or len(table.codes(self.units[0][0]).levels) > FEW_LEVELS
        ):
            return None
        cells = np.fromiter(
            chain.from_iterable(table.rows()), object, table.n_rows * table.n_columns
        )
        values = Values.of(cells.reshape(table.n_rows, -1)[:, [c for (c,) in self.units]].ravel())
        if len(values.stored) > FEW_LEVELS or values.kind == "date" or values.any_infinite():
            return None
        self._levels = {column: values.coded.levels for (column,) in self.units}
        self.any_missing = bool(values.missing.any())
        return values.coded.codes.astype(np.uint8).reshape(table.n_rows, -1)

    def _learn_units(
        self, table: Table, width: int, check_time: Callable[[], None]
    ) -> Iterator[NDArray[Any]]:
        offered, self.units, block = self.units, [], []
        for unit in offered:
            check_time()
            if (codes := self._learn_unit(table, unit)) is not None:
                self.units.append(unit)
                block.append(codes)
            if len(block) == width:
                yield np.array(block).T
                block = []
        if block or not self.units:
            yield np.array(block or [np.zeros(table.n_rows, dtype=np.uint8)]).T

    def _learn_unit(self, table: Table, unit: Unit) -> NDArray[Any] | None:
        if len(unit) == 1:
            return self._learn_column(table, unit[0], wanted=unit[0] in self._kept)
        members = np.array([self._learn_column(table, c, wanted=True) for c in unit], np.intp)
        joint = members[0]
        for codes in members[1:]:
            keys = joint * (codes.max() + 1) + codes
            _, firsts, joint = np.unique(keys, return_index=True, return_inverse=True)
        self._combinations[unit] = members[:, firsts].T
        return joint.astype(np.min_scalar_type(len(firsts)))

    def _learn_column(self, table: Table, column: int, *, wanted: bool) -> NDArray[Any] | None:
        values, edges = self.values(table, column), self._cuts.get(column)
        role = "discrete" if self._as_is or column in self._cuts else role_of(values)
        if role == "identifier" and not wanted:
            self.identifiers.append(column)
            return None
        if role == "continuous":
            edges = quantile_edges(values.ordered, N_BINS)
        if edges is None:
            self._levels[column] = values.coded.levels
            codes = values.coded.codes.astype(np.min_scalar_type(len(values.coded.levels)))
        else:
            self.edges[column], codes = edges, bin_values(values, edges)
        self.any_missing = self.any_missing or bool(codes.max() == self.missing_code(column))
        return codes

    def _encode_column(
        self, table: Table, column: int, rows: Sequence[Sequence[Any]] | None, grow: bool
    ) -> Any:
        if column in self.edges:
            return self._encode_bins(table, column)
        vocabulary, levels = self._vocabulary(column), self._levels[column]
        # Libraries hand out times as different Python types, so those take the long way.
        if rows is not None and levels.dtype.kind not in "mM":
            codes = vocabulary.codes([row[column] for row in rows], grow)
            if UNSEEN not in codes or levels.dtype.kind != "f":
                return codes
        coded = table.codes(column)
        known = np.array(vocabulary.codes([*keys_of(coded.levels), None], grow), np.int32)
        if not grow:
            _find_rounded_copies(known[:-1], coded.levels, levels)
        return known.take(coded.codes)

    def _encode_bins(self, table: Table, column: int) -> NDArray[Any]:
        values, edges = table.values(column), self.edges[column]
        if values.kind != "text" and are_comparable(values.measures, edges):
            return bin_values(values, edges)
        if values.missing.all():  # whose type says nothing
            return np.full(table.n_rows, len(edges) + 1)
        raise changed_type(table.labels[column])

    def _vocabulary(self, key: int | Unit) -> Vocabulary:
        if key not in self._vocabularies:
            if isinstance(key, tuple):
                known = Vocabulary(list(map(tuple, self._combinations[key].tolist())), key)
            else:
                known = Vocabulary([*keys_of(self._levels[key]), None], self._labels[key])
            self._vocabularies[key] = known
        return self._vocabularies[key]


def _find_rounded_copies(codes: NDArray[Any], values: NDArray[Any], levels: NDArray[Any]) -> None:
    """Give unseen values the code of the level that they equal at the coarser precision."""
    if values.dtype != levels.dtype and values.dtype.kind == levels.dtype.kind == "f":
        values, levels = equally_precise(values, levels)
        found = (codes == UNSEEN) & np.isin(values, levels)
        codes[found] = np.searchsorted(levels, values[found])
