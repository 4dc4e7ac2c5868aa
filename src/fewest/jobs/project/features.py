"""Apply directions to new rows. `fewest apply` needs only this, so it imports no fitting code."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fewest.projection.plan import row_slices
from fewest.tables.matrix import as_matrix
from fewest.tables.table import SparseTable, as_table


def project_rows(X: Any, components: ArrayLike, fill_values: ArrayLike) -> NDArray[Any]:
    """`X @ components.T`, with each gap filled first. Only float32 stays float32."""
    table = as_table(X)
    weights = np.asarray(components, float).reshape(-1, table.n_columns).T
    if isinstance(table, SparseTable) and np.isfinite(table.matrix.data).all():
        is_single = table.matrix.dtype == np.float32
        return (table.matrix @ weights).astype(np.float32 if is_single else float, copy=False)
    matrix = as_matrix(table)
    features = np.empty((len(matrix), weights.shape[1]), matrix.dtype)
    for rows in row_slices(*matrix.shape):
        block = matrix[rows]
        features[rows] = block @ weights
        if np.isnan(features[rows]).any():  # A gap shows here, where there is less to look at.
            features[rows] = np.where(np.isnan(block), fill_values, block) @ weights
    return features
