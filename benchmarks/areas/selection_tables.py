"""What selection keeps of real tables, by a referee that it never sees. Nothing here is timed.

The figures of LightGBM's elimination and of all the columns are read from the tables'
reference.csv, which the same referee wrote on the same folds.
"""

import warnings

import numpy as np
import pandas as pd

from benchmarks.measure import geometric_mean
from benchmarks.peers import other_selectors as peers
from benchmarks.suites import real
from fewest import FewestSelector

SIZES = real.PANEL_SIZES


def fitted(X, y, task, **options):
    with warnings.catch_warnings(action="ignore"):  # of an empty choice
        return FewestSelector(task=task, **options).fit(X, y)


def one_fold(X, y, task, train, test):
    """The default's size, and the referee's linear and forest scores of each set of columns."""
    A, selector = real.as_numbers(X, y, task, train), fitted(X.iloc[train], y.iloc[train], task)
    sets = {"Fewest": selector.get_support(indices=True)}
    sets |= {f"Fewest {k}": selector.at_size(k).get_support(indices=True) for k in SIZES}
    n_trees = dict.fromkeys(sets, 100)
    if task != "survival":
        linear = fitted(X.iloc[train], y.iloc[train], task, estimator="linear").ranking_
        rankings = {"linear": np.argsort(linear, kind="stable")} | {
            rank.__name__.replace("_", " "): rank(A[train], y.iloc[train], task)
            for rank in (peers.forest_importance, peers.elastic_net, peers.lasso)
        }
        sets |= {f"{name} {k}": order[:k] for name, order in rankings.items() for k in SIZES}
        n_trees = {name: 1 if name.startswith(("linear", "lasso")) else 100 for name in sets}
    scores = {
        name: real.referee(
            A[:, columns] if len(columns) else 0 * A[:, :1], y, task, train, test, n_trees[name]
        )
        for name, columns in sets.items()
    }
    return max(1, len(sets["Fewest"])), scores


def compare(name, reference):
    X, y, task = real.load(name)
    sizes, folds = zip(
        *(one_fold(X, y, task, *split) for split in real.outer_folds(y, task)), strict=True
    )
    means = {key: np.mean([fold[key] for fold in folds], axis=0) for key in folds[0]}
    # Sets for a linear model are judged by the linear referee alone.
    scores = {
        key: mean[0] if key.startswith(("linear", "lasso")) else mean.max()
        for key, mean in means.items()
    }
    scores |= {"nested": reference.nested} | {f"top {k}": reference[f"top_{k}"] for k in SIZES}
    return {
        "table": f"Score lost on {'survival' if task == 'survival' else 'real'} tables",
        "data": name, "columns": X.shape[1], "Fewest keeps": geometric_mean(sizes),
        "nested keeps": reference.nested_size,
        **{key: float(reference["all"] - score) for key, score in scores.items()},
    }  # fmt: skip


def run(quick):
    if not real.FOLDER.is_dir():
        yield {"data": "skipped: no real tables; set FEWEST_TABLES"}
        return
    references = pd.read_csv(real.FOLDER / "reference.csv", index_col="name")
    is_survival = real.index().task == "survival"
    for names in (is_survival.index[~is_survival], is_survival.index[is_survival]):
        rows = [compare(name, references.loc[name]) for name in (names[-2:] if quick else names)]
        yield from rows
        yield (
            rows[0]
            | {"data": "mean; geometric for counts"}
            | {
                key: (geometric_mean if key.endswith(("keeps", "columns")) else np.mean)(
                    [row[key] for row in rows]
                )
                for key in list(rows[0])[2:]
            }
        )
