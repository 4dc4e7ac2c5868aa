"""Ctrl-C for code that an exception at any moment would harm."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

from fewest.core.deadline import Deadline


@contextmanager
def on_ctrl_c(handle: Callable[[], None]) -> Iterator[None]:
    """Call `handle` in place of raising KeyboardInterrupt.

    Only the main thread gets signals, and a program that ignores or handles them keeps its way.
    """
    usual = signal.default_int_handler
    in_main = threading.current_thread() is threading.main_thread()
    if not (in_main and signal.getsignal(signal.SIGINT) is usual):
        yield
        return
    signal.signal(signal.SIGINT, lambda *_: handle())
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)


@contextmanager
def ended_by_ctrl_c(deadline: Deadline, *, allowed: bool) -> Iterator[threading.Event]:
    """A first Ctrl-C cancels the deadline and sets the event; a second one raises as usual."""
    pressed = threading.Event()

    def cancel() -> None:
        if pressed.is_set():
            raise KeyboardInterrupt
        pressed.set()
        deadline.cancel()

    with on_ctrl_c(cancel) if allowed else nullcontext():
        yield pressed
