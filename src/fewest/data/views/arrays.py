"""NumPy arrays and SciPy's sparse matrices as tables."""

from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewest.data.levels import Kind
from fewest.data.values import KINDS, Values
from fewest.data.views.base import Table

MAX_CELLS_COPIED = 2**24
"""A frame of one numeric type is far quicker to read as an array, up to this size."""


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
        return self._read(column).kind

    def _read(self, column: int) -> Values:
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

    def _read(self, column: int) -> Values:
        matrix = self._by_column
        span = slice(*matrix.indptr[column : column + 2])
        rows, stored = matrix.indices[span], matrix.data[span]
        places = np.full(self.n_rows, len(rows))
        places[rows] = np.arange(len(rows))
        if len(rows) < self.n_rows:
            stored = np.concatenate([stored, np.zeros(1, stored.dtype)])
        return Values(self.kind(column), stored, places)
