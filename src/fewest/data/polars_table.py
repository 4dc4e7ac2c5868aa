"""A polars frame as a table, read through polars' own dictionaries of text."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fewest.data.levels import Kind
from fewest.data.table import MAX_CELLS_COPIED, ArrayTable, Table
from fewest.data.values import Values, presorted

_INTEGERS = {pl.Int8, pl.Int16, pl.Int32, pl.Int64, pl.UInt8, pl.UInt16, pl.UInt32, pl.UInt64}
_FLOATS = {pl.Float16, pl.Float32, pl.Float64}
_KINDS: dict[Any, Kind] = {
    **dict.fromkeys([*_INTEGERS, *_FLOATS, pl.Int128, pl.Decimal, pl.Duration], "number"),
    **dict.fromkeys([pl.String, pl.Categorical, pl.Enum], "text"),
    pl.Time: "number",
    pl.Date: "date",
    pl.Datetime: "date",
    pl.Boolean: "boolean",
}
# A call to polars costs as much as hashing thousands of cells, so short columns go together.
_CELLS_PER_BATCH = 2**16
_SHORT_DECIMAL = 10**15  # A float holds this many digits, which spares making an object of each.

_Keyed = tuple[NDArray[Any], Callable[[Any], Any]]
"""A column of text, as `Values.of_categories` takes it."""


def view_polars(frame: pl.DataFrame) -> Table:
    types = set(map(type, frame.dtypes))
    if len(types) == 1 and types <= {*_INTEGERS, *_FLOATS, pl.Boolean}:
        small = 0 < frame.height * frame.width <= MAX_CELLS_COPIED
        if small and (types <= _FLOATS or not any(each.has_nulls() for each in frame)):
            return ArrayTable(frame.to_numpy(), frame.columns)
    return PolarsTable(frame)


class PolarsTable(Table):
    """A frame of any types."""

    def __init__(self, frame: pl.DataFrame) -> None:
        super().__init__(frame.shape, frame.columns)
        self._frame = frame
        self._batch: dict[int, _Keyed] = {}

    def take(self, rows: NDArray[Any]) -> Table:
        return PolarsTable(self._frame[rows])

    def rows(self) -> Sequence[Sequence[Any]]:
        return self._frame.rows()

    def kind(self, column: int) -> Kind:
        return _KINDS.get(self._types[column]) or self.stored(column).kind

    def is_categorical(self, column: int) -> bool:
        return self._types[column] in (pl.Categorical, pl.Enum)

    @cached_property
    def _types(self) -> list[Any]:
        return list(map(type, self._frame.dtypes))

    def _series(self, column: int) -> pl.Series:
        # polars would take a name such as "^a.*$" for a pattern.
        return self._frame.to_series(column).alias("")

    def stored(self, column: int) -> Values:
        of_type = self._types[column]
        if _KINDS.get(of_type) == "text":
            return Values.of_categories(
                *self._batch_with(column)[column], is_ranked=of_type is pl.Enum
            )
        series = self._series(column)
        if series.has_nulls() and (of_type in _INTEGERS or of_type is pl.Boolean):
            return Values.with_missing(series.drop_nulls().to_numpy(), series.is_null().to_numpy())
        if of_type is pl.Time:
            series = series.cast(pl.Duration("ns"))
        if of_type is pl.Decimal and (series.to_physical().abs() < _SHORT_DECIMAL).all():
            return Values.of(series.cast(pl.Float64).to_numpy())
        if of_type in _KINDS and of_type not in (pl.Decimal, pl.Int128):
            return Values.of(series.to_numpy())
        return Values.of(np.fromiter(series.to_list(), dtype=object))

    def _batch_with(self, column: int) -> dict[int, _Keyed]:
        if column in self._batch:
            return self._batch
        width = max(1, _CELLS_PER_BATCH // self.n_rows)
        alike: dict[Any, dict[int, pl.Series]] = defaultdict(dict)
        for each in range(self.n_columns)[column - column % width :][:width]:
            if _KINDS.get(self._types[each]) == "text":
                series = self._series(each)
                alike[series.dtype][each] = series
        batch: dict[int, _Keyed] = {}
        for columns in alike.values():
            keys, look_up = _keyed(pl.concat(columns.values()))
            by_column = zip(columns, keys.reshape(len(columns), -1), strict=True)
            batch |= {each: (its_keys, look_up) for each, its_keys in by_column}
        # Short columns are asked for in any order, and their keys take less room than their text.
        if width > 1:
            self._batch.update(batch)
        return batch


def _keyed(text: pl.Series) -> _Keyed:
    if isinstance(dtype := text.dtype, pl.Categorical | pl.Enum):
        # Its categories may be those of every frame in the process, so they are not listed.
        return _keys(text), partial(_words_at, dtype.categories)
    own = pl.Categorical(pl.Categories.random())
    text = text.cast(own)  # which keeps the categories alive
    keys = _keys(text)
    words = pl.Series(np.arange(int(keys.max()) + 1, dtype=np.uint32)).cat.to(own).cast(pl.String)
    keys, words = presorted(keys, words, lambda _: _keys(words.sort().cast(own)))
    return keys, words.to_numpy().take


def _keys(categorical: pl.Series) -> NDArray[Any]:
    keys = categorical.to_physical()
    return (keys.cast(pl.Int64).fill_null(-1) if keys.has_nulls() else keys).to_numpy()


def _words_at(categories: Any, keys: NDArray[Any]) -> list[str]:
    return [categories[key] for key in keys.tolist()]
