"""Select the fewest columns of a noisy table: the job behind the estimator and the command."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from fewest.core.executor import executor_for, one_blas_thread
from fewest.core.run import Deadline, Progress, silent
from fewest.data.frames import is_in_parts
from fewest.data.sampling import seed_of
from fewest.data.splits import read_cv
from fewest.data.target import (
    Labelled,
    as_targets,
    check_class_counts,
    group_ids,
    in_given_order,
    labelled,
)
from fewest.selection.describe import Named
from fewest.selection.effort import Effort
from fewest.selection.held_out import held_out
from fewest.selection.options import SelectOptions, rules_for
from fewest.selection.own_model import OwnModel
from fewest.selection.result import SelectionResult
from fewest.selection.rows import MAX_CLASSES, Data
from fewest.selection.stages import Selector

__all__ = ["SelectOptions", "run_select"]


def run_select(
    X: Any,
    y: Any,
    options: SelectOptions,
    *,
    sample_weight: Any = None,
    groups: Any = None,
    progress: Progress = silent,
    interruptible: bool = False,
) -> SelectionResult:
    """Choose columns of `X` for `y`; see `FewestSelector`.

    If `interruptible`, Ctrl-C during the search ends it as the time limit would.
    """
    if not is_in_parts(X):
        effort = _effort(options, progress, interruptible=interruptible)
        return _select(X, labelled(X, y, sample_weight), groups, options, effort)
    from fewest.core.cluster import cluster_or_threads
    from fewest.data.parts import Parts
    from fewest.selection.distributed import draw_sample, for_all_rows

    parts = Parts.of(X, y, sample_weight, groups)
    progress("Drawing a sample")
    drawn, weights = draw_sample(parts, options)
    options = replace(options, n_jobs=cluster_or_threads(options.n_jobs))
    effort = _effort(options, progress, interruptible=interruptible)
    given = labelled(drawn.X, drawn.y, weights)
    return for_all_rows(_select(drawn.X, given, drawn.groups, options, effort), parts)


def _effort(options: SelectOptions, progress: Progress, *, interruptible: bool) -> Effort:
    executor, deadline = executor_for(options.n_jobs), Deadline(options.time_limit)
    return Effort(executor, deadline, progress, interruptible)


def _select(
    X: Any, given: Labelled, groups: Any, options: SelectOptions, effort: Effort
) -> SelectionResult:
    rules, offered = rules_for(given.table, options)
    own_model = None
    if options.estimator is not None or options.scoring is not None:
        is_weighted = given.weights is not None and bool(np.ptp(given.weights))
        own_model = OwnModel(options.estimator, options.scoring, X, is_weighted)
        if options.task == "auto":
            options = replace(options, task=own_model.task_for(given.y))
    data = _data(X, given, offered, groups, options)
    selector = Selector(rules, own_model, effort)
    with one_blas_thread():
        named = Named(selector.select(data, np.arange(data.n_rows)), data)
        result = named.result(given.y.labels, own_model.metric if own_model else None)
        scores = effort.attempt(partial(held_out, selector, data)) if options.holdout else None
    remarks = (*given.notes, *result.remarks)
    if options.holdout and scores is None:
        ended = effort.deadline.expired
        cause = "the work was ended early" if ended else "there are too few rows or groups"
        remarks += (f"There is no held-out score: {cause}.",)
    return replace(result, held_out=scores, remarks=remarks)


def _data(X: Any, given: Labelled, offered: list[int], groups: Any, options: SelectOptions) -> Data:
    targets = in_given_order(given.y, as_targets(given.y, options.task))
    check_class_counts(given, targets, MAX_CLASSES)
    ids = group_ids(groups, given)
    cv = read_cv(options.cv, X, targets[0], groups, given)
    weights = (
        np.ones(len(given.rows)) if given.weights is None else given.weights / given.weights.max()
    )
    seed = seed_of(options.random_state)
    return Data(given.table, targets, weights, ids, offered, given.rows, cv, seed)
