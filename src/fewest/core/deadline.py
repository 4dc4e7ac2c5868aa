"""A time limit that can also be ended early."""

import math

from fewest.core.clock import working_time
from fewest.core.errors import InputError


class OutOfTimeError(TimeoutError):
    """Gives up a piece of work, whose caller falls back on the best answer so far."""


class Deadline:
    """Expires `seconds` from now, or never if that is None.

    A first run's compilation is not counted, so that it gives the same answer as later runs.
    """

    def __init__(self, seconds: float | None = None) -> None:
        if seconds is not None and not seconds >= 0:
            raise InputError(f"time_limit is {seconds}; give seconds from 0 up.")
        self._end = math.inf if seconds is None else working_time() + seconds

    @property
    def remaining(self) -> float:
        """Seconds left, from 0 to infinity."""
        return max(0.0, self._end - working_time())

    @property
    def expired(self) -> bool:
        return working_time() >= self._end

    def check(self) -> None:
        """Raise `OutOfTimeError` if time is up."""
        if self.expired:
            raise OutOfTimeError

    def cancel(self) -> None:
        """Expire now, for every thread that shares this deadline."""
        self._end = -math.inf

    def __reduce__(self) -> tuple[type["Deadline"], tuple[float]]:
        # Another machine has another clock, so send the time left.
        return Deadline, (self.remaining,)
