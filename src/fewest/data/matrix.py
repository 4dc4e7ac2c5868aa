"""A table as one matrix of floats, for the jobs that add columns together."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fewest.core.blocks import row_slices
from fewest.core.errors import InputError
from fewest.core.memory import require_memory
from fewest.data.table import ArrayTable, SparseTable, Table, as_table
from fewest.data.typed import with_text_typed


def text_columns(table: Table) -> list[int]:
    """The positions of the columns that hold text or categories."""
    return [column for column in range(table.n_columns) if table.kind(column) == "text"]


def name_columns(labels: Sequence[Hashable]) -> str:
    """For a sentence: the first few, and how many more."""
    more = f" and {len(labels) - 5:,} more" if len(labels) > 5 else ""
    return f"column{'s' * (len(labels) > 1)} {', '.join(map(repr, labels[:5]))}{more}"


def as_matrix(table: Table, unused: Any = None) -> NDArray[np.floating[Any]]:
    """Rows by columns, with NaN where missing. It may be the user's array: do not write to it.

    Text is refused, unless it spells values or its column is masked as `unused`.
    """
    text = [column for column in text_columns(table) if unused is None or not unused[column]]
    table = with_text_typed(table, text)
    if text := [column for column in text if table.kind(column) == "text"]:
        _refuse_containers(table, text[0])
        names = name_columns([table.labels[column] for column in text])
        raise InputError(
            f"Text or categories cannot be added up, so leave out or encode {names}; "
            "FewestSelector chooses among columns of any kind."
        )
    array = table.array if isinstance(table, ArrayTable) else None
    if isinstance(table, SparseTable):
        require_memory(8 * table.n_rows * table.n_columns, "reduce it with TruncatedSVD first")
        array = table.matrix.astype(_float_type(table.matrix), copy=False).toarray()
    if array is not None and array.dtype.kind in "biuf" and not np.isinf(array).any():
        if array.dtype != _float_type(array):
            require_memory(8 * array.size)
        return array.astype(_float_type(array), copy=False)
    # Reading by columns also names any column that holds an infinite value.
    return read_columns(table, range(table.n_columns), unused)


def read_columns(table: Table, columns: Sequence[int], unused: Any = None) -> NDArray[np.float64]:
    """A copy of these columns, with zeros for those that are masked as `unused` and hold text."""
    require_memory(8 * table.n_rows * len(columns))
    matrix = np.empty((table.n_rows, len(columns)), order="F")
    for place, column in enumerate(columns):
        is_blank = unused is not None and unused[place] and table.kind(column) == "text"
        matrix[:, place] = 0 if is_blank else table.numbers(column)
    return matrix


def _refuse_containers(table: Table, column: int) -> None:
    """scikit-learn expects a `TypeError`, in these words, for a cell that is not even text."""
    cells = table.array[:, column] if isinstance(table, ArrayTable) else ()
    if any(isinstance(cell, dict | list | set) for cell in cells):
        raise TypeError(
            f"Column {table.labels[column]!r} holds containers; each cell of the argument must be "
            "a string or a number."
        )


def _float_type(matrix: Any) -> type:
    return np.float32 if matrix.dtype == np.float32 else np.float64


def project_rows(X: Any, components: ArrayLike, fill_values: ArrayLike) -> NDArray[Any]:
    """`X @ components.T`, with missing values filled first. Only float32 stays float32."""
    table = as_table(X)
    weights = np.asarray(components, float).reshape(-1, table.n_columns).T
    if isinstance(table, SparseTable) and np.isfinite(table.matrix.data).all():
        return (table.matrix @ weights).astype(_float_type(table.matrix), copy=False)
    matrix = as_matrix(table, unused=~weights.any(axis=1))
    features = np.empty((len(matrix), weights.shape[1]), matrix.dtype)
    for rows in row_slices(*matrix.shape):
        block = matrix[rows]
        features[rows] = block @ weights
        if np.isnan(features[rows]).any():  # NaN shows here, where there is less to look at.
            features[rows] = np.where(np.isnan(block), fill_values, block) @ weights
    return features
