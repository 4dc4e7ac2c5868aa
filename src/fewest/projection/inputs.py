"""From a table in memory to the engine's problem: a matrix, the rows to search, their folds."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewest.core.errors import InputError, option
from fewest.data.dependence import Dependence
from fewest.data.matrix import as_matrix, read_columns, text_columns
from fewest.data.roles import (
    find_identifiers,
    predictive_identifiers,
    predictive_warning,
    set_aside_note,
)
from fewest.data.sampling import relative_to, seed_of
from fewest.data.splits import read_cv, restrict_splits
from fewest.data.table import ArrayTable, Table
from fewest.data.target import as_targets, check_class_counts, group_ids, labelled
from fewest.data.timeline import given_timeline
from fewest.data.typed import with_text_typed
from fewest.projection.columns import RawBlock
from fewest.projection.problem import ProjectionProblem, ProjectOptions, fold_counts, sample_size

MIN_ROWS, MAX_COLUMNS, MAX_CLASSES = 4, 50_000, 200
_LARGEST_TARGET = 1e150  # Its squares must not overflow.


@dataclass(frozen=True)
class Inputs:
    """`raw` has all the usable rows, and `problem` those to search. `left_out` names text."""

    raw: RawBlock
    problem: ProjectionProblem
    columns: tuple[Hashable, ...]
    target_names: tuple[Hashable, ...]
    left_out: tuple[Hashable, ...]
    notes: tuple[str, ...]


def read_inputs(
    X: Any,
    y: Any,
    options: ProjectOptions,
    *,
    sample_weight: Any = None,
    groups: Any = None,
    time: Any = None,
    skip_text: bool = False,
) -> Inputs:
    """`skip_text` leaves out and lists the columns of text, which are otherwise refused."""
    data = labelled(X, y, sample_weight)
    targets, ids = as_targets(data.y, options.task), group_ids(groups, data)
    check_class_counts(data, targets, MAX_CLASSES)
    table = with_text_typed(data.table)
    typed = replace(data, table=table)
    timeline = None if time is None else given_timeline(typed, targets[0], time, ids)
    table, left_out = _without_text(table) if skip_text else (table, ())
    _check_shape(table, options.n_components)
    weights = None if data.weights is None else relative_to(data.weights, data.weights.max())
    kept = [] if options.keep is None else table.positions(options.keep, "keep")
    is_clock = np.array([isinstance(time, str | int) and label == time for label in table.labels])
    is_clock[kept] = False
    matrix = as_matrix(table, unused=is_clock)
    raw = RawBlock(matrix, np.array([t.values for t in targets], float), weights)
    _check_magnitudes(raw)
    unused, notes = _unused_columns(table, data.y, is_clock, kept)
    cv = read_cv(options.cv, X, targets[0], groups, data)
    seed = seed_of(options.random_state)
    rows, sample = raw.sample(sample_size(targets, table.n_columns), seed)
    targets = tuple(target.take(rows) for target in targets)
    splits = restrict_splits(cv, rows, table.n_rows) if isinstance(cv, list) else []
    known = None if ids is None else ids[rows], timeline and timeline.take(rows), splits
    used = np.flatnonzero(~unused).tolist()
    dependence = Dependence.of(ArrayTable(sample.X), used, targets[0], *known)
    timeline = dependence.timeline
    notes += [timeline.note] if timeline else []
    if not isinstance(cv, list):
        planned = fold_counts(len(rows), table.n_columns, sum(own.n_classes for own in targets))
        n_folds, n_used = (cv, cv) if cv else planned
        splits = dependence.splits(targets[0], n_folds, seed)
        splits = splits[-n_used:] if timeline else splits[:n_used]
    # A held-out row is scored against the others of its fold, so one alone shows nothing.
    if not splits or min(len(tr) for tr, _ in splits) < 2 or max(len(te) for _, te in splits) < 2:
        raise InputError("A fold must train on and hold out 2 rows or more; give larger folds.")
    problem = ProjectionProblem(
        sample, targets, splits, dependence.units, options, unused, timeline
    )
    return Inputs(raw, problem, table.labels, data.y.labels, left_out, (*notes, *data.notes))


def _unused_columns(
    table: Table, y: Table, is_clock: NDArray[np.bool_], kept: Sequence[int]
) -> tuple[NDArray[np.bool_], list[str]]:
    """A mask of the identifiers and of the column that `time` names, and notes on the former."""
    identifiers = find_identifiers(table, set(np.flatnonzero(~is_clock).tolist()) - set(kept))
    notes = [
        predictive_warning(predictive_identifiers(table, identifiers, y)),
        set_aside_note([table.labels[column] for column in identifiers]) if identifiers else "",
    ]
    return is_clock | np.isin(np.arange(table.n_columns), identifiers), list(filter(None, notes))


def _without_text(table: Table) -> tuple[Table, tuple[Hashable, ...]]:
    text = text_columns(table)
    if len(text) in (0, table.n_columns):
        return table, ()
    kept = sorted(set(range(table.n_columns)) - set(text))
    numbers = ArrayTable(read_columns(table, kept), [table.labels[j] for j in kept])
    return numbers, tuple(table.labels[j] for j in text)


def _check_shape(table: Table, n_components: int | None) -> None:
    if table.n_rows < MIN_ROWS:
        raise InputError(f"There are only {table.n_rows} sample(s); give at least {MIN_ROWS} rows.")
    if table.n_columns > MAX_COLUMNS:
        raise InputError(
            f"X has {table.n_columns:,} columns, and the limit is {MAX_COLUMNS:,}; screen them."
        )
    if (n_components or 0) > table.n_columns:
        raise InputError(
            f"{option('n_components')} is {n_components}, but X has {table.n_columns} "
            "feature(s); give fewer."
        )


def _check_magnitudes(raw: RawBlock) -> None:
    if max(raw.targets.max(), -raw.targets.min()) > _LARGEST_TARGET:
        raise InputError(f"The target has values beyond {_LARGEST_TARGET:g}; rescale it.")
    if raw.weights is not None and raw.weights.sum() ** 2 < 2 * (raw.weights @ raw.weights):
        raise InputError(f"{option('sample_weight')} rests almost wholly on one row; even it out.")
