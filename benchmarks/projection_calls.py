"""PFS on other forms of one table, and the calls around it, each beside its nearest peer."""

from functools import partial

import numpy as np
from scipy import sparse
from sklearn import decomposition
from sklearn.feature_selection import mutual_info_regression

from benchmarks.measure import SEED, warm
from fewest import PCA, PFS, mutual_information


def table(n_rows, n_columns):
    """Most cells are zero, so that a sparse matrix is a fair form of it."""
    rng = np.random.default_rng(SEED)
    X = rng.normal(size=(n_rows, n_columns)) * (rng.random((n_rows, n_columns)) < 0.3)
    return X, np.sin(X[:, :2].sum(axis=1)) + 0.3 * rng.normal(size=n_rows)


def seconds(call, *arguments):
    return warm(partial(call, *arguments), 0.1)[0]


def forms(n_rows):
    X, y = table(n_rows, 40)
    gaps = np.random.default_rng(SEED + 1).random(X.shape) < 0.02
    cases = {
        "float64": (PFS(), X),
        "float32": (PFS(), X.astype(np.float32)),
        "gaps": (PFS(), np.where(gaps, np.nan, X)),
        "sparse matrix": (PFS(), sparse.csr_array(X)),
        "sparse=True": (PFS(sparse=True), X),
        "Fewest's PCA": (PCA(), X),
        "scikit-learn's PCA": (decomposition.PCA(0.95), X),
    }
    for name, (model, form) in cases.items():
        yield {
            "table": f"Seconds at {n_rows:,} x 40", "case": name,
            "fit": seconds(model.fit, form, y), "transform": seconds(model.transform, form),
        }  # fmt: skip


def information(shapes):
    title = "Seconds for mutual information; scikit-learn takes each column alone"
    for n_rows, n_columns in shapes:
        X, y = table(n_rows, n_columns)
        yield {
            "table": title, "rows": n_rows, "columns": n_columns,
            "Fewest": seconds(mutual_information, X, y),
            "scikit-learn": seconds(partial(mutual_info_regression, random_state=0), X, y),
        }  # fmt: skip


def run(quick):
    yield from forms(20_000 if quick else 300_000)
    yield from information([(500, 1)] if quick else [(500, 1), (5000, 1), (5000, 10), (50_000, 10)])
