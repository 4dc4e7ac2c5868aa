"""Rows that depend on their neighbours, and columns that only number the rows."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.suites.series import SERIES, draw_series
from fewest import InputError, PFSRegressor
from fewest.projection.run import ProjectOptions, run_project


def project(X, y, time=None, **options):
    return run_project(X, y, ProjectOptions(**options), time=time)


@pytest.mark.parametrize("kind", SERIES, ids=lambda kind: kind.__name__)
@pytest.mark.sweep
def test_unrelated_series_have_no_direction_and_a_real_link_has_one(kind):
    X, y = draw_series(kind, 0)
    unrelated, linked = project(X, y), project(X, 2 * X[:, 3] + y)
    assert unrelated.n_components == 0
    assert any("stretches" in note for note in unrelated.notes)
    assert next(iter(linked.loadings["pfs0"])) == 3


def test_the_column_of_time_orders_the_folds_and_gets_no_loading():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"month": np.tile(np.arange(30), 10), "x": rng.normal(size=300)})
    result = project(frame, frame.x + frame.month / 30 + rng.normal(size=300), time="month")
    assert list(result.loadings["pfs0"]) == ["x"]
    assert result.rows_held_out < 200
    assert any("later rows" in note for note in result.notes)


def test_a_drifting_baseline_is_used_to_read_the_other_columns():
    rng = np.random.default_rng(0)
    baseline, y = (
        rng.normal(size=600).cumsum(),
        np.convolve(rng.normal(size=602), np.ones(3), "valid"),
    )
    X = np.column_stack([baseline, baseline + y]) + 0.05 * rng.normal(size=(600, 2))
    assert project(X, y, time=np.arange(600)).targets[0].held_out > 0.99


@pytest.mark.parametrize("name", [np.arange(200), pd.date_range("2020", periods=200)])
def test_a_counter_is_set_aside_unless_kept(name):
    x, noise = np.random.default_rng(0).normal(size=(2, 200))
    order = np.argsort(x + noise)
    frame, y = pd.DataFrame({"id": name, "x": x[order]}), (x + noise)[order]
    result = project(frame, y)
    assert list(result.loadings["pfs0"]) == ["x"]
    assert "keep=['id']" in result.notes[0]
    assert "id" in project(frame, y, keep=["id"]).loadings["pfs0"]


def test_numbers_held_as_text_are_read_as_numbers():
    X = np.random.default_rng(0).normal(size=(100, 2))
    result = project(pd.DataFrame({"a": X[:, 0].astype(str), "b": X[:, 1]}), X[:, 0])
    assert next(iter(result.loadings["pfs0"])) == "a"


@pytest.mark.parametrize("dtype", [object, "category"])
@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%G-W%V"])
def test_time_held_as_text_gives_what_dates_give(spelling, dtype):
    rng = np.random.default_rng(0)
    weeks = pd.date_range("2020", periods=100, freq="W")[rng.permutation(100)]
    dated = pd.DataFrame({"week": weeks, "x": rng.normal(size=100)})
    text, y = dated.assign(week=weeks.strftime(spelling).astype(dtype)), rng.normal(dated.x, 0.3)
    expected, model = (PFSRegressor().fit(X, y, time="week") for X in (dated, text))
    assert str(model.result_) == str(expected.result_)
    for method in ("transform", "predict", "predict_interval"):
        np.testing.assert_allclose(getattr(model, method)(text), getattr(expected, method)(dated))
    with pytest.raises(InputError, match="encode column 'x'"):
        model.predict(text.assign(x="unknown"))


def test_a_few_new_rows_need_not_show_the_order_of_day_and_month():
    x = np.random.default_rng(0).normal(size=100)
    X = pd.DataFrame({"day": pd.date_range("2020", periods=100).strftime("%d/%m/%Y"), "x": x})
    assert PFSRegressor().fit(X, x, time="day").predict(X[:2]) == pytest.approx(x[:2], abs=0.01)
