import numpy as np
import pandas as pd
import pytest
from scipy.stats import entropy

from fewest import (
    PFS,
    InputError,
    fano_accuracy,
    gaussian_equivalent_r2,
    gaussian_equivalent_rmse,
    mutual_information,
)


@pytest.mark.parametrize("form", [np.asarray, list, pd.Series, lambda x: [[value] for value in x]])
def test_mutual_information_of_two_gaussians(form):
    x, noise = np.random.default_rng(0).normal(size=(2, 3000))
    assert mutual_information(form(x), x + noise) == pytest.approx(np.log(2) / 2, abs=0.05)


def test_it_is_the_total_that_pfs_reports():
    X = np.random.default_rng(0).normal(size=(600, 4))
    y = X[:, 0] * X[:, 1] + 0.3 * X[:, 2]
    X = X[:, [0, 1, 3]]
    assert mutual_information(X, y) == pytest.approx(PFS().fit(X, y).result_.total_information)


def test_columns_count_together():
    bits = np.random.default_rng(0).integers(2, size=(1000, 3))
    y = bits[:, 0] ^ bits[:, 1]
    assert mutual_information(bits, y) == pytest.approx(np.log(2), abs=0.02)
    assert mutual_information(bits[:, 1:], y) == 0


@pytest.mark.parametrize(("n_classes", "accuracy"), [(2, 0.9), (2, 0.55), (5, 0.4), (10, 0.99)])
def test_fano_is_tight_for_a_symmetric_channel(n_classes, accuracy):
    confusion = [accuracy] + [(1 - accuracy) / (n_classes - 1)] * (n_classes - 1)
    information = np.log(n_classes) - entropy(confusion)
    assert fano_accuracy(information, [7] * n_classes) == pytest.approx(accuracy)


def test_fano_at_the_ends():
    assert fano_accuracy(0, [0.8, 0.2]) == pytest.approx(0.8)
    assert fano_accuracy(1, [0.8, 0.2]) == fano_accuracy(0, [1]) == 1


def test_gaussian_equivalents():
    information = -np.log(1 - 0.6**2) / 2
    assert gaussian_equivalent_r2(information) == pytest.approx(0.36)
    assert gaussian_equivalent_rmse(information, 5) == pytest.approx(4)


@pytest.mark.parametrize(
    "call",
    [
        lambda: gaussian_equivalent_r2(-1),
        lambda: gaussian_equivalent_rmse(1, np.nan),
        lambda: fano_accuracy(0.1, ["cat", "dog"]),
    ],
)
def test_bad_input(call):
    with pytest.raises(InputError):
        call()
