"""Principal Feature Selection, from a table to a named result."""

from collections.abc import Collection, Hashable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewest.core.errors import InputError, option
from fewest.core.executor import one_blas_thread
from fewest.core.run import Progress, silent
from fewest.data.frames import is_in_parts
from fewest.data.matrix import name_columns, project_rows
from fewest.data.sampling import seed_of
from fewest.data.target import Target
from fewest.projection.arrays import evenly, unit_rows
from fewest.projection.evidence import Evidence, Score
from fewest.projection.fit import Projection, finish_projection, fit_projection
from fewest.projection.information import (
    fano_accuracy,
    gaussian_equivalent_r2,
    gaussian_equivalent_rmse,
)
from fewest.projection.inputs import Inputs, read_inputs
from fewest.projection.predictor import Member, Predictor
from fewest.projection.problem import Problem, ProjectOptions, model_size, start_run
from fewest.projection.result import ProjectionResult, TargetScore

__all__ = ["ProjectOptions", "run_project"]
_PLOT_ROWS, _PLOT_FEATURES = 1000, 3


def run_project(X: Any, y: Any, options: ProjectOptions, **how: Any) -> ProjectionResult:
    """The result of `fit_table`, whose arguments it takes."""
    return fit_table(X, y, options, **how)[0]


def fit_table(
    X: Any,
    y: Any,
    options: ProjectOptions,
    *,
    sample_weight: Any = None,
    groups: Any = None,
    time: Any = None,
    progress: Progress = silent,
    interruptible: bool = False,
    skip_text: bool = False,
) -> tuple[ProjectionResult, Predictor]:
    """Find the principal directions. A large table is searched on a sample, then finished whole.

    If `interruptible`, Ctrl-C during the fit ends it as the time limit would.
    """
    remote = None
    if is_in_parts(X):
        from fewest.data.parts import check_time
        from fewest.projection.distributed import RemoteRows

        check_time(time)
        progress("Drawing a sample")
        remote = RemoteRows(X, y, sample_weight, groups)
        X, y, sample_weight, groups = remote.draw(options)
    run = start_run(options, progress)
    inputs = read_inputs(
        X, y, options, sample_weight=sample_weight, groups=groups, time=time, skip_text=skip_text
    )
    raw, problem = inputs.raw, inputs.problem
    blocks = raw.in_blocks(run.executor)
    if remote and remote.n_rows > blocks.n_rows:
        blocks = remote.in_blocks(inputs, sample_weight)
    with one_blas_thread(), run.deadline.ended_by_ctrl_c(allowed=interruptible):
        projection = fit_projection(problem, run)
        if 0 < (rank := len(projection.components)) < (options.n_components or 0):
            raise InputError(
                f"{option('n_components')} is {options.n_components}, but X has only {rank} "
                "independent column(s); ask for fewer."
            )
        if len(problem.units) < blocks.n_rows:
            _, at_hand = raw.sample(model_size(*raw.X.shape), seed_of(options.random_state))
            projection = finish_projection(projection, at_hand, blocks, run)
    result = name_projection(projection, inputs, blocks.n_rows)
    notes = (*(remote.notes if remote else ()), *result.notes)
    if projection.timed_out:
        cause = "Ctrl-C" if run.deadline.interrupted else "The time limit"
        notes += (f"{cause} ended the search, so there may be more to find.",)
    members = [Member.of(s.model, s.space, problem.targets)] if (s := projection.solution) else []
    members += [projection.linear] if projection.linear else []
    complete: Any = ~np.isnan(problem.raw.X).any(axis=0)
    predictor = Predictor(projection.standardiser, tuple(members), projection.blends, complete)
    return replace(result, notes=notes), predictor


def name_projection(projection: Projection, inputs: Inputs, n_rows: int) -> ProjectionResult:
    """`n_rows` counts the whole table, of which `inputs` may hold a sample."""
    problem, evidence = inputs.problem, projection.evidence
    components, scales = projection.components, projection.standardiser
    loadings = components * np.nan_to_num(scales.spreads, posinf=0)
    n_searched, outside = len(problem.units), evidence.outside
    shown = problem.raw.take(np.random.default_rng(0).permutation(n_searched)[:_PLOT_ROWS])
    scored = zip(inputs.target_names, problem.targets, evidence.scores, strict=True)
    alone = evidence.total.value if len(problem.targets) == 1 else None
    return ProjectionResult(
        rows=n_rows,
        columns=inputs.columns,
        components=components,
        standardised_loadings=unit_rows(loadings),
        fill_values=scales.means,
        information=np.array([added.value for added in evidence.added]),
        information_errors=np.array([added.error for added in evidence.added]),
        total_information=evidence.total.value,
        total_information_error=evidence.total.error,
        information_outside=outside.value if outside else None,
        information_outside_error=outside.error if outside else None,
        conserved=evidence.conserved,
        targets=tuple(_target_score(*each, alone, problem.raw.weights) for each in scored),
        shrinkage=projection.shrinkage,
        timed_out=projection.timed_out,
        rows_searched=n_searched,
        rows_held_out=len(np.unique(evidence.held_out)),
        left_out=inputs.left_out,
        sample_features=project_rows(shown.X, components[:_PLOT_FEATURES], scales.means),
        sample_targets=shown.targets.T,
        sample_predictions=_predictions(problem, evidence),
        notes=(*inputs.notes, *_notes(projection, inputs, n_rows)),
    )


def _predictions(problem: Problem, evidence: Evidence) -> NDArray[Any]:
    """The first target's value and prediction on some held-out rows."""
    if not evidence.outputs:
        return np.empty((0, 2))
    target, outputs = problem.targets[0], evidence.outputs[0]
    predicted = outputs.argmax(axis=0) if target.n_classes else outputs[0]
    return np.c_[target.values[evidence.held_out], predicted][evenly(len(predicted), _PLOT_ROWS)]


def _notes(projection: Projection, inputs: Inputs, n_rows: int) -> Iterator[str]:
    problem = inputs.problem
    if inputs.left_out:
        yield f"Left out the columns of text: {', '.join(map(str, inputs.left_out))}."
    if not np.ptp(problem.raw.targets, axis=1).all():
        yield "A target has a single value, so no direction can tell anything about it."
    if len(problem.units) < n_rows:
        ending = ", then refitted the directions on all the rows" * projection.finished
        yield f"Searched and measured on a sample of {len(problem.units):,} rows{ending}."
    gaps = np.count_nonzero(np.isnan(problem.raw.X), axis=0)
    empty = gaps == len(problem.units)
    remarks: dict[str, Collection[int]] = {
        "Filled the missing values with the column's mean in": np.flatnonzero((gaps > 0) & ~empty),
        "Gave no weight to the empty": np.flatnonzero(empty),
        "Took for rounding error, and so gave no weight to, the variation in": np.flatnonzero(
            projection.standardiser.faint
        ),
        "Found extreme outliers and no signal, and so gave no weight to": projection.set_aside,
        "Found drift and no link to the target, and so gave no weight to": projection.drifting,
    }
    if projection.unconfirmed:
        yield (
            "Some columns move with the target from row to row, so a direction is given, "
            "but it hardly predicts the target's level on held-out stretches."
        )
    for remark, positions in remarks.items():
        if len(positions):
            yield f"{remark} {name_columns([inputs.columns[j] for j in positions])}."
    if projection.solution and (n_spare := projection.solution.spare.shape[1]):
        yield (
            f"The last {n_spare} direction(s) add no information, so they are those with the least "
            "variance, which disturb a later model least."
        )


def _target_score(
    name: Hashable, target: Target, score: Score, nats: float | None, weights: NDArray[Any] | None
) -> TargetScore:
    """`nats` is the information about this very target, if that is known."""
    if target.classes is not None:
        most = None if nats is None else fano_accuracy(nats, np.bincount(target.values, weights))
        named = TargetScore(
            name, target.task, target.classes, "accuracy", score.value, score.baseline
        )
        return replace(named, fano_accuracy=most)
    named = TargetScore(name, target.task, None, "r2", score.value, 0.0, score.rmse)
    if nats is None:
        return named
    r2, rmse = gaussian_equivalent_r2(nats), gaussian_equivalent_rmse(nats, score.baseline)
    return replace(named, gaussian_equivalent_r2=r2, gaussian_equivalent_rmse=rmse)
