"""Test every column by itself against the residuals."""

from functools import partial
from typing import Any

import numpy as np

from fewest.core.executor import Executor
from fewest.data.splits import Rows
from fewest.selection.binning import Binned, Floats, sums_by
from fewest.selection.scan.significance import Residual, minus_log_p

_COLUMNS_PER_TASK = 512
_MAX_KURTOSIS = 3  # of a contrast whose tails are then no longer than the normal's


def marginal_tests(columns: Binned, residuals: Floats, units: Rows, executor: Executor) -> Floats:
    """Each column's minus log p, corrected for the tests made of it but not for other columns."""
    starts = range(0, len(columns), _COLUMNS_PER_TASK)
    blocks = [columns.take(slice(start, start + _COLUMNS_PER_TASK)) for start in starts]
    task = partial(_test_block, [Residual(values, units) for values in residuals])
    return np.concatenate(executor.map(task, [columns] if len(blocks) <= 1 else blocks))


def table_scores(columns: Binned, residuals: Floats, is_used: Floats) -> Floats:
    """A quick ranking of the columns on some rows, by the test of a few bins' means."""
    cells = columns.coarse(5)
    counts = _merge(columns.sums(is_used), cells)
    centred = (residuals - (residuals @ is_used / is_used.sum())[:, None]) * is_used
    squares = sum(_merge(columns.sums(each), cells) ** 2 for each in centred)
    statistic = (squares / counts.clip(1)).sum(axis=1) * is_used.sum() / ((centred**2).sum() or 1)
    freedom = np.count_nonzero(counts, axis=1) - 1
    return statistic - freedom - 2 * np.sqrt(freedom.clip(0))


def are_codes(columns: Binned, residuals: list[Residual], n_tried: int) -> Any:
    """Whether each column's levels tell much more than pairs of neighbouring levels do."""
    pairs = np.tile(np.arange(columns.counts.shape[1]) // 2, (len(columns), 1))
    counts, least = _merge(columns.counts, pairs), np.log(1000 * n_tried)
    freedom, found = columns.n_levels - np.count_nonzero(counts, axis=1), []
    for residual in residuals:
        sums = columns.sums(residual.values)
        whole = residual.table_statistic(sums, columns.counts)
        within = whole - residual.table_statistic(_merge(sums, pairs), counts)
        # Codes lose half of their effect by pairing, and a measurement next to nothing.
        found.append((minus_log_p(within, freedom) > least) & (3 * within > whole))
    return np.any(found, axis=0)


def _test_block(residuals: list[Residual], columns: Binned) -> Floats:
    best = np.max([_test(columns, residual) for residual in residuals], axis=0)
    return best - np.log(len(residuals))


def _test(columns: Binned, residual: Residual) -> Floats:
    """The best of several tests, each charged for the share of the error rate that it gets."""
    sums, inflation = columns.sums(residual.values), np.ones(len(columns))
    if residual.is_clustered:
        by_column = zip(columns.quantiles, columns.codes, strict=True)
        inflation = np.array([residual.inflation(places[codes]) for places, codes in by_column])
    n_cuts = np.maximum(columns.n_levels - 1, 1)
    tests = [
        minus_log_p(_polynomial(columns, sums, 1) / inflation) + np.log(0.4),
        minus_log_p(_polynomial(columns, sums, 2) / inflation) + np.log(0.15),
        minus_log_p(_best_cut(columns, sums, residual) / inflation) + np.log(0.15 / n_cuts),
    ]
    for n_cells in (5, 14):
        cells = columns.coarse(n_cells)
        counts = _merge(columns.counts, cells)
        statistic = residual.table_statistic(_merge(sums, cells), counts) / inflation
        tests.append(minus_log_p(statistic, np.count_nonzero(counts, axis=1) - 1) + np.log(0.15))
    # With two values, or with categories, several of the tests are one and the same.
    refund = np.select([columns.n_levels == 2, ~columns.ordered], [np.log(1 / 0.15), np.log(3)])
    return np.max(tests, axis=0) + refund


def _polynomial(columns: Binned, sums: Floats, degree: int) -> Floats:
    """The statistic of a trend, or of a bend, along the ranks of an ordered column."""
    shares = columns.counts[:, 1:] / columns.counts[:, 1:].sum(axis=1, keepdims=True).clip(1)
    contrast = (shares.cumsum(axis=1) - shares / 2 - 0.5) ** degree
    contrast -= (contrast * shares).sum(axis=1, keepdims=True)
    squares = contrast * contrast
    spread = (squares * columns.counts[:, 1:]).sum(axis=1).clip(1e-9)
    kurtosis = (squares * squares * columns.counts[:, 1:]).sum(axis=1) * columns.n_rows / spread**2
    is_sound = columns.ordered & (columns.n_levels > 2) & (kurtosis < _MAX_KURTOSIS)
    return np.where(is_sound, (contrast * sums[:, 1:]).sum(axis=1) ** 2 / spread, 0)


def _best_cut(columns: Binned, sums: Floats, residual: Residual) -> Floats:
    """The statistic of the best threshold, or of the category that stands out most."""
    sums, counts = (
        np.where(columns.ordered[:, None], each.cumsum(axis=1), each)
        for each in (sums, columns.counts)
    )
    both_sides = residual.deviance(sums, counts) + residual.deviance(-sums, columns.n_rows - counts)
    return both_sides.max(axis=1)


def _merge(by_bin: Floats, cells: Rows) -> Floats:
    width = cells.max(initial=0) + 1
    places = cells + width * np.arange(len(cells))[:, None]
    return sums_by(places.ravel(), by_bin.ravel(), width * len(cells)).reshape(-1, width)
