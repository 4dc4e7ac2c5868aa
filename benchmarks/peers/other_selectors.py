"""Rankings that users reach for. Each takes standardised numbers, and gives the best first."""

import warnings

import numpy as np
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import enet_path

from benchmarks.suites.real import as_matrix


def forest_importance(A, y, task):
    kind = RandomForestRegressor if task == "regression" else RandomForestClassifier
    forest = kind(
        100,
        max_features=0.33 if task == "regression" and A.shape[1] < 500 else "sqrt",
        random_state=0,
    )
    return np.argsort(-forest.fit(A, y).feature_importances_, kind="stable")


def order_of_entry(A, y, task, l1_ratio):
    """Along the path of the elastic net. Classes share their columns."""
    Y = as_matrix(y, task)
    Y = (Y - Y.mean(axis=0)) / Y.std(axis=0).max()
    with warnings.catch_warnings(action="ignore"):
        path = enet_path(A, Y.squeeze(), l1_ratio=l1_ratio, eps=0.02, alphas=40, tol=1e-3)[1]
    sizes = np.abs(path).reshape(-1, A.shape[1], path.shape[-1]).sum(axis=0)
    return np.lexsort((-sizes[:, -1], -(sizes > 0).sum(axis=1)))


def elastic_net(A, y, task):
    return order_of_entry(A, y, task, 0.5)


def lasso(A, y, task):
    return order_of_entry(A, y, task, 1.0)
