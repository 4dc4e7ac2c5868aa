"""The speed of PFS on one thread, choosing the dimension included, beside its peers."""

import os
import shutil
import warnings
from pathlib import Path

import numpy as np

from benchmarks.measure import geometric_mean, once, warm
from benchmarks.peers.external import call
from benchmarks.suites import projection as suite
from fewest import PFS, FewestWarning

PEERS = Path(__file__).parent / "peers"


def peer(name):
    """The command that runs a peer, or else why there is none."""
    if name == "ppr":
        found = shutil.which("Rscript")
        return ([found, PEERS / "ppr.R"], None) if found else (None, "no Rscript")
    variable, script = f"FEWEST_{name.upper()}_PYTHON", {"RFM": "rfm", "kxy": "kxy_pfs"}[name]
    python = os.environ.get(variable)
    if not python:
        return None, f"{variable} is not set"
    return [Path(python).absolute(), "-m", f"benchmarks.peers.{script}"], None


def fit(X, y):
    with warnings.catch_warnings(action="ignore", category=FewestWarning):
        return PFS().fit(X, y).components_


def measured(seconds, directions, truth):
    error = suite.subspace_error(truth, directions) if len(directions) and len(truth) else None
    return {"seconds": seconds, "directions": len(directions), "error": error}


def published(quick):
    title = "The published example, 10,000 x 100"
    X, y, truth = suite.published_example(0)
    ours = measured(*warm(lambda: fit(X, y)), truth)
    yield {"table": title, "tool": "PFS", **ours}
    for name in ["ppr"] if quick else ["ppr", "kxy"]:
        command, reason = peer(name)
        row = measured(*call(command, X, y, 1), truth) if command else {"skipped": reason}
        ratio = {"times PFS": row["seconds"] / ours["seconds"]} if command else {}
        yield {"table": title, "tool": name, **row, **ratio}


def beside_rfm(quick):
    title = "2,000 x 20: seconds beside RFM, which is told the dimension"
    command, reason = peer("RFM")
    ratios = []
    for model in suite.MODELS[1:3] if quick else suite.MODELS:
        X, y, truth = suite.draw(model, 2000, 20, 0)
        row = {"table": title, "model": model.__name__, "PFS": warm(lambda: fit(X, y))[0]}  # noqa: B023
        if not command:
            yield row | {"skipped": reason}
            continue
        seconds = call(command, X, y, max(1, len(truth)))[0]
        ratios.append(seconds / row["PFS"])
        yield row | {"RFM": seconds, "times PFS": ratios[-1]}
    if ratios:
        yield {"table": title, "model": "geometric mean", "times PFS": geometric_mean(ratios)}


def sizes(quick):
    title = "Larger tables"
    tall = [(suite.product, rows, 20) for rows in (20_000, 200_000, 2_000_000)]
    for model, n_rows, n_columns in tall[:2] if quick else [*tall, (suite.cubic, 5000, 2000)]:
        X, y, truth = suite.draw(model, n_rows, n_columns, 0)
        row = {"table": title, "model": model.__name__, "rows": n_rows, "columns": n_columns}
        yield row | measured(*once(lambda: fit(X, y)), truth)  # noqa: B023
    if not quick:
        X = np.random.default_rng(0).normal(size=(5000, 2000))
        X, y, _ = suite.product(X, np.random.default_rng(1).normal(size=5000), None)
        row = {"table": title, "model": "product of 2 columns", "rows": 5000, "columns": 2000}
        yield row | measured(*once(lambda: fit(X, y)), np.eye(2, 2000))


def run(quick):
    yield from published(quick)
    yield from beside_rfm(quick)
    yield from sizes(quick)
