"""PFS on Dask: search a sample in this process, then finish on the workers' blocks."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from fewest.core.blocks import added_up, row_slices
from fewest.core.cluster import DaskBlocks
from fewest.core.errors import InputError
from fewest.core.executor import one_blas_thread
from fewest.data.matrix import read_columns
from fewest.data.parts import Parts, check_cv
from fewest.data.sampling import relative_to, seed_of
from fewest.data.table import Table
from fewest.data.target import Labelled, unlabelled_notes
from fewest.projection.columns import RawBlock
from fewest.projection.inputs import Inputs
from fewest.projection.problem import ProjectOptions, most_rows

Sums = TypeVar("Sums")

# Without weights the draw is not undone, so classes get just enough rows to be known.
_ROWS_PER_CLASS = 20


class RemoteRows:
    """The rows of a Dask frame that have a target."""

    def __init__(self, X: Any, y: Any, sample_weight: Any, groups: Any) -> None:
        self._parts = Parts.of(X, y, sample_weight, groups)

    @property
    def n_rows(self) -> int:
        return self._parts.census.n_usable

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(unlabelled_notes(self._parts.census.n_unlabelled))

    def draw(self, options: ProjectOptions) -> tuple[Any, Any, Any, Any]:
        """X, y, the weights and the groups of a sample."""
        check_cv(options.cv)
        size = most_rows(len(self._parts.columns))
        drawn = self._parts.draw(size, _ROWS_PER_CLASS, seed_of(options.random_state))
        weights = drawn.sample_weight
        if weights is not None:
            weights = weights * (drawn.stands_for * min(1, size / self.n_rows))
        return drawn.X, drawn.y, weights, drawn.groups

    def in_blocks(self, inputs: Inputs, weights: Any) -> "_SummedParts":
        """The sample's columns, with the classes coded and the weights scaled as its own are."""
        classes = [target.classes for target in inputs.problem.targets]
        heaviest = 1.0 if weights is None else weights.max()
        read = partial(_raw_block, list(inputs.columns), inputs.problem.unused, classes, heaviest)
        return _SummedParts(self._parts.blocks(read))


@dataclass(frozen=True)
class _SummedParts:
    """`RowBlocks` for tasks that return sums: each part answers once, for all its blocks."""

    parts: DaskBlocks[RawBlock]

    @property
    def n_rows(self) -> int:
        return self.parts.n_rows

    def map(self, task: Callable[[RawBlock], Sums]) -> list[Sums]:
        return self.parts.map(partial(_summed, task))


def _summed(task: Callable[[RawBlock], Sums], part: RawBlock) -> Sums:
    with one_blas_thread():
        return added_up(task(part.take(rows)) for rows in row_slices(*part.X.shape))


def _raw_block(
    labels: list[Hashable],
    unused: NDArray[np.bool_],
    classes: list[tuple[Any, ...] | None],
    heaviest: float,
    data: Labelled,
    _: int,
) -> RawBlock:
    matrix = read_columns(data.table, data.table.positions(labels, "X"), unused)
    targets = [_target_values(data.y, column, known) for column, known in enumerate(classes)]
    weights = None if data.weights is None else relative_to(data.weights, heaviest)
    return RawBlock(matrix, np.array(targets, dtype=float), weights)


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
