"""Seconds beside other selectors on one thread.

Boruta always runs to its end. Another peer is stopped after FEWEST_PEER_SECONDS (10 by default),
which then counts as its time.
"""

import os
from functools import partial
from importlib.util import find_spec
from itertools import islice

import pandas as pd
from scipy import sparse

from benchmarks.areas.selection import draw_task, is_right, select
from benchmarks.measure import SEED, geometric_mean, warm, within
from benchmarks.peers import other_selectors
from benchmarks.suites import selection as suite
from benchmarks.suites.selection_costly import costly_tables

PATIENCE = float(os.environ.get("FEWEST_PEER_SECONDS", 10))
PEERS = {
    "Boruta": ("boruta", other_selectors.boruta),
    "RFECV": ("sklearn", other_selectors.rfecv),
    "RecursiveFeatureAddition": ("feature_engine", other_selectors.feature_addition),
    "mRMR": ("mrmr", other_selectors.mrmr),
    "ReliefF": ("skrebate", other_selectors.relieff),
}


def time_peer(name, X, y, size):
    """Its seconds and its columns, which are None if it was stopped."""
    call = partial(PEERS[name][1], other_selectors.as_numbers(X), y, size)
    return within(None if name == "Boruta" else PATIENCE, call)


def beside_peers(tasks, names):
    title, ratios = "Seconds to select, on one thread", {name: [] for name in names}
    for task in tasks:
        X, y, size, allowed = draw_task(task, SEED)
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


def beside_boruta(named_tables):
    title, ratios = "Seconds on costly shapes, beside Boruta", []
    for name, X, y in named_tables:
        ours, columns = warm(partial(select, X, y))
        dense = pd.DataFrame(X.toarray()) if sparse.issparse(X) else X
        theirs, their_columns = time_peer("Boruta", dense, y, None)
        ratios.append(theirs / ours)
        yield {
            "table": title, "data": name, "rows": X.shape[0], "columns": X.shape[1],
            "Fewest": ours, "Boruta": theirs, "ratio": ratios[-1],
            "Fewest keeps": len(columns), "Boruta keeps": len(their_columns),
        }  # fmt: skip
    yield {"table": title, "data": "all, in geometric mean", "ratio": geometric_mean(ratios)}


def run(quick):
    names = [name for name, (module, _) in PEERS.items() if find_spec(module)]
    yield from beside_peers(*(([suite.xor3], names[:1]) if quick else (suite.TASKS, names)))
    if "Boruta" in names:
        yield from beside_boruta(islice(costly_tables(SEED), 1 if quick else None))
