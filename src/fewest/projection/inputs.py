"""From a table in memory to the engine's problem: a matrix, the rows to search, their folds."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewest.core.errors import InputError, option
from fewest.data.matrix import as_matrix, read_columns, text_columns
from fewest.data.records import copied_records
from fewest.data.sampling import relative_to, seed_of
from fewest.data.splits import Split, make_splits, read_cv, restrict_splits, units_of
from fewest.data.table import ArrayTable, Table
from fewest.data.target import Target, as_targets, check_class_counts, group_ids, labelled
from fewest.projection.columns import RawBlock
from fewest.projection.problem import Problem, ProjectOptions, fold_counts, sample_size

MIN_ROWS, MAX_COLUMNS, MAX_CLASSES = 4, 50_000, 200
_LARGEST_TARGET = 1e150  # Its squares must not overflow.


@dataclass(frozen=True)
class Inputs:
    """`raw` has all the usable rows, and `problem` those to search. `left_out` names text."""

    raw: RawBlock
    problem: Problem
    columns: tuple[Hashable, ...]
    target_names: tuple[Hashable, ...]
    left_out: tuple[Hashable, ...]
    notes: tuple[str, ...]


def read_inputs(
    X: Any,
    y: Any,
    sample_weight: Any,
    groups: Any,
    options: ProjectOptions,
    *,
    skip_text: bool = False,
) -> Inputs:
    data = labelled(X, y, sample_weight)
    targets = as_targets(data.y, options.task)
    check_class_counts(data, targets, MAX_CLASSES)
    table, left_out = _without_text(data.table) if skip_text else (data.table, ())
    _check_shape(table, options.n_components)
    weights = None if data.weights is None else relative_to(data.weights, data.weights.max())
    raw = RawBlock(as_matrix(table), np.array([t.values for t in targets], float), weights)
    _check_magnitudes(raw)
    cv = read_cv(options.cv, X, targets[0], groups, data)
    problem = _sampled(raw, targets, cv, group_ids(groups, data), options)
    return Inputs(raw, problem, table.labels, data.y.labels, left_out, tuple(data.notes))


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


def _sampled(
    raw: RawBlock,
    targets: tuple[Target, ...],
    cv: int | list[Split] | None,
    groups: NDArray[Any] | None,
    options: ProjectOptions,
) -> Problem:
    """The rows to search, and their folds."""
    seed, (n_rows, n_columns) = seed_of(options.random_state), raw.X.shape
    rows, sample = raw.sample(sample_size(targets, n_columns), seed)
    sample_targets = tuple(target.take(rows) for target in targets)
    records = copied_records(ArrayTable(sample.X))
    units = units_of(len(rows), None if groups is None else groups[rows], records)
    if not isinstance(cv, list):
        planned = fold_counts(len(rows), n_columns, sum(target.n_classes for target in targets))
        n_folds, n_used = planned if cv is None else (int(cv), int(cv))
        splits = make_splits(sample_targets[0], cv=n_folds, groups=units, seed=seed)[:n_used]
    else:
        splits = restrict_splits(cv, rows, n_rows)
    # A held-out row is scored against the others of its fold, so one alone shows nothing.
    if not splits or min(len(tr) for tr, _ in splits) < 2 or max(len(te) for _, te in splits) < 2:
        raise InputError("A fold must train on and hold out 2 rows or more; give larger folds.")
    return Problem(sample, sample_targets, splits, units, options)
