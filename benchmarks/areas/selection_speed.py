"""Seconds to select on real tables, beside nested elimination by LightGBM or the Cox lasso."""

from functools import partial

import numpy as np

from benchmarks.areas.selection_tables import fitted
from benchmarks.measure import SEED, geometric_mean, once, warm
from benchmarks.suites import real
from fewest.selection.binning import bin_columns
from fewest.selection.models.boosting import boost
from fewest.selection.problem import Outcome, Problem


def compare(name):
    """On the training rows of the first fold."""
    X, y, task = real.load(name)
    train = real.outer_folds(y, task)[0][0]
    data = X.iloc[train], y.iloc[train], task
    ours, theirs = (once(partial(select, *data))[0] for select in (fitted, real.nested))
    return {
        "table": f"Seconds to select: {'survival' if task == 'survival' else 'real tables'}",
        "data": name, "Fewest": ours, "nested": theirs, "ratio": theirs / ours,
    }  # fmt: skip


def beside_lightgbm():
    """One fit of 45 trees on 1,600 rows of 12 columns, which predicts 400 more."""
    import lightgbm

    rng, split = np.random.default_rng(SEED), np.split(np.arange(2000), [1600])
    X, features = rng.normal(size=(2000, 12)), np.arange(12)
    columns = bin_columns(((column, True) for column in X.T), X.T.shape)

    def fit_lightgbm(settings, rows):
        return lightgbm.train(settings, rows, 45).predict(X[1600:], num_threads=1)

    for n_classes in (2, 10):
        y = (
            X[:, :4] @ rng.normal(0, 2, (4, n_classes)) + rng.gumbel(size=(2000, n_classes))
        ).argmax(axis=1)
        outcome, weights = Outcome.of_classes(y), np.ones(2000, np.float32)
        problem = Problem(columns, None, None, None, (outcome,), weights, [split], None)
        rows = lightgbm.Dataset(X[:1600], y[:1600], params={"max_bin": 63, "verbose": -1})
        settings = (
            {"objective": "multiclass", "num_class": n_classes}
            if n_classes > 2
            else {"objective": "binary"}
        )
        settings |= {"num_leaves": 8, "num_threads": 1, "verbose": -1}
        ours = warm(partial(boost, problem, features, outcome, split, 5))[0]
        theirs = warm(partial(fit_lightgbm, settings, rows))[0]
        yield {
            "table": "Seconds for one fit of trees, already binned", "classes": n_classes,
            "Fewest": ours, "LightGBM": theirs, "times as long": theirs / ours,
        }  # fmt: skip


def run(quick):
    if not real.FOLDER.is_dir():
        yield {"data": "skipped: no real tables; set FEWEST_TABLES"}
        return
    is_survival = real.index().task == "survival"
    for first in ("sonar", "surv_nki70"):  # loads both tools, off the clock
        compare(first)
    for names in (is_survival.index[~is_survival], is_survival.index[is_survival]):
        rows = [compare(name) for name in (names[-2:] if quick else names)]
        yield from rows
        ratio = geometric_mean(row["ratio"] for row in rows)
        yield {"table": rows[0]["table"], "data": "geometric mean", "ratio": ratio}
    yield from beside_lightgbm()
