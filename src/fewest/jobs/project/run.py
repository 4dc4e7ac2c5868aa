"""Principal Feature Selection, from a table to a named result."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewest.core.blocks import RowBlocks
from fewest.core.deadline import Deadline
from fewest.core.errors import InputError
from fewest.core.executor import executor_for
from fewest.core.progress import Progress, silent
from fewest.core.splits import cv_for_rows, make_splits, restrict_splits, units_of
from fewest.core.target import Target, Task
from fewest.jobs.arguments import check_class_counts, group_ids, one_blas_thread, seed_of
from fewest.jobs.project.result import name_projection, project_rows
from fewest.projection.columns import RawBlock
from fewest.projection.finish import finish_projection
from fewest.projection.fit import fit_projection
from fewest.projection.outcome import Problem, Settings
from fewest.projection.plan import fold_counts, sample_rows
from fewest.results.projection import ProjectionResult
from fewest.tables.frames import is_in_parts
from fewest.tables.matrix import as_matrix, read_columns, text_columns
from fewest.tables.records import copied_records
from fewest.tables.table import ArrayTable, Table
from fewest.tables.target import Labelled, as_targets, labelled

__all__ = ["ProjectOptions", "project_rows", "run_project"]

MIN_ROWS, MAX_COLUMNS, MAX_CLASSES = 4, 50_000, 200

AllRows = Callable[[Sequence[Hashable], Sequence[Target]], RowBlocks[RawBlock]]


@dataclass(frozen=True)
class ProjectOptions:
    """The options of `PFS`, and `skip_text`: leave out and list text columns, not refuse them."""

    n_components: int | None = None
    max_components: int | None = None
    tolerance: float | None = None
    sparse: bool = False
    cv: Any = None
    task: Task = "auto"
    time_limit: float | None = None
    random_state: int = 0
    n_jobs: int | None = None
    skip_text: bool = False


def run_project(
    X: Any,
    y: Any,
    options: ProjectOptions,
    *,
    sample_weight: Any = None,
    groups: Any = None,
    progress: Progress = silent,
    all_rows: AllRows | None = None,
) -> ProjectionResult:
    """Find the principal directions. A large table is searched on a sample, then finished whole.

    If X is itself a sample, `all_rows` gives the whole table, for these columns and targets.
    """
    if is_in_parts(X):
        from fewest.jobs.project.parts import project_in_parts
        from fewest.tables.parts import Parts

        parts = Parts.of(X, y, sample_weight, groups)
        return project_in_parts(partial(run_project, progress=progress), parts, options, progress)
    settings = settings_for(options, progress)
    data = labelled(X, y, sample_weight)
    targets = as_targets(data.y, options.task)
    check_class_counts(data, targets, MAX_CLASSES)
    table, left_out = _without_text(data.table) if options.skip_text else (data.table, ())
    _check_shape(table, options.n_components)
    raw = RawBlock(as_matrix(table), np.array([t.values for t in targets], float), data.weights)
    problem = _sampled(raw, targets, data, group_ids(groups, data), options)
    blocks = all_rows(table.labels, targets) if all_rows else raw.in_blocks(settings.executor)
    with one_blas_thread():
        projection = fit_projection(problem, settings)
        if len(problem.units) < blocks.n_rows:
            projection = finish_projection(projection, blocks, settings)
    if 0 < len(projection.components) < (options.n_components or 0):
        raise InputError(
            f"n_components is {options.n_components}, but X has only {len(projection.components)} "
            "independent column(s); ask for fewer."
        )
    result = name_projection(projection, problem, table.labels, data.y.labels)
    notes = (*data.notes, *_notes(problem, blocks.n_rows, left_out), *result.notes)
    return replace(result, rows=blocks.n_rows, left_out=left_out, notes=notes)


def settings_for(options: ProjectOptions, progress: Progress) -> Settings:
    """Check the options, and start the clock."""
    for name in ("n_components", "max_components"):
        count = getattr(options, name)
        if count is not None and not (isinstance(count, Integral) and int(count) >= 1):
            raise InputError(f"{name} is {count!r}; give a whole number from 1 up, or None.")
    if (options.n_components or 0) > (options.max_components or np.inf):
        raise InputError("n_components is above max_components; give only one of them.")
    tolerance: Any = options.tolerance
    if tolerance is not None and not (isinstance(tolerance, Real) and float(tolerance) >= 0):
        raise InputError(f"tolerance is {tolerance!r}; give nats from 0 up, or None.")
    return Settings(
        n_components=options.n_components,
        max_components=options.max_components,
        tolerance=options.tolerance,
        sparse=options.sparse,
        deadline=Deadline(options.time_limit),
        executor=executor_for(options.n_jobs),
        progress=progress,
    )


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


def _notes(problem: Problem, n_rows: int, left_out: tuple[Hashable, ...]) -> Iterator[str]:
    if left_out:
        yield f"Left out the columns of text: {', '.join(map(str, left_out))}."
    if not np.ptp(problem.raw.targets, axis=1).all():
        yield "A target has a single value, so no direction can tell anything about it."
    if len(problem.units) < n_rows:
        yield (
            f"Searched and measured on a sample of {len(problem.units):,} rows, "
            "then refitted the directions on all the rows."
        )
