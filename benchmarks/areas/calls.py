"""The public calls that no other area times, each beside the nearest thing that users have."""

import warnings
from functools import partial

import numpy as np
import pandas as pd
from sklearn import decomposition
from sklearn.feature_selection import SelectKBest, mutual_info_classif
from sklearn.tree import DecisionTreeClassifier

import fewest
from benchmarks.measure import SEED, warm

SHAPES = {
    "small": (300, 12, 2),
    "tall": (200_000, 30, 2),
    "wide": (500, 2000, 2),
    "100 classes": (20_000, 30, 100),
}


def table(n_rows, n_columns, n_classes):
    """A pandas frame, and classes that its first three columns determine."""
    n_levels = 3 if n_classes == 2 else 6
    X = np.random.default_rng(SEED).integers(0, n_levels, (n_rows, n_columns))
    cells = X[:, :3] @ n_levels ** np.arange(3)
    y = cells * n_classes // n_levels**3
    return pd.DataFrame(X).add_prefix("x"), pd.Series(y, dtype="category")


def exact_functions(X, y):
    """Listing and counting have no peer that finishes, so they stand beside one check of a set."""
    chosen = list(X.columns[:3])
    peer = ("one pandas group-by", lambda: y.groupby([X[name] for name in chosen]).nunique())
    whole = ("pandas' duplicated", X.duplicated)
    yield "determines", partial(fewest.determines, X, y, chosen), *peer
    yield "core_columns", partial(fewest.core_columns, X, y), *whole
    yield "smallest_sets", lambda: list(fewest.smallest_sets(X, y)), *whole
    yield "count_smallest_sets", partial(fewest.count_smallest_sets, X, y), *whole


def classifiers(X, y):
    tree = DecisionTreeClassifier(criterion="entropy", random_state=0).fit(X, y)
    for ours in (fewest.ID3Classifier().fit(X, y), fewest.FocusClassifier().fit(X, y)):
        for method, arguments in {"fit": (X, y), "predict": (X,), "predict_proba": (X,)}.items():
            call, peer = (partial(getattr(each, method), *arguments) for each in (ours, tree))
            yield f"{type(ours).__name__}.{method}", call, "scikit-learn's tree", peer


def transformers(X, y):
    best = SelectKBest(k=3).set_output(transform="pandas").fit(X, y)
    for ours in (fewest.FocusSelector().fit(X, y), fewest.FewestSelector().fit(X, y)):
        call, peer = partial(ours.transform, X), partial(best.transform, X)
        yield f"{type(ours).__name__}.transform", call, "SelectKBest", peer
    pca, pfs = decomposition.PCA(2).fit(X), fewest.PFS(2).fit(X[:2000], y[:2000])
    name = "scikit-learn's PCA"
    yield "PFS.transform", partial(pfs.transform, X), name, partial(pca.transform, X)
    yield "PCA.fit", partial(fewest.PCA().fit, X), name, partial(decomposition.PCA(0.95).fit, X)


def information(X, y):
    """scikit-learn takes each column alone, and Fewest all together."""
    for name, n_columns in {"one column": 1, "up to 30 columns": 30}.items():
        data = X.iloc[:20_000, :n_columns], y[:20_000]
        call = partial(fewest.mutual_information, *data)
        peer = partial(mutual_info_classif, *data, random_state=0)
        yield f"mutual_information, {name}", call, "mutual_info_classif", peer


def formulas(X, _):
    bits = X > 1
    y = bits["x0"] & ~bits["x1"] | bits["x2"]
    peer = partial(DecisionTreeClassifier(random_state=0).fit, bits, y)
    for learn in (fewest.learn_dnf, fewest.learn_cnf):
        yield learn.__name__, partial(learn, bits, y, k=2), "scikit-learn's tree", peer


def run(quick):
    for shape in ["small"] if quick else SHAPES:
        X, y = table(*SHAPES[shape])
        for calls in (exact_functions, classifiers, transformers, information, formulas):
            with warnings.catch_warnings(action="ignore"):
                for name, call, peer_name, peer in calls(X, y):
                    ours, theirs = warm(call, 0.05)[0], warm(peer, 0.05)[0]
                    yield {
                        "table": f"{shape}, {len(X):,} x {X.shape[1]:,} in pandas",
                        "call": name,
                        "Fewest, s": ours,
                        "peer": peer_name,
                        "peer, s": theirs,
                        "ratio": theirs / ours,
                    }
