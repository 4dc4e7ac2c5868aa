"""Measurements are cut where the target changes."""

from itertools import combinations

import numpy as np
import pytest

from benchmarks.suites.exact import threshold_rule
from fewest import FocusSelector, smallest_set
from tests.naive import exact as naive


def result_of(X, y, **options):
    return FocusSelector(**options).fit(X, y).result_


def by_the_rule(rule, X):
    """Evaluate the printed rule itself."""
    *lines, default = rule.splitlines()
    cases = [line.removeprefix("if ").split(" then ") for line in lines]
    for row in X:
        cells = {f"x{column}": value for column, value in enumerate(row)}
        yield int(next((then for test, then in cases if eval(test, cells)), default.split()[1]))


@pytest.mark.parametrize("seed", range(12))
def test_the_true_columns_and_a_rule_that_holds(seed):
    X = np.random.default_rng(seed).lognormal(size=(1000, 16))
    y, columns = threshold_rule(X, 2 + seed % 3, seed)
    result = result_of(X, y)
    assert result.columns == tuple(result.cuts) == columns
    assert result.headline.endswith("proved smallest for these thresholds.")
    assert list(by_the_rule(result.rule, X)) == y.tolist()


@pytest.mark.parametrize("seed", range(8))
def test_the_fewest_cuts_against_brute_force(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.random((12, 2)), rng.integers(0, 2, 12)
    sides = np.column_stack([column > cut for column in X.T for cut in column])
    conflicts, n_cuts = naive.conflicts(sides, y), sum(map(len, result_of(X, y).cuts.values()))
    sizes = [
        k
        for k in (n_cuts - 1, n_cuts)
        if any(all(c.intersection(s) for c in conflicts) for s in combinations(range(24), k))
    ]
    assert sizes == [n_cuts]


@pytest.mark.parametrize("seed", range(4))
def test_cuts_from_a_sample_hold_for_every_row_of_a_long_table(seed):
    rng = np.random.default_rng(seed)
    X = np.column_stack([rng.normal(size=(40_000, 5)), rng.integers(0, 9, (40_000, 9))])
    y, columns = threshold_rule(X[:, :4], 2 + seed % 2, seed)
    y[np.argsort(X[:, 4])[:3]] = 2  # too few for the sample
    result = result_of(X, y)
    assert (result.columns, result.errors) == ((*columns, 4), 0)
    assert list(by_the_rule(result.rule, X[:3000])) == y[:3000].tolist()


def test_a_parity_of_codes_is_found_beside_measurements_that_no_cut_helps():
    rng = np.random.default_rng(0)
    codes = rng.integers(0, 4, (20_000, 9))
    result = result_of(np.hstack([codes, rng.random((20_000, 20))]), codes[:, :5].sum(axis=1) % 4)
    assert (result.columns, result.proved) == ((0, 1, 2, 3, 4), True)


def test_a_sample_neither_hides_contradictions_nor_adds_any():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.integers(0, 600, 30_000) / 7, rng.integers(0, 3, 30_000)])
    y = (X[:, 0] > 40) ^ np.isin(np.arange(30_000), [11, 20_002])
    expected = smallest_set(X, y).contradictory_rows
    assert 0 < expected == result_of(X, y).contradictory_rows


def test_costs_groups_and_kept_columns():
    X = np.random.default_rng(0).normal(size=(600, 8))
    X[:, 7] = -np.exp(X[:, 0])
    y = (X[:, 0] > 0.3) ^ (X[:, 1] > -0.2)
    assert FocusSelector().fit(X, y).smallest_sets_ == [(0, 1), (1, 7)]
    assert result_of(X, y, costs={0: 3}).columns == (1, 7)
    assert result_of(X, y, keep=[0, 4], feature_groups=[[1, 2]]).columns == (0, 1, 2, 4)


@pytest.mark.parametrize("n_rows", [2000, 20_000])
def test_errors_allowed_leave_the_noise_uncut(n_rows):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, 15))
    y = ((X[:, 3] > 0) & (X[:, 8] < 0.5)) ^ (rng.random(n_rows) < 0.02)
    result = result_of(X, y, max_errors=0.03)
    assert (result.columns, result.errors_allowed) == ((3, 8), 3 * n_rows // 100)


def test_codes_that_repeat_are_not_measurements(frame_type):
    rng = np.random.default_rng(0)
    product = rng.integers(0, 40, 300)
    columns = {"code": 1000 + 37 * product} | {f"n{k}": rng.random(300) for k in range(6)}
    result = result_of(frame_type(columns), rng.integers(0, 2, 40)[product])
    assert (result.columns, result.cuts, result.memorises) == (("code",), {}, False)


def test_dates_text_that_spells_numbers_and_missing_values(frame_type):
    rng = np.random.default_rng(0)
    day, size = (
        np.datetime64("2020-01-01", "us") + rng.integers(0, 300, 400) * np.timedelta64(1, "D"),
        rng.random(400),
    )
    weight = np.where(rng.random(400) < 0.2, np.nan, rng.random(400))
    X = frame_type({"day": day, "size": [f"{each:.4f}" for each in size], "weight": weight})
    y = (day > np.datetime64("2020-04-01")) & (size > 0.3) & ~np.isnan(weight)
    selector = FocusSelector().fit(X, y)
    assert selector.result_.rule.startswith("if day > 2020-0")
    assert "weight is not missing then True" in selector.result_.rule
    assert selector.partial_fit(X[:9], y[:9]).result_.contradictory_rows == 0


@pytest.mark.parametrize("share", [0.5, 0.05])
def test_a_set_that_memorises_says_so(share):
    rng = np.random.default_rng(0)
    result = result_of(rng.normal(size=(1000, 20)), rng.random(1000) < share)
    assert "memorises" in result.headline
    assert "FewestSelector" in result.headline


def test_a_rule_its_witnesses_and_its_proof_state_the_same_cut(tmp_path):
    X = 1e6 + np.column_stack([np.arange(100) / 100, np.random.default_rng(0).random(100)])
    y = [None if row > 24 else "low" for row in range(100)]
    result = result_of(X, y, missing_target="value")
    ((cut,),) = result.cuts.values()
    assert sorted(line.split()[-1] for line in result.rule.splitlines()) == ["low", "missing"]
    assert result.witnesses[0].values == (f"up to {cut}", f"over {cut}")
    result.write_proof(tmp_path / "proof.lp")
    proof = (tmp_path / "proof.lp").read_text()
    assert f"column 0 is cut after {cut}" in proof
    assert "column 1 is cut after no value" in proof
