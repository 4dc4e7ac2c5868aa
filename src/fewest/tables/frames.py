"""Recognise users' frames, and hand their columns back as they came."""

from collections.abc import Sequence
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.exceptions import DuplicateError

from fewest.core.errors import InputError


def as_frame(X: Any) -> nw.DataFrame[Any] | None:
    """Wrap a frame; None for anything else."""
    if isinstance(X, np.ndarray):
        return None
    try:
        wrapped = nw.from_native(X, pass_through=True, allow_series=True)
    except DuplicateError:
        names = list(X.columns)
        repeated = next(name for name in names if names.count(name) > 1)
        raise InputError(f"Several columns are named {repeated!r}; rename them.") from None
    if isinstance(wrapped, nw.LazyFrame):
        raise InputError("The frame is lazy; collect it first.")
    return wrapped if isinstance(wrapped, nw.DataFrame) else None


def column_names(X: Any) -> list[Any] | None:
    """The names of a frame's columns; None for an array."""
    frame = as_frame(X)
    return None if frame is None else frame.columns


def select_columns(X: Any, positions: Sequence[int]) -> Any:
    """These columns in X's own type, with their dtypes and index."""
    if (frame := as_frame(X)) is None:
        return (X.tocsr() if hasattr(X, "tocsr") else X)[:, list(positions)]
    if frame.implementation.is_pandas_like():
        return X.iloc[:, list(positions)]
    if not positions and frame.implementation.is_polars():
        return X.drop(frame.columns)  # unlike an empty selection, this keeps the height
    return frame[:, list(positions)].to_native()


def rename_columns(X: Any, names: Sequence[str]) -> Any:
    """A frame with new names for its columns."""
    frame = nw.from_native(X)
    return frame.rename(dict(zip(frame.columns, names, strict=True))).to_native()
