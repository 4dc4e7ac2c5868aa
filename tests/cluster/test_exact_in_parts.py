"""The group-by over blocks against the in-memory search, on Dask's scheduler of threads."""

import numpy as np
import pandas as pd
import pytest

import fewest
from fewest.exact import distributed as exact_parts


@pytest.fixture
def tiny_samples(monkeypatch):
    monkeypatch.setattr(exact_parts, "_SAMPLE_ROWS", 8)
    monkeypatch.setattr(exact_parts, "_FIRST_ROWS", 4)
    monkeypatch.setattr(exact_parts, "_ROWS_PER_SHARE", 10)


@pytest.mark.parametrize("seed", range(12))
def test_equals_the_search_in_memory(tiny_samples, in_parts, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.geometric(rng.uniform(0.4, 0.9, 7), (90, 7))).add_prefix("c")
    X["c1"] = X["c1"].map(lambda value: None if value == 2 else f"level {value}")
    y = ((X["c0"] + X["c2"] * X["c3"] + (rng.random(90) < 0.03 * (seed % 3))) % 3).astype(float)
    y[: 30 * (seed % 2)] = np.nan
    options = {"keep": ["c6"], "feature_groups": [["c1", "c2"]]} if seed % 4 == 0 else {}
    whole = fewest.smallest_set(X, y, missing_as="value", **options)
    result = fewest.smallest_set(*in_parts(X, y), **options)
    assert (result.size, result.proved, result.rows) == (whole.size, True, whole.rows)
    same_set = fewest.smallest_set(X, y, keep=result.columns, missing_as="value")
    assert ("Missing counts as a value" in result.headline) == ("c1" in result.columns)
    assert same_set.columns == result.columns
    for count in ("contradictory_rows", "memorised_rows", "errors"):
        assert getattr(result, count) == getattr(same_set, count)
    for witness in result.witnesses:
        assert witness.labels == tuple(y[row] for row in witness.rows)


def test_a_time_limit_still_gives_a_set_that_holds_for_all_rows(in_parts, monkeypatch):
    monkeypatch.setattr(exact_parts, "_FIRST_ROWS", 300)
    monkeypatch.setattr(exact_parts, "_REPAIR_SECONDS", 0.01)
    rng = np.random.default_rng(0)
    X, y = rng.integers(0, 2, (900, 80)), rng.integers(0, 2, 900)
    result = fewest.smallest_set(*in_parts(X, y), time_limit=0.1)
    assert not result.proved
    assert fewest.determines(X, y, result.columns)


def test_what_dask_cannot_do_is_refused(in_parts, monkeypatch):
    X, y = in_parts(np.arange(400).reshape(200, 2), np.arange(200) % 2)
    monkeypatch.setattr(exact_parts, "MAX_LEVELS", 50)
    monkeypatch.setattr(exact_parts, "_SAMPLE_ROWS", 20)
    for call, message in [
        (lambda: fewest.smallest_set(X, y), "over 50 distinct values"),
        (lambda: fewest.smallest_set(X, y, max_errors=1), "in memory"),
        (lambda: fewest.smallest_set(X, y.compute()), "partitioned like X"),
        (lambda: fewest.smallest_set(X, y[y > 0]), "from one Dask frame"),
        (lambda: fewest.smallest_set(X, y.where(y > 5)), "no rows with a target"),
        (lambda: fewest.minimal_sets(X, y), "in memory"),
    ]:
        with pytest.raises(fewest.InputError, match=message):
            call()


def test_rows_and_targets_stay_paired_through_a_shuffle(in_parts):
    X, y, relevant = fewest.datasets.make_boolean_function(400, 8, 3)
    X, y = in_parts(pd.DataFrame(X).add_prefix("x"), y)
    shuffled = X.assign(y=y).shuffle("x0", ignore_index=True)
    result = fewest.smallest_set(shuffled.drop(columns="y"), shuffled["y"])
    assert result.columns == tuple(f"x{j}" for j in relevant)


def test_rows_that_are_alone_only_in_the_sample_are_not_memorised(in_parts, monkeypatch):
    monkeypatch.setattr(exact_parts, "_FIRST_ROWS", 100)
    codes = np.random.default_rng(0).integers(0, 200, 4000)
    result = fewest.smallest_set(*in_parts(codes[:, None], codes % 2))
    assert (result.memorised_rows, result.memorises) == (0, False)
