import dask.dataframe as dd
import numpy as np
import pandas as pd

import fewest
from fewest.selection import run as parts


def test_a_weighted_table_that_fits_is_selected_from_whole(monkeypatch):
    # Only where the rows barely fit would a draw by weight leave light ones out.
    monkeypatch.setattr(parts, "_MOST_ROWS", 600)
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(600, 4)), columns=list("abcd"))
    table["y"], table["w"] = table.a + 0.3 * rng.normal(size=600), rng.exponential(size=600)
    whole, in_parts = (
        fewest.FewestSelector().fit(t[list("abcd")], t.y, sample_weight=t.w).result_
        for t in (table, dd.from_pandas(table, npartitions=3))
    )
    assert (in_parts.stages, in_parts.path) == (whole.stages, whole.path)
