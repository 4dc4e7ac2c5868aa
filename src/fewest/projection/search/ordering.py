"""Turn a jointly fitted span so that each direction is the best next one."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from fewest.projection.arrays import Array, evenly, orthonormal
from fewest.projection.likelihood.refine import BRIEF, GLANCE, principal_axes
from fewest.projection.likelihood.rows import Block, Rows
from fewest.projection.search.moves import Fit
from fewest.projection.search.starts import Start, best_distinct, singles

_MAX_ROWS = 3000


def ordered_directions(fit: Fit, hints: Mapping[int, Fit]) -> Array:
    """Search forwards again, within the span, with the earlier directions held still.

    `hints` are smaller fits by size, perhaps on other rows, which suggest where to start.
    """
    span, size = principal_axes(fit.model), fit.model.size
    if size < 2:
        return span
    sample = fit.rows.sample.take(evenly(fit.rows.sample.n_rows, _MAX_ROWS))
    within = Rows(Block(sample.project(span), sample.targets, sample.weights), np.ones(size))
    step = replace(fit, space=replace(fit.space, rows=within))
    step = step.restarted(fit.model.family, np.empty((size, 0)))
    while (held := step.model.size) < size - 1 and not fit.deadline.expired:
        # The first unused direction is the one on which the joint model leans most.
        unused = _completed(step.model.directions)[:, held:]
        guesses = [singles(step.residuals)[0].directions, unused[:, :1]]
        if hint := hints.get(held + 1):
            hinted = unused.T @ span.T @ hint.directions_in(fit.space)
            guesses.insert(0, unused @ np.linalg.svd(hinted)[0][:, :1])
        starts = best_distinct([Start(guess, 1.0) for guess in guesses])
        step = step.extended(starts, replace(GLANCE if step.is_heavy else BRIEF, n_held=held))
    return span @ _completed(step.model.directions)


def _completed(directions: Array) -> Array:
    return orthonormal(np.hstack([directions, np.eye(len(directions))]))
