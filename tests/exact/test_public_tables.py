import numpy as np
import pytest

import fewest
from benchmarks.tables import TABLES, answers, load, load_coded
from tests.naive import exact as naive

ANSWERS = answers() if TABLES.is_dir() else None
SOLVED = ["absent"] if ANSWERS is None else ANSWERS.query("size_at_least == size_at_most").index


@pytest.mark.parametrize("name", SOLVED)
def test_sizes_and_counts(tables, name):
    X, y = load(name)
    known = ANSWERS.loc[name]
    result = fewest.smallest_set(X, y)
    assert (len(result.columns), result.proved) == (known.size_at_most, True)
    assert fewest.determines(X, y, result.columns)
    assert fewest.count_smallest_sets(X, y) == known.smallest_sets
    if not np.isnan(known.minimal_sets):
        assert fewest.count_minimal_sets(X, y) == known.minimal_sets


def test_splice_needs_nine_columns(tables):
    X, y = load_coded("splice")
    result = fewest.smallest_set(X, y, time_limit=None)
    assert (len(result.columns), result.proved) == (9, True)
    assert naive.errors(X, y, result.columns) == naive.errors(X, y, range(60))
