import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

from fewest import InputError
from fewest.tables.columns import nature_of
from fewest.tables.frames import select_columns
from fewest.tables.table import as_table
from fewest.tables.target import as_targets, labelled

DAYS = [datetime.date(1970, 1, 3), None, datetime.date(1970, 1, 2), datetime.date(1970, 1, 3)]
COLUMNS = {
    "text": (["b", None, "a", "b"], "text"),
    "float": ([2.5, None, -1.0, 2.5], "number"),
    "whole": ([7, None, -3, 7], "number"),
    "decimal": ([Decimal("2.5"), None, Decimal("1.5"), Decimal("2.5")], "number"),
    "flag": ([True, None, False, True], "boolean"),
    "day": (DAYS, "date"),
    "moment": (
        [d and datetime.datetime(1970, 1, d.day, tzinfo=datetime.UTC) for d in DAYS],
        "date",
    ),
}


@pytest.mark.parametrize("name", COLUMNS)
def test_every_kind_is_coded_in_order_with_gaps_last(frame_type, name):
    values, kind = COLUMNS[name]
    table = as_table(frame_type({name: values, "other": list("wxyz")}))
    assert table.kind(0) == kind
    assert table.codes(0).codes.tolist() == [1, 2, 0, 1]
    if kind == "date":
        np.testing.assert_array_equal(table.numbers(0), [172800, np.nan, 86400, 172800])
    elif kind != "text":
        np.testing.assert_array_equal(table.numbers(0), np.array(values, dtype=float))


@pytest.mark.parametrize(
    "column",
    [
        pd.array([2**60 + 1, None, 2**60, 2**60 + 1], dtype="Int64"),
        pl.Series([2**60 + 1, None, 2**60, 2**60 + 1]),
        pd.Categorical(["b", None, "a", "b"], categories=["unused", "b", "a"]),
        pl.Series(["b", None, "a", "b"], dtype=pl.Categorical),
        pd.array([True, pd.NA, False, True]),
        pd.array([2.5, pd.NA, 1.5, 2.5]),
        pd.Series([1, pd.NA, "1", 1], dtype=object),
    ],
)
def test_extension_types_keep_values_apart(column):
    frame = (pl if isinstance(column, pl.Series) else pd).DataFrame({"a": column})
    assert as_table(frame).codes(0).codes.tolist() == [1, 2, 0, 1]


def test_sparse_columns_equal_dense_ones():
    dense = np.random.default_rng(0).integers(-1, 2, (20, 4))
    table = as_table(sparse.coo_array(dense)).take(np.arange(5, 15))
    np.testing.assert_array_equal(np.transpose([table.numbers(j) for j in range(4)]), dense[5:15])


def test_choosing_no_column_keeps_the_rows(frame_type):
    assert select_columns(frame_type({"a": [1, 2, 3]}), []).shape == (3, 0)


@pytest.mark.parametrize(
    ("values", "nature"),
    [
        ([f"row {i}" for i in [0, *range(50)]], "identifier"),
        ([1000, *range(1000, 1050)], "identifier"),
        ([i * i for i in range(50)], "continuous"),
        ([i / 7 for i in range(50)], "continuous"),
        ([i % 70 for i in range(5000)], "discrete"),
        ([0.1, 0.2, 0.3], "discrete"),
    ],
)
def test_columns_are_judged_by_their_share_of_distinct_values(values, nature):
    table = as_table(pl.DataFrame({"a": values}))
    assert nature_of(table.codes(0), table.kind(0)) == nature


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


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: labelled(np.eye(3), [1, 2]), "3 rows but y has 2"),
        (lambda: labelled(np.empty((0, 2)), []), "no rows"),
        (lambda: labelled(np.eye(2), [1, np.inf]), "infinite"),
        (lambda: as_table([[1.0], [-np.inf]]).codes(0), "infinite"),
        (lambda: as_table([[1, 2], [3]]), "differ in length"),
        (lambda: as_table(pd.DataFrame([[1, 2]], columns=["a", "a"])), "named 'a'"),
        (lambda: as_table(pl.DataFrame({"Age": [1]})).positions("agee", "keep"), "mean 'Age'"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(InputError, match=message):
        call()
