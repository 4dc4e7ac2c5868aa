import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from fewest import InputError
from fewest.data.matrix import project_rows

COMPONENTS, FILL = np.array([[1.0, 0.0, 2.0], [0.5, 0.0, -1.0]]), np.array([7.0, 8.0, 9.0])


@pytest.mark.parametrize(
    "form", [np.asarray, np.asfortranarray, sparse.csr_array, sparse.csc_matrix]
)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("gap_share", [0, 1e-4, 0.3])
def test_features_are_the_product_of_the_filled_rows(form, dtype, gap_share):
    rng = np.random.default_rng(0)
    X = np.where(rng.random((9000, 3)) < gap_share, np.nan, rng.poisson(1, (9000, 3))).astype(dtype)
    features = project_rows(form(X), COMPONENTS, FILL)
    assert features.dtype == dtype
    assert_allclose(features, np.where(np.isnan(X), FILL, X) @ COMPONENTS.T)


def test_a_sparse_matrix_is_not_made_dense():
    X = sparse.eye_array(1_000_000, 50_000, format="csr")
    assert project_rows(X, np.ones((1, 50_000)), np.zeros(50_000)).sum() == 50_000


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_infinity_is_refused(form):
    with pytest.raises(InputError, match="infinite"):
        project_rows(form(np.array([[1.0, 2.0, np.inf]])), COMPONENTS, FILL)
