"""Ctrl-C for jobs that watch a deadline, and that need a moment to round off their answer."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from fewest.core.deadline import Deadline


@contextmanager
def ended_by_ctrl_c(deadline: Deadline, *, allowed: bool) -> Iterator[threading.Event]:
    """A first Ctrl-C cancels the deadline and sets the event; a second one raises as usual.

    Only the main thread gets signals, and a program that ignores or handles them keeps its way.
    """
    pressed, usual = threading.Event(), signal.default_int_handler
    in_main = threading.current_thread() is threading.main_thread()
    if not (allowed and in_main and signal.getsignal(signal.SIGINT) is usual):
        yield pressed
        return

    def cancel(*_: object) -> None:
        signal.signal(signal.SIGINT, usual)
        pressed.set()
        deadline.cancel()

    signal.signal(signal.SIGINT, cancel)
    try:
        yield pressed
    finally:
        signal.signal(signal.SIGINT, usual)
