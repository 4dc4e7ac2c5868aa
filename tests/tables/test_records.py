import numpy as np
import pandas as pd
import pytest

from fewest.tables.records import copied_records
from fewest.tables.table import as_table

rng = np.random.default_rng(0)
BITS = rng.integers(0, 2, (500, 3))


@pytest.mark.parametrize(
    "records", [rng.normal(size=(300, 1)), rng.normal(size=(300, 5)), rng.integers(0, 2, (300, 40))]
)
@pytest.mark.parametrize("copies", [2, 5])
def test_copies_share_an_id_even_with_identifiers_of_their_own(records, copies):
    frame = pd.DataFrame(np.tile(records, (copies, 1))).add_prefix("x")
    frame["id"] = [f"row {i}" for i in range(len(frame))]
    ids = copied_records(as_table(frame)).reshape(copies, -1)
    assert (ids == ids[0]).all()
    assert len(set(ids[0])) == 300


@pytest.mark.parametrize(
    "X",
    [
        rng.normal(size=(100, 3)),
        BITS,
        np.tile(BITS, 6),
        rng.integers(0, 2, (2000, 10)),
        rng.integers(0, 100, (3000, 1)),
        np.hstack([np.eye(6)[rng.integers(0, 6, 2000)] for _ in range(3)]),
    ],
    ids=["distinct", "narrow", "copied columns", "ten bits", "one column", "dummies"],
)
def test_rows_that_repeat_by_chance_are_not_records(X):
    assert copied_records(as_table(X)) is None
