"""What the selection finds, and that it is the same on every run."""

import pickle
from dataclasses import dataclass

import numpy as np
import polars as pl
import pytest

from benchmarks import tables as public
from benchmarks.suites import selection as suite
from benchmarks.suites.selection_shapes import SHAPES, draw_shape
from benchmarks.suites.selection_terms import regression
from fewest.selection import run as job
from tests.selection.calls import select


@pytest.mark.parametrize("task", suite.TASKS)
@pytest.mark.sweep
def test_finds_the_true_set_of_each_task(task):
    X, y, size, allowed = suite.draw(task, 1, suite.TRAINING_ROWS)
    columns = select(X, y).columns
    assert set(columns) <= allowed
    assert len(columns) in (range(3, 6) if task is suite.rare else [size])


@pytest.mark.parametrize("task", SHAPES)
@pytest.mark.sweep
def test_finds_the_true_set_of_other_shapes(task):
    X, y, true_set = draw_shape(task, 0)
    assert set(select(X, y).columns) == true_set


def test_finds_the_epistatic_pair(tables):
    result = select(*public.load("gametes-2way-20"))
    assert result.columns == ("P1", "P2")
    assert result.interactions == (("P1", "P2"),)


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


@pytest.mark.parametrize(("n_classes", "n_rows"), [(12, 3000), (100, 2000)])
@pytest.mark.sweep
def test_finds_the_columns_that_tell_many_classes_apart(rng, n_classes, n_rows):
    X, y = rng.normal(size=(n_rows, 20)), rng.integers(0, n_classes, n_rows)
    X[:, :4] += 1.5 * rng.normal(size=(n_classes, 4))[y]
    assert select(X, y).columns == (0, 1, 2, 3)


def test_spectra_whose_signal_no_column_shows_alone(rng):
    wavelengths, amounts = np.linspace(0, 1, 300), rng.normal(size=(80, 6))
    peaks = np.exp(-(((wavelengths - np.linspace(0.2, 0.8, 6)[:, None]) / 0.15) ** 2))
    X = (amounts * [30, 30, 0.3, 30, 30, 30]) @ peaks + 1e-3 * rng.normal(size=(80, 300))
    result = select(X, amounts[:, 2])
    assert result.score > 0.95
    assert result.at_size(12).score > 0.95


def test_in_a_wide_table_no_size_gains_by_getting_another_model():
    """Twelve columns are a quarter of a fold's rows, and most of them lead by luck."""
    draws = (regression(np.random.default_rng(seed), 60, 300, 5) for seed in range(3))
    results = [select(X, y) for X, y in draws]
    assert np.mean([each.step(12).score - each.step(11).score for each in results]) < 0.02


@pytest.mark.parametrize("names", [[1, 0], ["b", "a"], ["z", "x", "y"]])
def test_the_names_of_the_classes_do_not_matter(slopes, names):
    X, y = slopes[0][:200], np.digitize(slopes[1][:200], [-0.5, 1][: len(names) - 1])
    plain, renamed = select(X, y), select(X, np.array(names)[y])
    assert [step.score for step in renamed.path] == [step.score for step in plain.path]
