import numpy as np
import pandas as pd
import polars as pl
import pytest

from fewest import InputError
from fewest.data.table import as_table
from fewest.data.target import labelled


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
