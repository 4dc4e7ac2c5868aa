"""Finish a fit that was made on a sample, on all the rows, wherever their blocks live."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from math import ceil, log, sqrt
from typing import TypeVar

from fewest.core.blocks import RowBlocks, added_up
from fewest.core.deadline import Deadline
from fewest.projection.arrays import Array, orthonormal
from fewest.projection.columns import RawBlock, Standardiser, components_from
from fewest.projection.likelihood.descent import climb
from fewest.projection.likelihood.model import Model, normal_equations
from fewest.projection.likelihood.posterior import Posterior
from fewest.projection.likelihood.rows import Block, Rows, Sums
from fewest.projection.likelihood.smoothing import smooth
from fewest.projection.outcome import Projection, Settings

Answer = TypeVar("Answer")

# One step cuts the error about as much as this many times the rows do.
_ROWS_PER_STEP = 30
_LEAST_GAIN = 2.0  # Nats in all.
# Heads that compete, as classes do, are up to this much stiffer together than each is alone.
_COUPLING = 2.0


def finish_projection(
    projection: Projection, blocks: RowBlocks[RawBlock], settings: Settings
) -> Projection:
    """Refit the directions on `blocks`, whose targets are coded as the sample's were.

    Their number, their order and the evidence stay as the sample gave them, and so does all else
    if time runs out. Each pass sends out a model and gets back sums of about its size.
    """
    if (solution := projection.solution) is None:
        return projection
    settings.progress(f"Finishing on all {blocks.n_rows:,} rows")
    space, standardiser = solution.space, projection.standardiser
    blocks = _TimedBlocks(blocks, settings.deadline)
    rows = _AllRows(space.rows.sample, space.rows.stiffness, blocks, standardiser, space.axes)
    try:
        model = _carried_over(solution.model, rows)
        span = orthonormal(model.directions)
        ordered = span @ orthonormal(span.T @ solution.ordered)
        solution = replace(solution, model=model, ordered=ordered)
        components = components_from(
            solution.loadings, standardiser, blocks, follow_target=solution.follow_target
        )
    except _OutOfTimeError:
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


def _carried_over(model: Model, rows: _AllRows) -> Model:
    """A pass over all the rows is dear, so they give the slopes and the sample the curvature."""
    ratio = rows.blocks.n_rows / rows.sample.n_rows
    normal = normal_equations(model, model.directions, model.basis, rows.sample)
    smoothing = smooth(normal, model.family, model.basis.groups, model.penalties)
    smoothing = replace(smoothing, roots=smoothing.roots / sqrt(_COUPLING * ratio))
    posterior = Posterior(model, rows, smoothing, n_held=0)
    start, n_steps = posterior.start(model.coefficients), ceil(log(ratio, _ROWS_PER_STEP))
    top = climb(posterior.evaluate, posterior.precondition, start, n_steps, _LEAST_GAIN)
    return posterior.finished(*top)


class _OutOfTimeError(Exception):
    """A sum over part of the rows is of no use, so the pass is given up."""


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
    if deadline.expired:
        raise _OutOfTimeError
    return work(argument)
