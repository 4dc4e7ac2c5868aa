"""A polars frame as a table."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fewest.tables.levels import Kind
from fewest.tables.values import Values
from fewest.tables.views.arrays import MAX_CELLS_COPIED, ArrayTable
from fewest.tables.views.base import Table

_INTEGERS = {pl.Int8, pl.Int16, pl.Int32, pl.Int64, pl.UInt8, pl.UInt16, pl.UInt32, pl.UInt64}
_FLOATS = {pl.Float16, pl.Float32, pl.Float64}
_KINDS: dict[Any, Kind] = {
    **dict.fromkeys([*_INTEGERS, *_FLOATS, pl.Int128, pl.Decimal, pl.Duration], "number"),
    **dict.fromkeys([pl.String, pl.Categorical, pl.Enum], "text"),
    pl.Date: "date",
    pl.Datetime: "date",
    pl.Boolean: "boolean",
}
# A call to polars costs as much as hashing thousands of cells, so short columns go together.
_CELLS_PER_BATCH = 2**16


class _Batch(NamedTuple):
    """Neighbouring columns of text, as places among the words of them all."""

    keys: dict[int, NDArray[Any]]
    words: NDArray[Any]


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
        self._frame, self._batch = frame, _Batch({}, np.empty(0))

    def take(self, rows: NDArray[Any]) -> Table:
        return PolarsTable(self._frame[rows])

    def cells(self) -> list[Sequence[Any]]:
        return list(zip(*self._frame.rows(), strict=True))

    def kind(self, column: int) -> Kind:
        return _KINDS.get(self._types[column]) or self._read(column).kind

    def numbers(self, column: int) -> NDArray[np.float64]:
        if self._types[column] is pl.Decimal:  # spares making a Python object of each
            return self._series(column).cast(pl.Float64).to_numpy()
        return super().numbers(column)

    @cached_property
    def _types(self) -> list[Any]:
        return list(map(type, self._frame.dtypes))

    def _series(self, column: int) -> pl.Series:
        # polars would take a name such as "^a.*$" for a pattern.
        return self._frame.to_series(column).alias("")

    def _read(self, column: int) -> Values:
        of_type = self._types[column]
        if of_type is pl.String:
            batch = self._batch_with(column)
            return Values.of_categories(batch.keys[column], batch.words.take)
        series = self._series(column)
        if isinstance(dtype := series.dtype, pl.Categorical | pl.Enum):
            words = dtype.categories
            return Values.of_categories(_keys(series), lambda used: (words[int(k)] for k in used))
        if series.has_nulls() and (of_type in _INTEGERS or of_type is pl.Boolean):
            return Values.with_gaps(series.drop_nulls().to_numpy(), series.is_null().to_numpy())
        if of_type in _KINDS and of_type not in (pl.Decimal, pl.Int128):
            return Values.of(series.to_numpy())
        return Values.of(np.fromiter(series.to_list(), dtype=object))

    def _batch_with(self, column: int) -> _Batch:
        batch = self._batch  # which another thread may replace
        if column not in batch.keys:
            width = max(1, _CELLS_PER_BATCH // self.n_rows)
            nearby = range(self.n_columns)[column - column % width :][:width]
            columns = [each for each in nearby if self._types[each] is pl.String]
            categories = pl.Categories.random()
            text = pl.concat(map(self._series, columns)).cast(pl.Categorical(categories))
            keys = dict(zip(columns, _keys(text).reshape(len(columns), -1), strict=True))
            batch = self._batch = _Batch(keys, categories.to_series().to_numpy())
        return batch


def _keys(categorical: pl.Series) -> NDArray[Any]:
    keys = categorical.to_physical()
    return (keys.cast(pl.Int64).fill_null(-1) if keys.has_nulls() else keys).to_numpy()
