import numpy as np
import pytest

from fewest.selection.path import automatic_tolerance
from fewest.selection.scoring import Score


@pytest.mark.parametrize(
    ("values", "error", "size"),
    [
        ({0: 0}, 0, 0),
        ({0: 0, 1: -0.1}, 0, 0),
        ({0: 0, 1: 0.5, 2: 0.8, 3: 0.805, 4: 0.81}, 0, 2),
        ({0: 0, 1: 0, 2: 0, 3: 0.6, 4: 0.59}, 0, 3),
        ({0: 0, 1: 0.01, 2: 0.02}, 0, 2),
        ({0: 0, 4: 0.8, 8: 0.82}, 0, 8),
        ({0: 0, 4: 0.8, 6: 0.82, 50: 0.8}, 0.1, 4),
        ({0: 0, 4: 0.8, 8: 0.82}, 0.1, 8),
        ({0: 0, 4: 0.8, 1024: 0.85}, 0, 4),
        (dict(enumerate(np.linspace(0, 0.9, 31))), 0, 30),
    ],
)
def test_more_columns_must_earn_their_price(values, error, size):
    noise = np.random.default_rng(0).normal(0, error / 10, (len(values), 100))
    parts = noise - noise.mean(axis=1, keepdims=True) + np.array([*values.values()])[:, None] / 100
    best = max(values.values())
    tolerance = automatic_tolerance(dict(zip(values, map(Score, parts), strict=True)), best, 1000)
    assert min(each for each in values if best - values[each] <= tolerance + 1e-12) == size
