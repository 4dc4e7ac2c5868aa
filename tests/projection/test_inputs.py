"""Uneven weights, and numbers at the ends of the floating-point range."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from benchmarks.suites import projection as suite
from fewest import InputError
from fewest.projection import distributed as parts
from fewest.projection.columns import RawBlock
from fewest.projection.run import ProjectOptions, run_project

X, Y, TRUTH = suite.draw(suite.square, 600, 4, 3)


def project(X=X, y=Y, sample_weight=None):
    return run_project(X, y, ProjectOptions(), sample_weight=sample_weight)


@pytest.mark.parametrize("on_dask", [False, True])
def test_the_sample_of_a_tall_table_follows_the_weights(on_dask, monkeypatch):
    X, y, truth = suite.draw(suite.product, 200_000, 4, 3)
    y[:-2000] = X[:-2000, 0]
    weights = 1e200 * 0.5 ** (np.arange(len(y))[::-1] / 200)
    weights += 1e180
    if on_dask:
        monkeypatch.setattr(parts, "most_rows", lambda n_columns: 3000)
        frame = dd.from_pandas(pd.DataFrame(X).add_prefix("x").assign(y=y, w=weights), 3)
        X, y, weights = frame.drop(columns=["y", "w"]), frame.y, frame.w
    result = project(X, y, weights)
    assert result.n_components == 2
    assert suite.subspace_error(truth, result.components) < 0.1


def test_a_weighted_sample_stands_for_all_the_rows():
    values = np.random.default_rng(0).normal(size=50_000)
    weights = np.exp(2 * values)
    rows, sample = RawBlock(values[:, None], values[None], weights).sample(3000, seed=1)
    mean = np.average(values[rows], weights=sample.weights)
    assert mean == pytest.approx(np.average(values, weights=weights), abs=0.05)
    unit, whole_unit = (each.sum() / (each @ each) for each in (sample.weights, weights))
    assert unit == pytest.approx(whole_unit, rel=0.05)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "arguments",
    [
        {"X": X + 1e13},
        {"X": X * 1e307},
        {"sample_weight": np.full(600, 1e307)},
        {"sample_weight": np.full(600, 1e-320)},
    ],
)
def test_extreme_magnitudes_change_nothing(arguments):
    assert_allclose(project(**arguments).components, project().components, atol=0.005)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"X": X * 1e-310}, "floats cannot carry"),
        ({"X": X + 1e16}, "last digits"),
        ({"y": Y * 1e300}, "rescale it"),
        ({"sample_weight": np.r_[1e50, np.ones(599)]}, "one row"),
    ],
)
def test_magnitudes_that_floats_cannot_carry_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        project(**arguments)


def test_a_column_of_rounding_errors_is_named_and_gets_no_loading():
    result = project(np.column_stack([X, (X[:, 0] + 1) - X[:, 0]]))
    assert not result.components[:, 4].any()
    assert result.notes[0].endswith("variation in column 4.")
