"""A neighbour model on two components of PFS, PLS, PCA, LDA and NCA, on real tables."""

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.neighbors import (
    KNeighborsClassifier,
    KNeighborsRegressor,
    NeighborhoodComponentsAnalysis,
)
from sklearn.preprocessing import StandardScaler

from benchmarks.tables import TABLES, load
from fewest import PFS

BUNDLED = ["iris", "wine", "breast_cancer", "diabetes", "digits"]
PUBLIC = ["breast-w", "dermatology", "vote", "car", "tic-tac-toe", "kr-vs-kp", "letter"]
MAX_ROWS = 2000  # NCA's time and memory grow as the square of the rows.


def reducers(X, y, classes):
    """Each method's name and its fitted `transform`."""
    yield "PFS", PFS(2).fit(X, y).transform
    yield "PLS", PLSRegression(2).fit(X, pd.get_dummies(y) * 1.0 if classes else y).transform
    yield "PCA", PCA(2, random_state=0).fit(X).transform
    if classes:
        size = min(2, len(set(y)) - 1)
        yield "LDA", LinearDiscriminantAnalysis(n_components=size).fit(X, y).transform
        yield "NCA", NeighborhoodComponentsAnalysis(2, random_state=0).fit(X, y).transform


def table(name):
    """Numeric columns as they are and the others as dummies; labels as text."""
    if name in BUNDLED:
        X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
        return X, y if name == "diabetes" else y.astype(str)
    X, y = load(name)
    rows = np.random.default_rng(0).permutation(len(y))[:MAX_ROWS]
    return pd.get_dummies(X, drop_first=True).to_numpy(float)[rows], y.to_numpy(str)[rows]


def scores(name, n_folds):
    X, y = table(name)
    classes = y.dtype.kind == "U"
    splitter = (StratifiedKFold if classes else KFold)(5, shuffle=True, random_state=0)
    folds = []
    for train, test in list(splitter.split(X, y))[:n_folds]:
        scaled, fold = StandardScaler().fit(X[train]).transform(X), {}
        for method, transform in reducers(scaled[train], y[train], classes):
            model = (KNeighborsClassifier if classes else KNeighborsRegressor)(10)
            model.fit(transform(scaled[train]), y[train])
            fold[method] = model.score(transform(scaled[test]), y[test])
        folds.append(fold)
    return pd.DataFrame(folds).mean().to_dict()


def run(quick):
    title = "Accuracy (R² for diabetes) of 10 neighbours on 2 components, cross-validated"
    names = BUNDLED[:4] if quick else BUNDLED + (PUBLIC if TABLES.is_dir() else [])
    for name in names:
        n_folds = 5 if len(table(name)[1]) < 1000 else 2
        yield {"table": title, "data": name, **scores(name, n_folds)}
