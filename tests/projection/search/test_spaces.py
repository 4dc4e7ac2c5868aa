import numpy as np
import pytest
from numpy.testing import assert_allclose

from fewest.projection.search import spaces
from tests.naive import projection as naive


@pytest.mark.parametrize("n_columns", [5, 60])
def test_ridge_coordinates_are_left_out_predictions(n_columns, monkeypatch):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(30, n_columns)), rng.normal(size=30)
    X, y, shares = X - X.mean(axis=0), y - y.mean(), np.full(30, 1 / 30)
    variances, axes = spaces._principal(X.T, shares)
    monkeypatch.setattr(spaces, "_RIDGE_STRENGTHS", np.array([0.5]))
    found = spaces._ridge((X @ axes).T, variances, shares, y[None]).predictions[0]
    expected = naive.ridge_predictions_left_out(X, y, 15 * variances.mean()) + y / 29
    assert_allclose(found, expected / np.sqrt(np.mean(expected**2)), atol=1e-6)
