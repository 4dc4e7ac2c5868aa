"""How often selection gives the known answer, and how true its held-out figures are. Not timed."""

from functools import partial

import numpy as np

from benchmarks.measure import SEED
from benchmarks.suites import selection as suite
from benchmarks.suites.selection_shapes import SHAPES, draw_shape
from benchmarks.suites.selection_terms import LOG_HAZARDS, censored, priced, regression
from benchmarks.suites.series import SERIES, draw_series
from fewest.selection.run import SelectOptions, run_select


def select(X, y, **options):
    return run_select(X, y, SelectOptions(**options))


def finds_task(task, seed):
    X, y, size, allowed = suite.draw(task, seed)
    columns = set(select(X[: suite.TRAINING_ROWS], y[: suite.TRAINING_ROWS]).columns)
    sizes = {suite.madelon: (4, 5, 6), suite.rare: (3, 4, 5)}.get(task, (size,))
    return columns <= allowed and len(columns) in sizes and not {"income", "income_copy"} <= columns


def finds_shape(task, seed):
    X, y, true_set = draw_shape(task, seed)
    return set(select(X, y).columns) == true_set


def finds_hazards(kind, seed):
    return select(*censored(kind, seed)).columns == (0, 1, 2)


def finds_cheapest(seed):
    X, y, costs, cheapest = priced(np.random.default_rng(seed), 1000)
    return set(select(X, y, costs=costs).columns) == cheapest


def finds_link(kind, is_linked, seed):
    X, other = draw_series(kind, seed)
    return select(X, other + is_linked * X[:, 3]).columns == (3,) * is_linked


def checks():
    """The title, the name, the number of draws and the check of each kind of problem."""
    for task in suite.TASKS:
        yield "Tasks", task.__name__, 100 if task is suite.noise else 20, partial(finds_task, task)
    for task in SHAPES:
        yield "Other shapes", task.__name__, 10, partial(finds_shape, task)
    for kind in LOG_HAZARDS:
        yield "Survival, 60% censored", kind, 20, partial(finds_hazards, kind)
    yield "Costs", "priced", 20, finds_cheapest
    for title, is_linked in (("Unrelated series", False), ("Linked series", True)):
        for kind in SERIES:
            yield title, kind.__name__, 20, partial(finds_link, kind, is_linked)


def on_fresh_rows(shape, seed):
    """How far the held-out score is above that on fresh rows, and whether the interval covers.

    The same models score the fresh rows: they are held out, with the chosen columns kept.
    """
    n_rows = shape[0]
    X, y = regression(np.random.default_rng(seed), n_rows + 3000, *shape[1:])
    result, split = select(X[:n_rows], y[:n_rows]), [(np.arange(n_rows), np.arange(n_rows, len(y)))]
    chosen, whole = (
        select(X[:, columns], y, cv=split, keep=range(len(columns))).score if columns else 0.0
        for columns in (list(result.columns), list(range(X.shape[1])))
    )
    low, high = result.held_out.loss_interval
    return result.score - chosen, low <= whole - chosen <= high


def run(quick):
    for title, name, n_draws, check in checks():
        seeds = range(SEED, SEED + (1 if quick else n_draws))
        yield {"table": title, "task": name, "right": sum(map(check, seeds)), "draws": len(seeds)}
    for shape in [(60, 300, 5), (150, 300, 40), (150, 20, 5), (600, 60, 30)]:
        seeds = range(SEED, SEED + (1 if quick else 15))
        flattery, coverage = np.mean([on_fresh_rows(shape, seed) for seed in seeds], axis=0)
        yield {
            "table": "Held-out R² against fresh rows", "rows": shape[0], "columns": shape[1],
            "informative": shape[2], "above by": flattery, "90% interval covers": coverage,
            "draws": len(seeds),
        }  # fmt: skip
