"""The exact job: a smallest set that determines the target, with its proof."""

from typing import Any

from fewest.core.deadline import Deadline
from fewest.core.progress import Progress, silent
from fewest.exact.problem import solve
from fewest.jobs.exact.result import describe, new_run
from fewest.jobs.exact.setup import ExactOptions, set_up
from fewest.results.exact import ExactResult
from fewest.tables.frames import is_in_parts
from fewest.tables.target import labelled

__all__ = ["ExactOptions", "run_exact"]


def run_exact(X: Any, y: Any, options: ExactOptions, *, progress: Progress = silent) -> ExactResult:
    """Search until the answer is proved, the time limit passes or Ctrl-C is pressed."""
    if is_in_parts(X):
        from fewest.jobs.exact.parts import run_exact_in_parts

        return run_exact_in_parts(X, y, options, progress)
    deadline = Deadline(options.time_limit)
    progress("Coding the columns")
    setup, problem = set_up(labelled(X, y), options)
    solution = solve(problem, new_run(setup, progress, deadline), options.alternatives)
    return describe(setup, problem.rows, solution)
