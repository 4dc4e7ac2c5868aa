import pickle
import runpy
import subprocess
import sys
from os import environ
from pathlib import Path

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose
from sklearn.compose import ColumnTransformer
from sklearn.metrics import accuracy_score, make_scorer
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks as checks

from benchmarks.suites.projection import published_example
from fewest import FewestWarning, InputError
from fewest.pfs import PCA, PFS, PFSClassifier, PFSRegressor

SPLITS_ROWS = dict.fromkeys(
    [f"check_sample_weight_equivalence_on_{kind}_data" for kind in ("dense", "sparse")],
    "Repeated rows and weighted rows fall into different folds.",
)
NAME_CHECKS = [
    checks.check_dataframe_column_names_consistency,
    checks.check_get_feature_names_out_error,
    checks.check_global_output_transform_pandas,
    checks.check_global_set_output_transform_polars,
    checks.check_set_output_transform,
    checks.check_set_output_transform_pandas,
    checks.check_set_output_transform_polars,
    checks.check_transformer_get_feature_names_out,
    checks.check_transformer_get_feature_names_out_pandas,
]
VALUES = np.random.default_rng(0).normal(size=(300, 5))
Y = VALUES[:, 1] + VALUES[:, 3] > 0
pytestmark = pytest.mark.filterwarnings("ignore::fewest.FewestWarning")


@pytest.fixture
def frame(frame_type):
    return frame_type(dict(zip("abcde", VALUES.T, strict=True)))


@checks.parametrize_with_checks(
    [PFS(), PFSRegressor(), PFSClassifier(), PCA()],
    expected_failed_checks=lambda model: SPLITS_ROWS if isinstance(model, PFS) else {},
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore:X (does not have valid|has) feature names")
@pytest.mark.parametrize("estimator", [PFS(), PCA()], ids=repr)
@pytest.mark.parametrize("check", NAME_CHECKS)
def test_output_and_name_checks(estimator, check):
    check(type(estimator).__name__, estimator)


def test_the_published_example():
    x, y, w = published_example(0)
    true_direction = w[0] / np.linalg.norm(w)
    selector = PFS()
    selector.fit(x, y)
    assert selector.feature_directions.shape == (1, 100)
    assert np.linalg.norm(true_direction - selector.feature_directions[0]) < 1e-4

    pca_selector = PCA(energy_loss_frac=0.05)
    pca_selector.fit(x, None)
    assert np.linalg.norm(true_direction - pca_selector.feature_directions[0]) > 1


def test_transform_is_the_product_with_the_components(frame):
    pfs = pickle.loads(pickle.dumps(PFS().fit(frame, Y)))
    assert_allclose(pfs.transform(frame), VALUES @ pfs.components_.T)
    assert set(list(pfs.loadings_["pfs0"])[:2]) == {"b", "d"}
    assert pfs.get_feature_names_out().tolist() == list(pfs.result_.feature_names)
    with pytest.raises(ValueError, match="order"):
        pfs.transform(frame[list("edcba")])


def test_noise_gives_a_message_and_no_columns(frame):
    with pytest.warns(FewestWarning, match="No weighted sum"):
        pfs = PFS().fit(frame, np.random.default_rng(1).integers(2, size=300))
    assert pfs.transform(frame).shape == (300, 0)


def test_in_a_column_transformer_only_the_projection_comes_out(frame):
    library = type(frame).__module__.split(".")[0]
    both = ColumnTransformer([("sum", PFS(), list("bcd"))]).set_output(transform=library)
    output = both.fit_transform(frame, Y)
    assert list(output.columns) == ["sum__pfs0"]
    assert_allclose(output.to_numpy(), VALUES[:, 1:4] @ both["sum"].components_.T)


def test_grid_search_routes_groups_and_weights(frame):
    groups, weights = np.arange(300) // 5, np.r_[np.zeros(50), np.ones(250)]
    with sklearn.config_context(enable_metadata_routing=True):
        pfs = PFS(cv=GroupKFold(2)).set_fit_request(groups=True, sample_weight=True)
        pipeline = make_pipeline(pfs, KNeighborsClassifier())
        scoring = make_scorer(accuracy_score).set_score_request(sample_weight=True)
        grid = {"pfs__n_components": [1, 2]}
        search = GridSearchCV(pipeline, grid, scoring=scoring, cv=2, error_score="raise")
        search.fit(frame, Y, groups=groups, sample_weight=weights)
    assert search.best_score_ > 0.95
    assert search.best_estimator_["pfs"].result_.rows == 250


def test_a_dask_frame_is_never_gathered():
    lazy = pytest.importorskip("dask.dataframe").from_array(VALUES, columns=list("abcde"))
    with pytest.raises(InputError, match="compute"):
        PCA().fit(lazy)
    pfs = PFS().set_output(transform="pandas").fit(lazy.compute(), Y)
    assert isinstance(pfs.transform(lazy), type(lazy))


def test_the_portfolio_example_finds_its_assets(capsys):
    runpy.run_path(str(Path(__file__).parents[2] / "examples/portfolio.py"), run_name="__main__")
    assert "2 weighted sums of 6 columns" in capsys.readouterr().out


def test_a_constant_table_is_not_told_to_set_what_is_set():
    with pytest.warns(FewestWarning, match="X or the target is constant"):
        PFS(1).fit(np.ones((20, 2)), np.arange(20.0))


def test_a_fit_runs_without_the_compiler():
    code = "import numpy, fewest; X = numpy.random.default_rng(0).normal(size=(99, 3)); "
    code += "assert fewest.PFS().fit(X, X[:, 0]).n_components_ == 1"
    subprocess.run(
        [sys.executable, "-c", code], env=environ | {"NUMBA_DISABLE_JIT": "1"}, check=True
    )
