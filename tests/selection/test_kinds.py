"""Columns and targets whose meaning lies in their name or their type."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from tests.selection.calls import fates, select


@pytest.mark.parametrize(
    ("name", "fate"), [("CustomerID", "identifier"), ("rows_read", "identifier")]
)
def test_an_id_with_skipped_numbers_does_not_give_away_a_sorted_target(rng, name, fate):
    numbers = np.sort(rng.choice(2000, 400, replace=False))
    X = pd.DataFrame({name: numbers, "noise": rng.normal(size=400)})
    assert fates(select(X, np.arange(400) < 150))[name] == fate


def test_an_ordered_categorical_target_counts_as_its_ranks_do(rng):
    X, grades = rng.normal(size=(600, 8)), rng.permutation(list("ABCDEFGHIJKL")).tolist()
    ranks = pd.qcut(X[:, :3].sum(axis=1) + rng.normal(size=600), 12, labels=False)
    named = pd.Series(pd.Categorical.from_codes(ranks, grades, ordered=True))
    for y in (named, pl.Series(named.tolist(), dtype=pl.Enum(grades))):
        assert select(X, y).path == select(X, ranks).path


def test_periods_are_dates(rng):
    days = pd.period_range("2020-01-01", periods=500)
    X = pd.DataFrame({"day": days, "noise": rng.normal(size=500)})
    assert select(X, days.day_of_week >= 5).columns == ("day",)


def test_a_target_of_many_whole_numbers_is_classes_only_if_neighbours_differ(rng):
    X, y = rng.normal(size=(400, 4)), rng.integers(0, 40, 400)
    assert select(X + 3 * rng.normal(size=(40, 4))[y], y).tasks == ("classification",)
    assert select(X + y[:, None], y).tasks == ("regression",)
