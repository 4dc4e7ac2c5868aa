"""Select the fewest columns of a noisy table: the job behind the estimator and the command."""

from dataclasses import replace
from typing import Any

import numpy as np

from fewest.core.errors import InputError, option
from fewest.core.executor import executor_for, one_blas_thread
from fewest.core.run import Deadline, Run, silent
from fewest.data.frames import is_in_parts
from fewest.data.roles import find_identifiers
from fewest.data.sampling import seed_of
from fewest.data.target import Labelled, labelled, unlabelled_notes
from fewest.data.timeline import is_label
from fewest.selection.curve import trace
from fewest.selection.dataset import Dataset
from fewest.selection.describe import Findings
from fewest.selection.evidence import try_variants
from fewest.selection.models.blend import ALL, LINEAR
from fewest.selection.options import Constraints, SelectOptions, as_tolerance
from fewest.selection.result import SelectionResult
from fewest.selection.scoring import scorer_for, scores_numbers
from fewest.selection.search import SAMPLE_ROWS, search
from fewest.selection.survival import is_structured, time_and_event

__all__ = ["SelectOptions", "run_select"]

# What is drawn from a cluster's workers.
_MOST_ROWS, _LEAST_ROWS, _CELLS, _ROWS_PER_CLASS = 200_000, 40_000, 20_000_000, 20_000


def run_select(
    X: Any,
    y: Any,
    options: SelectOptions,
    *,
    sample_weight: Any = None,
    groups: Any = None,
    time: Any = None,
    interruptible: bool = False,
) -> SelectionResult:
    """Choose columns of `X` for `y`; see `FewestSelector`.

    If `interruptible`, Ctrl-C during the search ends it as the time limit would.
    """
    if not callable(options.progress or silent):
        raise InputError(f"progress is {options.progress!r}; give a function, such as print.")
    if is_in_parts(X):
        return _on_cluster(X, y, options, sample_weight, groups, time, interruptible=interruptible)
    if is_structured(y):
        y, options = time_and_event(y), replace(options, task="survival")
    run = Run(
        Deadline(options.time_limit), executor_for(options.n_jobs), options.progress or silent
    )
    given = labelled(X, y, sample_weight)
    options = replace(options, task=_task(options, given))
    constraints = Constraints.of(given.table, options)
    data = Dataset.of(X, given, constraints.offered, options, groups, time)
    # Tested on later rows, the time cannot give the target away as a row number would.
    dating = given.table.positions([time], "time") if is_label(time) else []
    identifiers = set(find_identifiers(data.table, {*data.offered} - constraints.keep - {*dating}))
    with one_blas_thread(), run.deadline.ended_by_ctrl_c(allowed=interruptible):
        return _select(X, given, data, identifiers, constraints, options, run)


def _is_own(estimator: Any) -> bool:
    return estimator is not None and not (isinstance(estimator, str) and estimator == "linear")


def _task(options: SelectOptions, given: Labelled) -> str:
    """An estimator or a metric can settle what the target holds."""
    task = options.task
    if options.scoring is not None:
        scorer_for(options.scoring)
    if _is_own(options.estimator):
        from fewest.selection.own_model import task_of

        implied = task_of(options.estimator, given.y)
        task = implied if task == "auto" else task
    elif task == "survival" and options.scoring is not None:
        raise InputError(f"Survival is scored by Harrell's C; leave {option('scoring')} out.")
    if task == "auto" and scores_numbers(options.scoring) and given.y.kind(0) != "text":
        return "regression"
    return task


def _select(
    X: Any,
    given: Labelled,
    data: Dataset,
    identifiers: set[int],
    constraints: Constraints,
    options: SelectOptions,
    run: Run,
) -> SelectionResult:
    refused, own = [], None
    if _is_own(options.estimator):
        from fewest.selection.own_model import OwnScorer, Trial, refused_columns

        data = replace(data, cv=5) if data.cv is None else data  # not dealt twice
        refused = refused_columns(options.estimator, options.scoring, X, data.sample(SAMPLE_ROWS))
        data = replace(data, offered=[c for c in data.offered if c not in refused])
    models = LINEAR if isinstance(options.estimator, str) else ALL
    found = search(data, constraints, identifiers, models, run)
    if _is_own(options.estimator):
        trial = Trial.of(options.estimator, options.scoring, X, found.features.data)
        own = OwnScorer(trial, found.features, run.executor, options.scoring)
    curve, plain = trace(found, options, own)
    if found.has_signal and options.size is None:
        curve.refine(as_tolerance(options.tolerance))
    findings = Findings(given, data, identifiers, constraints, found, curve, plain, refused)
    result = findings.result(options, finished=not run.deadline.expired)
    return findings.with_trials(result, try_variants(curve, result.size, result.tolerance, run))


def _on_cluster(
    X: Any, y: Any, options: SelectOptions, *per_row: Any, interruptible: bool
) -> SelectionResult:
    """Draw a stratified sample from the workers, and select on that."""
    from fewest.core.cluster import cluster_or_threads
    from fewest.data.parts import Parts, check_cv, check_time

    sample_weight, groups, time = per_row
    check_time(time)
    check_cv(options.cv)
    parts = Parts.of(X, y, sample_weight, groups)
    (options.progress or silent)("Drawing a sample")
    size = int(np.clip(_CELLS // len(parts.columns), _LEAST_ROWS, _MOST_ROWS))
    drawn = parts.draw(size, _ROWS_PER_CLASS, seed_of(options.random_state))
    weights = drawn.sample_weight
    if np.ptp(drawn.stands_for) > 0:
        weights = drawn.stands_for * (1 if weights is None else weights)
    result = run_select(
        drawn.X,
        drawn.y,
        replace(options, n_jobs=cluster_or_threads(options.n_jobs)),
        sample_weight=weights,
        groups=drawn.groups,
        time=time,
        interruptible=interruptible,
    )
    remarks = unlabelled_notes(parts.census.n_unlabelled)
    if result.rows < parts.census.n_usable:
        remarks += (f"Drew {result.rows:,} of the rows from the workers.",)
        result = replace(result, stages={"sample": result.rows, **result.stages})
    return replace(result, rows=parts.census.n_usable, remarks=(*remarks, *result.remarks))
