"""Selection on Dask: draw a stratified sample, which the job searches and confirms on."""

from dataclasses import replace
from typing import Any

import numpy as np

from fewest.data.parts import Drawn, Parts, check_cv
from fewest.data.sampling import seed_of
from fewest.data.target import unlabelled_notes
from fewest.selection.options import SelectOptions
from fewest.selection.result import SelectionResult

_MOST_ROWS, _LEAST_ROWS, _CELLS = 1_000_000, 40_000, 20_000_000
_ROWS_PER_CLASS = 20_000


def draw_sample(parts: Parts, options: SelectOptions) -> tuple[Drawn, Any]:
    """The rows, and their weights."""
    check_cv(options.cv)
    size = int(np.clip(_CELLS // len(parts.columns), _LEAST_ROWS, _MOST_ROWS))
    drawn = parts.draw(size, _ROWS_PER_CLASS, seed_of(options.random_state))
    weights = drawn.sample_weight
    # A user's own model may take no weights, and in memory it gets none for the strata either.
    if np.ptp(drawn.stands_for) > 0 and (options.estimator is None or weights is not None):
        weights = drawn.stands_for * (1 if weights is None else weights)
    return drawn, weights


def for_all_rows(result: SelectionResult, parts: Parts) -> SelectionResult:
    """Restate a sample's result as that of the whole table."""
    remarks = unlabelled_notes(parts.census.n_unlabelled)
    if result.rows == parts.census.n_usable:
        return replace(result, remarks=(*remarks, *result.remarks))
    return replace(
        result,
        rows=parts.census.n_usable,
        stages={"sample": result.rows, **result.stages},
        remarks=(*remarks, f"Drew {result.rows:,} of the rows from the workers.", *result.remarks),
    )
