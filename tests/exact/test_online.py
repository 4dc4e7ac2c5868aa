import datetime
import pickle

import numpy as np
import pytest

import fewest
from fewest import FocusSelector, InputError
from fewest.exact import stream
from tests.naive import exact as naive


@pytest.mark.parametrize("max_slots", [stream._MAX_SLOTS, 0])
def test_the_list_equals_a_fresh_search_after_every_batch(small_tables, monkeypatch, max_slots):
    monkeypatch.setattr(stream, "_MAX_SLOTS", max_slots)
    for X, y, rng in small_tables(60):
        selector, seen = FocusSelector(), 0
        while seen < len(X):
            batch = slice(seen, seen := seen + rng.choice([1, 1, 4]))
            selector.partial_fit(X[batch], y[batch])
            assert selector.smallest_sets_ == sorted(fewest.smallest_sets(X[:seen], y[:seen]))
        assert selector.smallest_sets_ == naive.cheapest(naive.determining_sets(X, y))
        assert selector.result_.columns == tuple(selector.get_support(indices=True))
        assert (selector.result_.rows, selector.result_.proved) == (len(X), True)


def test_the_list_follows_costs_groups_and_kept_columns(small_tables, draw_costs):
    for X, y, rng in small_tables(50):
        X = np.column_stack([X, rng.integers(0, 2, (len(X), 3))])
        options = {"keep": [0], "feature_groups": [[1, 2]], "costs": draw_costs(rng, X.shape[1])}
        selector = FocusSelector(**options)
        for row in range(len(X)):
            selector.partial_fit(X[row : row + 1], y[row : row + 1])
        assert sorted(selector.smallest_sets_) == sorted(fewest.smallest_sets(X, y, **options))


def test_a_free_column_may_mend_the_last_set():
    selector = FocusSelector(costs=[0, 0, 1])
    for row, label in (([0, 0, 0], 0), ([1, 0, 1], 1), ([0, 1, 1], 1)):
        selector.partial_fit([row], [label])
    assert (selector.result_.cost, selector.smallest_sets_) == (0, [(0, 1)])


def test_it_searches_only_when_no_set_is_left():
    X, y, relevant = fewest.datasets.make_boolean_function(900)
    selector = FocusSelector().partial_fit(X[:400], y[:400]).set_params(time_limit=0)
    assert selector.partial_fit(X[400:], y[400:]).smallest_sets_ == [relevant]
    with pytest.raises(TimeoutError):
        selector.partial_fit(np.where(np.isin(range(16), relevant), X[:1], 1 - X[:1]), 1 - y[:1])


def test_new_levels_missing_values_and_dates_in_frames(frame_type):
    rng, day = np.random.default_rng(0), datetime.datetime(2020, 1, 1)
    X = frame_type(
        {
            "text": [rng.choice([None, *"abcdefgh"[: 1 + i // 9]]) for i in range(90)],
            "number": [rng.choice([None, 0.5, i // 30 * 1.0]) for i in range(90)],
            "day": [day + datetime.timedelta(int(rng.integers(3))) for _ in range(90)],
            "noise": rng.integers(0, 2, 90),
        }
    )
    y = [None if i % 7 == 3 else str(v)[0] for i, v in enumerate(X["text"].to_list())]
    selector = FocusSelector()
    for start, stop in [*((i, i + 1) for i in range(20)), (20, 90)]:
        selector = pickle.loads(pickle.dumps(selector)).partial_fit(X[start:stop], y[start:stop])
        expected = fewest.smallest_sets(X[:stop], y[:stop], missing_as="value")
        assert set(selector.smallest_sets_) == set(expected)
    (witness,) = selector.result_.witnesses
    assert witness.labels == tuple(y[row] for row in witness.rows)
    assert "Left out 13 rows with no target." in selector.result_.notes


def test_it_keeps_the_preparation_of_fit(frame_type):
    rng = np.random.default_rng(0)
    a, b = rng.integers(0, 2, (2, 400))
    X = frame_type({"id": np.arange(400), "x": rng.random(400), "a": a, "b": b})
    y = a ^ (b & (np.arange(400) >= 200))
    selector = FocusSelector().fit(X[:200], y[:200])
    assert selector.smallest_sets_ == [("a",)]
    result = selector.partial_fit(X[200:], y[200:]).result_
    assert (result.set_aside, result.binned, result.columns) == (("id",), ("x",), ("a", "b"))


def test_a_bad_batch_changes_nothing():
    selector = FocusSelector().partial_fit([[0, 1], [1, 1]], [0, 1])
    for X, y in (([[np.inf, 0]], [0]), ([[1, 0]], [0, 1])):
        with pytest.raises(InputError):
            selector.partial_fit(X, y)
    assert (selector.smallest_sets_, selector.result_.rows) == ([(0,)], 2)


def test_a_stream_may_open_with_rows_that_have_no_target():
    selector = FocusSelector().partial_fit([[5]], [None]).partial_fit([[0], [1]], ["a", "b"])
    assert selector.result_.witnesses[0].rows == (1, 2)
    assert "Left out 1 row with no target." in selector.result_.notes


def test_only_the_limits_may_change_in_a_stream():
    selector = FocusSelector().partial_fit([[0, 0], [1, 1]], [0, 1])
    assert selector.set_params(time_limit=5).partial_fit([[0, 1]], [0]).smallest_sets_ == [(0,)]
    with pytest.raises(InputError, match="exclude has changed"):
        selector.set_params(exclude=[0]).partial_fit([[0, 1]], [0])


def test_values_that_a_float_or_a_datetime_would_merge_stay_apart():
    moments = np.array([[0], [1], [2]], dtype="datetime64[ns]")
    for X in ([[2**53, 0.5], [2**53 + 1, 0.5], [2**53 + 2, 0.5]], moments):
        selector = FocusSelector().partial_fit(X[:1], [0]).partial_fit(X[1:], [1, 0])
        assert selector.result_.contradictory_rows == 0
        assert len(set(selector.result_.witnesses[0].values)) == 2


def test_the_core_follows_max_size():
    X, y = [[0, 0, 0], [1, 1, 0], [1, 0, 1]], [0, 1, 1]
    assert (fewest.core_columns(X, y), fewest.core_columns(X, y, max_size=1)) == ((), (0,))
