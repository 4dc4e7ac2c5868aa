"""Selection on Dask: draw a stratified sample, which the job searches and confirms on."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from fewest.core.cluster import cluster_or_threads
from fewest.core.progress import Progress
from fewest.jobs.arguments import seed_of
from fewest.jobs.select.options import SelectOptions
from fewest.results.selection import SelectionResult
from fewest.tables.parts import Parts, check_cv
from fewest.tables.target import unlabelled_notes

_MOST_ROWS, _LEAST_ROWS, _CELLS = 1_000_000, 40_000, 20_000_000
_ROWS_PER_CLASS = 20_000


def select_in_parts(
    in_memory: Callable[..., SelectionResult],
    parts: Parts,
    options: SelectOptions,
    progress: Progress,
) -> SelectionResult:
    check_cv(options.cv)
    progress("Drawing a sample")
    size = int(np.clip(_CELLS // len(parts.columns), _LEAST_ROWS, _MOST_ROWS))
    drawn, census = parts.draw(size, _ROWS_PER_CLASS, seed_of(options.random_state)), parts.census
    weights = drawn.sample_weight
    # A user's own model may take no weights, and in memory it gets none for the strata either.
    if np.ptp(drawn.stands_for) > 0 and options.estimator is None:
        weights = drawn.stands_for * (1 if weights is None else weights)
    options = replace(options, n_jobs=cluster_or_threads(options.n_jobs))
    result = in_memory(drawn.X, drawn.y, options, sample_weight=weights, groups=drawn.groups)
    remarks = unlabelled_notes(census.n_unlabelled)
    if result.rows == census.n_usable:
        return replace(result, remarks=(*remarks, *result.remarks))
    return replace(
        result,
        rows=census.n_usable,
        stages={"sample": result.rows, **result.stages},
        remarks=(*remarks, f"Drew {result.rows:,} of the rows from the workers.", *result.remarks),
    )
