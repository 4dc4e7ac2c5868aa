"""Who does the work of a selection, until when, and who hears of it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from fewest.core.executor import Executor
from fewest.core.run import Deadline, OutOfTimeError, Progress

Answer = TypeVar("Answer")


@dataclass(frozen=True)
class Effort:
    """If `interruptible`, Ctrl-C within an attempt acts as the time limit would."""

    executor: Executor
    deadline: Deadline
    progress: Progress
    interruptible: bool = False

    def attempt(self, work: Callable[[], Answer]) -> Answer | None:
        """The work's answer, or None if it was ended early."""
        try:
            return work()
        except OutOfTimeError:
            return None
        except KeyboardInterrupt:
            if not self.interruptible:
                raise
            self.deadline.cancel()
            return None

    def finishes(self, work: Callable[[], object]) -> bool:
        """Attempt work that leaves its results elsewhere."""
        return self.attempt(lambda: [work()]) is not None
