import numpy as np
import pytest

from benchmarks.suites import selection as suite
from tests.selection.calls import select


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def slopes(rng):
    """Columns 0 and 1 explain 4/6 and 1/6 of the variance."""
    X = rng.normal(size=(1000, 8))
    return X, 2 * X[:, 0] + X[:, 1] + rng.normal(size=1000)


@pytest.fixture(scope="module")
def raw():
    X, y, _, _ = suite.draw(suite.raw_frame, 0, 2000)
    return X, y, select(X, y)
