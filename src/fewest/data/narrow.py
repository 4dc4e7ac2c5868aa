"""A matrix of small whole numbers is nearly its own codes, so it is coded in bulk."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewest.data.table import ArrayTable, SparseTable, Table

_CELLS_IN_CACHE = 2**16
_Pieces = Iterator[tuple[tuple[slice, slice], NDArray[Any]]]


@dataclass(frozen=True)
class Narrow:
    """Numbers from `low` to `high` in a signed byte or two. The type's largest means missing."""

    cells: Any
    low: int
    high: int
    has_missing: bool
    given_type: np.dtype[Any]

    def levels(self) -> NDArray[Any]:
        return np.arange(self.low, self.high + 1).astype(self.given_type)

    def fits(self, levels: NDArray[Any]) -> bool:
        """Whether another table's `levels` include all of these, and this type can count them."""
        low, high, top = int(levels[0]), int(levels[-1]), np.iinfo(self.cells.dtype).max
        return -top <= low <= self.low and self.high <= high < top

    def codes(self, levels: NDArray[Any], columns: slice = slice(None)) -> NDArray[Any]:
        """The places among `levels` that fit, and the next place for a missing value."""
        cells = self.cells
        if len(range(cells.shape[1])[columns]) < cells.shape[1]:
            cells = cells[:, columns]
        cells = cells if isinstance(cells, np.ndarray) else cells.toarray()
        if self.has_missing:
            cells = np.minimum(cells, int(levels[-1]) + 1)
        return (cells - int(levels[0]) if levels[0] else cells).view(f"u{cells.itemsize}")


def as_narrow(
    table: Table, columns: Sequence[int], check_time: Callable[[], None] = lambda: None
) -> Narrow | None:
    """These columns of an array or a sparse matrix, if they hold only small whole numbers."""
    chosen = None if list(columns) == list(range(table.n_columns)) else np.array(columns, np.intp)
    if isinstance(table, ArrayTable):
        return _narrowed(table.array, chosen, check_time)
    if not isinstance(table, SparseTable):
        return None
    matrix = table.matrix if chosen is None else table.matrix[:, chosen]
    if (stored := _narrowed(matrix.data[:, None], None, check_time)) is None:
        return None
    cells = type(matrix)((stored.cells.ravel(), matrix.indices, matrix.indptr), shape=matrix.shape)
    return Narrow(cells, min(0, stored.low), max(0, stored.high), stored.has_missing, matrix.dtype)


def _narrowed(
    array: NDArray[Any], columns: NDArray[np.intp] | None, check_time: Callable[[], None]
) -> Narrow | None:
    shape = (len(array), array.shape[1] if columns is None else len(columns))
    if array.dtype.kind not in "biuf" or 0 in shape:
        return None
    for dtype in (np.int8, np.int16):
        cells = np.empty(shape, dtype, order="F" if array.flags.f_contiguous else "C")
        if found := _fill(cells, _pieces(array, columns, shape), check_time):
            return Narrow(cells, *found, array.dtype)
    return None


def _fill(
    cells: NDArray[Any], pieces: _Pieces, check_time: Callable[[], None]
) -> tuple[int, int, bool] | None:
    """The range of the numbers, and whether any is missing; None if `cells` cannot hold them."""
    low, high, has_missing, missing = np.inf, -np.inf, False, np.iinfo(cells.dtype).max
    for place, piece in pieces:
        check_time()
        low = min(low, np.fmin.reduce(piece, axis=None).item())
        high = max(high, np.fmax.reduce(piece, axis=None).item())
        if low < -missing or high >= missing:
            return None
        floating = piece.dtype.kind == "f"
        if floating and (is_missing := np.isnan(piece)).any():
            piece, has_missing = np.where(is_missing, np.float32(missing), piece), True
        cells[place] = piece
        if floating and (cells[place] != piece).any():
            return None
    return (int(low), int(high), has_missing) if low <= high else None


def _pieces(
    array: NDArray[Any], columns: NDArray[np.intp] | None, shape: tuple[int, int]
) -> _Pieces:
    """Tiles that stay in the cache for all their passes, so that memory is read once."""
    height = _CELLS_IN_CACHE if array.flags.f_contiguous else max(1, _CELLS_IN_CACHE // shape[1])
    width = max(1, _CELLS_IN_CACHE // min(height, shape[0]))
    for left, top in product(range(0, shape[1], width), range(0, shape[0], height)):
        rows, some = slice(top, top + height), slice(left, left + width)
        yield (rows, some), array[rows, some if columns is None else columns[some]]
