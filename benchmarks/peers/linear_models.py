"""Tuned linear models on standardised columns. Each maps (X, y, new rows) to predictions.

scikit-learn's PLS and LDA take minutes on the widest tables, so those are written out here.
"""

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import KFold
from sklearn.preprocessing import StandardScaler


def scaled(X, new):
    scaler = StandardScaler().fit(X)
    return scaler.transform(X), scaler.transform(new)


def ridge(X, y, new):
    X, new = scaled(X, new)
    return RidgeCV(np.logspace(-8, 6, 43), gcv_mode="svd").fit(X, y).predict(new)


def pls_path(X, Y, new):
    """The predictions of 1 to 20 components, by the kernel algorithm (Dayal and MacGregor)."""
    (X, new), spread = scaled(X, new), Y.std(axis=0) + 1e-12
    cross, found, steps = X.T @ ((Y - Y.mean(axis=0)) / spread), [], []
    for _ in range(min(20, X.shape[1])):
        weights = cross @ np.linalg.eigh(cross.T @ cross)[1][:, -1]
        rotation = weights - sum((loading @ weights) * earlier for earlier, loading in found)
        rotation /= np.linalg.norm(X @ rotation)
        loading, slopes = X.T @ (X @ rotation), cross.T @ rotation
        cross = cross - np.outer(loading, slopes)
        found.append((rotation, loading))
        steps.append(np.outer(new @ rotation, slopes))
    return np.cumsum(steps, axis=0) * spread + Y.mean(axis=0)


def tuned_pls(X, Y, new, loss):
    folds = KFold(5, shuffle=True, random_state=1).split(X)
    losses = sum(loss(pls_path(X[train], Y[train], X[test]), Y[test]) for train, test in folds)
    return pls_path(X, Y, new)[losses.argmin()]


def pls(X, y, new):
    return tuned_pls(X, y[:, None], new, lambda P, Y: ((P - Y) ** 2).sum(axis=(1, 2)))[:, 0]


def pls_da(X, y, new):
    def mistakes(P, Y):
        return (P.argmax(axis=2) != Y.argmax(axis=1)).sum(axis=1)

    return tuned_pls(X, np.eye(y.max() + 1)[y], new, mistakes).argmax(axis=1)


def shrunk_lda(X, y, new):
    """With Ledoit and Wolf's shrinkage; past 1,100 columns, through the rows' products."""
    X, new = scaled(X, new)
    if X.shape[1] <= 1100:
        return LinearDiscriminantAnalysis("lsqr", "auto").fit(X, y).predict(new)
    classes, y = np.unique(y, return_inverse=True)
    means = np.array([X[y == code].mean(axis=0) for code in range(len(classes))])
    within, (n, d) = X - means[y], X.shape
    gram = within @ within.T / n
    level, size = gram.trace() / d, (gram**2).sum()
    share = min(1, ((gram.diagonal() ** 2).sum() - size / n) / (size - d * level**2))
    penalised = gram + share * level / (1 - share + 1e-9) * np.eye(n)
    slopes = means.T - within.T @ np.linalg.solve(penalised, within @ means.T / n)
    slopes /= share * level
    logits = new @ slopes - (means * slopes.T).sum(axis=1) / 2 + np.log(np.bincount(y))
    return classes[logits.argmax(axis=1)]
