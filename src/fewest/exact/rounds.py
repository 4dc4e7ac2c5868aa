"""Cut a search into rounds of short tasks, and run them.

The tasks of a round depend only on the rounds before it, never on the clock or the number of
threads, so every run finds the same set.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from fewest.core.bitsets import Bits
from fewest.core.executor import Executor, Threads
from fewest.core.run import Deadline
from fewest.exact.frontier import Slice
from fewest.exact.space import Task

_SHORT_SLICE, _LONG_SLICE = 2_000_000, 20_000_000
_WORK_PER_ROW = 200  # so that a slice can check some dozens of sets
_MAX_TASKS = 128


@dataclass(frozen=True)
class Run:
    """Where and for how long a search runs. `slice_scale` lengthens tasks for a cluster."""

    deadline: Deadline = field(default_factory=Deadline)
    executor: Executor = field(default_factory=Threads)
    on_bounds: Callable[[int, int | None], None] | None = None
    slice_scale: int = 1

    def work_per_task(self, n_slices: int, n_rows: int) -> int:
        """Slices start short, and lengthen as more of them use up their work."""
        short = max(_SHORT_SLICE, _WORK_PER_ROW * n_rows)
        return min(_LONG_SLICE, short * (1 + n_slices // 8)) * self.slice_scale

    def slices_of(self, tasks: list[Task]) -> list[Slice]:
        """The outcomes of the tasks that could start in time."""
        outcomes = self.executor.map(partial(_run_in_time, self.deadline), tasks)
        return [piece for piece in outcomes if piece is not None]


def tasks_per_round(n_slices: int) -> int:
    """Short searches stay in one lane; long ones widen so that threads have work."""
    return min(_MAX_TASKS, 1 << max(0, (n_slices // 2).bit_length() - 1))


def spread(lanes: list[Bits], n_lanes: int) -> None:
    """Start new lanes with the nodes nearest the root, which have the most below them."""
    while len(lanes) < n_lanes:
        deepest = max(range(len(lanes)), key=lambda lane: len(lanes[lane]))
        nodes = lanes[deepest]
        if len(nodes) == 1:
            return
        lanes[deepest] = nodes[1:]
        lanes.append(nodes[:1])


def _run_in_time(deadline: Deadline, task: Task) -> Slice | None:
    return None if deadline.expired else task()
