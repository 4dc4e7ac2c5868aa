"""A time limit that can also be ended early."""

import math
from time import monotonic

from fewest.core.errors import InputError


class Deadline:
    """Expires `seconds` from now, or never if that is None."""

    def __init__(self, seconds: float | None = None) -> None:
        if seconds is not None and not seconds >= 0:
            raise InputError(f"time_limit is {seconds}; give seconds from 0 up, or None.")
        self._end = math.inf if seconds is None else monotonic() + seconds

    @property
    def remaining(self) -> float:
        """Seconds left, from 0 to infinity."""
        return max(0.0, self._end - monotonic())

    @property
    def expired(self) -> bool:
        return monotonic() >= self._end

    def cancel(self) -> None:
        """Expire now, for every thread that shares this deadline."""
        self._end = -math.inf

    def __reduce__(self) -> tuple[type["Deadline"], tuple[float]]:
        # Another machine has another clock, so send the time left.
        return Deadline, (self.remaining,)
