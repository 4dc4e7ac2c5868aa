"""Put names to the projection engine's answer."""

from collections.abc import Collection, Hashable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewest.data.matrix import name_columns, project_rows
from fewest.data.target import Target
from fewest.projection.arrays import unit_rows
from fewest.projection.equivalents import (
    fano_accuracy,
    gaussian_equivalent_r2,
    gaussian_equivalent_rmse,
)
from fewest.projection.inputs import Inputs
from fewest.projection.outcome import Projection, Score
from fewest.projection.result import ProjectionResult, TargetScore

_PLOT_ROWS, _PLOT_FEATURES = 1000, 3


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
        rows_held_out=evidence.n_rows,
        left_out=inputs.left_out,
        sample_features=project_rows(shown.X, components[:_PLOT_FEATURES], scales.means),
        sample_targets=shown.targets.T,
        notes=(*inputs.notes, *_notes(projection, inputs, n_rows)),
    )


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
        "Filled the gaps with the column's mean in": np.flatnonzero((gaps > 0) & ~empty),
        "Gave no weight to the empty": np.flatnonzero(empty),
        "Took for rounding error, and so gave no weight to, the variation in": np.flatnonzero(
            projection.standardiser.faint
        ),
        "Found extreme outliers and no signal, and so gave no weight to": projection.set_aside,
    }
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
        named = TargetScore(
            name, target.task, target.classes, "accuracy", score.value, score.baseline
        )
        if nats is None:
            return named
        return replace(
            named, fano_accuracy=fano_accuracy(nats, np.bincount(target.values, weights))
        )
    named = TargetScore(name, target.task, None, "r2", score.value, 0.0, score.rmse)
    if nats is None:
        return named
    r2, rmse = gaussian_equivalent_r2(nats), gaussian_equivalent_rmse(nats, score.baseline)
    return replace(named, gaussian_equivalent_r2=r2, gaussian_equivalent_rmse=rmse)
