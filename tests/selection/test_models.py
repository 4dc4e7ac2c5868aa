import numpy as np
import pytest
from numba import njit
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.tree import DecisionTreeRegressor

from fewest.core.run import Run
from fewest.selection.models import boosting, linear, local, trees
from fewest.selection.models.blend import cross_validate
from fewest.selection.problem import Outcome
from tests.naive import selection as naive
from tests.selection.columns import binned, problem_of

TRAIN, TEST = SPLIT = np.arange(900), np.arange(900, 1200)
WEIGHTS = np.random.default_rng(0).uniform(0.5, 1.5, 1200).astype(np.float32)


def least_squares(X, y, split=SPLIT):
    """The fold, its centred target, and the standardised X and y."""
    columns, outcome = binned(X), Outcome.of_numbers(y)
    fold = linear.LeastSquares.of(
        problem_of(columns, outcome, split, WEIGHTS), np.arange(len(columns)), split
    )
    centred = outcome.values[:, split[0]] - outcome.mean(WEIGHTS, split[0])
    return fold, centred, columns.values.T.astype(float), outcome.values[0].astype(float)


def leaves_of_one_tree(columns, y, least_hessian):
    pace = boosting._NUMBERS._replace(ridge=0.0, least_gain=0.0, least_hessian=least_hessian)
    problem, features = problem_of(columns, None, SPLIT, WEIGHTS), np.arange(len(columns))
    grower = boosting._grower(problem, features, SPLIT, pace, len(columns))
    grower.drawn[:] = features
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


@pytest.mark.parametrize("kind", ["categories", "missing high", "missing low"])
def test_one_split_gathers_like_categories_and_places_the_missing(kind):
    x = np.random.default_rng(0).integers(0, 8, 1200).astype(float)
    y = np.isin(x, [0, 3, 4, 6]) if kind == "categories" else x > 3
    x[x == {"categories": -1, "missing high": 6, "missing low": 1}[kind]] = np.nan
    leaves = leaves_of_one_tree(binned(x[:, None], kind != "categories"), y * 1.0, 350.0)
    assert len(set(zip(leaves, y, strict=True))) == 2


@pytest.mark.parametrize("n_classes", [2, 6])
def test_boosting_is_about_as_accurate_as_scikit_learns(n_classes):
    X = np.random.default_rng(0).random((1200, 4))
    y = (n_classes * X[:, 0] + 2 * X[:, 1] * X[:, 2]).astype(int) % n_classes
    problem = problem_of(binned(X), Outcome.of_classes(y), SPLIT, WEIGHTS)
    shares = cross_validate(problem, [np.arange(4)], [{"trees": None}], Run())[0][0].predictions
    guesses = shares[0] > 0.5 if n_classes == 2 else shares.argmax(axis=0)
    reference = HistGradientBoostingClassifier(max_iter=30).fit(X[TRAIN], y[TRAIN])
    assert np.mean(guesses == y[TEST]) > reference.score(X[TEST], y[TEST]) - 0.04


def test_the_vector_addition_equals_its_plain_twin():
    add_cell, stats = trees.add_cell, np.random.default_rng(0).normal(size=(3, trees.CHANNELS))
    compiled = njit(lambda histogram, place, stats, row: add_cell(histogram, place, stats, row))
    found, expected = np.zeros((2, 5 * trees.CHANNELS))
    for place, row in np.ndindex(5, 3):
        compiled(found, place, stats * (place + 1), row)
        trees.plain_add_cell(expected, place, stats * (place + 1), row)
    np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize(("n_train", "n_columns"), [(900, 5), (40, 100), (900, 300)])
def test_ridge_is_scikit_learns_for_tall_wide_and_large_tables(n_train, n_columns):
    rng, train = np.random.default_rng(0), TRAIN[:n_train]
    X = rng.normal(size=(1200, n_columns))
    fold, centred, X, y = least_squares(X, X[:, 0] + rng.normal(size=1200), (train, TEST))
    expected = Ridge(n_columns).fit(X[train], y[train], WEIGHTS[train]).predict(X[TEST])
    found = fold.ridge(centred).predictions[linear._PENALTIES.tolist().index(1), 0]
    np.testing.assert_allclose(
        found + np.average(y[train], weights=WEIGHTS[train]), expected, atol=1e-3
    )


def test_a_columns_importance_is_the_rise_in_error_without_it():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1200, 4)) @ rng.normal(size=(4, 4))
    fold, centred, X, y = least_squares(X, X[:, 0] - X[:, 1] + rng.normal(size=1200))

    def error(inputs):
        model = LinearRegression().fit(inputs, y[TRAIN], WEIGHTS[TRAIN])
        return WEIGHTS[TRAIN] @ (model.predict(inputs) - y[TRAIN]) ** 2

    rises = [error(np.delete(X[TRAIN], column, axis=1)) - error(X[TRAIN]) for column in range(4)]
    np.testing.assert_allclose(fold.ridge(centred).importances[-1], rises, rtol=1e-2, atol=1e-3)


def test_stepwise_adds_the_column_that_most_lowers_the_error():
    rng, train = np.random.default_rng(0), TRAIN[:40]
    X = rng.normal(size=(1200, 30)) + rng.normal(size=(1200, 1))
    fold, centred, X, y = least_squares(X, X[:, :5].sum(axis=1), (train, TEST))
    entered, fit = (
        naive.forward_selection(X[train], y[train], WEIGHTS[train], 4),
        fold.stepwise(centred),
    )
    assert set(fit.importances[3].nonzero()[0]) == set(entered)
    expected = LinearRegression().fit(X[train][:, entered], centred[0], WEIGHTS[train])
    np.testing.assert_allclose(
        fit.predictions[3, 0], expected.predict(X[TEST][:, entered]), atol=1e-4
    )


@pytest.mark.parametrize("edges", [[0], [3], [-1, 1]], ids=["two", "rare", "three"])
def test_calibrated_ridge_is_close_to_logistic_regression(edges):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1200, 3))
    y = np.digitize(X @ [1, -1, 1] + rng.logistic(size=1200), edges)
    problem = problem_of(binned(X), Outcome.of_classes(y), SPLIT, WEIGHTS)
    shares = cross_validate(problem, [np.arange(3)], [{"ridge": None}], Run())[0][0].predictions
    expected = LogisticRegression().fit(X[TRAIN], y[TRAIN]).predict_proba(X[TEST]).T
    assert np.abs(shares - expected[-len(shares) :]).mean() < 0.07


@pytest.mark.parametrize("model", [local.radial, local.neighbours])
def test_a_column_that_others_span_changes_no_local_prediction(model):
    X = np.random.default_rng(0).normal(size=(1200, 3))
    y = np.sin(2 * X[:, 0]) * X[:, 1]
    plain, wider = (
        model(*least_squares(table, y)[:2]).predictions[-1, 0]
        for table in (X, np.column_stack([X, X @ [1, 2, 3]]))
    )
    assert np.corrcoef(plain, wider)[0, 1] > 0.98
    assert np.corrcoef(plain, y[TEST])[0, 1] > 0.8
