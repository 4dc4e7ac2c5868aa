"""Hand a Parquet table that stays on disk to Dask."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from typing import Any

from fewest.cli.data import Data
from fewest.cli.options import Question
from fewest.cli.status import tell
from fewest.core.errors import InputError
from fewest.core.executor import executor_for
from fewest.io.parquet import Piece


@contextmanager
def on_cluster(data: Data, question: Question) -> Iterator[Data]:
    """`data`, whose frames have no rows, with X as parts that workers read for themselves."""
    if not find_spec("distributed"):
        raise InputError("This table needs Dask; install Fewest with its extra [dask].")
    from dask import delayed

    from fewest.core.cluster import connected
    from fewest.data.parts import TARGET_ROLES, Parts, check_width

    def loaders(roles: dict[str, list[str]]) -> list[Any]:
        return [delayed(partial(_read, piece, roles))() for piece in data.table.pieces]

    check_width(data.X.width)
    roles = {"X": data.X.columns, "y": data.y.columns}
    roles |= {role: [column.name] for role, column in data.per_row.items()}
    targets = {role: names for role, names in roles.items() if role in TARGET_ROLES}
    parts = Parts(data.X.columns, loaders(roles), loaders(targets))
    if question.scheduler is None:
        tell("The table is too large for memory, so it runs on a local cluster.")
    with connected(question.scheduler, executor_for(question.jobs).n_workers):
        yield replace(data, X=parts, per_row={})


def _read(piece: Piece, roles: dict[str, list[str]]) -> dict[str, Any]:
    frames = {role: piece.read(names) for role, names in roles.items()}
    return {role: f if role in ("X", "y") else f.to_series() for role, f in frames.items()}
