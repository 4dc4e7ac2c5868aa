"""The public tables, which stay outside the project because their licences are unverified."""

import gzip
import os
from pathlib import Path

import numpy as np
import pandas as pd

TABLES = Path(os.environ.get("FEWEST_TABLES", Path(__file__).parents[2] / "shared/tables"))
PANELS = TABLES.parent / "panels"


def load(name):
    """X and y as pandas reads them, with `?` and `NA` as ordinary values."""
    frame = pd.read_csv(TABLES / f"{name}.csv.gz", keep_default_na=False)
    return frame.drop(columns="target"), frame["target"]


def load_coded(name):
    """X and y as arrays of integer codes."""
    X, y = load(name)
    return X.apply(lambda column: column.factorize()[0]).to_numpy().copy("C"), y.factorize()[0]


def answers():
    """Each table's smallest size and counts of sets, by name."""
    return pd.read_csv(TABLES / "answers.csv", index_col="table")


def load_panel(name):
    """Markers as an array of codes, with NaN for a failed call, and the names of the rows."""
    frame = pd.read_csv(PANELS / f"{name}.csv.gz", dtype=object).to_numpy()
    codes = pd.factorize(frame[:, 1:].ravel())[0].reshape(len(frame), -1)
    return np.where(codes < 0, np.nan, codes), frame[:, 0]


def load_hitting_sets(name):
    """A PACE instance as X and y: a row for each set, and a row of zeros."""
    with gzip.open(PANELS / f"pace2025_{name}.hgr.gz", "rt") as file:
        head, *sets = (line.split() for line in file if not line.startswith("c"))
    X = np.zeros((len(sets) + 1, int(head[2])), dtype=np.int8)
    for row, members in enumerate(sets):
        X[row, np.array(members, dtype=int) - 1] = 1
    return X, X.any(axis=1).astype(int)
