import numpy as np
import pytest

import fewest
from fewest.exact.search import approximate
from tests.naive import exact as naive

# Where errors are allowed there are no conflicts, and so no methods for sparse ones.
EXACT = [(slicing, 0) for slicing in ("whole", "sliced", "sparse", "sparse sliced")]
in_every_search = pytest.mark.parametrize(
    ("slicing", "max_errors"),
    [*EXACT, ("whole", 1), ("whole", 4), ("sliced", 2)],
    indirect=["slicing"],
)


def test_smallest_and_minimal_sets(small_tables, slicing):
    for X, y, _ in small_tables(90):
        sets = naive.determining_sets(X, y)
        smallest, minimal = naive.cheapest(sets), naive.minimal(sets)
        result = fewest.smallest_set(X, y)
        assert result.columns in smallest
        assert result.proved
        assert result.lower_bound == len(smallest[0])
        assert sorted(fewest.smallest_sets(X, y)) == smallest
        assert sorted(fewest.minimal_sets(X, y)) == minimal
        assert fewest.count_smallest_sets(X, y) == len(smallest)
        assert fewest.count_minimal_sets(X, y) == len(minimal)
        assert set(fewest.core_columns(X, y)) == set.intersection(*map(set, minimal))


def test_determines(small_tables):
    for X, y, rng in small_tables(150):
        columns = tuple(np.flatnonzero(rng.random(X.shape[1]) < 0.7).tolist())
        y = np.column_stack([y, X[:, 0] == X[-1, 0]]) if len(columns) % 2 else y
        holds = all(conflict.intersection(columns) for conflict in naive.conflicts(X, y))
        assert fewest.determines(X, y, columns) == holds


@in_every_search
def test_costs_keep_and_max_size_together(small_tables, draw_costs, slicing, max_errors):
    for X, y, rng in small_tables(60):
        keep = np.flatnonzero(rng.random(X.shape[1]) < 0.15).tolist()
        costs = draw_costs(rng, X.shape[1]) if rng.random() < 0.7 else None
        max_size = len(keep) + int(rng.integers(7)) if rng.random() < 0.5 else None
        limits = {"keep": keep, "max_errors": max_errors, "max_size": max_size}
        minimal = naive.minimal(naive.determining_sets(X, y, **limits), keep)
        cheapest = naive.cheapest(minimal, costs)
        tenths = costs if costs is None or costs.max() > 10 else costs / 10
        result = fewest.smallest_set(X, y, costs=tenths, **limits)
        assert result.columns in (cheapest or [None])
        assert result.proved == bool(cheapest)
        assert result.stopped_by is None
        assert sorted(fewest.smallest_sets(X, y, costs=tenths, **limits)) == cheapest
        if cheapest:
            assert result.lower_bound == (result.size if costs is None else result.cost)
            assert result.errors == naive.errors(X, y, result.columns)
        if not max_errors:
            assert sorted(fewest.minimal_sets(X, y, **limits)) == minimal


def test_costs_are_added_exactly_or_refused():
    X, y = [[0, 0, 0], [1, 1, 1]], [0, 1]
    assert fewest.smallest_set(X, y, costs=[4, 1, 1e15]).columns == (1,)
    assert list(fewest.smallest_sets(X, y, costs=[1e15 + 1, 1e15, 1e15 + 1])) == [(1,)]
    assert fewest.smallest_set(X, y, costs=[1 / 3, 2 / 7, 1e4 / 3]).columns == (1,)
    with pytest.raises(fewest.InputError, match="too far apart"):
        fewest.smallest_set(X, y, costs=[4, 1, 1e30])


def test_a_few_tails_serve_all_places(small_tables, monkeypatch):
    monkeypatch.setattr(approximate, "_MAX_TAILS", 3)
    for X, y, _ in small_tables(60):
        expected = naive.cheapest(naive.determining_sets(X, y, max_errors=2))
        assert sorted(fewest.smallest_sets(X, y, max_errors=2)) == expected


def test_evidence(small_tables):
    for X, y, _ in small_tables(120):
        result = fewest.smallest_set(X, y)
        chosen = list(result.columns)
        assert [witness.column for witness in result.witnesses] == chosen
        for witness in result.witnesses:
            a, b = witness.rows
            assert [c for c in chosen if X[a, c] != X[b, c]] == [witness.column]
            assert witness.values == (X[a, witness.column], X[b, witness.column])
            assert witness.labels == (y[a], y[b])
            assert y[a] != y[b]
        equal = X[:, None] == X
        assert result.contradictory_rows == (equal.all(2) & (y[:, None] != y)).any(1).sum()
        assert result.memorised_rows == (equal[:, :, chosen].all(2).sum(1) == 1).sum()


@in_every_search
def test_columns_spread_over_many_words(small_tables, slicing, max_errors):
    for X, y, rng in small_tables(12 if max_errors else 20):
        places = np.sort(rng.choice(200, X.shape[1], replace=False))
        wide = np.zeros((len(X), 200), dtype=int)
        wide[:, places] = X
        sets = naive.determining_sets(X, y, max_errors=max_errors)
        sets = [tuple(places[list(columns)].tolist()) for columns in sets]
        assert sorted(fewest.smallest_sets(wide, y, max_errors=max_errors)) == naive.cheapest(sets)
        if not max_errors:
            assert sorted(fewest.minimal_sets(wide, y)) == naive.minimal(sets)


@pytest.mark.parametrize("seed", range(3))
def test_wide_random_tables(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(0, 3, (24, 70)), rng.integers(0, 2, 24)
    expected = naive.minimal(naive.determining_sets(X, y, max_size=3))
    assert expected
    assert sorted(fewest.minimal_sets(X, y, max_size=3)) == expected
    assert sorted(fewest.smallest_sets(X, y)) == naive.cheapest(expected)


def test_levels_beyond_one_byte_stay_apart():
    rng = np.random.default_rng(0)
    X = np.column_stack([np.arange(600) % 300, rng.integers(0, 4, (600, 4)), np.arange(600) % 256])
    y = X[:, 0] // 256
    assert sorted(fewest.minimal_sets(X, y)) == naive.minimal(naive.determining_sets(X, y))
    expected = naive.cheapest(naive.determining_sets(X, y, max_errors=3))
    assert sorted(fewest.smallest_sets(X, y, max_errors=3)) == expected


def test_excluded_columns_count_as_absent(small_tables):
    for X, y, _ in small_tables(60):
        sets = naive.cheapest(naive.determining_sets(X[:, :-1], y))
        assert sorted(fewest.smallest_sets(X, y, exclude=[X.shape[1] - 1])) == sets


def test_a_feature_group_is_one_column(small_tables):
    for X, y, _ in small_tables(60):
        split = np.column_stack([X[:, 0] % 2, X[:, 1:], X[:, 0] // 2])
        group = [0, X.shape[1]]
        sets = naive.cheapest(naive.determining_sets(X, y))
        expected = [(*s, X.shape[1]) if 0 in s else s for s in sets]
        assert sorted(fewest.smallest_sets(split, y, feature_groups=[group])) == expected
        assert fewest.smallest_set(split, y, feature_groups=[group]).size == len(sets[0])
