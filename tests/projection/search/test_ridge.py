import numpy as np
import pytest
from numpy.testing import assert_allclose

from fewest.projection.likelihood.distributions import Mixture
from fewest.projection.likelihood.family import Family
from fewest.projection.likelihood.model import Block
from fewest.projection.search.ridge import Training
from tests.naive import projection as naive
from tests.projection.models import AS_IS


@pytest.mark.parametrize("n_columns", [5, 60])
def test_the_features_of_training_rows_are_left_out_predictions(n_columns):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(30, n_columns))
    X, y = X - X.mean(axis=0), X[:, 0] + rng.normal(size=30)
    y -= y.mean()
    training = Training(Block(X.T, y[None], np.ones(30)), slice(None), Family((Mixture(AS_IS),)))
    ridge, scores = training.ridge, training.whole.rows.sample.inputs.T
    # Keeping a share k of a white axis is a penalty of n (1 - k) / k on its slope.
    expected = naive.ridge_predictions_left_out(scores, y, 30 * (1 / ridge.kept - 1)) + y / 29
    assert_allclose((ridge.slopes[0] @ ridge.left_out.inputs)[0], expected, atol=1e-6)


def test_copies_of_rows_do_not_pass_for_a_lack_of_noise():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(80, 120)) / np.arange(1, 121)
    y, kept = X[:, 0] + rng.normal(size=80), []
    for rows in (np.arange(80), np.arange(100) % 80):
        block = Block(X[rows].T, y[None, rows], np.ones(len(rows)))
        kept.append(Training(block, slice(None), Family((Mixture(AS_IS),))).ridge.kept.sum())
    assert kept[1] < 2 * kept[0] < 30
