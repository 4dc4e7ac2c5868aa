import numpy as np
import pandas as pd
import polars as pl
import pytest

from fewest.data.bins import bin_text, bin_values, quantile_edges
from fewest.data.table import as_table
from fewest.data.values import Values

LONG = 2**60 + np.arange(100)


def bin_sizes(values):
    return np.bincount(bin_values(values, quantile_edges(values.ordered, 4))).tolist()


@pytest.mark.parametrize("n_rows", [100, 1000])
def test_bins_are_even_and_part_a_common_maximum_from_the_rest(n_rows):
    numbers = np.arange(float(n_rows))
    assert bin_sizes(Values.of(np.append(numbers, np.nan))) == [n_rows // 4] * 4 + [1]
    assert bin_sizes(Values.of(np.minimum(numbers, 5))) == [5, n_rows - 5]


@pytest.mark.parametrize(
    "frame",
    [
        pl.DataFrame({"a": [*LONG.tolist(), None]}),
        pd.DataFrame({"a": [*LONG.tolist(), None]}, dtype="Int64"),
        pd.DataFrame({"a": [*LONG.tolist(), None]}, dtype=object),
        pd.DataFrame({"a": [*LONG.astype("datetime64[ns]"), None]}),
    ],
)
def test_long_integers_and_nanoseconds_are_binned_and_named_exactly(frame):
    values = as_table(frame).values(0)
    assert bin_sizes(values) == [25] * 4 + [1]
    assert len({bin_text(quantile_edges(values.ordered, 4), code) for code in range(4)}) == 4
