import polars as pl
import pytest

from fewest.data.frames import select_columns


def test_choosing_no_column_keeps_the_rows(frame_type):
    if frame_type is pl.DataFrame and pl.DataFrame({"a": [1]}).drop("a").height == 0:
        pytest.skip("In this version of polars, a frame with no columns has no rows.")
    assert select_columns(frame_type({"a": [1, 2, 3]}), []).shape == (3, 0)
