"""Turn a jointly fitted span so that each direction is the best next one."""

from dataclasses import replace

import numpy as np

from fewest.projection.arrays import Array, orthonormal
from fewest.projection.moves import Fit
from fewest.projection.refine import BRIEF, principal_axes
from fewest.projection.rows import Block, Rows
from fewest.projection.starts import Start, singles

_MAX_ROWS = 4000


def ordered_directions(fit: Fit) -> Array:
    """Search forwards again, within the span, with the earlier directions held still."""
    span, sample = principal_axes(fit.model), fit.rows.sample
    size = span.shape[1]
    if size < 2:
        return span
    sample = sample.take(slice(None, None, 1 + (sample.n_rows - 1) // _MAX_ROWS))
    within = Rows(Block(sample.project(span), sample.targets, sample.weights), np.ones(size))
    step = replace(fit, space=replace(fit.space, rows=within)).restarted(
        fit.model.family, np.empty((size, 0))
    )
    while step.model.size < size - 1 and not fit.deadline.expired:
        held, starts = step.model.size, singles(step.residuals)
        # The direction on which the joint model leans most always takes part in the race.
        leaned_on = _completed(step.model.directions)[:, [held]]
        starts.insert(1, Start(leaned_on, np.inf))
        step = step.extended(starts, replace(BRIEF, n_held=held))
    return span @ _completed(step.model.directions)


def _completed(directions: Array) -> Array:
    return orthonormal(np.hstack([directions, np.eye(len(directions))]))
