"""The options of the projection job, and the engine's settings that follow from them."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from fewest.core.errors import InputError
from fewest.core.executor import executor_for
from fewest.core.run import Deadline, Progress
from fewest.data.target import Task
from fewest.projection.problem import Settings


@dataclass(frozen=True)
class ProjectOptions:
    """The options of `PFS`, and `skip_text`: leave out and list text columns, not refuse them."""

    n_components: int | None = None
    max_components: int | None = None
    tolerance: float | None = None
    sparse: bool = False
    cv: Any = None
    task: Task = "auto"
    time_limit: float | None = None
    random_state: int = 0
    n_jobs: int | None = None
    skip_text: bool = False


def settings_for(options: ProjectOptions, progress: Progress) -> Settings:
    """Check the options, and start the clock."""
    for name in ("n_components", "max_components"):
        count = getattr(options, name)
        if count is not None and not (isinstance(count, Integral) and int(count) >= 1):
            raise InputError(f"{name} is {count!r}; give a whole number from 1 up, or None.")
    if (options.n_components or 0) > (options.max_components or np.inf):
        raise InputError("n_components is above max_components; give only one of them.")
    tolerance: Any = options.tolerance
    if tolerance is not None and not (isinstance(tolerance, Real) and float(tolerance) >= 0):
        raise InputError(f"tolerance is {tolerance!r}; give nats from 0 up, or None.")
    return Settings(
        n_components=options.n_components,
        max_components=options.max_components,
        tolerance=options.tolerance,
        sparse=options.sparse,
        deadline=Deadline(options.time_limit),
        executor=executor_for(options.n_jobs),
        progress=progress,
    )
