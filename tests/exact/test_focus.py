import numpy as np
import pytest
from scipy import sparse
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

from fewest import FocusClassifier, FocusSelector, ID3Classifier
from fewest.datasets import make_boolean_function

pytestmark = pytest.mark.filterwarnings("ignore::fewest.FewestWarning")


@estimator_checks.parametrize_with_checks(
    [FocusSelector(), ID3Classifier(), FocusClassifier(), FocusClassifier(vote=True, max_sets=3)]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
@pytest.mark.parametrize(
    "check",
    [
        "check_set_output_transform",
        "check_set_output_transform_pandas",
        "check_set_output_transform_polars",
        "check_global_output_transform_pandas",
        "check_global_set_output_transform_polars",
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
        "check_get_feature_names_out_error",
    ],
)
def test_output_and_name_checks(check):
    getattr(estimator_checks, check)("FocusSelector", FocusSelector())


@pytest.mark.parametrize("estimator", [FocusSelector(), ID3Classifier(), FocusClassifier()])
def test_column_names_are_checked(estimator):
    estimator_checks.check_dataframe_column_names_consistency(type(estimator).__name__, estimator)


@pytest.fixture
def orders(frame_type):
    rng = np.random.default_rng(0)
    size, colour = rng.integers(0, 3, 300), rng.choice(["red", "blue", None], 300).tolist()
    columns = {"id": [f"A{i}" for i in range(300)], "price": rng.random(300)}
    y = (size + [each is None for each in colour]) % 2
    return frame_type(columns | {"size": size, "colour": colour}), y


def test_identifiers_and_measurements_do_not_pass_for_an_answer(orders):
    selector = FocusSelector().fit(*orders)
    assert selector.result_.columns == ("size", "colour")
    assert (selector.result_.set_aside, selector.result_.binned) == (("id",), ("price",))
    assert selector.transform(orders[0]).equals(orders[0][["size", "colour"]])
    assert FocusSelector(as_is=True).fit(*orders).smallest_sets_ == [("id",), ("price",)]


@pytest.mark.parametrize("convert", [sparse.csr_array, np.float32, np.bool_, lambda X: X - 300.0])
def test_every_array_form_gives_the_same_set(convert):
    X, y, relevant = make_boolean_function(300, 70)
    assert FocusSelector().fit(convert(X), y).result_.columns == relevant


def test_pipelines_and_grid_search(orders):
    pipeline = make_pipeline(FocusSelector(), ID3Classifier())
    grid = GridSearchCV(pipeline, {"focusselector__as_is": [True, False]}, cv=2)
    assert grid.fit(*orders).best_params_ == {"focusselector__as_is": False}
    assert grid.best_score_ == 1


def test_nanosecond_stamps_are_binned_apart_as_columns_and_as_a_target():
    stamps = 2**60 + 3 * np.arange(40)
    result = FocusSelector().fit(np.column_stack([stamps % 2, stamps]), stamps).result_
    assert (result.columns, result.binned, result.errors) == ((1,), (1,), 0)
    assert "target is continuous" in result.notes[1]
