"""Seconds to select on real tables, beside nested elimination by LightGBM or the Cox lasso."""

from functools import partial

from benchmarks.areas.selection_tables import fitted
from benchmarks.measure import geometric_mean, once
from benchmarks.suites import real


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
