"""Test every column by itself against the residuals."""

from dataclasses import replace
from functools import partial

import numpy as np

from fewest.core.executor import Executor
from fewest.data.splits import Rows
from fewest.data.target import Target
from fewest.selection.sample.binning import Binned, Floats, sums_by
from fewest.selection.sample.trial import Outcome, Trial
from fewest.selection.scan.significance import Residual, surprise

_COLUMNS_PER_TASK = 512
_LEAST_ORDERED_CLASSES = 4
_MAX_KURTOSIS = 3  # of a contrast whose tails are then no longer than the normal's


def marginal_surprises(
    columns: Binned, residuals: Floats, units: Rows, executor: Executor
) -> Floats:
    """Each column's surprise, corrected for the tests made of it but not for the other columns."""
    starts = range(0, len(columns), _COLUMNS_PER_TASK)
    blocks = [columns.take(slice(start, start + _COLUMNS_PER_TASK)) for start in starts]
    task = partial(_test_block, [Residual(values, units) for values in residuals])
    return np.concatenate(executor.map(task, [columns] if len(blocks) <= 1 else blocks))


def has_telling_order(trial: Trial, target: Target, executor: Executor) -> bool:
    """Whether classes that are numbers, such as ratings, show more signal in order than apart."""
    if not target.ordered or target.n_classes < _LEAST_ORDERED_CLASSES or not len(trial.columns):
        return False
    trials = (
        replace(trial, outcomes=(each,)) for each in (Outcome.of_ranks(target), Outcome.of(target))
    )
    in_order, apart = (
        marginal_surprises(each.columns, each.deviations, each.units, executor).max()
        for each in trials
    )
    return bool(in_order > max(apart, np.log(len(trial.columns)) + 3))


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
        surprise(_polynomial(columns, sums, 1) / inflation) + np.log(0.4),
        surprise(_polynomial(columns, sums, 2) / inflation) + np.log(0.15),
        surprise(_best_cut(columns, sums, residual) / inflation) + np.log(0.15 / n_cuts),
    ]
    for n_cells in (5, 14):
        cells = columns.coarse(n_cells)
        counts = _merge(columns.counts, cells)
        statistic = residual.table_statistic(_merge(sums, cells), counts) / inflation
        tests.append(surprise(statistic, np.count_nonzero(counts, axis=1) - 1) + np.log(0.15))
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
