"""The exact search beside the fastest of three lazy-constraint solvers."""

import math

import fewest
from benchmarks.measure import SEED, geometric_mean, once, warm
from benchmarks.peers.hitting_sets import SOLVERS, timed_size
from benchmarks.suites.exact import (
    one_hot,
    parity,
    random_function,
    set_cover,
    vertex_cover,
    word_presence,
)
from benchmarks.tables import TABLES, load_coded

PEER_LIMIT = 15
SPARSE_LEAD = 20  # peers seldom finish these, so the ratios there are lower bounds


def public(*names):
    if not TABLES.is_dir():
        print(f"Skipping {', '.join(names)}: no public tables at {TABLES}; set FEWEST_TABLES.")
    return {name: load_coded(name) for name in names if TABLES.is_dir()}


def generated(maker, *shapes):
    return {f"{maker.__name__}{shape}": maker(*shape, SEED) for shape in shapes}


def families():
    yield (
        "Wide tables",
        {
            **public("promoters", "optdigits"),
            **generated(random_function, (500, 100, 5)),
            **generated(parity, (400, 160, 4)),
        },
    )
    yield (
        "Tall tables",
        public("mushroom", "letter", "kr-vs-kp", "connect-4-binary", "adult", "nursery"),
    )
    yield (
        "Sparse conflicts",
        {
            **generated(vertex_cover, (60, 90), (60, 180), (60, 900), (100, 300), (150, 600)),
            **generated(vertex_cover, (200, 400), (200, 10000), (300, 300), (300, 450), (300, 750)),
            **generated(one_hot, (300, 5, 8), (150, 4, 12), (2000, 6, 20)),
            **generated(word_presence, (100, 100, 4), (300, 300, 3), (1000, 200, 4)),
            **generated(set_cover, (150, 100, 3), (300, 300, 3)),
        },
    )


def race(X, y, lead):
    """A peer is stopped once it is `lead` times behind, and the time it had counts as its own."""
    seconds, result = warm(lambda: fewest.smallest_set(X, y, time_limit=PEER_LIMIT))
    limit = min(PEER_LIMIT, max(1, lead * seconds))
    best, best_seconds = "none finished", limit
    for name in SOLVERS:
        # A peer need not run on once it is behind another.
        peer_seconds, size = timed_size(name, X, y, min(limit, 2 * best_seconds + 0.1))
        assert size is None or result.lower_bound <= size <= result.size, (name, size, result)
        if size is not None and peer_seconds < best_seconds:
            best, best_seconds = name, peer_seconds
    size = result.size if result.proved else f"{result.lower_bound} to {result.size}"
    times = {"Fewest, s": seconds, "fastest peer": best, "peer, s": best_seconds}
    return {"size": size, **times, "ratio": best_seconds / seconds}


def threads():
    problems = {
        **public("splice"),
        **generated(parity, (400, 230, 6)),
        **generated(vertex_cover, (200, 1000)),
    }
    for name, (X, y) in problems.items():
        (one, result), (two, again) = (
            once(lambda X=X, y=y, n=n: fewest.smallest_set(X, y, time_limit=None, n_jobs=n))
            for n in (1, 2)
        )
        assert result == again
        times = {"one thread, s": one, "two threads, s": two, "ratio": one / two}
        yield {"table": "Hard searches", "problem": name, "size": result.size, **times}
    for name, (X, y) in public("semeion").items():
        result = fewest.smallest_set(X, y)
        size = f"{result.lower_bound} to {result.size}"
        yield {"table": "Hard searches", "problem": name, "size": size, "one thread, s": 60}


def run(quick):
    for maker, shape in (
        (parity, (99, 20, 3)),
        (vertex_cover, (60, 90)),
        (set_cover, (150, 99, 3)),
    ):
        fewest.smallest_set(*maker(*shape, 0))  # compiles each method
    for title, problems in families():
        ratios = []
        for name, (X, y) in list(problems.items())[: 1 if quick else None]:
            row = race(X, y, SPARSE_LEAD if title == "Sparse conflicts" else math.inf)
            ratios.append(row["ratio"])
            yield {"table": title, "problem": name, **row}
        if ratios:
            yield {"table": title, "problem": "geometric mean", "ratio": geometric_mean(ratios)}
    if not quick:
        yield from threads()
