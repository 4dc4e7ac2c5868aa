import numpy as np
import pandas as pd
import pytest

from benchmarks.suites.series import SERIES, draw_series, panel_by_city
from fewest.core.errors import InputError
from fewest.data.target import as_targets, labelled
from fewest.data.timeline import given_timeline, noticed_timeline


def noticed(X, y):
    given = labelled(X, y)
    return noticed_timeline(given.table, range(X.shape[1]), as_targets(given.y)[0])


def in_time(X, y, time):
    given = labelled(X, y)
    return given_timeline(given, as_targets(given.y)[0], time, None)


@pytest.mark.parametrize("kind", SERIES)
def test_only_the_series_that_moves_the_target_is_linked(kind):
    found = []
    for X, other in (draw_series(kind, seed) for seed in range(5)):
        y = X[:, 3] + other
        found.append(noticed(X, y).drifters(X.T, y[None])[0].tolist())
    assert found.count([3]) >= 4


@pytest.mark.parametrize("key", ["nothing", "target", "class", "column"])
def test_sorting_does_not_make_rows_dependent(key):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(500, 4))
    y = X[:, 0] + X[:, 1] ** 2 + 0.1 * rng.normal(size=500)
    y = y > 1 if key == "class" else y
    order = np.argsort({"nothing": rng.random(500), "column": X[:, 0]}.get(key, y))
    assert noticed(X[order], y[order]) is None


def test_a_panel_sorted_by_city_is_tested_on_later_months():
    X, y = draw_series(panel_by_city, 0)
    months = np.arange(600) % 30
    for time in ("month", months, [f"2020-{month:02}" for month in months]):
        splits = in_time(pd.DataFrame({"x": X[:, 0], "month": months}), y, time).splits(3)
        assert len(splits) == 3
        assert all(months[train].max() < months[test].min() for train, test in splits)


@pytest.mark.parametrize(
    ("time", "message"),
    [
        ("when", "names 'when'"),
        ([1, 2], "each of the 4 rows"),
        ([1, 2, None, 4], "missing"),
        (["Jan", "Feb", "Mar", "Apr"], "convert it"),
        ([7, 7, 7, 7], "no later rows"),
    ],
)
def test_a_time_that_orders_nothing_is_refused(time, message):
    with pytest.raises(InputError, match=message):
        in_time(pd.DataFrame({"x": np.arange(4.0)}), np.arange(4.0), time).splits(3)
