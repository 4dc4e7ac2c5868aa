"""Other selectors. Each takes numbers with no gaps, and returns the chosen names.

mRMR and ReliefF cannot choose a size, so they are told the true one.
"""

from importlib import import_module
from importlib.util import find_spec

import pandas as pd
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.feature_selection import RFECV

# Loaded here, so that no peer is timed for its imports.
for package in filter(find_spec, ("boruta", "feature_engine", "mrmr", "skrebate")):
    import_module("feature_engine.selection" if package == "feature_engine" else package)


def as_numbers(X):
    """What a user has to do first: code the text, count the dates and fill the gaps."""

    def convert(column):
        if column.dtype.kind == "M":
            return (column - column.min()).dt.days
        return column if column.dtype.kind in "biuf" else column.factorize(sort=True)[0]

    numbers = pd.DataFrame({name: convert(X[name]) for name in X}, index=X.index).astype(float)
    return numbers.fillna(numbers.min() - 1)


def is_regression(y):
    return y.dtype.kind == "f"


def forest(y):
    kind = RandomForestRegressor if is_regression(y) else RandomForestClassifier
    return kind(n_estimators=100, max_depth=5, random_state=0)


def boruta(X, y, size=None):
    from boruta import BorutaPy

    selector = BorutaPy(forest(y), n_estimators=100, max_iter=30, random_state=0)
    return list(X.columns[selector.fit(X.to_numpy(), y).support_])


def rfecv(X, y, size):
    return list(RFECV(forest(y), step=0.05, cv=3).fit(X, y).get_feature_names_out())


def feature_addition(X, y, size):
    from feature_engine.selection import RecursiveFeatureAddition

    selector = RecursiveFeatureAddition(forest(y), scoring="r2" if is_regression(y) else "roc_auc")
    return list(selector.fit_transform(X, pd.Series(y)).columns)


def mrmr(X, y, size):
    from mrmr import mrmr_classif, mrmr_regression

    rank = mrmr_regression if is_regression(y) else mrmr_classif
    return rank(X, pd.Series(y), K=max(1, size), n_jobs=1, show_progress=False)


def relieff(X, y, size):
    from skrebate import ReliefF

    ranked = ReliefF(n_neighbors=10).fit(X.to_numpy(), y).top_features_
    return list(X.columns[ranked[: max(1, size)]])
