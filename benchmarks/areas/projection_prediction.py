"""`PFSRegressor` and `PFSClassifier` on real tables, beside tuned linear models."""

import os
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold, StratifiedKFold

from benchmarks.measure import geometric_mean
from benchmarks.peers.linear_models import pls, pls_da, ridge, shrunk_lda
from fewest import PFSClassifier, PFSRegressor

REAL = Path(os.environ.get("FEWEST_REAL", Path(__file__).parents[3] / "shared/real"))


def tables(task, quick):
    """Each table's name, its numeric columns with missing values filled, and its target."""
    index = pd.read_csv(REAL / "index.csv").query("task == @task")
    for name in index.name[index.rows * index["columns"] < (60_000 if quick else np.inf)]:
        table = pd.read_csv(REAL / f"{name}.csv.gz", keep_default_na=False, na_values=[""])
        X, y = table.iloc[:, :-1].select_dtypes(["number", "bool"]).astype(float), table.target
        y = y.to_numpy(float) if task == "regression" else pd.factorize(y, sort=True)[0]
        yield name, X.fillna(X.mean()).fillna(0).to_numpy(), y


def folds(splitter, y, n_large):
    """Five, of which a table of 700 rows or more uses the first `n_large`."""
    return list(splitter(5, shuffle=True, random_state=0).split(y, y))[
        : 5 if len(y) < 700 else n_large
    ]


def numbers(quick):
    title, ratios = "RMSE on held-out rows", []
    for name, X, y in tables("regression", quick):
        errors, covered, used = [], [], []
        for train, test in folds(KFold, y, 2):
            dense, sparse = (
                PFSRegressor(sparse=own).fit(X[train], y[train]) for own in (False, True)
            )
            peers = [peer(X[train], y[train], X[test]) for peer in (ridge, pls)]
            errors.append([dense.predict(X[test]), sparse.predict(X[test]), *peers] - y[test])
            low, high = dense.predict_interval(X[test]).T
            covered.extend((low <= y[test]) & (y[test] <= high))
            used.append(sparse.components_.any(axis=0).sum())
        ours, thin, *theirs = np.sqrt((np.hstack(errors) ** 2).mean(axis=1))
        ratios.append(ours / min(theirs))
        yield {
            "table": title, "data": name, "PFS": ours, "ridge": theirs[0], "PLS": theirs[1],
            "ratio": ratios[-1], "90% covers": np.mean(covered), "sparse": thin,
            "its columns": np.mean(used),
        }  # fmt: skip
    yield {"table": title, "data": "geometric mean", "ratio": geometric_mean(ratios)}


def classes(quick):
    title, rows = "Accuracy on held-out rows", []
    methods = {
        "PFS": lambda X, y, new: PFSClassifier().fit(X, y).predict(new),
        "shrunk LDA": shrunk_lda,
        "PLS-DA": pls_da,
    }
    for name, X, y in tables("classification", quick):
        splits, row = folds(StratifiedKFold, y, 1), {}
        for label, method in methods.items():
            hits = [method(X[train], y[train], X[test]) == y[test] for train, test in splits]
            row[label] = np.concatenate(hits).mean()
        rows.append(row | {"lead": row["PFS"] - max(row["shrunk LDA"], row["PLS-DA"])})
        yield {"table": title, "data": name, **rows[-1]}
    yield {"table": title, "data": "mean", **pd.DataFrame(rows).mean().to_dict()}


def run(quick):
    if not REAL.is_dir():
        yield {"skipped": "FEWEST_REAL names no folder of real tables"}
        return
    with warnings.catch_warnings(action="ignore"):  # of tables with no direction, or rare classes
        yield from numbers(quick)
        yield from classes(quick)
