"""Weights, groups, copies and samples of the rows."""

import numpy as np
import pytest

from fewest.selection import search
from tests.selection.calls import select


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
    order = rng.permutation(1200)
    assert len(select(X[order], y[order]).columns) > 1
    assert select(X, y, groups=groups).columns == (0,)


@pytest.mark.parametrize(
    ("n_records", "copies", "n_differing"), [(200, 2, 1), (200, 4, 2), (25, 16, 0)]
)
def test_copied_noise_is_no_signal(rng, n_records, copies, n_differing):
    records = np.tile(rng.normal(size=(n_records, 11)), (copies, 1))
    X = np.hstack([records[:, 1:], rng.normal(size=(len(records), n_differing))])
    assert select(X, records[:, 0]).columns == ()


@pytest.mark.parametrize("cv", [None, 3, [(np.arange(20_000), np.arange(20_000, 30_000))]])
def test_a_large_table_is_sampled(rng, monkeypatch, cv):
    monkeypatch.setattr(search, "SAMPLE_ROWS", 2000)
    X = rng.normal(size=(30_000, 6))
    result = select(X, (X[:, 0] > 0.8) & (X[:, 1] > 0.7), cv=cv)
    assert result.columns == (0, 1)
    assert result.stages.keys() == {"search"}
    assert max(result.stages.values()) < 10_000


def test_a_faint_signal_gets_a_larger_sample(rng, monkeypatch):
    monkeypatch.setattr(search, "SAMPLE_ROWS", 500)
    X = rng.normal(size=(30_000, 4))
    result = select(X, 0.05 * X[:, 2] + rng.normal(size=30_000))
    assert (result.columns, result.stages) == ((2,), {"search": 30_000})


def test_noise_with_edited_copies_is_no_signal(rng):
    X, y = np.tile(rng.integers(0, 4, (100, 24)), (8, 1)), np.tile(rng.normal(size=100), 8)
    X[np.arange(800), rng.integers(0, 24, 800)] = 4
    assert select(X, y).columns == ()


def test_classes_that_are_one_record_each_can_still_be_learnt(rng):
    y = np.arange(600) % 60
    result = select(rng.normal(size=(60, 5))[y], y.astype(str))
    assert result.score > 0.9


@pytest.mark.parametrize("light", [1e-6, 1e-3])
def test_a_sample_goes_by_the_weights(rng, monkeypatch, light):
    monkeypatch.setattr(search, "SAMPLE_ROWS", 1000)
    X, is_heavy = rng.normal(size=(60_000, 6)), np.arange(60_000) < 300
    y = np.where(is_heavy, X[:, 0], 0.1 * X[:, 1]) + 0.3 * rng.normal(size=60_000)
    assert select(X, y, np.where(is_heavy, 1, light)).columns == (0,)


@pytest.mark.parametrize("seed", range(4))
def test_an_oversampled_rare_class_neither_makes_signal_nor_hides_it(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(500, 10)), np.arange(500) < 25
    rows = rng.permutation(np.r_[:500, rng.choice(25, 450)])
    assert select(X[rows], y[rows]).columns == ()
    X[y, 0] += 2
    assert 0 in select(X[rows], y[rows]).columns


def test_groups_of_very_unequal_size_make_no_interactions():
    n_false = 0
    for rng in map(np.random.default_rng, range(12)):
        groups = np.arange(80).repeat(np.ceil(rng.lognormal(2, 1.2, 80)).astype(int))
        X = rng.normal(size=(80, 10))[groups] + 0.5 * rng.normal(size=(len(groups), 10))
        y = rng.normal(size=80)[groups] + 0.3 * rng.normal(size=len(groups))
        n_false += bool(select(X, y, groups=groups).columns)
    assert n_false <= 1
