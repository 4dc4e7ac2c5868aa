"""Recognise users' frames, and hand their columns back as they came."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.dependencies import is_dask_dataframe, is_pandas_dataframe
from narwhals.exceptions import DuplicateError
from numpy.typing import NDArray

from fewest.core.errors import InputError


def as_frame(X: Any) -> nw.DataFrame[Any] | None:
    """Wrap a frame; None for anything else."""
    if isinstance(X, np.ndarray):
        return None
    if is_in_parts(X):
        raise InputError("This call takes no Dask frame; compute it, or a sample of it, first.")
    try:
        wrapped = nw.from_native(X, pass_through=True, allow_series=True)
    except DuplicateError:
        raise _repeated_name(list(X.columns)) from None
    if isinstance(wrapped, nw.LazyFrame):
        raise InputError("The frame is lazy; collect it first.")
    return wrapped if isinstance(wrapped, nw.DataFrame) else None


def is_in_parts(X: Any) -> bool:
    """Whether X is a Dask frame or `Parts`, asked without importing Dask."""
    return is_dask_dataframe(X) or hasattr(X, "part_loaders")


def schema_rows(X: Any) -> Any:
    """X itself or, for a Dask frame, a few made-up rows with its columns and types."""
    if not is_dask_dataframe(X):
        return X
    from dask.dataframe.dispatch import make_meta, meta_nonempty

    return meta_nonempty(make_meta(X))


def column_names(X: Any) -> list[Any] | None:
    """The names of a frame's columns; None for an array."""
    if is_pandas_dataframe(X):  # for which wrapping costs more than a small transform does
        if not X.columns.is_unique:
            raise _repeated_name(X.columns.tolist())
        return X.columns.tolist()
    frame = as_frame(schema_rows(X))
    return None if frame is None else frame.columns


def select_columns(X: Any, positions: Sequence[int]) -> Any:
    """These columns in X's own type, with their dtypes and index."""
    if hasattr(X, "iloc"):
        return X.iloc[:, list(positions)]
    if (frame := as_frame(X)) is None:
        return (X.tocsr() if hasattr(X, "tocsr") else X)[:, list(positions)]
    if not positions and frame.implementation.is_polars():
        return X.drop(frame.columns)  # unlike an empty selection, this keeps the height
    return frame[:, list(positions)].to_native()


def rename_columns(X: Any, names: Sequence[str]) -> Any:
    """A frame with new names for its columns."""
    frame = nw.from_native(X)
    return frame.rename(dict(zip(frame.columns, names, strict=True))).to_native()


def take_rows(X: Any, rows: NDArray[np.intp]) -> Any:
    """These rows of a frame or series, in its own type."""
    return nw.from_native(X, eager_only=True, allow_series=True)[rows].to_native()


def _repeated_name(names: list[Any]) -> InputError:
    [(repeated, _)] = Counter(names).most_common(1)
    return InputError(f"Several columns are named {repeated!r}; rename them.")


def blank_columns(X: Any, positions: Sequence[int]) -> Any:
    """A copy of X in which these columns hold their first value throughout."""
    if (frame := as_frame(X)) is not None:
        first = frame[np.zeros(len(frame), dtype=np.intp)]
        names = [frame.columns[position] for position in positions]
        return frame.with_columns(*(first.get_column(name) for name in names)).to_native()
    is_blank = np.isin(np.arange(X.shape[1]), positions)
    return X.multiply(~is_blank).tocsr() if hasattr(X, "tocsr") else np.where(is_blank, X[:1], X)
