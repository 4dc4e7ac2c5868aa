"""Rows that depend on their neighbours."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from sklearn.model_selection import TimeSeriesSplit

from benchmarks.suites.series import SERIES, draw_series, panel_by_city, random_walks
from tests.selection.calls import fates, select


@pytest.mark.parametrize("kind", SERIES)
def test_unrelated_series_give_no_columns_and_a_real_link_is_found(kind):
    X, other = draw_series(kind, 0)
    unrelated = select(X, other)
    assert unrelated.columns == ()
    assert "whole stretches" in str(unrelated)
    assert select(X, X[:, 3] + other).columns == (3,)


def test_a_table_sorted_by_its_target_works_as_a_shuffled_one(slopes):
    X, y = slopes
    result = select(X[y.argsort()], np.sort(y))
    assert (result.columns, result.notes) == ((0, 1), ())


def test_a_drifting_baseline_does_not_hide_the_contrast_that_carries_the_signal(rng):
    baseline, y = 30 * random_walks(rng, 600, 1), random_walks(rng, 600, 1)[:, 0]
    X = baseline + np.column_stack([y, np.zeros(600)]) / 10 + rng.normal(0, 0.01, (600, 2))
    assert select(X, y).columns == (0, 1)


def test_a_panel_is_tested_on_later_months(rng):
    months, cities = np.arange(600) % 30, np.arange(600) // 30
    X = pd.DataFrame({"month": months, "price": rng.normal(size=600)})
    y = 3 * rng.normal(size=30)[months] + X.price  # no earlier month foretells a month's shock
    for groups in (None, cities):
        result = select(X, y, groups=groups, time="month")
        assert result.score < 0.4
        assert "price" in result.columns
    assert "'month' starts over" in str(select(X, y, cv=TimeSeriesSplit()))


def test_unrelated_panels_give_no_columns_on_later_months():
    assert select(*draw_series(panel_by_city, 1), time=np.arange(600) % 30).columns == ()


@pytest.mark.parametrize("seed", range(2))
def test_a_slow_driver_and_the_targets_own_lag_are_no_chance_drift(seed):
    rng = np.random.default_rng(seed)
    price, *others = 0.25 * random_walks(rng, 701, 4).T
    sales = price + lfilter([1], [1, -0.7], rng.normal(size=701))
    X = np.column_stack([price[1:], sales[:-1], *(each[1:] for each in others)])
    assert list(fates(select(X, sales[1:], time=np.arange(700))).values()).index("drifting") == 2


def test_the_date_does_not_pass_for_a_signal_in_a_random_walk():
    X = pd.DataFrame({"date": pd.date_range("2020", periods=600)})
    walks = random_walks(np.random.default_rng(0), 600, 4).T
    assert sum(len(select(X, walk, time="date").columns) for walk in walks) <= 1
