"""A pandas frame or series as a table. narwhals would cost more per column than reading it does."""

from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewest.data.frames import column_names
from fewest.data.levels import Kind, code_values
from fewest.data.table import MAX_CELLS_COPIED, ArrayTable, Table
from fewest.data.values import KINDS, Values


def view_pandas(frame: Any) -> Table:
    names = column_names(frame) or []
    if 0 < frame.size <= MAX_CELLS_COPIED:
        first, *others = frame.dtypes.tolist()
        if isinstance(first, np.dtype) and first.kind in "biuf" and {first}.issuperset(others):
            return ArrayTable(frame.to_numpy(), names)
    return PandasTable(frame, names)


class PandasTable(Table):
    """A frame, or a series as one column."""

    def __init__(self, frame: Any, names: Sequence[Hashable]) -> None:
        super().__init__((len(frame), len(names)), names)
        self._frame = frame

    def take(self, rows: NDArray[Any]) -> Table:
        return PandasTable(self._frame.iloc[rows], self.labels)

    def rows(self) -> Sequence[Sequence[Any]]:
        # pandas reads one row in a third of the time, but without text it makes floats of integers.
        if self.n_rows == 1 < self.n_columns and (row := self._frame.iloc[0]).dtype.kind == "O":
            return [row.tolist()]
        return self._frame.to_numpy(dtype=object).reshape(self.n_rows, -1).tolist()

    def kind(self, column: int) -> Kind:
        dtype = self._dtypes[column]
        if dtype.kind in KINDS:
            return KINDS[dtype.kind]
        if dtype.type is str or dtype.name == "category" or isinstance(self._array(column)[0], str):
            return "text"
        return self.stored(column).kind

    def is_categorical(self, column: int) -> bool:
        return self._dtypes[column].name == "category"

    @cached_property
    def _dtypes(self) -> list[Any]:
        return [self._frame.dtype] if self._frame.ndim == 1 else self._frame.dtypes.tolist()

    def _array(self, column: int) -> Any:
        return (self._frame if self._frame.ndim == 1 else self._frame[self.labels[column]]).array

    def stored(self, column: int) -> Values:
        array = self._array(column)
        dtype = array.dtype
        if dtype.type is str:
            places, words = array.factorize()
            return Values("text", np.asarray(words, dtype=object), places)
        if dtype.kind in "biumM" and not isinstance(self._dtypes[column], np.dtype):
            # Without its zone, a time is in UTC.
            held = getattr(dtype, "numpy_dtype", None) or getattr(dtype, "subtype", None)
            plain = dtype.base if hasattr(dtype, "tz") else held
            missing = np.asarray(array.isna())
            return Values.with_missing(array[~missing].to_numpy(plain), missing)
        if hasattr(array, "categories"):
            coded = code_values(array.codes)
            used = coded.levels[coded.levels >= 0]
            places = coded.codes - (len(used) < len(coded.levels))
            return Values("text", array.categories.to_numpy(object)[used], places, array.ordered)
        if hasattr(array, "to_timestamp"):  # a period counts as its beginning
            array = array.to_timestamp()
            dtype = array.dtype
        return Values.of(np.asarray(array, dtype=None if dtype.kind in KINDS else object))
