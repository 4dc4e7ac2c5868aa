"""A polars frame as a table."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fewest.data.levels import Kind
from fewest.data.table import MAX_CELLS_COPIED, ArrayTable, Table
from fewest.data.values import Values

_KINDS: dict[Any, Kind] = {
    **dict.fromkeys([pl.String, pl.Categorical, pl.Enum], "text"),
    **dict.fromkeys([pl.Time, pl.Duration], "number"),
    **dict.fromkeys([pl.Date, pl.Datetime], "date"),
    pl.Boolean: "boolean",
}
_FEW_ROWS = 2000  # Python hashes this many cells in the time of one query.
_SHORT_DECIMAL = 10**15  # A float holds this many digits, which spares making an object of each.


def view_polars(frame: pl.DataFrame) -> Table:
    if (
        0 < frame.height * frame.width <= MAX_CELLS_COPIED
        and len(set(map(type, frame.dtypes))) == 1
    ):
        dtype = frame.dtypes[0]
        if dtype.is_float() or (_is_exact(dtype) and not any(map(pl.Series.has_nulls, frame))):
            return ArrayTable(frame.to_numpy(), frame.columns)
    return PolarsTable(frame)


class PolarsTable(Table):
    """A frame of any types."""

    def __init__(self, frame: pl.DataFrame) -> None:
        super().__init__(frame.shape, frame.columns)
        self._frame = frame

    def take(self, rows: NDArray[Any]) -> Table:
        return PolarsTable(self._frame[rows])

    def rows(self) -> Sequence[Sequence[Any]]:
        return self._frame.rows()

    def kind(self, column: int) -> Kind:
        dtype = self._dtypes[column]
        if dtype.is_numeric():
            return "number"
        return _KINDS.get(type(dtype)) or self.stored(column).kind

    def is_categorical(self, column: int) -> bool:
        return isinstance(self._dtypes[column], pl.Categorical | pl.Enum)

    @cached_property
    def _dtypes(self) -> list[pl.DataType]:
        return self._frame.dtypes

    def stored(self, column: int) -> Values:
        # polars would take a name such as "^a.*$" for a pattern.
        series, dtype = self._frame.to_series(column).alias(""), self._dtypes[column]
        if _KINDS.get(type(dtype)) == "text":
            return _as_categories(series)
        if _is_exact(dtype) and series.has_nulls():
            return Values.with_missing(series.drop_nulls().to_numpy(), series.is_null().to_numpy())
        if dtype == pl.Time:
            series = series.cast(pl.Duration("ns"))
        if dtype.is_decimal() and (series.to_physical().abs() < _SHORT_DECIMAL).all():
            series = series.cast(pl.Float64)
        if _is_exact(dtype) or series.dtype.is_float() or dtype.is_temporal():
            return Values.of(series.to_numpy())
        return Values.of(np.fromiter(series.to_list(), dtype=object))


def _is_exact(dtype: pl.DataType) -> bool:
    """Whether NumPy has the same type, in which no value stands for a missing one."""
    return dtype == pl.Boolean or (dtype.is_integer() and "128" not in str(dtype))


def _as_categories(text: pl.Series) -> Values:
    if len(text) <= _FEW_ROWS and text.dtype != pl.Enum:
        return replace(Values.of(np.array(text.to_list(), dtype=object)), kind="text")
    words = text.to_frame().select(pl.first().unique().drop_nulls().sort().cast(pl.String))
    keys = text.cast(pl.Enum(words.to_series())).to_physical().cast(pl.Int64)
    places = (keys.fill_null(-1) if keys.has_nulls() else keys).to_numpy()
    return Values("text", words.to_series().to_numpy(), places, is_ranked=text.dtype == pl.Enum)
