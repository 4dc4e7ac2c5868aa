"""The speed of PFS on one thread, choosing the dimension included, beside its peers."""

import multiprocessing
import os
import shutil
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.cross_decomposition import PLSRegression
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import NeighborhoodComponentsAnalysis
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

from benchmarks.areas.projection_prediction import REAL, tables
from benchmarks.areas.projection_tables import table
from benchmarks.measure import SEED, geometric_mean, once, peak_megabytes, warm, within
from benchmarks.peers.external import call
from benchmarks.suites import projection as suite
from benchmarks.tables import TABLES
from fewest import PFS, FewestWarning, PFSRegressor

PEERS = Path(__file__).parents[1] / "peers"
NCA_LIMIT = 20  # Seconds.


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
    X, y, truth = suite.published_example(SEED)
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
        X, y, truth = suite.draw(model, 2000, 20, SEED)
        row = {"table": title, "model": model.__name__, "PFS": warm(partial(fit, X, y))[0]}
        if not command:
            yield row | {"skipped": reason}
            continue
        seconds = call(command, X, y, max(1, len(truth)))[0]
        ratios.append(seconds / row["PFS"])
        yield row | {"RFM": seconds, "times PFS": ratios[-1]}
    if ratios:
        yield {"table": title, "model": "geometric mean", "times PFS": geometric_mean(ratios)}


def clusters(n_rows, n_columns, n_classes):
    """Classes whose centres differ along four directions, each spread over all the columns."""
    rng = np.random.default_rng(SEED)
    y, directions = rng.integers(n_classes, size=n_rows), rng.normal(size=(4, n_columns))
    centres = rng.normal(size=(n_classes, 4)) @ directions * max(0.1, 2 / np.sqrt(n_columns))
    return centres[y] + rng.normal(size=(n_rows, n_columns)), y.astype(str)


def several_targets():
    rng = np.random.default_rng(SEED)
    X = rng.normal(size=(2000, 20))
    return X, np.tanh(X[:, :3] @ rng.normal(size=(3, 8))) + 0.3 * rng.normal(size=(2000, 8))


SHAPES = {
    "digits": partial(table, "digits"),
    **({"letter": partial(table, "letter")} if TABLES.is_dir() else {}),
    "100 classes": partial(clusters, 2000, 30, 100),
    "8 targets": several_targets,
    "wide": partial(clusters, 500, 2000, 5),
    "500 columns": partial(clusters, 2000, 500, 5),
    "tall": partial(clusters, 8000, 20, 5),
}


def nca(X, y, size):
    with threadpool_limits(1):
        return NeighborhoodComponentsAnalysis(size, random_state=0).fit(X, y).components_


def shapes(quick):
    title = f"Seconds on other shapes; peers are told the dimension, and NCA stops at {NCA_LIMIT}"
    command, reason = peer("RFM")
    for name in ["digits"] if quick else SHAPES:
        X, y = SHAPES[name]()
        X, classes = scale(X), y.dtype.kind == "U"
        seconds, directions = warm(partial(fit, X, y))
        size, numbers = max(1, len(directions)), y[:, None] == np.unique(y) if classes else y
        floor = LinearDiscriminantAnalysis() if classes else PLSRegression(size)
        yield {
            "table": title, "data": name, "rows": len(X), "columns": X.shape[1], "directions": size,
            "PFS": seconds, "RFM": call(command, X, numbers, size)[0] if command else reason,
            "NCA": within(NCA_LIMIT, partial(nca, X, y, size))[0] if classes else None,
            "LDA or PLS": warm(partial(floor.fit, X, y), 0.05)[0],
        }  # fmt: skip


def beside_pls(quick):
    title, ratios = "Seconds beside PLS, with 1 to 20 components chosen by a 5-fold grid search", []
    for name, X, y in tables("regression", quick) if REAL.is_dir() else ():
        grid = GridSearchCV(PLSRegression(), {"n_components": range(1, 21)})
        ours, theirs = (warm(partial(model.fit, X, y), 0)[0] for model in (PFSRegressor(), grid))
        ratios.append(theirs / ours)
        yield {"table": title, "data": name, "PFS": ours, "PLS": theirs, "times PFS": ratios[-1]}
    if ratios:
        yield {"table": title, "data": "geometric mean", "times PFS": geometric_mean(ratios)}


def class_counts(quick):
    for n_classes in (10, 100) if quick else (10, 100, 20, 200):
        X, y = clusters(10_000, 30, n_classes)
        yield {
            "table": "Seconds by the number of classes, at 10,000 x 30", "classes": n_classes,
            "PFS": warm(partial(fit, X, y), 0)[0],
            "with a limit of 1": once(partial(PFS(time_limit=1).fit, X, y))[0],
        }  # fmt: skip


def large_table(model, n_rows, n_columns):
    """Runs in a fresh process, whose peak memory is then this job's. The table is not rotated."""
    rng = np.random.default_rng(SEED)
    X, y, truth = model(rng.normal(size=(n_rows, n_columns)), rng.normal(size=n_rows), rng)
    truth = truth @ np.eye(truth.shape[1], n_columns)
    return {
        "table": "Larger tables", "model": model.__name__, "rows": n_rows, "columns": n_columns,
        **measured(*once(partial(fit, X, y)), truth),
        "table MB": X.nbytes / 1e6, "peak MB": peak_megabytes(),
    }  # fmt: skip


def sizes(quick):
    tall = [(suite.product, rows, 20) for rows in (20_000, 200_000, 2_000_000)]
    wide = [(model, 5000, 2000) for model in (suite.cubic, suite.product)]
    for case in tall[:2] if quick else tall + wide:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            yield pool.submit(large_table, *case).result()


def run(quick):
    yield from published(quick)
    yield from beside_rfm(quick)
    yield from shapes(quick)
    yield from beside_pls(quick)
    yield from class_counts(quick)
    yield from sizes(quick)
