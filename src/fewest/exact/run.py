"""The exact job: a smallest set that determines the target, with its proof."""

from typing import Any

from fewest.core.run import Deadline, Progress, silent
from fewest.data.frames import is_in_parts
from fewest.data.target import labelled
from fewest.exact.describe import describe, every_column, new_run
from fewest.exact.problem import Problem
from fewest.exact.result import ExactResult
from fewest.exact.setup import ExactOptions, Setup, set_up
from fewest.exact.solution import solve

__all__ = ["ExactOptions", "run_exact", "search_in_memory"]


def run_exact(X: Any, y: Any, options: ExactOptions, *, progress: Progress = silent) -> ExactResult:
    """Search until the answer is proved, the time limit passes or Ctrl-C is pressed."""
    if is_in_parts(X):
        from fewest.exact.distributed import run_exact_in_parts

        return run_exact_in_parts(X, y, options, progress)
    return search_in_memory(X, y, options, progress)[0]


def search_in_memory(
    X: Any, y: Any, options: ExactOptions, progress: Progress = silent
) -> tuple[ExactResult, tuple[Setup, Problem] | None]:
    """The result, and the coded table unless the search ended before it was coded."""
    deadline = Deadline(options.time_limit)
    data = labelled(X, y)
    try:
        progress("Coding the columns")
        setup, problem = set_up(data, options, deadline)
    except (TimeoutError, KeyboardInterrupt) as stop:
        return every_column(data, options, interrupted=isinstance(stop, KeyboardInterrupt)), None
    solution = solve(problem, new_run(setup, progress, deadline), options.alternatives)
    return describe(setup, problem.rows, solution), (setup, problem)
