"""Principal Feature Selection, from a table to a named result."""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewest.core.errors import InputError
from fewest.core.interrupt import ended_by_ctrl_c
from fewest.core.progress import Progress, silent
from fewest.core.splits import cv_for_rows, make_splits, restrict_splits, units_of
from fewest.core.target import Target
from fewest.jobs.arguments import check_class_counts, group_ids, one_blas_thread, seed_of
from fewest.jobs.project.options import ProjectOptions, settings_for
from fewest.jobs.project.result import name_projection, project_rows
from fewest.projection.columns import RawBlock
from fewest.projection.finish import finish_projection
from fewest.projection.fit import fit_projection
from fewest.projection.outcome import Problem, Projection
from fewest.projection.plan import fold_counts, model_rows, sample_rows
from fewest.results.projection import ProjectionResult
from fewest.tables.frames import is_in_parts
from fewest.tables.matrix import as_matrix, read_columns, text_columns
from fewest.tables.records import copied_records
from fewest.tables.table import ArrayTable, Table
from fewest.tables.target import Labelled, as_targets, labelled

__all__ = ["ProjectOptions", "project_rows", "run_project"]

MIN_ROWS, MAX_COLUMNS, MAX_CLASSES = 4, 50_000, 200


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
        from fewest.jobs.project.parts import RemoteRows

        progress("Drawing a sample")
        remote = RemoteRows(X, y, sample_weight, groups)
        X, y, sample_weight, groups = remote.draw(options)
    settings = settings_for(options, progress)
    data = labelled(X, y, sample_weight)
    targets = as_targets(data.y, options.task)
    check_class_counts(data, targets, MAX_CLASSES)
    table, left_out = _without_text(data.table) if options.skip_text else (data.table, ())
    _check_shape(table, options.n_components)
    raw = RawBlock(as_matrix(table), np.array([t.values for t in targets], float), data.weights)
    problem = _sampled(raw, targets, data, group_ids(groups, data), options)
    blocks = raw.in_blocks(settings.executor)
    if remote and remote.n_rows > blocks.n_rows:
        blocks = remote.in_blocks(table.labels, targets)
    with one_blas_thread(), ended_by_ctrl_c(settings.deadline, allowed=interruptible) as ctrl_c:
        projection = fit_projection(problem, settings)
        if len(problem.units) < blocks.n_rows:
            at_hand = raw.take(model_rows(*raw.X.shape, seed_of(options.random_state)))
            projection = finish_projection(projection, at_hand, blocks, settings)
    if 0 < len(projection.components) < (options.n_components or 0):
        raise InputError(
            f"n_components is {options.n_components}, but X has only {len(projection.components)} "
            "independent column(s); ask for fewer."
        )
    result = name_projection(projection, problem, table.labels, data.y.labels)
    notes = [*(remote.notes if remote else ()), *data.notes]
    notes += [*_notes(projection, problem, blocks.n_rows, left_out), *result.notes]
    if projection.timed_out:
        cause = "Ctrl-C" if ctrl_c.is_set() else "The time limit"
        notes.append(f"{cause} ended the search, so there may be more to find.")
    return replace(result, rows=blocks.n_rows, left_out=left_out, notes=tuple(notes))


def _without_text(table: Table) -> tuple[Table, tuple[Hashable, ...]]:
    text = text_columns(table)
    if len(text) in (0, table.n_columns):
        return table, ()
    kept = sorted(set(range(table.n_columns)) - set(text))
    return ArrayTable(read_columns(table, kept), [table.labels[j] for j in kept]), tuple(
        table.labels[j] for j in text
    )


def _check_shape(table: Table, n_components: int | None) -> None:
    if table.n_rows < MIN_ROWS:
        raise InputError(f"There are only {table.n_rows} sample(s); give at least {MIN_ROWS} rows.")
    if table.n_columns > MAX_COLUMNS:
        raise InputError(
            f"X has {table.n_columns:,} columns, and the limit is {MAX_COLUMNS:,}; screen them."
        )
    if (n_components or 0) > table.n_columns:
        raise InputError(
            f"n_components is {n_components}, but X has {table.n_columns} feature(s); give fewer."
        )


def _sampled(
    raw: RawBlock,
    targets: tuple[Target, ...],
    data: Labelled,
    groups: NDArray[Any] | None,
    options: ProjectOptions,
) -> Problem:
    """The rows to search, and their folds."""
    seed, (n_rows, n_columns) = seed_of(options.random_state), raw.X.shape
    rows = sample_rows(targets, n_columns, seed)
    sample = raw if len(rows) == n_rows else raw.take(rows)
    sample_targets = tuple(target.take(rows) for target in targets)
    records = copied_records(ArrayTable(sample.X))
    units = units_of(len(rows), None if groups is None else groups[rows], records)
    cv = cv_for_rows(options.cv, data.rows, data.n_rows_given)
    if cv is None or isinstance(cv, Integral):
        planned = fold_counts(len(rows), n_columns, sum(target.n_classes for target in targets))
        n_folds, n_used = planned if cv is None else (int(cv), int(cv))
        splits = make_splits(sample_targets[0], cv=n_folds, groups=units, seed=seed)[:n_used]
    else:
        splits = restrict_splits(make_splits(targets[0], cv=cv, groups=groups), rows, n_rows)
    # A held-out row is scored against the others of its fold, so one alone shows nothing.
    if not splits or min(len(tr) for tr, _ in splits) < 2 or max(len(te) for _, te in splits) < 2:
        raise InputError("A fold must train on and hold out 2 rows or more; give larger folds.")
    return Problem(sample, sample_targets, splits, units)


def _notes(
    projection: Projection, problem: Problem, n_rows: int, left_out: tuple[Hashable, ...]
) -> Iterator[str]:
    if left_out:
        yield f"Left out the columns of text: {', '.join(map(str, left_out))}."
    if not np.ptp(problem.raw.targets, axis=1).all():
        yield "A target has a single value, so no direction can tell anything about it."
    if len(problem.units) < n_rows:
        ending = ", then refitted the directions on all the rows" * projection.finished
        yield f"Searched and measured on a sample of {len(problem.units):,} rows{ending}."
