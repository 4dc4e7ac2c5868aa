import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from fewest.data.target import as_targets, labelled


@pytest.mark.parametrize(
    ("y", "task"),
    [
        (list("abababab"), "classification"),
        ([1.0, 2.0, 3.0, 1.0] * 2, "classification"),
        (pd.Series(pd.Categorical(range(8))), "classification"),
        (list(range(8)), "regression"),
        (pl.Series([0.5, 1.5] * 4), "regression"),
    ],
)
def test_target_kind(y, task):
    assert as_targets(labelled(np.eye(8), y).y)[0].task == task


def test_rows_without_target_or_weight_are_left_out():
    data = labelled(np.eye(4), ["a", None, "b", "c"], [1, 1, 0, 2])
    assert data.rows.tolist() == [0, 3]
    assert as_targets(data.y)[0].classes == ("a", "c")
    assert data.notes == ("Left out 1 row with no target.",)


@pytest.mark.parametrize("series", [pd.Series, pl.Series, lambda y: pa.chunked_array([y])])
@pytest.mark.parametrize("labels", [["b", None, "a"], [7, None, 2], [True, None, False]])
def test_a_series_of_any_library_is_one_target(series, labels):
    data = labelled(np.eye(3), series(labels))
    assert (data.rows.tolist(), data.y.labels) == ([0, 2], ("y",))
    assert as_targets(data.y)[0].classes == (labels[2], labels[0])
