"""Put names to the projection engine's answer, and apply stored directions to new rows."""

from collections.abc import Collection, Hashable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fewest.core.target import Target
from fewest.projection.arrays import unit_rows
from fewest.projection.equivalents import (
    fano_accuracy,
    gaussian_equivalent_r2,
    gaussian_equivalent_rmse,
)
from fewest.projection.outcome import Problem, Projection, Score
from fewest.projection.plan import row_slices
from fewest.results.projection import ProjectionResult, TargetScore
from fewest.tables.matrix import as_matrix, name_columns
from fewest.tables.table import as_table

_PLOT_ROWS, _PLOT_FEATURES = 1000, 3


def project_rows(X: Any, components: ArrayLike, fill_values: ArrayLike) -> NDArray[Any]:
    """`X @ components.T`, with each gap filled first. Only float32 stays float32."""
    matrix = as_matrix(as_table(X))
    weights = np.asarray(components, float).reshape(-1, matrix.shape[1]).T
    features = np.empty((len(matrix), weights.shape[1]), matrix.dtype)
    for rows in row_slices(*matrix.shape):
        block = matrix[rows]
        gaps = np.isnan(block)
        features[rows] = (np.where(gaps, fill_values, block) if gaps.any() else block) @ weights
    return features


def name_projection(
    projection: Projection,
    problem: Problem,
    columns: tuple[Hashable, ...],
    target_names: tuple[Hashable, ...],
) -> ProjectionResult:
    """The engine's answer with names, as if the searched rows were all the rows."""
    evidence, components, scales = (
        projection.evidence,
        projection.components,
        projection.standardiser,
    )
    loadings = components * np.nan_to_num(scales.spreads, posinf=0)
    n_rows, outside = len(problem.units), evidence.outside
    shown = problem.raw.take(np.random.default_rng(0).permutation(n_rows)[:_PLOT_ROWS])
    scored = zip(target_names, problem.targets, evidence.scores, strict=True)
    alone = evidence.total.value if len(problem.targets) == 1 else None
    return ProjectionResult(
        rows=n_rows,
        columns=columns,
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
        rows_searched=n_rows,
        rows_held_out=evidence.n_rows,
        left_out=(),
        sample_features=project_rows(shown.X, components[:_PLOT_FEATURES], scales.means),
        sample_targets=shown.targets.T,
        notes=tuple(_notes(projection, problem, columns)),
    )


def _notes(
    projection: Projection, problem: Problem, columns: tuple[Hashable, ...]
) -> Iterator[str]:
    gaps = np.count_nonzero(np.isnan(problem.raw.X), axis=0)
    empty = gaps == len(problem.units)
    remarks: dict[str, Collection[int]] = {
        "Filled the gaps with the column's mean in": np.flatnonzero((gaps > 0) & ~empty),
        "Gave no weight to the empty": np.flatnonzero(empty),
        "Found extreme outliers and no signal, and so gave no weight to": projection.set_aside,
    }
    for remark, positions in remarks.items():
        if len(positions):
            yield f"{remark} {name_columns([columns[j] for j in positions])}."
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
        bound = None if nats is None else fano_accuracy(nats, np.bincount(target.values, weights))
        return TargetScore(
            name,
            target.task,
            target.classes,
            "accuracy",
            score.value,
            score.baseline,
            fano_accuracy=bound,
        )
    return TargetScore(
        name,
        target.task,
        None,
        "r2",
        score.value,
        0.0,
        held_out_rmse=score.rmse,
        gaussian_equivalent_r2=None if nats is None else gaussian_equivalent_r2(nats),
        gaussian_equivalent_rmse=None
        if nats is None
        else gaussian_equivalent_rmse(nats, score.baseline),
    )
