"""What the result says of the columns and of its scores."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold, LeaveOneOut, TimeSeriesSplit

from fewest.core.wording import figure
from tests.selection.calls import fates, select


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


def test_scores_match_the_shares_of_variance(slopes):
    result = select(*slopes)
    assert [step.score for step in result.path[:3]] == pytest.approx([0, 4 / 6, 5 / 6], abs=0.04)
    assert [each.adds for each in result.fates[:2]] == pytest.approx([4 / 6, 1 / 6], abs=0.04)
    # The standard error of R² is about 2 R (1 - R²) / sqrt(n).
    assert result.chosen.error == pytest.approx(2 * (5 / 6) ** 0.5 / 6 / 1000**0.5, rel=0.25)
    held_out = result.held_out
    assert (held_out.rows, held_out.columns) == (1000, (0, 1))
    assert [held_out.score, held_out.all_columns_score] == pytest.approx([5 / 6] * 2, abs=0.05)


def test_held_out_rows_take_no_part_in_the_ranking_that_they_score(rng):
    X = rng.normal(size=(600, 4))
    y = np.where(np.arange(600) < 300, X[:, 0], X[:, 1]) > 0
    held_out = select(X, y, cv=[(np.arange(300), np.arange(300, 600))], size=1).held_out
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


@pytest.mark.parametrize("n_positive", [2, 3, 5])
@pytest.mark.parametrize("dtype", [bool, float, str])
@pytest.mark.sweep
def test_a_copy_of_a_rare_class_stands_alone_and_is_flagged(slopes, n_positive, dtype):
    X, y = slopes
    rare = y >= np.sort(y)[-n_positive]
    result = select(pd.DataFrame(X).add_prefix("x").assign(leak=rare.astype(dtype)), rare)
    assert result.columns == ("leak",)
    assert result.score == pytest.approx(1, abs=1e-3)
    assert "leak" in [suspect.column for suspect in result.suspicious]


@pytest.mark.parametrize("n_rows", [3, 4, 6, 8])
def test_too_few_rows_are_said_to_be_so(rng, n_rows):
    X = rng.normal(size=(n_rows, 30))
    result = select(X, X[:, 0])
    assert "too few rows" in result.headline
    assert result.suspicious == ()
    assert not any("time" in note for note in result.notes)


def test_a_table_with_no_usable_column_is_not_said_to_lack_signal(slopes):
    X, y = slopes
    for result in (select(X, y, exclude=range(8)), select(X * np.nan, y), select(X * 0, y)):
        assert "every column is" in result.headline


@pytest.mark.parametrize("cv", [LeaveOneOut(), TimeSeriesSplit(20, test_size=1), KFold(30)])
def test_tiny_test_sets_are_scored_together(slopes, cv):
    X, y = slopes
    assert select(X[:60, :2], y[:60], cv=cv).held_out.score > 0.6


def test_the_held_out_score_of_chosen_noise_does_not_flatter(rng):
    X, y = rng.normal(size=(100, 2000)), rng.random(100) < 0.5
    result = select(X, y, size=10)
    assert result.headline.startswith("No signal beyond chance")
    assert (len(result.columns), result.stability) == (10, "unstable")
    assert result.score < 0.1


def test_the_ranking_and_the_path_cover_every_column(slopes):
    result = select(*slopes)
    assert sorted(each.rank for each in result.fates) == list(range(1, 9))
    assert [step.size for step in result.path] == list(range(9))
    assert (result.frequencies[0], result.frequencies[5], result.stability) == (1, 0, "stable")


def test_the_headline_follows_the_evidence(slopes):
    result = select(*slopes)
    low, high = result.held_out.loss_interval
    assert low <= result.held_out.loss <= high < 0.02
    assert result.headline == "2 of 8 columns keep the signal: 0, 1."
    assert f"{result.score:.3f}" in str(result)
    for smaller in (result.at_size(1), result.at_tolerance(0.3)):
        assert smaller.held_out.loss == pytest.approx(1 / 6, abs=0.04)
        assert "the signal" not in smaller.headline


def test_a_signal_that_is_spread_thin_is_kept_and_said_to_be_so(rng):
    X = rng.normal(size=(800, 150))
    result = select(X, X.sum(axis=1) + 3 * rng.normal(size=800))
    assert result.size > 130
    assert re.search(r"spread over many columns: the best \d+ would score 0\.[01]", result.headline)
    assert "interpolated" in " ".join(result.at_size(37).notes)
    assert len(result.at_size(37).columns) == 37


def test_a_stand_in_must_do_the_job_and_not_only_look_alike(rng):
    X = pd.DataFrame(rng.normal(size=(1000, 3)), columns=["a", "b", "noise"])
    X["twin"], X["cousin"] = X.a + 0.02 * rng.normal(size=1000), X.b + 0.5 * rng.normal(size=1000)
    result = select(X, X.a + X.b + rng.normal(size=1000))
    [(stand_in, kept)] = result.stand_ins.items()
    assert ({stand_in, kept}, fates(result)["cousin"]) == ({"a", "twin"}, "redundant")
    [score] = [each.score for each in result.fates if each.column == stand_in]
    assert score == pytest.approx(result.score, abs=result.tolerance)


def test_only_a_column_with_no_evidence_of_its_own_is_said_to_have_no_signal(rng):
    y = rng.normal(size=200)
    X = np.column_stack([y[:, None] + rng.normal(0, 1.5, (200, 60)), rng.normal(size=(200, 200))])
    related, noise = np.split(np.array(select(X, y, size=3).fates), [60])
    assert all(each.q_value < 0.01 and each.fate != "no signal" for each in related)
    assert sum(each.fate != "no signal" for each in noise) <= 6


def test_a_leak_is_judged_by_the_weights(rng):
    y = np.arange(400) < 200
    X = np.column_stack([y | (np.arange(400) >= 397), rng.normal(size=400)])
    assert [each.column for each in select(X, y).suspicious] == [0]
    assert select(X, y, sample_weight=np.where(y, 0.01, 1)).suspicious == ()


def test_the_rmse_is_of_the_target_as_given(slopes):
    X, y = slopes[0][:400], np.append(2000, slopes[1][1:400])
    assert select(X, y).held_out.rmse == pytest.approx(2000 / 400**0.5, rel=0.01)


def test_a_set_is_not_stable_merely_by_being_most_of_the_table(rng):
    result = select(rng.normal(size=(100, 12)), rng.normal(size=100), size=11)
    assert min(result.frequencies[column] for column in result.columns) > 0.2
    assert result.stability != "stable"
    assert result.at_size(12).stability is None


def test_choosing_every_column_is_said_plainly(slopes):
    X, y = slopes
    assert select(X[:, :2], y).headline.startswith("All 2 columns are chosen")


def test_columns_that_had_to_be_kept_give_way_to_those_that_were_found(rng):
    X = pd.DataFrame(rng.normal(size=(400, 16))).add_prefix("x")
    result = select(X, 2 * X.x15 + X.x14 + rng.normal(size=400), keep=list(X)[:12])
    assert "signal: x15, x14, x" in result.headline
    assert result.fates[15].adds == pytest.approx(4 / 6, abs=0.1)
    assert f"had to be kept score {figure(result.path[0].score)}" in str(result)
