"""Finish a fit that was made on a sample, on all the rows, wherever their blocks live."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from fewest.core.blocks import RowBlocks, added_up
from fewest.core.run import Deadline, OutOfTimeError
from fewest.projection.arrays import Array, orthonormal
from fewest.projection.columns import RawBlock, Standardiser
from fewest.projection.likelihood.refine import Effort, refine, turn
from fewest.projection.likelihood.rows import Block, Rows, Sums
from fewest.projection.outcome import Projection
from fewest.projection.problem import Settings

Answer = TypeVar("Answer")

# The sample's fit is close, so a few steps do.
_LINK, _N_TURNS = Effort(n_rounds=1, n_steps=4, least_gain=10.0), 3


def finish_projection(
    projection: Projection, at_hand: RawBlock, blocks: RowBlocks[RawBlock], settings: Settings
) -> Projection:
    """Refit the whole model on the rows `at_hand`, and then the directions on all the `blocks`.

    The targets of both are coded as the sample's were. The number of directions, their order and
    the evidence stay as the sample gave them, and so does all else if time runs out. Each pass
    sends out a model and gets back sums of about its size.
    """
    if (solution := projection.solution) is None:
        return projection
    settings.progress(f"Finishing on all {blocks.n_rows:,} rows")
    space, standardiser, model = solution.space, projection.standardiser, solution.model
    blocks = _TimedBlocks(blocks, settings.deadline)
    nearby = _TimedBlocks(at_hand.in_blocks(settings.executor), settings.deadline)
    rows = _AllRows(space.rows.sample, space.rows.stiffness, blocks, standardiser, space.axes)
    try:
        if nearby.n_rows > rows.sample.n_rows:
            model = refine(model, replace(rows, blocks=nearby), _LINK)
        if blocks.n_rows > nearby.n_rows:
            model = turn(model, rows, _N_TURNS)
        span = orthonormal(model.directions)
        ordered = span @ orthonormal(span.T @ solution.ordered)
        solution = replace(solution, model=model, ordered=ordered)
        components = solution.components(standardiser, blocks)
    except OutOfTimeError:  # a sum over part of the rows is of no use
        return replace(projection, timed_out=True)
    return replace(projection, components=components, solution=solution, finished=True)


@dataclass(frozen=True)
class _AllRows(Rows):
    blocks: RowBlocks[RawBlock]
    standardiser: Standardiser
    axes: Array

    def total(self, task: Callable[[Block], Sums]) -> Sums:
        return added_up(self.blocks.map(partial(_on_raw_block, task, self.standardiser, self.axes)))


def _on_raw_block(
    task: Callable[[Block], Sums], standardiser: Standardiser, axes: Array, raw: RawBlock
) -> Sums:
    return task(standardiser.block(raw).through(axes))


@dataclass(frozen=True)
class _TimedBlocks:
    """`RowBlocks` that watch the deadline before each pass and each block."""

    blocks: RowBlocks[RawBlock]
    deadline: Deadline

    @property
    def n_rows(self) -> int:
        return self.blocks.n_rows

    def map(self, task: Callable[[RawBlock], Answer]) -> list[Answer]:
        return _in_time(self.deadline, self.blocks.map, partial(_in_time, self.deadline, task))


def _in_time(deadline: Deadline, work: Callable[..., Answer], argument: object) -> Answer:
    deadline.check()
    return work(argument)
