import numpy as np
import pytest
from numpy.testing import assert_allclose

from fewest.projection.likelihood.distributions import Mixture
from fewest.projection.likelihood.family import Family
from fewest.projection.likelihood.model import Block
from fewest.projection.search.ridge import Training
from tests.naive import projection as naive
from tests.projection.models import AS_IS


def training_on(X, y, units):
    block = Block(X.T, y[None], np.ones(len(y)))
    return Training(block, units, slice(None), Family((Mixture(AS_IS),)))


@pytest.mark.parametrize("n_columns", [5, 60])
def test_the_features_of_training_rows_are_left_out_predictions(n_columns):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(30, n_columns))
    X, y = X - X.mean(axis=0), X[:, 0] + rng.normal(size=30)
    y -= y.mean()
    training = training_on(X, y, np.arange(30))
    ridge, scores = training.ridge, training.whole.rows.inputs.T
    # Keeping a share k of a white axis is a penalty of n (1 - k) / k on its slope.
    expected = naive.ridge_predictions_left_out(scores, y, 30 * (1 / ridge.kept - 1)) + y / 29
    assert_allclose((ridge.slopes[0] @ ridge.left_out.inputs)[0], expected, atol=1e-6)


@pytest.mark.parametrize("scan_noise", [0, 0.01])
def test_replicates_do_not_pass_for_a_lack_of_noise(scan_noise):
    rng, units = np.random.default_rng(0), np.arange(240) % 80
    X = rng.normal(size=(80, 120)) / np.arange(1, 121)
    y, scans = X[:, 0] + rng.normal(size=80), X[units] * rng.normal(1, scan_noise, (240, 120))
    once = training_on(X, y, np.arange(80)).ridge
    grouped, leaky = (training_on(scans, y[units], own).ridge for own in (units, np.arange(240)))
    assert grouped.kept.sum() < 2 * once.kept.sum() < 30 < leaky.kept.sum()
    # The features left out are no closer to the target than those of new samples would be.
    assert abs(np.corrcoef(grouped.left_out.inputs[0], y[units])[0, 1]) < 0.8
