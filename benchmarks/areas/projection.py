"""The accuracy of PFS where the truth is known. Nothing here is timed."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import SEED, geometric_mean
from benchmarks.suites import projection as suite
from benchmarks.suites import projection_shapes as shapes
from fewest import PFS, FewestWarning

REFERENCE = pd.read_csv(Path(suite.__file__).with_name("projection_reference.csv"))
UNRANKED = (suite.cubic, suite.fast_sine)  # Every peer is near zero on one, and fails the other.


def fit(model, size, seed, *, told=False):
    X, y, truth = suite.draw(model, *size, seed)
    with warnings.catch_warnings(action="ignore", category=FewestWarning):
        return PFS(len(truth) if told else None).fit(X, y), truth


def errors(sizes):
    title, ratios = "Subspace error, given the dimension, beside the best of six peers", []
    for model in suite.MODELS[:-1]:
        for size, seeds in sizes.items():
            fits = (fit(model, size, seed, told=True) for seed in seeds)
            error = np.mean([suite.subspace_error(truth, pfs.components_) for pfs, truth in fits])
            peers = REFERENCE[(REFERENCE.model == model.__name__) & (REFERENCE.rows == size[0])]
            best = peers.loc[peers.error.idxmin()]
            ratios += [] if model in UNRANKED else [error / best.error]
            yield {
                "table": title, "model": model.__name__, "rows": size[0], "PFS": error,
                "best peer": best.tool, "its error": best.error, "ratio": error / best.error,
            }  # fmt: skip
    summary = "geometric mean, without cubic and fast_sine"
    yield {"table": title, "model": summary, "ratio": geometric_mean(ratios)}


def dimensions(title, models, counts):
    """`counts` gives the number of fresh seeds for each size."""
    totals = dict.fromkeys(counts, 0)
    for model in models:
        row = {"table": title, "model": model.__name__}
        for size, count in counts.items():
            fits = (fit(model, size, SEED + seed) for seed in range(count))
            right = sum(pfs.n_components_ == len(truth) for pfs, truth in fits)
            row[f"{size[0]} x {size[1]}"] = f"{right}/{count}"
            totals[size] += right
        yield row
    shares = {f"{n} x {d}": totals[n, d] / (len(models) * counts[n, d]) for n, d in counts}
    yield {"table": title, "model": "all", **shares}


def information(models):
    for model in models:
        result = fit(model, (5000, 10), SEED)[0].result_
        yield {
            "table": "Information in nats at 5,000 x 10", "model": model.__name__,
            "truth": float(shapes.INFORMATION[model]), "PFS": result.total_information,
            "standard error": result.total_information_error,
        }  # fmt: skip


def run(quick):
    small, large = suite.SIZES
    yield from errors({small: suite.SIZES[small]} if quick else suite.SIZES)
    counts = {small: 1} if quick else {small: 10, large: 3}
    yield from dimensions("Fits with the right dimension, on fresh seeds", suite.MODELS, counts)
    counts = {small: 1} if quick else {small: 3, large: 2}
    yield from dimensions("The same on models of other shapes", shapes.MODELS, counts)
    yield from information(list(shapes.INFORMATION)[: 4 if quick else None])
