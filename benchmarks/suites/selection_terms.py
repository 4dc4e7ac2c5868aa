"""Problems with costs, censoring or weak slopes whose right answer is known."""

import numpy as np
import pandas as pd


def priced(rng, n):
    """X, y, the costs, and the cheapest set that predicts as well as all the columns.

    Two cheap parts add up to a dear total, one column has a cheap near copy, and one dear column
    has only a rough proxy, which will not do.
    """
    X = pd.DataFrame(rng.normal(size=(n, 14))).add_prefix("x")
    X["total"] = X.x0 + X.x1
    X["copy"], X["proxy"] = X.x2 + rng.normal(0, 0.03, n), X.x3 + rng.normal(size=n)
    costs = dict(zip(X, rng.uniform(1, 3, X.shape[1]).round(1).tolist(), strict=True))
    costs |= {name: round(rng.uniform(8, 30), 1) for name in ("total", "x2", "x3")}
    y = X.total + 1.5 * np.tanh(2 * X.x2) + X.x3 + rng.normal(size=n)
    return X, y, costs, {"x0", "x1", "copy", "x3"}


LOG_HAZARDS = {
    "linear": lambda X: X[:, :3] @ [0.8, -0.6, 0.5],
    "curved": lambda X: 0.8 * X[:, 0] + 1.2 * np.abs(X[:, 1]) + 0.8 * np.sin(2 * X[:, 2]),
    "interaction": lambda X: 0.8 * X[:, 0] + 0.8 * np.sign(X[:, 1] * X[:, 2]),
}


def censored(kind, seed, n=1000):
    """X of 50 columns, of which the first three set the hazard, and y with 60% censored."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 50))
    lives, follow_ups = rng.exponential(np.exp(-LOG_HAZARDS[kind](X))), rng.exponential(size=n)
    follow_ups *= np.quantile(lives / follow_ups, 0.4)
    return X, np.rec.fromarrays(
        [lives <= follow_ups, np.minimum(lives, follow_ups)], names="event,time"
    )


def regression(rng, n_rows, n_columns, n_informative):
    """Slopes that fade, and explain two thirds of the variance."""
    X, slopes = rng.normal(size=(n_rows, n_columns)), 1 / np.arange(1, n_informative + 1) ** 0.7
    signal = X[:, :n_informative] @ slopes / np.linalg.norm(slopes)
    return X, signal + rng.normal(0, 0.5**0.5, n_rows)
