"""PFS on Dask: search a sample in this process, then finish on the workers' blocks."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from fewest.core.blocks import added_up
from fewest.core.cluster import DaskBlocks
from fewest.core.errors import InputError
from fewest.core.progress import Progress
from fewest.core.target import Target
from fewest.jobs.arguments import one_blas_thread, seed_of
from fewest.projection.columns import RawBlock
from fewest.projection.plan import row_slices
from fewest.results.projection import ProjectionResult
from fewest.tables.parts import Parts, check_cv
from fewest.tables.table import Table
from fewest.tables.target import Labelled, unlabelled_notes

Sums = TypeVar("Sums")

_MOST_ROWS, _CELLS = 100_000, 40_000_000
# The sample is not weighted, so classes get just enough rows to be known.
_ROWS_PER_CLASS = 20


def project_in_parts(
    in_memory: Callable[..., ProjectionResult], parts: Parts, options: Any, progress: Progress
) -> ProjectionResult:
    check_cv(options.cv)
    progress("Drawing a sample")
    size = min(_MOST_ROWS, _CELLS // len(parts.columns))
    drawn = parts.draw(size, _ROWS_PER_CLASS, seed_of(options.random_state))
    per_row = {"sample_weight": drawn.sample_weight, "groups": drawn.groups}
    is_whole = len(drawn.stands_for) == parts.census.n_usable
    all_rows = None if is_whole else partial(_all_rows, parts)
    result = in_memory(drawn.X, drawn.y, options, all_rows=all_rows, **per_row)
    return replace(result, notes=(*unlabelled_notes(parts.census.n_unlabelled), *result.notes))


@dataclass(frozen=True)
class _SummedParts:
    """`RowBlocks` for tasks that return sums: each part answers once, for all its blocks."""

    parts: DaskBlocks[RawBlock]

    @property
    def n_rows(self) -> int:
        return self.parts.n_rows

    def map(self, task: Callable[[RawBlock], Sums]) -> list[Sums]:
        return self.parts.map(partial(_summed, task))


def _all_rows(parts: Parts, labels: Sequence[Hashable], targets: Sequence[Target]) -> _SummedParts:
    classes = [target.classes for target in targets]
    return _SummedParts(parts.blocks(partial(_raw_block, list(labels), classes)))


def _summed(task: Callable[[RawBlock], Sums], part: RawBlock) -> Sums:
    with one_blas_thread():
        return added_up(task(part.take(rows)) for rows in row_slices(*part.X.shape))


def _raw_block(
    labels: list[Hashable], classes: list[tuple[Any, ...] | None], data: Labelled, _: int
) -> RawBlock:
    matrix = np.empty((data.table.n_rows, len(labels)), order="F")
    for place, column in enumerate(data.table.positions(labels, "X")):
        matrix[:, place] = data.table.numbers(column)
    targets = [_target_values(data.y, column, known) for column, known in enumerate(classes)]
    return RawBlock(matrix, np.array(targets, dtype=float), data.weights)


def _target_values(y: Table, column: int, classes: tuple[Any, ...] | None) -> NDArray[Any]:
    if classes is None:
        return y.numbers(column)
    coded, places = y.codes(column), {label: place for place, label in enumerate(classes)}
    labels = coded.levels.tolist()
    if not places.keys() >= set(labels):
        raise InputError(
            f"The target {y.labels[column]!r} has more values than a sample of it showed; merge "
            "its rare classes or, for numbers, choose regression."
        )
    return np.array([places[label] for label in labels])[coded.codes]
