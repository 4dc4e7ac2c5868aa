"""One view of arrays, sparse matrices and frames: a column at a time."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from numbers import Integral
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from fewest.core.errors import InputError, suggest_name
from fewest.tables.frames import as_frame
from fewest.tables.levels import Coded, Kind, code_values, kind_of_objects, sort_levels, with_gaps

_KINDS: dict[str, Kind] = {"b": "boolean", "M": "date", **dict.fromkeys("iufm", "number")}
# A frame of one numeric type is far quicker to read as an array, up to a size worth copying.
_MAX_CELLS_COPIED = 2**24
# Below this, the fixed cost of a frame library's calls outweighs their speed.
_MAX_ROWS_HASHED_IN_PYTHON = 5000


class Table(ABC):
    """Columns that are read on demand, so that a table is never copied whole.

    Attributes
    ----------
    labels : tuple
        Names for a frame, positions for an array.
    named : bool
        Whether the labels are names.
    """

    def __init__(self, shape: tuple[int, ...], names: Sequence[Hashable] | None) -> None:
        self.n_rows, self.n_columns = shape
        self.named = names is not None
        self.labels: tuple[Hashable, ...] = tuple(names or range(self.n_columns))

    @abstractmethod
    def take(self, rows: NDArray[Any]) -> "Table":
        """The table of just the rows at these positions."""

    @abstractmethod
    def _values(self, column: int) -> NDArray[Any]: ...

    def cells(self) -> list[Sequence[Any]]:
        """Every column as Python values: the quick way to read a few rows."""
        return [self._values(column).tolist() for column in range(self.n_columns)]

    def kind(self, column: int) -> Kind:
        """Categoricals count as text, and durations as numbers."""
        values = self._values(column)
        if values.dtype == object:
            return kind_of_objects(self._codes(column).levels)
        return _KINDS.get(values.dtype.kind, "text")

    def codes(self, column: int) -> Coded:
        """The values as they are, of any kind."""
        coded = self._codes(column)
        ends = coded.levels[[0, -1]] if len(coded.levels) else ()
        if any(isinstance(end, float | np.floating) and np.isinf(end) for end in ends):
            raise infinite_values(self.labels[column])
        return coded

    def numbers(self, column: int) -> NDArray[np.float64]:
        """Any kind but text, with NaN for gaps and times in seconds. Do not write to it."""
        values = self._values(column)
        if values.dtype == object:
            coded = self._codes(column)
            dated = kind_of_objects(coded.levels) == "date"
            levels = _as_numbers(coded.levels.astype("datetime64[us]" if dated else float))
            values = np.append(levels, np.nan)[coded.codes]
        numbers = _as_numbers(values)
        if np.isinf(numbers).any():
            raise infinite_values(self.labels[column])
        return numbers

    def positions(self, labels: Any, option: str) -> list[int]:
        """Find the columns that `option` lists: one label, or several, or None."""
        if isinstance(labels, str) or not isinstance(labels, Iterable):
            labels = () if labels is None else (labels,)
        return list(dict.fromkeys(self._position(label, option) for label in labels))

    def _position(self, label: Any, option: str) -> int:
        if isinstance(label, bool | np.bool_) or not isinstance(label, Hashable):
            raise InputError(f"{option} holds {label!r}; list the columns' names or positions.")
        if label in self._places:
            return self._places[label]
        if isinstance(label, Integral) and self._named_in_text and 0 <= int(label) < self.n_columns:
            return int(label)
        remedy = f"give positions from 0 to {self.n_columns - 1}."
        if self.named:
            remedy = suggest_name(label, self.labels)
        raise InputError(f"{option} names {label!r}, which is not a column; {remedy}")

    @cached_property
    def _places(self) -> dict[Hashable, int]:
        return {label: place for place, label in enumerate(self.labels)}

    @cached_property
    def _named_in_text(self) -> bool:
        return all(isinstance(label, str) for label in self.labels)

    def _codes(self, column: int) -> Coded:
        return code_values(self._values(column))


class ArrayTable(Table):
    """A two-dimensional array, `array`, which bulk readers may use directly."""

    def __init__(self, array: NDArray[Any], names: Sequence[Hashable] | None = None) -> None:
        super().__init__(array.shape, names)
        self.array = array

    def take(self, rows: NDArray[Any]) -> Table:
        return ArrayTable(self.array[rows], self.labels if self.named else None)

    def cells(self) -> list[Sequence[Any]]:
        return self.array.T.tolist()

    def _values(self, column: int) -> NDArray[Any]:
        return np.ascontiguousarray(self.array[:, column])


class SparseTable(Table):
    """A sparse matrix, held by columns as `matrix`."""

    def __init__(self, matrix: Any) -> None:
        super().__init__(matrix.shape, None)
        self.matrix = matrix.tocsc()
        if not self.matrix.has_canonical_format:
            self.matrix = self.matrix.copy()
            self.matrix.sum_duplicates()

    def take(self, rows: NDArray[Any]) -> Table:
        return SparseTable(self.matrix[rows])

    def _values(self, column: int) -> NDArray[Any]:
        stored = slice(*self.matrix.indptr[column : column + 2])
        values = np.zeros(self.n_rows, dtype=self.matrix.dtype)
        values[self.matrix.indices[stored]] = self.matrix.data[stored]
        return values


class FrameTable(Table):
    """Any frame that narwhals knows, as `frame`."""

    def __init__(self, frame: nw.DataFrame[Any]) -> None:
        super().__init__(frame.shape, frame.columns)
        self.frame = frame

    def take(self, rows: NDArray[Any]) -> Table:
        return FrameTable(self.frame[rows])

    def cells(self) -> list[Sequence[Any]]:
        if self.frame.implementation.is_pandas_like():
            return self.frame.to_native().to_numpy(dtype=object).T.tolist()
        return list(zip(*self.frame.rows(), strict=True))

    def kind(self, column: int) -> Kind:
        dtype = self._series(column).dtype
        if dtype in (nw.String, nw.Categorical, nw.Enum):
            return "text"
        return "number" if dtype.is_numeric() else super().kind(column)

    def _series(self, column: int) -> nw.Series[Any]:
        series = self.frame.get_column(self.labels[column])  # type: ignore[arg-type]
        # polars would take a name such as "^a.*$" for a pattern.
        return series.alias("") if series.implementation.is_polars() else series

    def _values(self, column: int) -> NDArray[Any]:
        series = self._series(column)
        if series.dtype == nw.Datetime and series.dtype.time_zone:  # type: ignore[attr-defined]
            series = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
        if series.dtype.is_decimal():
            series = series.cast(nw.Float64)
        if series.dtype.is_nested():
            return np.fromiter(series.to_list(), dtype=object)
        return series.to_numpy()

    def _codes(self, column: int) -> Coded:
        series = self._series(column)
        if series.dtype in (nw.String, nw.Categorical, nw.Enum) or series.dtype.is_decimal():
            return _code_by_hashing(series)
        if series.dtype.is_integer() and series.null_count():
            # NumPy would hold these as floats, which merge long identifiers.
            present = code_values(series.drop_nulls().to_numpy())
            return with_gaps(present, series.is_null().to_numpy())
        return super()._codes(column)


def as_table(X: Any, name: str = "X") -> Table:
    """View an array, a list of rows, a sparse matrix or a frame as a `Table`."""
    table = X if isinstance(X, Table) else _view(X, name)
    if table.n_rows == 0:
        raise InputError(f"{name} has no rows; give at least one.")
    if table.n_columns == 0:
        raise InputError(
            f"{name} has 0 feature(s) (shape=({table.n_rows}, 0)) while a minimum of 1 is "
            "required: give at least one column beside the target."
        )
    return table


def infinite_values(label: Hashable) -> InputError:
    return InputError(
        f"Column {label!r} holds infinite values; replace them with finite or missing values."
    )


def as_array(values: Any) -> NDArray[Any]:
    """As `np.asarray`, but a list's numbers do not turn to text, nor long ones to floats."""
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError("The rows differ in length; give each the same columns.") from None
    if isinstance(values, list | tuple) and (
        array.dtype.kind in "US" or (array.dtype.kind == "f" and (np.abs(array) >= 2**53).any())
    ):
        return np.asarray(values, dtype=object)
    return array


def is_sparse(X: Any) -> bool:
    """Ask SciPy only if it is loaded, since loading it is slow."""
    return "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(X)


def _view(X: Any, name: str) -> Table:
    if (frame := as_frame(X)) is not None:
        return _view_frame(frame)
    values = X if is_sparse(X) else as_array(X)
    if values.dtype.kind == "c":
        raise InputError(f"Complex data not supported; split {name} into real columns.")
    if values.ndim != 2:
        raise InputError(
            f"{name} has {values.ndim} dimension(s), not 2. Reshape your data to rows by columns."
        )
    return SparseTable(values) if is_sparse(values) else ArrayTable(values)


def _view_frame(frame: nw.DataFrame[Any]) -> Table:
    if 0 < frame.shape[0] * frame.shape[1] <= _MAX_CELLS_COPIED:
        first = frame.get_column(frame.columns[0]).dtype
        if (first.is_integer() or first.is_float()) and len(set(frame.schema.dtypes())) == 1:
            array = frame.to_numpy()
            if array.dtype.kind in ("f" if first.is_float() else "iu"):
                return ArrayTable(array, frame.columns)
    return FrameTable(frame)


def _code_by_hashing(series: nw.Series[Any]) -> Coded:
    if series.implementation.is_pandas_like():
        codes, levels = series.to_native().factorize()
        return sort_levels(codes, levels.tolist())
    if len(series) <= _MAX_ROWS_HASHED_IN_PYTHON:
        return code_values(np.array(series.to_list(), dtype=object))
    text = series if series.dtype.is_decimal() else series.cast(nw.String)
    levels = text.drop_nulls().unique().sort().to_list()
    if not levels:
        return Coded(np.zeros(len(series), dtype=np.intp), np.array([], dtype=object))
    codes = text.replace_strict(levels, range(len(levels)), return_dtype=nw.Int64)
    return Coded(codes.fill_null(len(levels)).to_numpy(), np.array(levels, dtype=object))


def _as_numbers(values: NDArray[Any]) -> NDArray[np.float64]:
    if values.dtype.kind == "M":
        values = values - np.datetime64(0, "s")
    if values.dtype.kind == "m":
        return values / np.timedelta64(1, "s")
    return values.astype(np.float64, copy=False)
