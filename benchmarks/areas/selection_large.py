"""The time and peak memory of selection on a tall table and a wide one."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from benchmarks.measure import SEED, once, peak_megabytes
from fewest import FewestSelector


def large_table(shape, has_signal):
    """Runs in a fresh process, whose peak memory is then this job's."""
    rng = np.random.default_rng(SEED)
    X, y = rng.standard_normal(shape), rng.standard_normal(shape[0])
    y += has_signal * 2 * (X[:, 0] + X[:, 1] ** 2 + np.sign(X[:, 2] * X[:, 3]))
    seconds, selector = once(lambda: FewestSelector(n_jobs=2).fit(X, y))
    return {
        "table": "Large tables, on two threads", "rows": shape[0], "columns": shape[1],
        "signal": has_signal, "true set": selector.result_.columns == tuple(range(4 * has_signal)),
        "seconds": seconds, "table MB": X.nbytes / 1e6, "peak MB": peak_megabytes(),
    }  # fmt: skip


def run(quick):
    for shape in [(50_000, 20)] if quick else [(1_000_000, 100), (500, 20_000)]:
        for has_signal in (True, False):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                yield pool.submit(large_table, shape, has_signal).result()
