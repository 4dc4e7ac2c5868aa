"""How often the default selection is the true set. Nothing here is timed."""

from benchmarks.measure import SEED
from benchmarks.suites import selection as suite
from benchmarks.suites.selection_shapes import SHAPES, draw_shape
from fewest.selection.run import SelectOptions, run_select


def select(X, y):
    return run_select(X, y, SelectOptions()).columns


def draw_task(task, seed):
    X, y, size, allowed = suite.draw(task, seed)
    return X[: suite.TRAINING_ROWS], y[: suite.TRAINING_ROWS], size, allowed


def is_right(task, columns, size, allowed):
    sizes = {suite.madelon: (4, 5, 6), suite.rare: (3, 4, 5)}.get(task, (size,))
    has_both_copies = {"income", "income_copy"} <= set(columns)
    return set(columns) <= allowed and len(columns) in sizes and not has_both_copies


def run(quick):
    for task in suite.TASKS:
        n_draws, right = (3 if quick else 100 if task is suite.noise else 30), 0
        for seed in range(SEED, SEED + n_draws):
            X, y, size, allowed = draw_task(task, seed)
            right += is_right(task, select(X, y), size, allowed)
        title = "Draws in which the selection is the true set"
        yield {"table": title, "task": task.__name__, "right": right, "draws": n_draws}
    for task in SHAPES:
        draws = [draw_shape(task, SEED + seed) for seed in range(1 if quick else 10)]
        right = sum(set(select(X, y)) == true_set for X, y, true_set in draws)
        title = "The same on tasks of other shapes"
        yield {"table": title, "task": task.__name__, "right": right, "draws": len(draws)}
