import numpy as np
import pytest
from numpy.testing import assert_allclose

from fewest import PCA, InputError

VALUES = np.random.default_rng(0).normal(size=(300, 5))


@pytest.mark.parametrize(("loss", "count"), [(0, 4), (0.05, 3), (0.2, 2), (0.5, 1)])
def test_pca_keeps_the_fewest_components_that_hold_the_energy(loss, count):
    centred = VALUES[:, :4] - VALUES[:, :4].mean(axis=0)
    X = np.linalg.qr(centred)[0] * np.sqrt([60, 25, 12, 3])
    assert PCA(loss).fit_transform(X).shape == (300, count)


def test_pca_refuses_a_share_out_of_range():
    with pytest.raises(InputError, match="energy_loss_frac"):
        PCA(5).fit(VALUES)


@pytest.mark.parametrize(
    ("X", "cause"), [(np.ones((9, 3)), "varies"), (np.where(VALUES > 2, np.nan, VALUES), "missing")]
)
def test_pca_refuses_tables_without_components(X, cause):
    with pytest.raises(InputError, match=cause):
        PCA().fit(X)


@pytest.mark.parametrize(("dtype", "offset"), [(np.float64, 1e9), (np.float32, 1e4)])
def test_an_offset_changes_nothing(dtype, offset):
    X = VALUES * [5, 4, 3, 2, 1]
    assert_allclose(
        PCA().fit_transform((X + offset).astype(dtype)), PCA().fit_transform(X), atol=0.01
    )


@pytest.mark.parametrize("unit", [np.float32(1e25), np.float64(1e200), np.float64(1e-200)])
def test_extreme_units_change_nothing(unit):
    X = (VALUES * [5, 4, 3, 2, 1] + 3).astype(unit.dtype)
    assert_allclose(PCA().fit_transform(X * unit) / unit, PCA().fit_transform(X), atol=1e-3)
