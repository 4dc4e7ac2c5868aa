"""How columns of every kind are read."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from fewest.selection import features
from tests.selection.calls import fates, select


def test_an_identifier_counts_only_by_its_missing_values(rng):
    y = np.arange(500) < 200
    X = pd.DataFrame({"row": np.arange(500), "noise": rng.normal(size=500)})
    assert fates(select(X, y))["row"] == "identifier"
    X["ticket"] = [f"T{row}" if y[row] else None for row in range(500)]
    assert select(X, y).columns == ("ticket",)


@pytest.mark.parametrize("values", [np.arange(20, 120), [f"C{n}" for n in range(100)]])
def test_identifiers_are_named_in_the_notes(rng, values):
    result = select(pd.DataFrame({"temp": values, "z": rng.normal(size=100)}), np.arange(100.0))
    assert any("identifiers: temp." in note for note in result.notes)


def test_a_kept_column_is_never_an_identifier(rng):
    X = pd.DataFrame({"day": np.arange(300), "z": rng.normal(size=300)})
    result = select(X, 2.0 * X.day, keep=["day"])
    assert result.columns == ("day",)
    assert result.score > 0.99


def test_a_table_too_wide_to_hold_is_screened_in_blocks(rng, monkeypatch):
    monkeypatch.setattr(features, "MAX_CELLS", 40_000)
    X = sparse.random_array((1000, 300), density=0.1, rng=rng).tocsr()
    result = select(X, X[:, [7, 250]].sum(axis=1) + 0.1 * rng.normal(size=1000))
    assert (result.columns, result.orders_in_full) == ((7, 250), (1,))


@pytest.mark.parametrize(
    ("X", "y"),
    [
        (np.ones((50, 2)), np.arange(50) % 2),
        (np.full((50, 2), np.nan), np.arange(50.0)),
        (np.eye(50), np.zeros(50)),
        (np.eye(50), np.full(50, 0.5)),
        (np.eye(50), np.arange(50) == 0),
        (np.eye(2), ["a", "b"]),
    ],
)
@pytest.mark.filterwarnings("error")
def test_degenerate_tables_give_no_columns(X, y):
    result = select(X, y)
    assert result.columns == ()
    json.dumps(result.to_dict(), allow_nan=False)


@pytest.mark.parametrize("scale", [1e-200, 1e200])
@pytest.mark.filterwarnings("error")
def test_magnitudes_do_not_matter(slopes, scale):
    X, y = slopes
    assert select(X * scale, y * scale, np.full(1000, scale)).columns == (0, 1)


@pytest.mark.parametrize(("name", "first"), [("year", 1900), ("temp", 20), ("PassengerId", 892)])
@pytest.mark.parametrize("is_sorted_by_target", [False, True])
def test_consecutive_numbers_are_set_aside_under_any_name(rng, name, first, is_sorted_by_target):
    X = pd.DataFrame({name: first + np.arange(120), "z": rng.normal(size=120)})
    y = np.arange(120) + rng.normal(0, 20, 120)
    assert fates(select(X, np.sort(y) if is_sorted_by_target else y))[name] == "identifier"


@pytest.mark.parametrize(
    ("cycle", "effect"),
    [
        ("time of week", lambda when: when.day_of_week >= 5),
        ("time of day", lambda when: (when.hour > 8) & (when.hour < 18)),
        ("day of month", lambda when: when.day > 25),
        ("time of year", lambda when: when.month == 12),
    ],
)
@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
def test_a_date_that_matters_by_the_calendar_is_one_column(rng, cycle, effect, zone):
    when = pd.to_datetime(rng.integers(0, 10**9, 1000), unit="s").tz_localize(zone)
    X = pd.DataFrame({"when": when, "other": rng.permutation(when), "z": rng.normal(size=1000)})
    result = select(X, 2 * effect(when) + X.z + 0.5 * rng.normal(size=1000))
    assert result.columns == ("when", "z")
    assert (result.chosen.size, result.orders_in_full[:2]) == (2, (1, 2))
    assert any(f"{cycle} of 'when'" in note for note in result.notes)


@pytest.mark.parametrize("dtype", [np.int64, "datetime64[ns]"])
def test_long_integers_keep_their_differences(rng, dtype):
    offsets = rng.integers(0, 8, 300)
    X = pd.DataFrame({"long": (2**62 + offsets).astype(dtype), "z": rng.normal(size=300)})
    assert select(X, offsets + rng.normal(size=300)).columns == ("long",)


@pytest.mark.parametrize("weekend", [0, 1])
def test_a_cycle_that_only_echoes_another_is_not_named(rng, weekend):
    times = pd.date_range("2015", periods=2000, freq="h")
    y = np.sin(times.hour * np.pi / 12) + weekend * (times.day_of_week > 4)
    result = select(pd.DataFrame({"time": times}), y.to_numpy() + 0.5 * rng.normal(size=2000))
    notes = " ".join(result.notes)
    assert "time of day" in notes
    assert ("time of week" in notes) == bool(weekend)


def test_infinite_values_are_the_extremes(rng):
    X = rng.normal(size=(300, 3))
    y = X[:, 1] > 0
    X[np.abs(X[:, 1]) > 2, 1] *= np.inf
    assert select(X, y).columns == (1,)
