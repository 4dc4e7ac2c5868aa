"""Whatever a user passes, as a `Table`: a column at a time, found by name or position."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
from narwhals.dependencies import is_pandas_dataframe, is_polars_dataframe
from numpy.typing import NDArray

from fewest.core.errors import InputError, option, suggest_name
from fewest.data.frames import as_frame
from fewest.data.levels import Coded, Kind
from fewest.data.values import KINDS, Values

MAX_CELLS_COPIED = 2**24
"""A frame of one numeric type is far quicker to read as an array, up to this size."""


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
    def rows(self) -> Sequence[Sequence[Any]]:
        """Python values: the quick way to read a few rows."""

    @abstractmethod
    def kind(self, column: int) -> Kind:
        """Categoricals count as text, and durations as numbers."""

    @abstractmethod
    def stored(self, column: int) -> Values:
        """As `values`, but infinite values pass."""

    def is_categorical(self, column: int) -> bool:
        """Whether the column's type says that it holds categories, whatever they look like."""
        return False

    def values(self, column: int) -> Values:
        """The column without loss. Do not write to it."""
        values = self.stored(column)
        if values.any_infinite():
            raise infinite_values(self.labels[column])
        return values

    def codes(self, column: int) -> Coded:
        """The values as they are, of any kind."""
        return self.values(column).coded

    def numbers(self, column: int) -> NDArray[np.float64]:
        """Any kind but text, with NaN if missing and times in seconds. Do not write to it."""
        return self.values(column).numbers()

    def positions(self, labels: Any, name: str) -> list[int]:
        """Find the columns that the option `name` lists: one label, or several, or None."""
        if isinstance(labels, str) or not isinstance(labels, Iterable):
            labels = () if labels is None else (labels,)
        return list(dict.fromkeys(self._position(label, option(name)) for label in labels))

    def _position(self, label: Any, asker: str) -> int:
        if isinstance(label, bool | np.bool_) or not isinstance(label, Hashable):
            raise InputError(f"{asker} holds {label!r}; list the columns' names or positions.")
        if label in self._places:
            return self._places[label]
        if isinstance(label, Integral) and self._named_in_text and 0 <= int(label) < self.n_columns:
            return int(label)
        remedy = f"give positions from 0 to {self.n_columns - 1}."
        if self.named:
            remedy = suggest_name(label, self.labels)
        raise InputError(f"{asker} names {label!r}, which is not a column; {remedy}")

    @cached_property
    def _places(self) -> dict[Hashable, int]:
        return {label: place for place, label in enumerate(self.labels)}

    @cached_property
    def _named_in_text(self) -> bool:
        return all(isinstance(label, str) for label in self.labels)


class ArrayTable(Table):
    """A two-dimensional array, `array`, which bulk readers may use directly."""

    def __init__(self, array: NDArray[Any], names: Sequence[Hashable] | None = None) -> None:
        super().__init__(array.shape, names)
        self.array = array

    def take(self, rows: NDArray[Any]) -> Table:
        return ArrayTable(self.array[rows], self.labels if self.named else None)

    def rows(self) -> Sequence[Sequence[Any]]:
        return self.array.tolist()

    def kind(self, column: int) -> Kind:
        if self.array.dtype != object or isinstance(self.array[0, column], str):
            return KINDS.get(self.array.dtype.kind, "text")
        return self.stored(column).kind

    def stored(self, column: int) -> Values:
        return Values.of(self.array[:, column])


class SparseTable(Table):
    """A sparse matrix, held as `matrix` by rows or by columns, with each cell stored once."""

    def __init__(self, matrix: Any) -> None:
        super().__init__(matrix.shape, None)
        self.matrix = matrix if matrix.format in ("csr", "csc") else matrix.tocsr()
        if not self.matrix.has_canonical_format:
            self.matrix = self.matrix.copy()
            self.matrix.sum_duplicates()

    def take(self, rows: NDArray[Any]) -> Table:
        return SparseTable(self.matrix[rows])

    def rows(self) -> Sequence[Sequence[Any]]:
        return self.matrix.toarray().tolist()

    def kind(self, column: int) -> Kind:
        return KINDS[self.matrix.dtype.kind]

    @cached_property
    def _by_column(self) -> Any:
        return self.matrix.tocsc()

    def stored(self, column: int) -> Values:
        matrix = self._by_column
        span = slice(*matrix.indptr[column : column + 2])
        rows, stored = matrix.indices[span], matrix.data[span]
        places = np.full(self.n_rows, len(rows))
        places[rows] = np.arange(len(rows))
        if len(rows) < self.n_rows:
            stored = np.concatenate([stored, np.zeros(1, stored.dtype)])
        return Values(self.kind(column), stored, places)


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


def infinite_values(label: Hashable) -> InputError:
    return InputError(
        f"Column {label!r} holds infinite values; replace them with finite or missing values."
    )


def _view(X: Any, name: str) -> Table:
    if is_pandas_dataframe(X):
        from fewest.data.pandas_table import view_pandas

        return view_pandas(X)
    if is_polars_dataframe(X):
        from fewest.data.polars_table import view_polars

        return view_polars(X)
    if (frame := as_frame(X)) is not None:
        like_pandas = frame.implementation.is_pandas_like()
        return _view(frame.to_pandas() if like_pandas else frame.to_polars(), name)
    if type(X) is dict:
        raise InputError(f"{name} is a dictionary; make a pandas or polars frame of it.")
    values = X if is_sparse(X) else as_array(X)
    if values.dtype.kind == "c":
        raise InputError(f"Complex data not supported; split {name} into real columns.")
    if values.ndim != 2:
        raise InputError(
            f"{name} has {values.ndim} dimension(s), not 2. Reshape your data to rows by columns."
        )
    return SparseTable(values) if is_sparse(values) else ArrayTable(values)
