"""`FewestSelector` as a scikit-learn estimator, and the cases that other selectors got wrong."""

import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, make_scorer
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks as checks

from fewest import FewestSelector
from fewest.core.errors import FewestWarning, InputError

pytestmark = pytest.mark.filterwarnings("ignore::fewest.core.errors.FewestWarning")


def example(rng, n_rows=400):
    X = pd.DataFrame(rng.normal(size=(n_rows, 5)), columns=list("abcde"))
    return X, X.b + X.d > 0


def chosen(X, y, **options):
    return set(FewestSelector(**options).fit(X, y).get_feature_names_out())


@checks.parametrize_with_checks([FewestSelector()])
def test_scikit_learn_conventions(estimator, check):
    if "sample_weight_equivalence" in check.func.__name__:
        pytest.skip("folds divide a repeated row differently from a weighted one")
    check(estimator)


@pytest.mark.parametrize(
    "check",
    [
        checks.check_set_output_transform,
        checks.check_set_output_transform_pandas,
        checks.check_set_output_transform_polars,
        checks.check_global_output_transform_pandas,
        checks.check_global_set_output_transform_polars,
        checks.check_dataframe_column_names_consistency,
        checks.check_get_feature_names_out_error,
        checks.check_transformer_get_feature_names_out,
        checks.check_transformer_get_feature_names_out_pandas,
    ],
)
@pytest.mark.filterwarnings("ignore:X (does not have valid|has) feature names")
def test_output_and_name_conventions(check):
    check("FewestSelector", FewestSelector(keep=[0]))


def test_many_noise_columns(rng):
    X, y = example(rng)
    assert chosen(X.join(pd.DataFrame(rng.normal(size=(400, 45))).add_prefix("n")), y) == {"b", "d"}


@pytest.mark.parametrize("share", [0.05, 0.3])
def test_missing_cells(rng, share):
    X, y = example(rng)
    assert chosen(X.mask(rng.random(X.shape) < share), y) == {"b", "d"}


@pytest.mark.parametrize("twin", [lambda b: b, lambda b: 3 - 2 * b, lambda b: b.round(2)])
def test_one_of_two_copies_stands_in_for_the_other(rng, twin):
    X, y = example(rng)
    result = FewestSelector().fit(X.assign(b2=twin(X.b)), y).result_
    assert (set(result.columns), result.stand_ins) in [
        ({"b", "d"}, {"b2": "b"}),
        ({"b2", "d"}, {"b": "b2"}),
    ]


def test_kept_columns_stay_and_displace_their_copies(rng):
    X, y = example(rng)
    assert chosen(X.assign(b2=X.b), y, keep=["a", "b2"]) == {"a", "b2", "d"}


@pytest.mark.parametrize("option", ["keep", "exclude", "feature_groups"])
def test_an_unknown_name_raises(option):
    names = [["a", "z"]] if option == "feature_groups" else ["z"]
    with pytest.raises(InputError, match=f"{option} names 'z'"):
        chosen(*example(np.random.default_rng(0)), **{option: names})


def test_dummies_come_and_go_together(rng):
    X, y = example(rng)
    b, c = (pd.get_dummies(pd.qcut(X.pop(name), 4, labels=False), prefix=name) for name in "bc")
    assert chosen(X.join([b, c]), y, feature_groups=[b.columns, c.columns]) == {*b, "d"}


@pytest.mark.parametrize("index", [np.arange(1000, 1400), np.arange(400)[::-1], [7] * 400])
def test_rows_match_by_position_and_keep_their_index(rng, index):
    X, y = example(rng)
    X.index = index
    pd.testing.assert_frame_equal(FewestSelector().fit_transform(X, y), X[["b", "d"]])


@pytest.mark.parametrize("names", [list("abcde"), [4, 3, 2, 1, 0]])
def test_reordered_columns_are_refused(names):
    X, y = example(np.random.default_rng(0))
    X.columns = names
    with pytest.raises(ValueError, match="order"):
        FewestSelector().fit(X, y).transform(X[np.roll(names, 1)])


@pytest.mark.parametrize("splitter", [KFold(4), TimeSeriesSplit(3)])
def test_splits_from_a_generator(rng, splitter):
    X, y = example(rng)
    assert chosen(X, y, cv=splitter.split(X)) == {"b", "d"}


def test_coin_flips_give_no_columns(frame_type):
    rng = np.random.default_rng(0)
    X = frame_type(example(rng)[0].to_dict("list"))
    with pytest.warns(FewestWarning, match="no signal"):
        assert FewestSelector().fit_transform(X, rng.random(400) < 0.5).shape[1] == 0


def test_max_size_at_and_below_the_answer(rng):
    X, y = example(rng)
    assert chosen(X, y, max_size=2) == {"b", "d"}
    with pytest.warns(FewestWarning, match="none is within tolerance"):
        result = FewestSelector(max_size=1).fit(X, y).result_
    assert not result.within_tolerance
    assert result.columns in [("b",), ("d",)]


def test_a_zero_weight_deletes_the_row(rng):
    X, y = example(rng)
    weights = rng.integers(0, 3, 400)
    live = weights > 0
    weighted = FewestSelector().fit(X, y.where(live, X.a > 0), sample_weight=weights)
    deleted = FewestSelector().fit(X[live], y[live], sample_weight=weights[live])
    assert weighted.result_ == deleted.result_


def test_another_tolerance_needs_no_refit():
    X, _ = example(np.random.default_rng(0))
    fitted = FewestSelector().fit(X, 3 * X.b + X.d)
    loose = fitted.at_tolerance(0.2)
    assert list(loose.transform(X)) == ["b"]
    assert list(fitted.transform(X)) == list(loose.at_tolerance("auto").transform(X)) == ["b", "d"]
    assert list(clone(loose).fit_transform(X, 3 * X.b + X.d)) == ["b"]
    assert fitted.at_tolerance(fitted.result_.tolerance).result_.columns == ("b", "d")


def test_in_a_searched_pipeline_with_routed_metadata(frame_type):
    X, y = example(np.random.default_rng(0))
    X, y, groups = frame_type(X.to_dict("list")), y.to_numpy(), np.arange(400) // 10
    with sklearn.config_context(enable_metadata_routing=True):
        # GroupKFold fails unless the groups reach it.
        selector = FewestSelector(cv=GroupKFold(3)).set_fit_request(groups=True, sample_weight=True)
        model = LogisticRegression().set_fit_request(sample_weight=False)
        pipeline = make_pipeline(selector, model.set_score_request(sample_weight=True))
        grid, scorer = {"fewestselector__tolerance": ["auto", 0.7]}, make_scorer(accuracy_score)
        search = GridSearchCV(
            pipeline, grid, cv=2, scoring=scorer.set_score_request(sample_weight=True)
        )
        search.fit(X, y, groups=groups, sample_weight=np.ones(400))
    best = pickle.loads(pickle.dumps(search.best_estimator_))
    assert search.best_score_ > 0.95
    assert list(best[0].get_feature_names_out()) == ["b", "d"]
    assert (best.predict(X) == y).mean() > 0.95


def test_in_a_column_transformer(frame_type):
    X, y = example(np.random.default_rng(0))
    steps = ColumnTransformer([("few", FewestSelector(), list("abcd"))], remainder="passthrough")
    assert steps.fit_transform(frame_type(X.to_dict("list")), y.to_numpy()).shape == (400, 3)
    assert list(steps.get_feature_names_out()) == ["few__b", "few__d", "remainder__e"]


def test_pickles_after_a_generator_of_splits(rng):
    X = rng.normal(size=(200, 3))
    fitted = FewestSelector(cv=KFold().split(X)).fit(X, X[:, 1])
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(fitted)).transform(X), X[:, [1]])


@pytest.mark.parametrize("progress", [True, 1, "bar"])
def test_progress_must_be_a_function(progress):
    with pytest.raises(InputError, match="such as print"):
        FewestSelector(progress=progress).fit(np.eye(4), np.arange(4))
