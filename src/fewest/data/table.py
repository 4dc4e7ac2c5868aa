"""View whatever a user passes as a `Table`."""

import sys
from typing import Any

import numpy as np
from narwhals.dependencies import is_pandas_dataframe, is_polars_dataframe
from numpy.typing import NDArray

from fewest.core.errors import InputError
from fewest.data.frames import as_frame
from fewest.data.views.arrays import ArrayTable, SparseTable
from fewest.data.views.base import Table
from fewest.data.views.pandas_frame import view_pandas

__all__ = ["ArrayTable", "SparseTable", "Table", "as_array", "as_table", "is_sparse"]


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


def _view(X: Any, name: str) -> Table:
    if is_pandas_dataframe(X):
        return view_pandas(X)
    if is_polars_dataframe(X):
        from fewest.data.views.polars_frame import view_polars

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
