"""Listing sets, allowing errors and streaming rows, beside Desbordante and beside refitting."""

from functools import partial

import numpy as np

import fewest
from benchmarks.measure import SEED, geometric_mean, once, peak_megabytes, warm, within
from benchmarks.peers.dependencies import hyfd, tane
from benchmarks.suites.exact import parity
from benchmarks.tables import TABLES, answers, load, load_coded

PEER_LIMIT = 15


def listing(quick):
    title, ratios = "Listing the minimal sets, where HyFD takes over 0.5 s", []
    for name, known in answers().dropna().head(3 if quick else None).iterrows():
        X, y = load_coded(name)
        peer_seconds, theirs = within(PEER_LIMIT, partial(hyfd, X, y))
        if peer_seconds <= 0.5:
            continue
        seconds, ours = warm(lambda X=X, y=y: list(fewest.minimal_sets(X, y)))
        assert len(ours) == known.minimal_sets
        # Where rows contradict each other, HyFD has no dependency to report.
        assert not theirs or set(theirs) == set(ours)
        ratios.append(peer_seconds / seconds)
        times = {"Fewest, s": seconds, "HyFD, s": peer_seconds, "ratio": ratios[-1]}
        yield {"table": title, "problem": name, "sets": len(ours), **times}
    yield {"table": title, "problem": "geometric mean", "ratio": geometric_mean(ratios)}


def iterate_promoters():
    return sum(1 for _ in fewest.minimal_sets(*load("promoters"))), peak_megabytes()


def promoters():
    title = "The minimal sets of promoters"
    seconds, count = warm(partial(fewest.count_minimal_sets, *load_coded("promoters")))
    yield {"table": title, "job": "counting", "sets": count, "seconds": seconds}
    seconds, (count, peak) = within(120, iterate_promoters)
    yield {"table": title, "job": "iterating", "sets": count, "seconds": seconds, "peak MB": peak}


def with_errors(quick):
    for n_columns in (12,) if quick else (12, 14, 16, 40):
        X, y = parity(2000, n_columns, 6, SEED, flipped=0.05)
        seconds, result = warm(partial(fewest.smallest_set, X, y, max_errors=0.07))
        assert result.proved
        assert result.columns == fewest.smallest_set(*parity(2000, n_columns, 6, SEED)).columns
        peer_seconds, theirs = within(PEER_LIMIT, partial(tane, X, y, 0.07))
        yield {
            "table": "max_errors=0.07 on a parity of 6 with 5% of 2,000 labels flipped",
            "columns": n_columns,
            "Fewest, s": seconds,
            "Tane, s": "did not finish" if theirs is None else peer_seconds,
            "ratio": None if theirs is None else peer_seconds / seconds,
        }


def streaming():
    frame, labels = load("mushroom")
    for kind, (X, y) in {"array": load_coded("mushroom"), "pandas": (frame, labels)}.items():
        selector, n_rows = fewest.FocusSelector(), len(y)
        fewest.FocusSelector().partial_fit(X[:50], y[:50]).partial_fit(X[50:99], y[50:99])
        rows = ((X[row : row + 1], y[row : row + 1]) for row in range(n_rows))
        per_row = np.array([once(partial(selector.partial_fit, *row))[0] for row in rows])

        def refit(n, X=X, y=y):
            return fewest.FocusSelector(as_is=True).fit(X[:n], y[:n]).smallest_sets_

        refits = np.mean([once(partial(refit, n))[0] for n in range(20, n_rows, 40)])
        yield {
            "table": "Streaming mushroom, in microseconds per row",
            "input": kind,
            "first 1,000 rows": per_row[:1000].mean() * 1e6,
            "last 1,000 rows": per_row[-1000:].mean() * 1e6,
            "all rows": per_row.mean() * 1e6,
            "refitting": refits * 1e6,
            "ratio": refits / per_row.mean(),
        }


def run(quick):
    yield from with_errors(quick)
    if not TABLES.is_dir():
        print(f"Skipping the public tables: none at {TABLES}; set FEWEST_TABLES.")
        return
    yield from listing(quick)
    yield from promoters()
    yield from streaming()
