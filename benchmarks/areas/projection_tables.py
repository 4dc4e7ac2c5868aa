"""A neighbour model on two components of PFS, PLS, PCA, LDA and NCA, on real tables."""

from itertools import islice

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import RepeatedKFold, RepeatedStratifiedKFold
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


def scores(X, y, n_folds):
    """A row for each fold and method, and for the components as given and standardised."""
    classes = y.dtype.kind == "U"
    splitter = (RepeatedStratifiedKFold if classes else RepeatedKFold)(random_state=0)
    model = (KNeighborsClassifier if classes else KNeighborsRegressor)(10)
    for fold, (train, test) in enumerate(islice(splitter.split(X, y), n_folds)):
        scaled = StandardScaler().fit(X[train]).transform(X)
        for method, transform in reducers(scaled[train], y[train], classes):
            given = transform(scaled)
            standardised = StandardScaler().fit(given[train]).transform(given)
            for form, Z in {"as given": given, "standardised": standardised}.items():
                score = model.fit(Z[train], y[train]).score(Z[test], y[test])
                yield {"form": form, "fold": fold, "method": method, "score": score}


def compared(folds):
    """The mean scores, and the lead of PFS over the best peer on the same folds."""
    means = folds.mean()
    leads = folds["PFS"] - folds[means.drop("PFS").idxmax()]
    # Folds share their training rows, which the quarter allows for (Nadeau and Bengio, 2003).
    error = leads.std() * np.sqrt(1 / len(leads) + 1 / 4)
    return {**means.to_dict(), "lead": leads.mean(), "standard error": error}


def run(quick):
    title = "Accuracy (R² for diabetes) of 10 neighbours on 2 components {}, cross-validated"
    names = BUNDLED[:4] if quick else BUNDLED + (PUBLIC if TABLES.is_dir() else [])
    rows = []
    for name in names:
        X, y = table(name)
        n_folds = 5 if quick else 15 if len(y) < 900 else 3
        for form, own in pd.DataFrame(scores(X, y, n_folds)).groupby("form"):
            folds = own.pivot(index="fold", columns="method", values="score")[own.method.unique()]
            rows.append({"table": title.format(form), "data": name, **compared(folds)})
    return sorted(rows, key=lambda row: row["table"])
