"""Hand a Parquet table that stays on disk to Dask."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from typing import Any

import polars as pl

from fewest.cli.data import Data
from fewest.cli.options import Question
from fewest.cli.status import tell
from fewest.core.errors import InputError
from fewest.core.executor import executor_for
from fewest.tables.files.parquet import Piece


@contextmanager
def on_cluster(data: Data, question: Question) -> Iterator[Data]:
    """`data`, whose frames have no rows, with X as parts that workers read for themselves."""
    if not find_spec("distributed"):
        raise InputError("This table needs Dask; install Fewest with its extra [dask].")
    from dask import delayed

    from fewest.core.cluster import connected
    from fewest.tables.parts import Parts, check_width

    def loaders(read: Any, columns: Any) -> list[Any]:
        pieces = data.table.pieces
        return [columns and delayed(partial(read, piece, columns))() for piece in pieces]

    check_width(data.X.width)
    per_row = (data.per_row.get(role) for role in ("sample_weight", "groups"))
    parts = Parts(
        data.X.columns,
        loaders(Piece.read, data.X.columns),
        loaders(Piece.read, data.y.columns),
        *(loaders(_read_series, None if column is None else [column.name]) for column in per_row),
    )
    if question.scheduler is None:
        tell("The table is too large for memory, so it runs on a local cluster.")
    with connected(question.scheduler, executor_for(question.jobs).n_workers):
        yield replace(data, X=parts, per_row={})


def _read_series(piece: Piece, columns: Sequence[str]) -> pl.Series:
    return piece.read(columns).to_series()
