"""Principal Feature Selection, from a table to a named result."""

from dataclasses import replace
from typing import Any

from fewest.core.errors import InputError
from fewest.core.executor import one_blas_thread
from fewest.core.run import Progress, silent
from fewest.data.frames import is_in_parts
from fewest.data.sampling import seed_of
from fewest.projection.describe import name_projection
from fewest.projection.finish import finish_projection
from fewest.projection.fit import fit_projection
from fewest.projection.inputs import read_inputs
from fewest.projection.options import ProjectOptions, settings_for
from fewest.projection.plan import model_size
from fewest.projection.result import ProjectionResult

__all__ = ["ProjectOptions", "run_project"]


def run_project(
    X: Any,
    y: Any,
    options: ProjectOptions,
    *,
    sample_weight: Any = None,
    groups: Any = None,
    progress: Progress = silent,
    interruptible: bool = False,
) -> ProjectionResult:
    """Find the principal directions. A large table is searched on a sample, then finished whole.

    If `interruptible`, Ctrl-C during the fit ends it as the time limit would.
    """
    remote = None
    if is_in_parts(X):
        from fewest.projection.distributed import RemoteRows

        progress("Drawing a sample")
        remote = RemoteRows(X, y, sample_weight, groups)
        X, y, sample_weight, groups = remote.draw(options)
    settings = settings_for(options, progress)
    inputs = read_inputs(X, y, sample_weight, groups, options)
    raw, problem = inputs.raw, inputs.problem
    blocks = raw.in_blocks(settings.executor)
    if remote and remote.n_rows > blocks.n_rows:
        blocks = remote.in_blocks(inputs.columns, problem.targets, sample_weight)
    with one_blas_thread(), settings.deadline.ended_by_ctrl_c(allowed=interruptible):
        projection = fit_projection(problem, settings)
        if 0 < (rank := len(projection.components)) < (options.n_components or 0):
            raise InputError(
                f"n_components is {options.n_components}, but X has only {rank} independent "
                "column(s); ask for fewer."
            )
        if len(problem.units) < blocks.n_rows:
            _, at_hand = raw.sample(model_size(*raw.X.shape), seed_of(options.random_state))
            projection = finish_projection(projection, at_hand, blocks, settings)
    result = name_projection(projection, inputs, blocks.n_rows)
    notes = (*(remote.notes if remote else ()), *result.notes)
    if projection.timed_out:
        cause = "Ctrl-C" if settings.deadline.interrupted else "The time limit"
        notes += (f"{cause} ended the search, so there may be more to find.",)
    return replace(result, notes=notes)
