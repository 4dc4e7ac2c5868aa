"""The conditions of one job: its deadline, Ctrl-C, its workers, and who hears of its progress."""

import math
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field

from fewest.core.clock import working_time
from fewest.core.errors import InputError, option
from fewest.core.executor import Executor, Threads

Progress = Callable[[str], None]
"""Receives a short phrase about the current step. Each phrase replaces the one before."""

_ctrl_c_handlers: list[Callable[[], bool]] = []


def silent(step: str) -> None:
    """The default `Progress`."""


class OutOfTimeError(TimeoutError):
    """Gives up a piece of work, whose caller falls back on the best answer so far."""


class Deadline:
    """Expires `seconds` from now, or never if that is None.

    A first run's compilation is not counted, so that it gives the same answer as later runs.
    """

    def __init__(self, seconds: float | None = None) -> None:
        if seconds is not None and not seconds >= 0:
            raise InputError(f"{option('time_limit')} is {seconds}; give seconds from 0 up.")
        self._end = math.inf if seconds is None else working_time() + seconds
        self.interrupted = False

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

    def ended_by_ctrl_c(self, *, allowed: bool = True) -> AbstractContextManager[None]:
        """Within this, a first Ctrl-C sets `interrupted` and cancels; a second raises as usual."""

        def interrupt() -> bool:
            is_first, self.interrupted = not self.interrupted, True
            self.cancel()
            return is_first

        return on_ctrl_c(interrupt) if allowed else nullcontext()

    def __reduce__(self) -> tuple[type["Deadline"], tuple[float]]:
        # Another machine has another clock, so send the time left.
        return Deadline, (self.remaining,)


@dataclass(frozen=True)
class Run:
    """Until when a job works, who does the work, and who hears of it."""

    deadline: Deadline = field(default_factory=Deadline)
    executor: Executor = field(default_factory=Threads)
    progress: Progress = silent


@contextmanager
def on_ctrl_c(handle: Callable[[], bool]) -> Iterator[None]:
    """Offer Ctrl-C to `handle`, after any outer handlers. If none takes it, it raises as usual.

    Only the main thread gets signals, and a program that ignores or handles them keeps its way.
    """
    in_main = threading.current_thread() is threading.main_thread()
    if not (in_main and signal.getsignal(signal.SIGINT) in (signal.default_int_handler, _offer)):
        yield
        return
    _ctrl_c_handlers.append(handle)
    before = signal.signal(signal.SIGINT, _offer)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)
        _ctrl_c_handlers.pop()


def _offer(*_: object) -> None:
    if not any(handle() for handle in _ctrl_c_handlers):
        raise KeyboardInterrupt
