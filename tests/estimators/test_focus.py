import numpy as np
import pytest
from scipy import sparse
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import estimator_checks

import fewest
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


def test_pipelines_and_parallel_grid_search(orders):
    pipeline = make_pipeline(FocusSelector(), ID3Classifier())
    grid = GridSearchCV(pipeline, {"focusselector__as_is": [True, False]}, cv=2, n_jobs=2)
    assert grid.fit(*orders).best_params_ == {"focusselector__as_is": False}
    assert grid.best_score_ == 1


def test_the_learner_beats_raw_id3_at_100_examples():
    scores = []
    for seed in range(20):
        X, y, _ = make_boolean_function(1100, random_state=seed)
        learners = FocusClassifier(), ID3Classifier()
        scores.append([m.fit(X[:100], y[:100]).score(X[100:], y[100:]) for m in learners])
    focused, raw = np.mean(scores, axis=0)
    assert focused >= 0.96 > raw + 0.1


@pytest.mark.parametrize("minimal", [False, True])
def test_votes_are_the_distribution(minimal):
    X, y, _ = make_boolean_function(60, 8, 4)
    X = np.hstack([X, X[:, ::-1] ^ X])
    tree = DecisionTreeClassifier(random_state=0)
    model = FocusClassifier(tree, vote=True, minimal=minimal, max_sets=999).fit(X[:10], y[:10])
    sets = sorted((fewest.minimal_sets if minimal else fewest.smallest_sets)(X[:10], y[:10]))
    assert sorted(model.sets_) == sets
    assert len(sets) > 1
    votes = [tree.fit(X[:10, s], y[:10]).predict(X[:, s]) for s in sets]
    np.testing.assert_allclose(model.predict_proba(X)[:, 1], np.mean(votes, axis=0))


def test_each_smallest_set_can_be_the_random_one():
    X, y = np.repeat([[0], [1]], 3, axis=1), [0, 1]
    drawn = {FocusClassifier(SVC(), random_state=seed).fit(X, y).sets_[0] for seed in range(20)}
    assert drawn == {(0,), (1,), (2,)}


def test_rows_without_a_class_are_left_out(orders):
    X, y = orders
    model = FocusClassifier().fit(X, [None, *y[1:]])
    assert model.score(X, y) == 1
    assert model.notes_[0] == "Left out 1 row with no target."
