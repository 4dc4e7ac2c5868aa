"""The user's constraints, and options that cannot be used."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold
from sklearn.neighbors import KNeighborsRegressor

from benchmarks.suites.selection_terms import priced
from fewest.core.errors import InputError
from tests.selection.calls import fates, select


def test_an_excluded_column_gives_way_to_its_copy(slopes):
    X, y = slopes
    result = select(np.column_stack([X, X[:, 0]]), y, exclude=[0])
    assert (result.columns, fates(result)[0]) == ((1, 8), "excluded")


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.sweep
def test_costs_find_the_cheapest_set_that_suffices(seed):
    X, y, costs, cheapest = priced(np.random.default_rng(seed), 1000)
    result = select(X, y, costs=costs)
    assert set(result.columns) == cheapest
    assert result.cost == sum(costs[name] for name in cheapest)
    assert [step.cost for step in result.path] == sorted(step.cost for step in result.path)


def test_the_sets_below_the_answer_heed_the_costs_too(rng):
    X = rng.normal(size=(400, 4))
    result = select(X, X[:, :3] @ [1.3, 1, 1] + 0.5 * rng.normal(size=400), costs=[30, 1, 2, 1])
    assert result.columns == (0, 1, 2)
    assert result.at_size(2).cost == 3
    assert [each.cost for each in result.fates] == [30, 1, 2, 1]


def test_a_group_costs_the_sum_of_its_columns(slopes):
    X, y = slopes
    X = np.column_stack([X, X[:, 0] - X[:, 2]])
    assert select(X, y, costs={0: 5, 2: 1, 8: 1}, feature_groups=[[2, 8]]).columns == (1, 2, 8)
    assert select(X, y, costs={0: 5, 2: 4, 8: 4}, feature_groups=[[2, 8]]).columns == (0, 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tolerance": -1}, "tolerance"),
        ({"tolerance": "tight"}, "tolerance"),
        ({"size": 9}, "only 8"),
        ({"size": 2, "max_size": 3}, "only one"),
        ({"costs": {0: -1}}, "cost of 0"),
        ({"estimator": "forest"}, "'linear'"),
        ({"task": "survival"}, "two columns"),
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
        ({"groups": "store"}, "groups is the name"),
        ({"scoring": r2_score}, "make_scorer"),
        ({"groups": [1, 2]}, "groups"),
        ({"groups": np.zeros(1000)}, "at least two"),
        ({"task": "classification"}, "1,000 classes"),
    ],
)
def test_bad_options_are_named(slopes, options, message):
    with pytest.raises(InputError, match=message):
        select(*slopes, **options)
