import polars as pl
import pytest

from fewest.data.columns import judge_values, nature_of
from fewest.data.table import as_table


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
    assert judge_values(table.values(0)) == nature
