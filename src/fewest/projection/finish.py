"""Finish a fit that was made on a sample, on all the rows, wherever their blocks live."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from fewest.core.blocks import RowBlocks, added_up
from fewest.projection.arrays import Array, orthonormal
from fewest.projection.columns import RawBlock, Standardiser, components_from
from fewest.projection.likelihood.refine import Effort, refine
from fewest.projection.likelihood.rows import Block, Rows, Sums
from fewest.projection.outcome import Projection, Settings

# The sample's fit is close, so a few steps do, and a pass over all the rows is dear.
_FINISH = Effort(n_rounds=1, n_steps=4, least_gain=10.0)


def finish_projection(
    projection: Projection, blocks: RowBlocks[RawBlock], settings: Settings
) -> Projection:
    """Refit the directions on `blocks`, whose targets are coded as the sample's were.

    Their number, their order and the evidence stay as the sample gave them. Each pass sends out a
    model and gets back sums of about its size.
    """
    if (solution := projection.solution) is None:
        return projection
    space, standardiser, model = solution.space, projection.standardiser, solution.model
    if not settings.deadline.expired:
        settings.progress(f"Finishing on all {blocks.n_rows:,} rows")
        rows = _AllRows(space.rows.sample, space.rows.stiffness, blocks, standardiser, space.axes)
        model = refine(model, rows, _FINISH, deadline=settings.deadline)
    span = orthonormal(model.directions)
    solution = replace(solution, model=model, ordered=span @ orthonormal(span.T @ solution.ordered))
    components = components_from(
        solution.loadings, standardiser, blocks, follow_target=solution.follow_target
    )
    timed_out = projection.timed_out or settings.deadline.expired
    return replace(
        projection, components=components, timed_out=timed_out, solution=solution, finished=True
    )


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
