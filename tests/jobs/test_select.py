"""The selection job: what it takes, what it finds, and what it says of it."""

import json
import pickle
from dataclasses import dataclass

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold, LeaveOneOut, TimeSeriesSplit
from sklearn.neighbors import KNeighborsRegressor

from benchmarks import tables as public
from benchmarks.selection_shapes import SHAPES, draw_shape
from benchmarks.suites import selection as suite
from fewest.core.errors import InputError
from fewest.jobs.select import columns as select_columns
from fewest.jobs.select import run as job
from fewest.jobs.select import stages as select_stages
from fewest.jobs.select.run import SelectOptions, run_select


def select(X, y, sample_weight=None, groups=None, **options):
    return run_select(X, y, SelectOptions(**options), sample_weight=sample_weight, groups=groups)


def fates(result):
    return {each.column: each.fate for each in result.fates}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def slopes(rng):
    """Columns 0 and 1 explain 4/6 and 1/6 of the variance."""
    X = rng.normal(size=(1000, 8))
    return X, 2 * X[:, 0] + X[:, 1] + rng.normal(size=1000)


@pytest.fixture(scope="module")
def raw():
    X, y, _, _ = suite.draw(suite.raw_frame, 0, 2000)
    return X, y, select(X, y)


@pytest.mark.parametrize("task", suite.TASKS)
def test_finds_the_true_set_of_each_task(task):
    X, y, size, allowed = suite.draw(task, 1, suite.TRAINING_ROWS)
    columns = select(X, y).columns
    assert set(columns) <= allowed
    assert len(columns) in (range(3, 6) if task is suite.rare else [size])


@pytest.mark.parametrize("task", SHAPES)
def test_finds_the_true_set_of_other_shapes(task):
    X, y, true_set = draw_shape(task, 0)
    assert set(select(X, y).columns) == true_set


def test_finds_the_epistatic_pair(tables):
    result = select(*public.load("gametes-2way-20"))
    assert result.columns == ("P1", "P2")
    assert result.interactions == (("P1", "P2"),)


def test_every_column_of_a_raw_frame_has_its_fate(raw):
    fate, result = fates(raw[2]), raw[2]
    assert {c for c in fate if fate[c] == "kept"} == {"city", "income", "signup", "age", "debt"}
    assert (fate["customer"], fate["constant"], fate["zip"]) == (
        "identifier",
        "constant",
        "no signal",
    )
    assert result.stand_ins == {"income_copy": "income"}
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False)) == result.to_dict()


def test_the_same_path_whatever_the_column_order_library_or_threads(raw):
    X, y, expected = raw
    for result in (
        select(X.iloc[:, ::-1], y),
        select(pl.from_pandas(X), y),
        select(X, y, n_jobs=2),
    ):
        assert set(result.columns) == set(expected.columns)
        assert [step.score for step in result.path] == [step.score for step in expected.path]


def test_the_order_of_an_arrays_columns_does_not_matter_either():
    X, y, _, _ = suite.draw(suite.madelon, 0, 600)
    X = X.to_numpy()
    assert {499 - column for column in select(X[:, ::-1], y).columns} == set(select(X, y).columns)


def test_tasks_survive_pickling(slopes, monkeypatch):
    @dataclass
    class Remote:
        n_workers = 2

        def map(self, task, items):
            return [pickle.loads(pickle.dumps(task))(pickle.loads(pickle.dumps(i))) for i in items]

    expected = select(*slopes)
    monkeypatch.setattr(job, "executor_for", lambda _: Remote())
    assert select(*slopes) == expected


def test_scores_match_the_shares_of_variance(slopes):
    result = select(*slopes, holdout=True)
    assert [step.score for step in result.path[:3]] == pytest.approx([0, 4 / 6, 5 / 6], abs=0.04)
    assert [each.adds for each in result.fates[:2]] == pytest.approx([4 / 6, 1 / 6], abs=0.04)
    # The standard error of R² is about 2 R (1 - R²) / sqrt(n).
    assert result.chosen.error == pytest.approx(2 * (5 / 6) ** 0.5 / 6 / 1000**0.5, rel=0.25)
    held_out = result.held_out
    assert (held_out.rows, held_out.columns) == (200, (0, 1))
    assert [held_out.score, held_out.all_columns_score] == pytest.approx([5 / 6] * 2, abs=0.05)


def test_held_out_rows_take_no_part_in_the_repeat(rng):
    X = rng.normal(size=(600, 4))
    y = np.where(np.arange(600) < 300, X[:, 0], X[:, 1]) > 0
    held_out = select(X, y, cv=[(np.arange(300), np.arange(300, 600))], holdout=True).held_out
    assert held_out.columns == (0,)
    assert held_out.accuracy == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize(("n_columns", "orders"), [(6, (1, 2, 3, 4, 5, 6)), (1500, (1, 2))])
def test_says_which_orders_it_searched_in_full(rng, n_columns, orders):
    assert select(rng.normal(size=(300, n_columns)), rng.normal(size=300)).orders_in_full == orders


def test_flags_a_leak_and_its_copy(slopes, rng):
    X, y = slopes
    leak = y + 0.1 * rng.normal(size=1000)
    result = select(np.column_stack([X, leak, leak]), y)
    assert [suspect.column for suspect in result.suspicious] == [8, 9]
    assert "leak" in str(result)
    assert select(X, y).suspicious == ()


def test_an_identifier_counts_only_by_its_gaps(rng):
    y = np.arange(500) < 200
    X = pd.DataFrame({"row": np.arange(500), "noise": rng.normal(size=500)})
    assert fates(select(X, y))["row"] == "identifier"
    X["ticket"] = [f"T{row}" if y[row] else None for row in range(500)]
    assert select(X, y).columns == ("ticket",)


def test_an_excluded_column_gives_way_to_its_copy(slopes):
    X, y = slopes
    result = select(np.column_stack([X, X[:, 0]]), y, exclude=[0])
    assert (result.columns, fates(result)[0]) == ((1, 8), "excluded")


def test_weights_decide_which_rows_matter(rng):
    X, is_early = rng.normal(size=(1000, 6)), np.arange(1000) < 500
    y = np.where(is_early, X[:, 0], X[:, 1]) + 0.3 * rng.normal(size=1000)
    assert select(X, y, np.where(is_early, 1, 0.001)).columns == (0,)
    assert select(X, y, np.where(is_early, 0.001, 1)).columns == (1,)


def test_columns_that_only_tell_groups_apart_are_no_signal(rng):
    groups = np.arange(1200) // 20
    X = rng.normal(size=(60, 10))[groups] + 0.05 * rng.normal(size=(1200, 10))
    X[:, 0] = rng.normal(size=1200)
    y = X[:, 0] + rng.normal(size=60)[groups]
    assert len(select(X, y).columns) > 1
    assert select(X, y, groups=groups).columns == (0,)


def test_in_time_order_drifting_columns_are_rarely_taken_for_signal():
    def n_false(seed, cv):
        rng = np.random.default_rng(seed)
        X = np.hstack([rng.normal(size=(600, 1)), rng.normal(size=(600, 3)).cumsum(axis=0)])
        drift = np.convolve(rng.normal(size=629), np.ones(30) / 30**0.5, "valid")
        return len(set(select(X, X[:, 0] + drift, cv=cv).columns) - {0})

    assert n_false(0, None) > 0
    assert sum(n_false(seed, TimeSeriesSplit(4)) for seed in range(5)) <= 1


def test_a_table_too_wide_to_hold_is_screened_in_blocks(rng, monkeypatch):
    monkeypatch.setattr(select_columns, "MAX_CELLS", 40_000)
    X = sparse.random_array((1000, 300), density=0.1, rng=rng).tocsr()
    result = select(X, X[:, [7, 250]].sum(axis=1) + 0.1 * rng.normal(size=1000))
    assert (result.columns, result.orders_in_full) == ((7, 250), (1,))


@pytest.mark.parametrize("cv", [None, 3, [(np.arange(20_000), np.arange(20_000, 30_000))]])
def test_a_large_table_is_sampled_and_confirmed(rng, monkeypatch, cv):
    monkeypatch.setattr(select_stages, "SAMPLE_ROWS", 2000)
    X = rng.normal(size=(30_000, 6))
    result = select(X, (X[:, 0] > 0.8) & (X[:, 1] > 0.7), cv=cv)
    assert result.columns == (0, 1)
    assert result.stages.keys() == {"search", "confirm"}
    assert max(result.stages.values()) < 2500


def test_a_faint_signal_gets_a_larger_sample(rng, monkeypatch):
    monkeypatch.setattr(select_stages, "SAMPLE_ROWS", 500)
    X = rng.normal(size=(30_000, 4))
    result = select(X, 0.05 * X[:, 2] + rng.normal(size=30_000))
    assert (result.columns, result.stages) == ((2,), {"search": 30_000})


def test_the_users_judge_decides(rng):
    X = rng.normal(size=(500, 6))
    y = X[:, 0] + np.cos(2 * X[:, 1]) + 0.3 * rng.normal(size=500)
    assert select(X, y, estimator=Ridge()).columns == (0,)
    result = select(X, y, estimator=KNeighborsRegressor(), scoring="neg_mean_absolute_error")
    assert (result.columns, result.metric) == ((0, 1), "neg_mean_absolute_error")
    assert -0.5 < result.score < 0


@pytest.mark.parametrize("estimator", [None, LogisticRegression()])
def test_a_scoring_of_text_labels_with_weights(rng, estimator):
    X = pl.DataFrame(rng.normal(size=(200, 3)), list("abc"))
    y, weights = np.where(X["b"] > 0, "up", "down"), rng.random(200)
    result = select(X, y, weights, estimator=estimator, scoring="roc_auc", cv=2, holdout=True)
    assert result.columns == ("b",)
    assert result.held_out.score > 0.95


@pytest.mark.parametrize(("max_size", "expected"), [(None, (0, 1)), (1, (0,))])
def test_no_time_still_gives_the_best_so_far(slopes, max_size, expected):
    result = select(*slopes, time_limit=0, max_size=max_size, holdout=True)
    assert (result.columns, result.finished, result.held_out) == (expected, False, None)


def test_ctrl_c_is_an_early_end_only_if_asked(slopes):
    def interrupt(step):
        if step.startswith("searching"):
            raise KeyboardInterrupt

    result = run_select(*slopes, SelectOptions(), progress=interrupt, interruptible=True)
    assert (result.columns, result.finished) == ((0, 1), False)
    with pytest.raises(KeyboardInterrupt):
        run_select(*slopes, SelectOptions(), progress=interrupt)


@pytest.mark.parametrize("holdout", [False, True])
@pytest.mark.parametrize(
    ("X", "y"),
    [
        (np.ones((50, 2)), np.arange(50) % 2),
        (np.full((50, 2), np.nan), np.arange(50.0)),
        (np.eye(50), np.zeros(50)),
        (np.eye(50), np.full(50, 0.5)),
        (np.eye(50), np.arange(50) == 0),
        (np.eye(2), ["a", "b"]),
    ],
)
@pytest.mark.filterwarnings("error")
def test_degenerate_tables_give_no_columns(X, y, holdout):
    result = select(X, y, holdout=holdout)
    assert result.columns == ()
    json.dumps(result.to_dict(), allow_nan=False)


@pytest.mark.parametrize("scale", [1e-200, 1e200])
@pytest.mark.filterwarnings("error")
def test_magnitudes_do_not_matter(slopes, scale):
    X, y = slopes
    assert select(X * scale, y * scale, np.full(1000, scale)).columns == (0, 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tolerance": -1}, "tolerance"),
        ({"tolerance": "tight"}, "tolerance"),
        ({"max_size": 1.5}, "max_size"),
        ({"max_size": 1, "keep": [0, 1]}, "at least 2, since keep"),
        ({"scoring": "accuracy"}, "'accuracy'.*target of numbers"),
        ({"scoring": "roc_auc"}, "'roc_auc'.*target of numbers"),
        ({"scoring": "f1", "estimator": Ridge()}, "'f1'.*target of numbers"),
        ({"estimator": LogisticRegression()}, "classifier, LogisticRegression"),
        ({"cv": KFold(shuffle=True), "groups": np.arange(1000) // 4}, "one group"),
        ({"keep": [0], "exclude": [0]}, "both"),
        ({"feature_groups": [[0, 1], [1, 2]]}, "two feature groups"),
        ({"scoring": "acuracy"}, "did you mean 'accuracy'"),
        ({"estimator": Ridge}, "instance"),
        ({"estimator": KNeighborsRegressor(), "sample_weight": np.arange(1000)}, "sample_weight"),
        ({"groups": [1, 2]}, "groups"),
        ({"groups": np.zeros(1000)}, "at least two"),
        ({"task": "classification"}, "1,000 classes"),
    ],
)
def test_bad_options_are_named(slopes, options, message):
    with pytest.raises(InputError, match=message):
        select(*slopes, **options)


@pytest.mark.parametrize(
    ("n_records", "copies", "n_differing"), [(200, 2, 1), (200, 4, 2), (25, 16, 0)]
)
def test_copied_noise_is_no_signal(rng, n_records, copies, n_differing):
    records = np.tile(rng.normal(size=(n_records, 11)), (copies, 1))
    X = np.hstack([records[:, 1:], rng.normal(size=(len(records), n_differing))])
    assert select(X, records[:, 0]).columns == ()


@pytest.mark.parametrize("values", [np.arange(20, 120), [f"{n / 7:.3f}" for n in range(100)]])
def test_identifiers_are_named_in_the_notes(rng, values):
    result = select(pd.DataFrame({"temp": values, "z": rng.normal(size=100)}), np.arange(100.0))
    assert any("identifiers: temp." in note for note in result.notes)


def test_a_kept_column_is_never_an_identifier(rng):
    X = pd.DataFrame({"day": np.arange(300), "z": rng.normal(size=300)})
    result = select(X, 2.0 * X.day, keep=["day"])
    assert result.columns == ("day",)
    assert result.score > 0.99


@pytest.mark.parametrize("n_positive", [2, 3, 5])
@pytest.mark.parametrize("dtype", [bool, float, str])
def test_a_copy_of_a_rare_class_stands_alone_and_is_flagged(slopes, n_positive, dtype):
    X, y = slopes
    rare = y >= np.sort(y)[-n_positive]
    result = select(pd.DataFrame(X).add_prefix("x").assign(leak=rare.astype(dtype)), rare)
    assert result.columns == ("leak",)
    assert result.score == pytest.approx(1)
    assert "leak" in [suspect.column for suspect in result.suspicious]


@pytest.mark.parametrize("n_rows", [3, 4, 6, 8])
def test_too_few_rows_are_said_to_be_so(rng, n_rows):
    X = rng.normal(size=(n_rows, 30))
    result = select(X, X[:, 0], holdout=True)
    assert "too few rows" in result.headline
    assert result.suspicious == ()
    assert not any("time" in note for note in result.notes)


def test_a_table_with_no_usable_column_is_not_said_to_lack_signal(slopes):
    X, y = slopes
    for result in (select(X, y, exclude=range(8)), select(X * np.nan, y), select(X * 0, y)):
        assert "every column is" in result.headline


@pytest.mark.parametrize("cv", [LeaveOneOut(), TimeSeriesSplit(20, test_size=1), KFold(30)])
def test_tiny_test_sets_are_held_out_together(slopes, cv):
    X, y = slopes
    assert select(X[:60, :2], y[:60], cv=cv, holdout=True).held_out.rows == 10
