"""What each option adds to its job, through the estimator and through the command."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import fewest
from benchmarks.areas.command import command
from benchmarks.measure import SEED, once, warm


def measurements(n_rows, n_columns):
    """Correlated columns, of which five matter, and a target of each kind."""
    rng = np.random.default_rng(SEED)
    X = rng.normal(size=(n_rows, n_columns)) + 0.5 * rng.normal(size=(n_rows, 1))
    signal = X[:, 0] + np.sin(X[:, 1]) + 0.5 * X[:, 2] * X[:, 3] + 0.5 * X[:, 4]
    lives, follow_up = rng.exponential(np.exp(-signal)), rng.exponential(size=n_rows)
    targets = {
        "bought": signal + rng.logistic(size=n_rows) > 0,
        "amount": signal + rng.normal(size=n_rows),
        "rule": (X[:, 0] > 0.3) & (X[:, 1] < 0.8) | (X[:, 2] > 1.5),
        "years": np.minimum(lives, follow_up),
        "died": lives < follow_up,
    }
    month = pl.Series("month", np.arange(n_rows) // 5)
    return pl.DataFrame(X.round(5)).with_columns(month), pl.DataFrame(targets)


def cases(X):
    """The job, the option's name, the estimator, its targets, more for `fit`, and the flags."""
    select, costs = (
        fewest.FewestSelector,
        {name: 1 + 7 * at % 30 for at, name in enumerate(X.columns)},
    )
    priced = [word for name, cost in costs.items() for word in ("--cost", f"{name}={cost}")]
    yield "select", "none", select(), ["bought"], {}, []
    yield "select", "size", select(size=3), ["bought"], {}, ["--size", 3]
    yield "select", "scoring", select(scoring="roc_auc"), ["bought"], {}, ["--scoring", "roc_auc"]
    yield "select", "linear", select(estimator="linear"), ["bought"], {}, ["--model", "linear"]
    yield "select", "costs", select(costs=costs), ["bought"], {}, priced
    yield "select", "time", select(), ["bought"], {"time": "month"}, ["--time", "month"]
    yield "select", "survival", select(task="survival"), ["years", "died"], {}, ["--event", "died"]
    yield "exact", "cuts", fewest.FocusSelector(), ["rule"], {}, []
    yield "project", "none", fewest.PFSRegressor(), ["amount"], {}, []
    yield "project", "sparse", fewest.PFSRegressor(sparse=True), ["amount"], {}, ["--sparse"]
    yield (
        "project",
        "time",
        fewest.PFSRegressor(),
        ["amount"],
        {"time": "month"},
        ["--time", "month"],
    )


def run(quick):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "job.csv")
        for n_rows, n_columns in [(300, 15)] + [(200_000, 40)] * (not quick):
            X, targets = measurements(n_rows, n_columns)
            for job, name, estimator, columns, more, flags in cases(X):
                y = targets[columns]
                X.hstack(y).write_csv(path)
                fit = partial(estimator.fit, X, y if y.width > 1 else y.to_series(), **more)
                line = partial(command, job, path, "--target", columns[0], "--jobs", 1, *flags)
                yield {
                    "table": f"Seconds at {n_rows:,} x {n_columns}",
                    "job": job,
                    "option": name,
                    "estimator": (warm if n_rows < 1000 else once)(fit)[0],
                    "command": once(line)[0],
                }
