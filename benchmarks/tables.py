"""The public tables, which stay outside the project because their licences are unverified."""

import os
from pathlib import Path

import pandas as pd

TABLES = Path(os.environ.get("FEWEST_TABLES", Path(__file__).parents[2] / "shared/tables"))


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
