"""What the result says of the columns and of its scores."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold, LeaveOneOut, TimeSeriesSplit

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
