import numpy as np
import pytest

import fewest
from tests.naive.exact import conflicts


@pytest.mark.parametrize("seed", range(30))
def test_determines_follows_its_definition(seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 2, (60, 4))
    X[:, 3] = np.arange(60) == 59  # so that a set may fail on the last row alone
    y = np.column_stack([X[:, 0], rng.random(60) < seed % 3 / 4])
    for columns in ([], [0], [2, 0], [0, 1, 2], [0, 1, 2, 3]):
        assert fewest.determines(X, y, columns) == all(c & set(columns) for c in conflicts(X, y))
