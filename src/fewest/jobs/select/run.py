"""Select the fewest columns of a noisy table: the job behind the estimator and the command."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np

from fewest.core.deadline import Deadline
from fewest.core.executor import executor_for
from fewest.core.progress import Progress, silent
from fewest.core.splits import cv_for_rows, make_splits
from fewest.jobs.arguments import check_class_counts, group_ids, one_blas_thread, seed_of
from fewest.jobs.select.held_out import held_out
from fewest.jobs.select.judge import OwnModel
from fewest.jobs.select.options import SelectOptions, rules_for
from fewest.jobs.select.result import Named
from fewest.jobs.select.rows import MAX_CLASSES, Data
from fewest.jobs.select.stages import Selection, Selector
from fewest.results.selection import SelectionResult
from fewest.selection.search import Effort
from fewest.selection.trial import Outcome
from fewest.tables.frames import is_in_parts
from fewest.tables.target import Labelled, as_targets, labelled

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
    if is_in_parts(X):
        from fewest.jobs.select.parts import select_in_parts
        from fewest.tables.parts import Parts

        in_memory = partial(run_select, progress=progress, interruptible=interruptible)
        return select_in_parts(in_memory, Parts.of(X, y, sample_weight, groups), options, progress)
    executor, deadline = executor_for(options.n_jobs), Deadline(options.time_limit)
    effort = Effort(executor, deadline, progress, interruptible)
    given = labelled(X, y, sample_weight)
    rules, offered = rules_for(given.table, options)
    own_model = None
    if options.estimator is not None or options.scoring is not None:
        is_weighted = given.weights is not None and bool(np.ptp(given.weights))
        own_model = OwnModel(options.estimator, options.scoring, X, is_weighted)
        if options.task == "auto":
            options = replace(options, task=own_model.task_for(given.y))
    data = _data(given, offered, groups, options)
    selector = Selector(rules, own_model, effort)

    with one_blas_thread():
        selection = selector.select(data, np.arange(data.n_rows))
        named = Named(selection, data)
        fates, suspicious = named.fates(), named.suspicious(effort.executor)
        has_time = options.holdout and not effort.deadline.expired
        scores = held_out(selector, data) if has_time else None
    remarks = (*given.notes, *_remarks(selection, data))
    if options.holdout and scores is None:
        cause = "time ran out" if deadline.expired else "there are too few rows or groups"
        remarks += (f"There is no held-out score: {cause}.",)
    return SelectionResult(
        rows=data.n_rows,
        targets=given.y.labels,
        tasks=tuple(target.task for target in data.targets),
        metric=own_model.metric if own_model else _metric(selection.trial.outcomes),
        path=named.path(),
        given_tolerance=rules.tolerance,
        automatic_tolerance=selection.search.ledger.automatic_tolerance,
        max_size=rules.max_size,
        fates=fates,
        suspicious=suspicious,
        interactions=named.interactions(),
        searched=named.searched(),
        stages=selection.stages,
        finished=selection.search.finished,
        held_out=scores,
        remarks=remarks,
    )


def _data(given: Labelled, offered: list[int], groups: Any, options: SelectOptions) -> Data:
    targets = as_targets(given.y, options.task)
    check_class_counts(given, targets, MAX_CLASSES)
    ids = group_ids(groups, given)
    cv = cv_for_rows(options.cv, given.rows, given.n_rows_given)
    if not (cv is None or cv == [] or isinstance(cv, Integral)):
        cv = make_splits(targets[0], cv=cv, groups=ids)
    weights = (
        np.ones(len(given.rows)) if given.weights is None else given.weights / given.weights.max()
    )
    seed = seed_of(options.random_state)
    return Data(given.table, targets, weights, ids, offered, given.rows, cv, seed)


def _metric(outcomes: tuple[Outcome, ...]) -> str:
    names = dict.fromkeys("Brier skill" if outcome.is_classes else "R²" for outcome in outcomes)
    return ("mean " if len(outcomes) > 1 else "") + " and ".join(names)


def _remarks(selection: Selection, data: Data) -> Iterator[str]:
    if any(np.ptp(target.values) == 0 for target in data.targets):
        yield "A target has a single value, so no column can tell anything about it."
    if selection.lineup.ranked_targets:
        yield "The order of the classes carries signal, so they were judged as numbers too."
    units = selection.trial.units
    if data.groups is None and not isinstance(data.cv, list) and units.max() + 1 < len(units):
        n_copies = len(units) - units.max() - 1
        yield f"Found {n_copies:,} copies of other rows, and kept each in its original's fold."
    if (n_searched := selection.stages["search"]) < data.n_rows:
        n_others = selection.stages.get("confirm")
        ending = f", and confirmed on {n_others:,} others." if n_others else "."
        yield f"Searched a sample of {n_searched:,} rows{ending}"
    if not selection.search.finished:
        yield "The search was ended early, so this is the best set so far."
