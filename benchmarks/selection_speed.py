"""Seconds beside other selectors on one thread, and time and memory on large tables.

Boruta always runs to its end. Another peer is stopped after FEWEST_PEER_SECONDS (10 by default),
which then counts as its time.
"""

import multiprocessing
import os
import re
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from benchmarks.measure import geometric_mean, once, warm
from benchmarks.peers import selectors
from benchmarks.selection import FRESH, draw_task, is_right, select
from benchmarks.suites import selection as suite
from fewest import FewestSelector

PATIENCE = float(os.environ.get("FEWEST_PEER_SECONDS", 10))
PEERS = {
    "Boruta": ("boruta", selectors.boruta),
    "RFECV": ("sklearn", selectors.rfecv),
    "RecursiveFeatureAddition": ("feature_engine", selectors.feature_addition),
    "mRMR": ("mrmr", selectors.mrmr),
    "ReliefF": ("skrebate", selectors.relieff),
}


def time_peer(name, X, y, size):
    """Its seconds and its columns, which are None if it was stopped."""
    module, peer = PEERS[name]
    import_module(module)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        call = pool.apply_async(once, [partial(peer, selectors.as_numbers(X), y, size)])
        try:
            return call.get(None if name == "Boruta" else PATIENCE)
        except multiprocessing.TimeoutError:
            return PATIENCE, None


def beside_peers(tasks, names):
    title, ratios = "Seconds to select, on one thread", {name: [] for name in names}
    for task in tasks:
        X, y, size, allowed = draw_task(task, FRESH)
        runs = {"Fewest": warm(partial(select, X, y))}
        runs |= {name: time_peer(name, X, y, size) for name in names}
        for name, (seconds, columns) in runs.items():
            ratios.setdefault(name, []).append(seconds / runs["Fewest"][0])
            yield {
                "table": title, "task": task.__name__, "tool": name, "seconds": seconds,
                "times Fewest's": ratios[name][-1],
                "columns": "stopped" if columns is None else len(columns),
                "true set": None if columns is None else is_right(task, columns, size, allowed),
            }  # fmt: skip
    for name in PEERS:
        row = {"table": title, "task": "geometric mean", "tool": name}
        ran = name in names
        yield row | (
            {"times Fewest's": geometric_mean(ratios[name])} if ran else {"columns": "not run"}
        )


def large_table(shape, has_signal):
    """Runs in a fresh process, whose peak memory is then this job's."""
    rng = np.random.default_rng(FRESH)
    X, y = rng.standard_normal(shape), rng.standard_normal(shape[0])
    y += has_signal * 2 * (X[:, 0] + X[:, 1] ** 2 + np.sign(X[:, 2] * X[:, 3]))
    seconds, selector = once(lambda: FewestSelector(n_jobs=2).fit(X, y))
    peak = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])
    return {
        "table": "Large tables, on two threads", "rows": shape[0], "columns": shape[1],
        "signal": has_signal, "true set": selector.result_.columns == tuple(range(4 * has_signal)),
        "seconds": seconds, "table MB": X.nbytes / 1e6, "peak MB": peak * 1024 / 1e6,
    }  # fmt: skip


def large_tables(shapes):
    for shape in shapes:
        for has_signal in (True, False):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                yield pool.submit(large_table, shape, has_signal).result()


def run(quick):
    names = [name for name, (module, _) in PEERS.items() if find_spec(module)]
    yield from beside_peers(*(([suite.xor3], names[:1]) if quick else (suite.TASKS, names)))
    yield from large_tables([(50_000, 20)] if quick else [(1_000_000, 100), (500, 20_000)])
