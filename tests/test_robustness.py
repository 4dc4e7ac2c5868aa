"""Odd tables and odd surroundings end in an answer or an InputError, never in a crash."""

import json
import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest

import fewest
from fewest.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::fewest.FewestWarning", "error::RuntimeWarning")

ESTIMATORS = [fewest.FewestSelector, fewest.FocusSelector, fewest.PFS]
NAMES = ["名前", "🙂", "a b", "é", "<i>", "\u202eback", "^a.*$", "1", "'", "x" * 300, "{0}", "%s"]
COLUMNS = [
    lambda rng, n: rng.normal(size=n),
    lambda rng, n: rng.normal(size=n) * 1e300,
    lambda rng, n: rng.normal(size=n) * 1e-300,
    lambda rng, n: rng.integers(0, 3, n),
    lambda rng, n: rng.integers(-(2**62), 2**62, n),
    lambda rng, n: np.full(n, np.nan),
    lambda rng, n: np.ones(n),
    lambda rng, n: np.where(rng.random(n) < 0.9, np.nan, 1.0),
    lambda rng, n: rng.random(n) < 0.5,
    lambda rng, n: rng.choice(["a", "b", "ß"], n),
    lambda rng, n: np.datetime64("2020-01-01") + rng.integers(0, 99, n),
]


def odd_table(seed):
    rng = np.random.default_rng(seed)
    n_rows, names = rng.choice([1, 2, 5, 40, 40]), rng.permutation(NAMES)[: rng.integers(2, 6)]
    makers = (COLUMNS[kind] for kind in rng.integers(len(COLUMNS), size=len(names)))
    return pl.DataFrame([pl.Series(str(name), next(makers)(rng, n_rows)) for name in names])


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize("seed", range(40))
@pytest.mark.sweep
def test_odd_tables_through_the_estimators(estimator, seed):
    table = odd_table(seed)
    X = table[:, 1:]
    try:
        fitted = estimator().fit(X, table.to_series(0))
    except fewest.InputError as error:
        assert str(error).endswith((".", "?"))
        return
    fewer = fitted.transform(X)
    assert len(fewer) == len(X) or not fewer.shape[1]  # In polars 1, no columns means no rows.
    assert set(fitted.result_.columns) <= set(X.columns)
    json.dumps(fitted.result_.to_dict(), allow_nan=False)


@pytest.mark.parametrize("job", ["select", "exact", "project"])
@pytest.mark.parametrize("seed", range(100, 115))
@pytest.mark.sweep
def test_odd_tables_through_the_command(job, seed, tmp_path, capsys):
    table = odd_table(seed)
    table.write_csv(tmp_path / "odd.csv")
    status = main([job, str(tmp_path / "odd.csv"), "--target", table.columns[0], "--json"])
    out, err = capsys.readouterr()
    if status:
        assert err.splitlines()[-1].startswith("Error: ")
    else:
        assert json.loads(out, parse_constant=pytest.fail)["rows"] <= len(table)


def fit(estimator):
    rng = np.random.default_rng(0)
    X = rng.integers(0, 4, (300, 8))
    return estimator(n_jobs=2).fit(X, X[:, 1] + X[:, 2] > 3).transform(X)


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_fits_in_threads_and_forked_processes_equal_a_lone_one(estimator):
    alone = fit(estimator)
    with ThreadPoolExecutor(3) as threads:
        others = list(threads.map(fit, [estimator] * 3))
    with multiprocessing.get_context("fork").Pool(2) as processes:
        others += processes.map_async(fit, [estimator] * 2).get(120)
    for other in others:
        np.testing.assert_allclose(other, alone, atol=1e-9)
