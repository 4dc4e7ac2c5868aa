"""Columns kept of real tables beside Boruta's, and what boosting loses on them. Not timed.

Both choose on 70% of up to 6,000 rows, and HistGradientBoosting is scored on the rest. An empty
selection counts as one column in a ratio.
"""

from importlib.util import find_spec

import numpy as np
from sklearn import datasets
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from benchmarks import tables
from benchmarks.areas.selection import select
from benchmarks.measure import SEED, geometric_mean
from benchmarks.peers import other_selectors

TITLE = "Columns kept of real tables, and the held-out accuracy or R² lost against all columns"
BUNDLED = ("iris", "wine", "breast_cancer", "diabetes", "digits")
SUBSETS = {
    "all tables": lambda row: True,
    "over 12 columns": lambda row: row["columns"] > 12,
    "over 12 columns and 500 rows": lambda row: row["columns"] > 12 and row["rows"] > 500,
}


def real_tables(quick):
    for name in BUNDLED[: 3 if quick else None]:
        X, y = getattr(datasets, f"load_{name}")(return_X_y=True, as_frame=True)
        yield name, X, y.to_numpy()
    if tables.TABLES.is_dir() and not quick:
        for name in tables.answers().index:
            X, y = tables.load(name)
            yield name, X, y.factorize()[0]


def compare(name, X, y):
    rows = np.random.default_rng(SEED).permutation(len(X))[:6000]
    train, test = np.split(rows, [int(0.7 * len(rows))])
    numbers = other_selectors.as_numbers(X)

    def score(columns):
        inputs = numbers[list(columns)].to_numpy() if len(columns) else np.zeros((len(X), 1))
        is_regression = other_selectors.is_regression(y)
        kind = HistGradientBoostingRegressor if is_regression else HistGradientBoostingClassifier
        return kind(random_state=0).fit(inputs[train], y[train]).score(inputs[test], y[test])

    ours, theirs = (
        select(X.iloc[train], y[train]),
        other_selectors.boruta(numbers.iloc[train], y[train]),
    )
    with_all = score(X.columns)
    return {
        "table": TITLE, "data": name, "rows": len(X), "columns": X.shape[1], "Fewest": len(ours),
        "Boruta": len(theirs), "ratio": max(1, len(ours)) / max(1, len(theirs)),
        "Fewest loses": with_all - score(ours), "Boruta loses": with_all - score(theirs),
    }  # fmt: skip


def run(quick):
    if not find_spec("boruta"):
        yield {"table": TITLE, "data": "skipped: boruta is not installed"}
        return
    rows = [compare(*table) for table in real_tables(quick)]
    yield from rows
    for name, belongs in SUBSETS.items():
        subset = list(filter(belongs, rows))
        means = {key: np.mean([row[key] for row in subset]) for key in rows[0] if "loses" in key}
        ratio = geometric_mean(row["ratio"] for row in subset)
        yield {"table": TITLE, "data": f"mean of {name} ({len(subset)})", "ratio": ratio, **means}
