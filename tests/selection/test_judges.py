import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.tree import DecisionTreeRegressor

from fewest.data.target import Target
from fewest.selection.judges import boosting, linear, neighbours, trees
from fewest.selection.sample.trial import Outcome
from tests.naive import selection as naive
from tests.selection.columns import binned

TRAIN, TEST = SPLIT = np.arange(900), np.arange(900, 1200)
WEIGHTS = np.random.default_rng(0).uniform(0.5, 1.5, 1200).astype(np.float32)


def classes(labels):
    return Outcome.of(Target(labels.astype(np.int64), tuple(np.unique(labels))))


def leaves_of_one_tree(columns, y, least_hessian):
    pace = boosting._NUMBERS._replace(ridge=0.0, least_gain=0.0, least_hessian=least_hessian)
    grower = boosting._grower(columns, SPLIT, pace)
    grower.gains[:] = 1  # no column is favoured
    grower.stats[:, 0], grower.stats[:, 1] = 1, y[TRAIN]
    trees.grow_tree(grower, float(y.var()))
    return grower.leaves


@pytest.mark.parametrize("seed", range(3))
def test_a_tree_parts_the_rows_as_scikit_learns_does(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(0, 6, (1200, 4)), rng.normal(size=1200)
    reference = DecisionTreeRegressor(min_samples_leaf=40, max_depth=trees.MAX_DEPTH)
    expected = reference.fit(X[TRAIN], y[TRAIN]).apply(X)
    leaves = leaves_of_one_tree(binned(X), y, 40.0)
    assert len(set(zip(leaves, expected, strict=True))) == len(set(leaves)) == len(set(expected))


@pytest.mark.parametrize("kind", ["categories", "gaps high", "gaps low"])
def test_one_split_gathers_like_categories_and_places_the_gaps(kind):
    x = np.random.default_rng(0).integers(0, 8, 1200).astype(float)
    y = np.isin(x, [0, 3, 4, 6]) if kind == "categories" else x > 3
    x[x == {"categories": -1, "gaps high": 6, "gaps low": 1}[kind]] = np.nan
    leaves = leaves_of_one_tree(binned(x[:, None], kind != "categories"), y * 1.0, 350.0)
    assert len(set(zip(leaves, y, strict=True))) == 2


@pytest.mark.parametrize("n_classes", [2, 6])
def test_boosting_is_about_as_accurate_as_scikit_learns(n_classes):
    X = np.random.default_rng(0).random((1200, 4))
    y = (n_classes * X[:, 0] + 2 * X[:, 1] * X[:, 2]).astype(int) % n_classes
    shares = boosting.Boosting(binned(X)).forecast(classes(y), WEIGHTS, SPLIT).by_setting[-1]
    guesses = shares[0] > 0.5 if n_classes == 2 else shares.argmax(axis=0)
    reference = HistGradientBoostingClassifier(max_iter=30).fit(X[TRAIN], y[TRAIN])
    assert np.mean(guesses == y[TEST]) > reference.score(X[TEST], y[TEST]) - 0.04


@pytest.mark.parametrize(
    "edges", [None, [0], [4], [-1, 1]], ids=["numbers", "two", "rare", "three"]
)
def test_the_linear_judge_is_ridge_or_logistic_regression(edges):
    rng = np.random.default_rng(0)
    columns = binned(rng.normal(size=(1200, 3)))
    X = columns.values.T.astype(float)
    y = X @ [1, -1, 1] + rng.normal(size=1200)
    if edges is None:
        outcome = Outcome.of(Target(y))
        reference = Ridge(0.05).fit(X[TRAIN], outcome.values[0, TRAIN], WEIGHTS[TRAIN])
        expected = reference.predict(X[TEST])[None]
    else:
        outcome, y = classes(np.digitize(y, edges)), np.digitize(y, edges)
        reference = LogisticRegression(C=20, tol=1e-8).fit(X[TRAIN], y[TRAIN], WEIGHTS[TRAIN])
        expected = reference.predict_proba(X[TEST]).T[-len(outcome.values) :]
    forecast = linear.linear(columns, outcome).forecast(outcome, WEIGHTS, SPLIT)
    np.testing.assert_allclose(forecast.by_setting[-1], expected, atol=0.02)


@pytest.mark.parametrize(("n_known", "n_dimensions"), [(5, 1), (60, 3), (700, 9)])
def test_the_nearest_rows_come_in_order(n_known, n_dimensions):
    points = np.random.default_rng(0).normal(size=(n_known + 20, n_dimensions)).astype(np.float32)
    known, queries = points[:n_known], points[n_known:]
    found = neighbours.find_nearest(known.T, queries.T, 7)
    assert found.tolist() == [naive.nearest(known, query, 7) for query in queries]


def test_among_equal_rows_none_is_counted_twice():
    known = np.random.default_rng(0).integers(0, 3, (1, 500)).astype(np.float32)
    (found,) = neighbours.find_nearest(known, np.ones((1, 1), np.float32), 20)
    assert len(set(found)) == 20
    assert (known[0, found] == 1).all()


def test_a_column_that_others_span_changes_no_distance():
    X = np.random.default_rng(0).normal(size=(200, 3))
    plain, wider = (
        neighbours.neighbours(binned(table), None).points
        for table in (X, np.column_stack([X, X @ [1, 2, 3]]))
    )
    np.testing.assert_allclose(wider.T @ wider, plain.T @ plain, atol=0.05)
