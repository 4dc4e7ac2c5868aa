"""Who does the work of a selection, until when, and who hears of it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from fewest.core.deadline import Deadline
from fewest.core.executor import Executor
from fewest.core.progress import Progress

Answer = TypeVar("Answer")


class OutOfTimeError(Exception):
    """Ends an attempt, and leaves the best answer so far."""


@dataclass(frozen=True)
class Effort:
    """If `interruptible`, Ctrl-C within an attempt acts as the time limit would."""

    executor: Executor
    deadline: Deadline
    progress: Progress
    interruptible: bool = False

    def check_time(self) -> None:
        if self.deadline.expired:
            raise OutOfTimeError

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
