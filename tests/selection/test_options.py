"""The user's rules and judge."""

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold
from sklearn.neighbors import KNeighborsRegressor

from fewest.core.errors import InputError
from tests.selection.calls import fates, select


def test_an_excluded_column_gives_way_to_its_copy(slopes):
    X, y = slopes
    result = select(np.column_stack([X, X[:, 0]]), y, exclude=[0])
    assert (result.columns, fates(result)[0]) == ((1, 8), "excluded")


def test_the_users_judge_decides(rng):
    X = rng.normal(size=(500, 6))
    y = X[:, 0] + np.cos(2 * X[:, 1]) + 0.3 * rng.normal(size=500)
    assert select(X, y, estimator=Ridge()).columns == (0,)
    result = select(X, y, estimator=KNeighborsRegressor(), scoring="neg_mean_absolute_error")
    assert (result.columns, result.metric) == ((0, 1), "neg_mean_absolute_error")
    assert -0.5 < result.score < 0


@pytest.mark.parametrize("estimator", [None, LogisticRegression()])
def test_a_scoring_of_text_labels_with_weights(rng, estimator):
    X = pl.DataFrame(rng.normal(size=(200, 3)), list("abc"))
    y, weights = np.where(X["b"] > 0, "up", "down"), rng.random(200)
    result = select(X, y, weights, estimator=estimator, scoring="roc_auc", cv=2, holdout=True)
    assert result.columns == ("b",)
    assert result.held_out.score > 0.95


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tolerance": -1}, "tolerance"),
        ({"tolerance": "tight"}, "tolerance"),
        ({"max_size": 1.5}, "max_size"),
        ({"max_size": 1, "keep": [0, 1]}, "at least 2, since keep"),
        ({"scoring": "accuracy"}, "'accuracy'.*target of numbers"),
        ({"scoring": "roc_auc"}, "'roc_auc'.*target of numbers"),
        ({"scoring": "f1", "estimator": Ridge()}, "'f1'.*target of numbers"),
        ({"estimator": LogisticRegression()}, "classifier, LogisticRegression"),
        ({"cv": KFold(shuffle=True), "groups": np.arange(1000) // 4}, "one group"),
        ({"keep": [0], "exclude": [0]}, "both"),
        ({"feature_groups": [[0, 1], [1, 2]]}, "two feature groups"),
        ({"scoring": "acuracy"}, "did you mean 'accuracy'"),
        ({"estimator": Ridge}, "instance"),
        ({"estimator": KNeighborsRegressor(), "sample_weight": np.arange(1000)}, "sample_weight"),
        ({"groups": [1, 2]}, "groups"),
        ({"groups": np.zeros(1000)}, "at least two"),
        ({"task": "classification"}, "1,000 classes"),
    ],
)
def test_bad_options_are_named(slopes, options, message):
    with pytest.raises(InputError, match=message):
        select(*slopes, **options)
