import numpy as np
import pytest
from scipy import stats

from fewest.core.executor import Threads
from fewest.core.run import Deadline
from fewest.selection.binning import Binned
from fewest.selection.scan import parity
from fewest.selection.scan.interactions import plan_sweep
from fewest.selection.scan.marginal import marginal_tests
from fewest.selection.scan.significance import Residual, minus_log_p
from tests.naive import selection as naive
from tests.selection.calls import select
from tests.selection.columns import binned


@pytest.mark.parametrize("freedom", [1, 2, 7, 200])
@pytest.mark.parametrize("p_value", [1e-3, 1e-9, 1e-100])
def test_minus_log_p_is_close_to_the_exact_tail(freedom, p_value):
    statistic = stats.chi2.isf(p_value, freedom)
    assert minus_log_p(statistic, freedom) == pytest.approx(-np.log(p_value), abs=0.2)


@pytest.mark.parametrize("rate", [0.03, 0.5])
def test_the_deviance_of_two_classes_is_the_g_statistic(rate):
    rng = np.random.default_rng(0)
    cells = rng.integers(0, 6, 1000)
    labels = rng.random(1000) < rate * (0.5 + cells / 5)
    residual = Residual(labels.astype(float), np.arange(1000))
    deviance = residual.deviance(np.bincount(cells, residual.values), np.bincount(cells)).sum()
    assert deviance == pytest.approx(naive.g_statistic(cells, labels), rel=0.02)


@pytest.mark.parametrize("copies", [1, 4])
@pytest.mark.parametrize("columns", ["normal", "sparse", "categories"])
@pytest.mark.parametrize("target", ["normal", "rare", "skewed"])
@pytest.mark.sweep
def test_noise_is_no_more_significant_than_it_should_be(target, columns, copies):
    rng, shape = np.random.default_rng(0), (400, 2000)
    y = rng.normal(size=400)
    y = {"normal": y, "rare": y > 1.9, "skewed": np.exp(1.5 * y)}[target]
    X = rng.normal(size=shape)
    X = {"normal": X, "sparse": X * (X > 2), "categories": rng.integers(0, 40, shape)}[columns]
    units = np.arange(400).repeat(copies)
    table = binned(X[units], ordered=columns != "categories")
    found = marginal_tests(table, y[None, units].astype(float), units, Threads())
    assert np.mean(found > -np.log(0.005)) < 0.015


@pytest.mark.parametrize("order", [2, 3, 4, 5])
@pytest.mark.parametrize("seed", range(3))
def test_the_sweep_finds_the_strongest_parity(order, seed, monkeypatch):
    monkeypatch.setattr(parity, "_WORK_PER_TASK", 20_000)
    rng = np.random.default_rng(seed)
    flags, owners, n_high = rng.random((13, 700)) < 0.4, np.arange(13) * 2 // 3, 330
    bits = parity.SplitBits(parity.pack_sides(flags, n_high), owners, n_high, 700 - n_high)
    (best,) = parity.strongest_parities(bits, order, 1, Threads(2), Deadline())
    strengths = naive.parity_strengths(flags, owners, n_high, order)
    assert strengths[tuple(best)] == pytest.approx(max(strengths.values()), rel=1e-4)


@pytest.mark.parametrize("order", range(4, 9))
def test_a_tall_narrow_table_is_swept_on_all_its_rows_with_bounded_work(order):
    columns = binned(np.random.default_rng(0).integers(0, 20, (100_000, 10)))
    plan = plan_sweep(columns, order, np.arange(10))
    assert plan.n_rows >= 100_000
    assert plan.n_sets * 100_000 / 64 < 5e8


def test_a_main_effect_does_not_pass_for_an_interaction():
    rng = np.random.default_rng(0)
    X = rng.random((2000, 12)) < np.linspace(0.5, 0.03, 12)
    assert select(X, X[:, 0] + X[:, 1] + rng.normal(size=2000)).found_together == ()


def test_every_pair_of_a_short_wide_table_is_swept():
    rng, shape = np.random.default_rng(0), (20_000, 500)
    columns = Binned(rng.integers(1, 3, shape, np.uint16), np.empty((0, 0)), np.ones(20_000, bool))
    assert len(plan_sweep(columns, 2, np.arange(20_000)).columns) == 20_000
