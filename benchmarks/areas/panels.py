"""Marker panels and hitting sets beside HiGHS, keys beside HPIValid, and threshold rules."""

from functools import partial

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer
from sklearn.tree import DecisionTreeClassifier

import fewest
from benchmarks.measure import SEED, geometric_mean, once, warm, within
from benchmarks.peers.dependencies import hpivalid
from benchmarks.peers.panels import hitting_set_bounds, panel_size
from benchmarks.suites.exact import marker_panel, threshold_rule
from benchmarks.tables import PANELS, TABLES, answers, load_coded, load_hitting_sets, load_panel

PEER_LIMIT, PACE_SECONDS = 15, 8


def panels(quick):
    title, ratios = "Marker panels where a missing call separates nothing", []
    tables = {name: load_panel(name)[0] for name in ("apple", "chlamydia") if PANELS.is_dir()}
    for shape in ((150, 600), (60, 3000), (400, 1000))[: 1 if quick else None]:
        tables[f"marker_panel{shape}"] = marker_panel(*shape, SEED)
    for name, X in tables.items():
        for k in (1, 2, 3):
            ours = partial(fewest.smallest_set, X, missing_as="unknown", min_separation=k)
            seconds, result = warm(ours, budget=0.1)
            peer_seconds, size = warm(partial(panel_size, X, k), budget=0.1)
            assert (result.size, result.proved) == (size, True)
            ratios.append(peer_seconds / seconds)
            times = {"Fewest, s": seconds, "HiGHS, s": peer_seconds, "ratio": ratios[-1]}
            yield {"table": title, "problem": name, "separation": k, "size": size, **times}
    yield {"table": title, "problem": "geometric mean", "ratio": geometric_mean(ratios)}


def pace(names):
    for name in names:
        X, y = load_hitting_sets(name)
        result = fewest.smallest_set(X, y, time_limit=PACE_SECONDS)
        yield {
            "table": f"PACE 2025 hitting sets: bounds after {PACE_SECONDS} s",
            "problem": name,
            "Fewest": f"{result.lower_bound} to {result.size}",
            "HiGHS": "{} to {}".format(*hitting_set_bounds(X[:-1], PACE_SECONDS)),
        }


def keys(names):
    """HPIValid finds no key where rows repeat, so both get the distinct rows."""
    title, ratios = "Listing the minimal keys, where HPIValid takes over 0.2 s", []
    for name in names:
        X = np.unique(np.column_stack(load_coded(name)), axis=0)
        X = np.random.default_rng(SEED).permutation(X)
        peer_seconds, theirs = within(PEER_LIMIT, partial(hpivalid, X))
        if peer_seconds <= 0.2:
            continue
        try:
            seconds, n_keys = warm(partial(n_listed, X), budget=0)
        except TimeoutError:
            seconds, n_keys = PEER_LIMIT, None
        assert None in (theirs, n_keys) or theirs == n_keys
        ratios.append(peer_seconds / seconds)
        times = {"Fewest, s": seconds, "HPIValid, s": peer_seconds, "ratio": ratios[-1]}
        yield {"table": title, "problem": name, "keys": n_keys, **times}
    if ratios:
        yield {"table": title, "problem": "geometric mean", "ratio": geometric_mean(ratios)}


def n_listed(X):
    return sum(1 for _ in fewest.minimal_sets(X, time_limit=PEER_LIMIT))


def rules(n_rules):
    rng = np.random.default_rng(SEED)
    mixing = np.eye(20) + rng.normal(size=(20, 20)) / 3
    tables = {
        "independent, 500 x 15": rng.normal(size=(500, 15)),
        "correlated, 2,000 x 20": np.exp(rng.normal(size=(2000, 20)) @ mixing),
        "independent, 5,000 x 100": rng.random((5000, 100)),
        "breast cancer, 569 x 30": load_breast_cancer().data,
    }
    for name in ("spambase", "communities_crime", "cells"):
        if (path := TABLES.parent / f"real/{name}.csv.gz").is_file():
            frame = pd.read_csv(path).iloc[:, :-1].select_dtypes("number").dropna(axis=1)
            varied = frame.loc[:, frame.quantile(0.15) < frame.quantile(0.5)]
            if (varied := varied.loc[:, varied.nunique() > 50]).shape[1] >= 15:
                tables[f"{name}, {len(varied):,} x {varied.shape[1]}"] = varied.to_numpy()
    for name, X in tables.items():
        n_right, n_by_tree, times = 0, 0, []
        for number in range(n_rules):
            y, columns = threshold_rule(X, 2 + number % 3, SEED + number)
            seconds, selector = once(partial(fewest.FocusSelector().fit, X, y))
            n_right += selector.result_.columns == columns
            splits = DecisionTreeClassifier(random_state=0).fit(X, y).tree_.feature
            n_by_tree += set(splits[splits >= 0]) == set(columns)
            times.append(seconds)
        counts = {"rules": n_rules, "Fewest": n_right, "a tree": n_by_tree}
        title = "The true columns of random rules of 2 to 4 thresholds"
        yield {"table": title, "problem": name, **counts, "median, s": float(np.median(times))}


def run(quick):
    yield from panels(quick)
    yield from rules(6 if quick else 60)
    if not PANELS.is_dir():
        print(f"Skipping the public tables: none at {PANELS}; set FEWEST_TABLES.")
        return
    yield from pace(("057",) if quick else ("016", "044", "057", "059", "071"))
    yield from keys(answers().index[: 3 if quick else None])
