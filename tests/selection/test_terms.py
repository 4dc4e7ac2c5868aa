"""Selecting by the user's own metric and model."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from sklearn import metrics
from sklearn.compose import make_column_transformer
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from fewest.core.wording import figure
from tests.selection.calls import fates, select


@pytest.fixture
def table(rng):
    X = pd.DataFrame(rng.normal(size=(400, 4)), columns=list("abcd"))
    return X, (X.b + X.d + 0.5 * rng.normal(size=400)).to_numpy()


@pytest.mark.parametrize(
    ("scoring", "model"),
    [
        *((name, LogisticRegression()) for name in ("roc_auc", "average_precision")),
        *((name, LogisticRegression()) for name in ("neg_log_loss", "balanced_accuracy")),
        *((f"neg_{name}_error", Ridge()) for name in ("root_mean_squared", "mean_absolute")),
    ],
)
def test_built_in_models_score_as_cross_val_score_does(table, scoring, model):
    X, y = table
    y = 50 + 10 * y if isinstance(model, Ridge) else np.where(y > 0, "up", "down")
    result = select(X, y, scoring=scoring)
    if scoring == "average_precision":
        y = y == pd.Series(y).value_counts().idxmin()
    expected = cross_val_score(model, X[["b", "d"]], y, scoring=scoring).mean()
    assert (result.columns, result.metric) == (("b", "d"), scoring)
    assert result.score == pytest.approx(expected, rel=0.06)
    assert f": {figure(abs(result.score))} (" in str(result)
    assert "_" not in str(result)


def test_a_metric_for_numbers_takes_counts_as_numbers(table, rng):
    X, y = table
    result = select(X, rng.poisson(np.exp(y / 2)), scoring="neg_mean_poisson_deviance")
    assert (result.columns, result.tasks) == (("b", "d"), ("regression",))


def test_a_metric_does_not_cost_a_small_table_its_signal(table):
    X = table[0][:40]
    assert select(X, X.b > 0, scoring="roc_auc").columns == ("b",)


def test_familiar_figures_stand_beside_the_default_score(table):
    X, y = table
    assert select(X, 10 * y).held_out.rmse == pytest.approx(5, rel=0.1)
    expected = metrics.roc_auc_score(y > 0, X.b + X.d)
    assert select(X, y > 0).held_out.auc == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(
    ("estimator", "columns"), [("linear", (0,)), (Ridge(), (0,)), (KNeighborsRegressor(), (0, 1))]
)
def test_columns_are_chosen_for_the_model(rng, estimator, columns):
    X = rng.normal(size=(500, 5))
    y = X[:, 0] + 3 * np.cos(2 * X[:, 1]) + 0.3 * rng.normal(size=500)
    assert select(X, y, estimator=estimator).columns == columns


def test_a_search_keeps_its_own_metric_even_for_no_columns(table):
    X, y = table
    search = GridSearchCV(LogisticRegression(), {"C": [1]}, scoring="neg_log_loss", cv=2)
    result = select(X, y > 0, estimator=search, cv=3)
    assert result.columns == ("b", "d")
    assert result.empty_score == pytest.approx(-np.log(2), abs=0.01)


@pytest.mark.parametrize(
    "terms", [{"estimator": LogisticRegression()}, {"scoring": "recall"}, {"scoring": "accuracy"}]
)
def test_a_metric_that_is_blind_to_a_rare_class_is_blamed(rng, terms):
    X = rng.normal(size=(2000, 4))
    result = select(X, rng.random(2000) < 0.047 * np.exp(0.7 * X[:, 1].clip(-2, 1.5)), **terms)
    assert result.columns == (1,)
    assert "no columns clearly beat none" in str(result)


def correlation(estimator, X, y):
    return np.corrcoef(estimator.predict(X), y)[0, 1]


@pytest.mark.parametrize(
    "terms",
    [
        {"estimator": PLSRegression()},
        {
            "estimator": make_pipeline(
                make_column_transformer((StandardScaler(), [*"abcd"])), Ridge()
            )
        },
        {"estimator": Ridge(), "scoring": correlation},
        {"scoring": correlation},
    ],
)
def test_small_and_empty_sets_raise_no_error(table, terms):
    assert select(*table, **terms).columns == ("b", "d")


@pytest.mark.parametrize("estimator", [None, LinearSVC()])
def test_a_scorer_may_ask_for_the_decision_function(table, estimator):
    X, y = table
    scorer = metrics.make_scorer(metrics.roc_auc_score, response_method="decision_function")
    assert select(X, y > 0, estimator=estimator, scoring=scorer).columns == ("b", "d")


@pytest.mark.parametrize(
    "terms",
    [
        {"estimator": make_pipeline(StandardScaler(), Ridge())},
        {"estimator": GridSearchCV(Ridge(), {"alpha": [1]}, cv=2), "cv": 2},
        {"estimator": Ridge(), "scoring": correlation},
    ],
)
def test_weights_reach_pipelines_searches_and_plain_scorers(table, terms):
    X, is_heavy = table[0], np.arange(400) % 2 == 0
    result = select(X, np.where(is_heavy, X.a, X.b), np.where(is_heavy, 1, 1e-4), **terms)
    assert result.columns == ("a",)
    assert result.score > 0.99


@pytest.mark.parametrize("estimator", [None, LogisticRegression()])
def test_log_loss_copes_with_a_class_of_two_rows(table, estimator):
    X, y = table
    labels = np.where(np.arange(400) < 2, "rare", np.where(y > 0, "up", "down"))
    result = select(pl.from_pandas(X), labels, estimator=estimator, scoring="neg_log_loss")
    assert result.columns == ("b", "d")


def test_text_that_the_estimator_cannot_take_is_left_out(table, rng):
    X, y = table
    result = select(
        X.assign(city=rng.choice(["Lima", "Oslo"], 400)), y, estimator=Ridge(), holdout=True
    )
    assert (result.columns, fates(result)["city"]) == (("b", "d"), "excluded")
    assert "No score includes the 1 column" in result.headline
    assert "cannot take city" in str(result)


def test_threads_inherit_scikit_learns_settings(table):
    by_name = make_column_transformer(("passthrough", [*"abcd"]))
    model = make_pipeline(StandardScaler(), by_name, Ridge())
    with sklearn.config_context(transform_output="pandas"):
        assert select(*table, estimator=model, cv=2, n_jobs=2).columns == ("b", "d")
