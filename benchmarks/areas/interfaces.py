"""What each kind of input adds to a job's time from an array, and the job's peak memory."""

import warnings
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
from scipy import sparse

import fewest
from benchmarks.measure import SEED, peak_megabytes, warm, within

JOBS = {
    "smallest_set": lambda X, y: fewest.smallest_set(X, y),
    "FocusSelector": lambda X, y: fewest.FocusSelector().fit_transform(X, y),
    "FewestSelector": lambda X, y: fewest.FewestSelector().fit_transform(X, y),
    "PFS": lambda X, y: fewest.PFS(1).fit_transform(X, y),
    "ID3Classifier": lambda X, y: fewest.ID3Classifier().fit(X, y).predict(X),
}
# How a user would turn each kind into an array, with its own library.
CONVERSIONS = {
    "pandas": lambda X: X.to_numpy(copy=True),
    "polars": lambda X: X.to_numpy(),
    "sparse": lambda X: X.toarray(),
    "pandas text": lambda X: np.array([column.factorize()[0] for _, column in X.items()]),
    "polars text": lambda X: X.select(pl.all().cast(pl.Categorical).to_physical()).to_numpy(),
}


def table(n_rows, n_columns):
    X = np.random.default_rng(SEED).integers(0, 4, (n_rows, n_columns))
    return X, X[:, :3].sum(axis=1) > 4


def forms(X):
    # Missing values in the three columns that matter would make it another problem.
    missing, frame = (X == 0) & (np.arange(X.shape[1]) >= 3), pl.DataFrame(X)
    text = frame.select(pl.all().replace_strict(range(4), ["north", "east", "south", "west"]))
    return {
        "array": X,
        "float32 with missing values": np.where(missing, np.nan, X).astype(np.float32),
        "pandas": pd.DataFrame(X),
        "polars": frame,
        "sparse": sparse.csr_array(X),
        "pandas text": text.to_pandas(),
        "polars text": text,
    }


def inputs(n_rows, n_columns):
    title = f"Seconds by kind of input, {n_rows:,} x {n_columns:,}"
    X, y = table(n_rows, n_columns)
    given = forms(X)
    seconds = {kind: warm(partial(to, given[kind]), 0.2)[0] for kind, to in CONVERSIONS.items()}
    yield {"table": title, "job": "converting to an array", **dict.fromkeys(given) | seconds}
    for name, job in JOBS.items():
        usable = {kind: X for kind, X in given.items() if not (name == "PFS" and "text" in kind)}
        seconds = {kind: warm(partial(job, X, y), 0.2)[0] for kind, X in usable.items()}
        yield {"table": title, "job": name, **seconds}


def peak_of(name):
    X, y = table(1_000_000, 100)
    JOBS[name](X, y)
    return X.nbytes / 1e6, peak_megabytes()


def run(quick):
    with warnings.catch_warnings(action="ignore"):
        yield from inputs(20_000 if quick else 300_000, 40)
        yield from inputs(500, 2000)
    for name in () if quick else ("smallest_set", "PFS"):
        size, peak = within(None, partial(peak_of, name))[1]
        yield {
            "table": "Megabytes at 1,000,000 x 100",
            "job": name,
            "table, MB": size,
            "peak": peak,
        }
