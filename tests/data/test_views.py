import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from fewest.data.table import as_table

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


FRAMES = {
    "pandas": pd.DataFrame,
    "pandas nullable": lambda columns: pd.DataFrame(columns).convert_dtypes(),
    "pandas objects": lambda columns: pd.DataFrame(columns, dtype=object),
    "pandas on Arrow": lambda columns: pa.table(columns).to_pandas(types_mapper=pd.ArrowDtype),
    "polars": pl.DataFrame,
    "Arrow": pa.table,
}


@pytest.mark.parametrize("frame", FRAMES)
@pytest.mark.parametrize("name", COLUMNS)
def test_every_kind_is_coded_in_order_with_missing_values_last(frame, name):
    values, kind = COLUMNS[name]
    table = as_table(FRAMES[frame]({name: values, "other": list("wxyz")}))
    assert table.kind(0) == table.values(0).kind == kind
    assert table.values(0).missing.tolist() == [False, True, False, False]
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
        pl.Series(["b", None, "a", "b"], dtype=pl.Enum(["unused", "b", "a"])),
        pl.Series([2**70 + 1, None, 2**70, 2**70 + 1], dtype=pl.Int128),
        pl.Series([[2], None, [1], [2]]),
        pd.Series([([2],), None, ([1],), ([2],)]),
        pd.arrays.SparseArray([2.0, np.nan, 1.0, 2.0]),
        pd.array(["2021-01", None, "2020-01", "2021-01"], dtype="period[M]"),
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


@pytest.mark.parametrize("n_rows", [3, 9000])
def test_polars_text_that_is_read_together_keeps_each_columns_own_levels(n_rows):
    rng, types = np.random.default_rng(0), [pl.String, pl.Categorical, pl.Int64] * 4
    cells = rng.integers(0, 4, (12, n_rows)) + rng.integers(1, 6, (12, 1))
    names = [f"^{place}.*$" for place in range(12)]
    columns = (pl.Series(c.astype(str)).cast(t) for c, t in zip(cells, types, strict=True))
    table = as_table(pl.DataFrame(dict(zip(names, columns, strict=True))))
    for column in rng.permutation(12).tolist():
        levels, codes = np.unique(cells[column], return_inverse=True)
        assert table.codes(column).levels.astype(int).tolist() == levels.tolist()
        assert table.codes(column).codes.tolist() == codes.tolist()


@pytest.mark.parametrize("dtype", ["int64", "uint64", "datetime64[ns]"])
def test_offsets_keep_the_differences_of_long_values(dtype):
    offsets = as_table((2**60 + np.array([[2], [0], [1]])).astype(dtype)).values(0).offsets()
    assert (offsets / offsets[2]).tolist() == [2, 0, 1]


def test_one_row_of_a_mixed_frame_keeps_its_long_integers(frame_type):
    for other in (0.5, "a"):
        [row] = as_table(frame_type({"id": [2**60 + 1], "other": [other]})).rows()
        assert (int(row[0]), row[1]) == (2**60 + 1, other)


def test_many_words_are_coded_in_order(frame_type):
    words = [*map(str, np.random.default_rng(0).permutation(1500).tolist()), "é", "Z"]
    coded = as_table(frame_type({"a": [None, *words]})).codes(0)
    assert coded.levels.tolist() == sorted(words)
    assert (coded.codes[0], coded.levels[coded.codes[1:]].tolist()) == (len(words), words)
