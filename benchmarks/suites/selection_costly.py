"""Tables that cost a selector much time: many classes, many true columns, text, sparse words."""

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.datasets import load_digits

from benchmarks import tables
from benchmarks.suites.selection_shapes import coin

PUBLIC = ("letter", "optdigits", "semeion", "soybean", "mushroom", "connect-4-binary")
MOST_ROWS = 6000


def many_classes(rng, n_classes):
    X, y = rng.normal(size=(3000, 40)), rng.integers(0, n_classes, 3000)
    X[:, :8] += 1.5 * rng.normal(size=(n_classes, 8))[y]
    return pd.DataFrame(X), y.astype(str)


def many_true_columns(rng):
    X = rng.normal(size=(3000, 150))
    return pd.DataFrame(X), coin(rng, X[:, :60].sum(axis=1))


def text(rng):
    """Columns of 3 to 1,000 categories."""
    n_levels = np.geomspace(3, 1000, 30).astype(int)
    codes = rng.integers(0, n_levels, (5000, 30))
    effects = (rng.normal(size=n_levels[column])[codes[:, column]] for column in range(2, 27, 6))
    return pd.DataFrame(codes.astype(str)), coin(rng, sum(effects))


def sparse_words(rng):
    present = rng.random((3000, 2000)) < np.geomspace(0.2, 0.002, 2000)
    y = coin(rng, present[:, :400:20] @ rng.choice([-3, 3], 20))
    return sparse.csr_array(present, dtype=float), y


def costly_tables(seed):
    """Each table's name, X and y."""
    rng = np.random.default_rng(seed)
    X, y = load_digits(return_X_y=True)
    yield "digits", pd.DataFrame(X), y
    for n_classes in (10, 50, 200):
        yield f"{n_classes} classes", *many_classes(rng, n_classes)
    for task in (many_true_columns, text, sparse_words):
        yield task.__name__, *task(rng)
    for name in PUBLIC if tables.TABLES.is_dir() else ():
        X, y = tables.load(name)
        rows = rng.permutation(len(X))[:MOST_ROWS]
        yield name, X.iloc[rows], y.factorize()[0][rows]
