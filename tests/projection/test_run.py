"""Real inputs: units, gaps, outliers, weights, folds, and what is refused."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.model_selection import GroupKFold, LeaveOneOut, TimeSeriesSplit

from benchmarks.suites import projection as suite
from fewest import InputError
from fewest.data.matrix import project_rows
from fewest.projection.run import ProjectOptions, run_project

X, Y, TRUTH = suite.draw(suite.product, 1000, 6, 3)


def project(X=X, y=Y, *, sample_weight=None, groups=None, skip_text=False, **options):
    return run_project(
        X,
        y,
        ProjectOptions(**options),
        sample_weight=sample_weight,
        groups=groups,
        skip_text=skip_text,
    )


@pytest.fixture(scope="module")
def plain():
    return project()


def test_units_and_offsets_change_nothing(plain):
    units = 10.0 ** np.arange(-9, 9, 3)
    result = project((X + 1e4) * units, 1e12 + 1e9 * Y)
    assert suite.subspace_error(plain.components, result.components * units) < 1e-3
    assert result.total_information == pytest.approx(plain.total_information, abs=0.01)
    assert_allclose(np.linalg.norm(result.components, axis=1), 1)


def test_units_at_the_ends_of_the_floating_point_range():
    result = project(X[:, :2] * [1e300, 1e-300], X[:, 1])
    assert_allclose(np.abs(result.standardised_loadings), [[0, 1]], atol=1e-4)


def test_features_are_uncorrelated_and_follow_the_target():
    mixed = X @ np.triu(np.ones((6, 6)))
    features = mixed @ project(mixed, Y + X @ TRUTH[0]).components.T
    correlations = np.corrcoef(features.T, Y + X @ TRUTH[0])
    assert abs(correlations[0, 1]) < 1e-8
    assert (correlations[2, :2] > 0).all()


def test_with_named_classes_the_largest_loading_is_positive():
    components = project(y=np.where(Y > 0, "up", "down")).components
    assert_array_equal(components.max(axis=1), np.abs(components).max(axis=1))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_collinear_constant_and_empty_columns(dtype):
    extra = [X[:, 0] + X[:, 1], X[:, 2], np.full(1000, 0.1), np.full(1000, np.nan)]
    result = project(np.column_stack([X, *extra]).astype(dtype))
    folded = result.components[:, :6] + result.components[:, 6:8] @ [
        [1, 1, 0, 0, 0, 0],
        np.eye(6)[2],
    ]
    assert suite.subspace_error(TRUTH, folded) < 0.06
    assert not result.components[:, 8:].any()


@pytest.mark.parametrize("kind", ["cells", "rows", "targets", "gaps"])
@pytest.mark.sweep
def test_outliers_and_gaps(kind):
    dirty, y, chance = X.copy(), Y.copy(), np.random.default_rng(0).random(X.shape)
    dirty[chance < 0.004 * (kind == "cells")] = 1e5
    dirty[chance < 0.05 * (kind == "gaps")] = np.nan
    dirty[: 25 * (kind == "rows")] *= 50
    y[: 30 * (kind == "targets")] = 1e6
    assert suite.subspace_error(TRUTH, project(dirty, y).components) < 0.12


@pytest.mark.parametrize("outlier", [999, 1e9])
def test_outliers_in_an_idle_column_do_not_reach_the_features(outlier):
    dirty = X.copy()
    dirty[:5, 3] = outlier
    y = X[:, 0] + 0.5 * np.random.default_rng(0).normal(size=len(X))
    result = project(dirty, y)
    (feature,) = result.components @ dirty.T
    assert np.corrcoef(feature, X[:, 0])[0, 1] > 0.99
    assert "no weight to column 3" in result.notes[0]


def test_a_signal_in_the_small_difference_of_two_columns():
    twins = np.column_stack([X[:, 0], X[:, 0] + 1e-5 * X[:, 1]])
    (feature,) = project(twins, X[:, 1] + 0.5 * X[:, 2]).components @ twins.T
    assert np.corrcoef(feature, X[:, 1])[0, 1] > 0.99


def test_notes_name_the_columns_with_missing_values():
    holed = X.copy()
    holed[::9, 1] = holed[:, 4] = np.nan
    filled, empty, remedy = project(holed).notes
    assert "PFSRegressor" in remedy
    assert filled.endswith("mean in column 1.")
    assert empty.endswith("empty column 4.")


@pytest.mark.parametrize("n_rows", [1000, 12_000])
def test_a_forced_direction_without_information_is_the_quietest(n_rows):
    rng = np.random.default_rng(0)
    columns = rng.normal(size=(n_rows, 5))
    columns[:, 4] = columns[:, 3] + 0.1 * columns[:, 4]
    y = columns[:, 0] + 0.5 * rng.normal(size=n_rows)
    free, forced = project(columns, y), project(columns, y, n_components=2)
    assert_allclose(forced.components[0], free.components[0], atol=1e-6)
    assert abs(forced.components[1] @ [0, 0, 0, 1, -1]) > 0.99 * np.sqrt(2)
    assert abs(np.corrcoef(forced.components @ columns.T)[0, 1]) < 1e-6
    assert forced.information[1] == 0


def test_the_stored_form_replays_the_projection(frame_type):
    holed = np.where(np.arange(6000).reshape(-1, 6) % 41, X + 5, np.nan)
    frame = frame_type(dict(zip("abcdef", holed.T, strict=True)))
    result = project(frame)
    stored = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    filled = np.where(np.isnan(holed), np.nanmean(holed, axis=0), holed)
    replayed = project_rows(frame, stored["components"], stored["fill_values"])
    assert_allclose(replayed, filled @ result.components.T)
    assert stored["columns"] == list("abcdef")
    assert np.shape(stored["sample"]["features"]) == (1000, 2)


def test_a_zero_weight_deletes_the_row():
    weights = np.random.default_rng(0).integers(3, size=1000)
    kept = weights > 0
    deleted = project(X[kept], Y[kept], sample_weight=weights[kept])
    weighted = project(np.where(kept[:, None], X, 1e9), sample_weight=weights)
    assert_array_equal(weighted.components, deleted.components)
    assert_array_equal(weighted.information, deleted.information)


def test_weights_decide_which_rows_count():
    y = np.where(np.arange(1000) < 500, 3 * X[:, 0], Y)
    result = project(y=y, sample_weight=np.where(np.arange(1000) < 500, 1.0, 1e6))
    assert suite.subspace_error(TRUTH, result.components) < 0.1


def test_groups_do_not_leak():
    rng = np.random.default_rng(0)
    groups = rng.permutation(200) // 8
    near = rng.normal(size=(25, 5))[groups] + 0.01 * rng.normal(size=(200, 5))
    y = rng.normal(size=25)[groups]
    assert project(near, y, max_components=1).total_information > 0.3
    assert project(near, y, groups=groups.astype(str)).n_components == 0
    assert project(near, y, groups=groups, cv=GroupKFold(3)).n_components == 0


def test_copies_of_a_record_count_once():
    once, copied = project(X[:200], Y[:200]), project(np.tile(X[:200], (4, 1)), np.tile(Y[:200], 4))
    assert copied.total_information < once.total_information + 2 * once.total_information_error
    assert copied.total_information_error > 0.7 * once.total_information_error


def test_time_ordered_folds_hold_out_only_the_future():
    splits = TimeSeriesSplit(3).split(X)
    result = project(cv=splits)
    assert (result.n_components, result.rows_held_out) == (2, 750)


def test_threads_change_nothing(plain):
    assert_array_equal(project(n_jobs=2).components, plain.components)


def test_a_sparse_matrix_is_read_as_its_dense_form(plain):
    assert_allclose(project(sparse.csr_array(X)).components, plain.components, atol=1e-6)


def test_more_components_than_classes():
    result = project(y=X @ TRUTH[0] > 0, n_components=4)
    assert np.linalg.matrix_rank(result.components) == 4
    assert result.information[0] > 0.6 > 0.03 > result.information[1:].sum()


def test_a_constant_target_beside_another_changes_nothing():
    result = project(y=np.column_stack([Y, np.full(1000, 0.5)]))
    assert suite.subspace_error(TRUTH, result.components) < 0.1


def test_a_constant_target_is_named_as_the_cause():
    assert "single value" in project(y=np.full(1000, 0.5)).notes[0]


def test_text_is_refused_by_name_or_left_out(frame_type):
    frame = frame_type({"a": X[:, 0], "town": ["x", "y"] * 500, "b": X[:, 1]})
    with pytest.raises(InputError, match=r"'town'.*FewestSelector"):
        project(frame)
    result = project(frame, X[:, 1], skip_text=True)
    assert (result.columns, result.left_out) == (("a", "b"), ("town",))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"n_components": 0}, "whole number"),
        ({"max_components": 1.5}, "whole number"),
        ({"n_components": 7}, "has 6 feature"),
        ({"n_components": 3, "max_components": 2}, "only one of them"),
        ({"n_components": 2, "X": X[:, [0, 0]]}, "only 1 independent"),
        ({"tolerance": -1}, "nats from 0"),
        ({"groups": [1, 2]}, "one label for each"),
        ({"cv": LeaveOneOut()}, "larger folds"),
        ({"X": X[:3], "y": Y[:3]}, "at least 4 rows"),
        ({"X": np.where(X > 3, np.inf, X)}, "infinite"),
        ({"y": np.arange(1000).astype(str)}, "1,000 classes"),
    ],
)
def test_bad_input_gets_one_sentence(arguments, message):
    with pytest.raises(InputError, match=message):
        project(**arguments)
