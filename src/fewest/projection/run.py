"""Principal Feature Selection, from a table to a named result."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import norm

from fewest.core.errors import InputError, option
from fewest.core.executor import one_blas_thread
from fewest.core.run import Progress, silent
from fewest.data.frames import is_in_parts
from fewest.data.matrix import name_columns, project_rows
from fewest.projection.arrays import evenly, unit_rows
from fewest.projection.evidence import Evidence
from fewest.projection.fit import Projection, finish_projection, fit_projection
from fewest.projection.information import (
    fano_accuracy,
    gaussian_equivalent_r2,
    gaussian_equivalent_rmse,
)
from fewest.projection.inputs import Inputs, read_inputs
from fewest.projection.predictor import Predictor
from fewest.projection.problem import ProjectionProblem, ProjectOptions, start_run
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
    predicts: bool = False,
) -> tuple[ProjectionResult, Predictor | None]:
    """Find the principal directions. A large table is searched on a sample, then finished whole.

    If `interruptible`, Ctrl-C during the fit ends it as the time limit would. There is a
    predictor only if it `predicts`.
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
    problem = replace(inputs.problem, predicts=predicts)
    blocks = inputs.raw.in_blocks(run.executor)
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
            projection = finish_projection(projection, blocks, run)
    result = name_projection(projection, inputs, blocks.n_rows)
    notes = (*(remote.notes if remote else ()), *result.notes)
    if projection.timed_out:
        cause = "Ctrl-C" if run.deadline.interrupted else "The time limit"
        notes += (f"{cause} ended the search, so there may be more to find.",)
    fits = [(projection.subspace.fit, projection.evidence.outputs)] if projection.subspace else []
    fits += [projection.linear] if projection.linear else []
    predictor = Predictor.of(problem, projection.standardiser, fits) if predicts else None
    return replace(result, notes=notes), predictor


def name_projection(projection: Projection, inputs: Inputs, n_rows: int) -> ProjectionResult:
    """`n_rows` counts the whole table, of which `inputs` may hold a sample."""
    problem, evidence = inputs.problem, projection.evidence
    components, scales = projection.components, projection.standardiser
    loadings = components * np.nan_to_num(scales.spreads, posinf=0)
    n_searched, outside = len(problem.units), evidence.outside
    shown = problem.raw.take(np.random.default_rng(0).permutation(n_searched)[:_PLOT_ROWS])
    features = project_rows(scales.filled(shown.X), components[:_PLOT_FEATURES], scales.means)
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
        targets=tuple(_target_score(inputs, evidence, j) for j in range(len(problem.targets))),
        shrinkage=projection.shrinkage,
        timed_out=projection.timed_out,
        rows_searched=n_searched,
        rows_held_out=len(np.unique(problem.held_out)),
        left_out=inputs.left_out,
        sample_features=features,
        sample_targets=shown.targets.T,
        sample_predictions=_predictions(problem, evidence),
        notes=(*inputs.notes, *_notes(projection, inputs, n_rows)),
    )


def _predictions(problem: ProjectionProblem, evidence: Evidence) -> NDArray[Any]:
    """The first target's value and prediction on some held-out rows."""
    if not evidence.outputs:
        return np.empty((0, 2))
    target, outputs = problem.targets[0], evidence.outputs[0]
    predicted = outputs.argmax(axis=0) if target.n_classes else outputs[0]
    return np.c_[target.values[problem.held_out], predicted][evenly(len(predicted), _PLOT_ROWS)]


def _notes(projection: Projection, inputs: Inputs, n_rows: int) -> Iterator[str]:
    problem = inputs.problem
    if inputs.left_out:
        yield f"Left out the columns of text: {', '.join(map(str, inputs.left_out))}."
    if not np.ptp(problem.raw.targets, axis=1).all():
        yield "A target has a single value, so no direction can tell anything about it."
    if len(problem.units) < n_rows:
        ending = ", then refitted the directions on all the rows" * projection.finished
        yield f"Searched and measured on a sample of {len(problem.units):,} rows{ending}."
    missing = np.count_nonzero(np.isnan(problem.raw.X), axis=0)
    empty = missing == len(problem.units)
    scales, filled = projection.standardiser, np.flatnonzero((missing > 0) & ~empty)
    source = "from the rest of their row" if scales.imputer else "with the column's mean"
    is_idle = scales.extreme & np.isfinite(scales.spreads) & ~projection.components.any(axis=0)
    remarks: dict[str, Collection[int]] = {
        f"Filled the missing values {source} in": filled,
        "Gave no weight to the empty": np.flatnonzero(empty),
        "Took for rounding error, and so gave no weight to, the variation in": np.flatnonzero(
            scales.faint
        ),
        "Found extreme outliers and too little signal, and so gave no weight to": np.flatnonzero(
            is_idle & bool(projection.subspace)
        ),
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
    if len(filled) and not scales.imputer:
        yield "Means spoil a spectrum; PFSRegressor and PFSClassifier fill from the row instead."
    if projection.subspace and (n_spare := projection.subspace.spare.shape[1]):
        yield (
            f"The last {n_spare} direction(s) add no information, so they are those with the least "
            "variance, which disturb a later model least."
        )


def _target_score(inputs: Inputs, evidence: Evidence, position: int) -> TargetScore:
    """With no direction, the score of ignoring X."""
    problem, name = inputs.problem, inputs.target_names[position]
    target, weights = problem.targets[position], problem.raw.weights_or_ones()
    outputs = evidence.outputs[position] if evidence.outputs else None
    rows = slice(None) if outputs is None else problem.held_out
    y, shares = target.values[rows], weights[rows] / weights[rows].sum()
    nats, is_alone = evidence.total.value, len(problem.targets) == 1
    if target.classes is not None:
        majority = float(np.bincount(y, shares).max())
        hits = majority if outputs is None else float((outputs.argmax(axis=0) == y) @ shares)
        most = fano_accuracy(nats, np.bincount(target.values, weights)) if is_alone else None
        return TargetScore(
            name, target.task, target.classes, "accuracy", hits, majority, None, most
        )
    # SciPy's norm rescales, so that huge targets do not overflow.
    spread = float(norm((y - y @ shares) * np.sqrt(shares)))
    rmse = spread if outputs is None else float(norm((y - outputs[0]) * np.sqrt(shares)))
    r2 = 1 - (rmse / spread) ** 2 if spread else 0.0
    score = TargetScore(name, target.task, None, "r2", r2, 0.0, rmse)
    if not is_alone:
        return score
    r2, rmse = gaussian_equivalent_r2(nats), gaussian_equivalent_rmse(nats, spread)
    return replace(score, gaussian_equivalent_r2=r2, gaussian_equivalent_rmse=rmse)
