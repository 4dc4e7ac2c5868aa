"""Ctrl-C where Python's KeyboardInterrupt alone would be lost or slow."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from fewest.core.clock import compilation
from fewest.core.run import on_ctrl_c

MESSAGE, STATUS = "Interrupted.", 130
_RETRY_SECONDS = 0.02


@contextmanager
def never_lost() -> Iterator[None]:
    """Python only reports an interrupt that lands in a destructor or callback; send it again."""

    def resend(lost: Any) -> None:
        if lost.exc_type is KeyboardInterrupt:
            threading.Timer(_RETRY_SECONDS, signal.raise_signal, [signal.SIGINT]).start()
        else:
            usual(lost)

    usual, sys.unraisablehook = sys.unraisablehook, resend
    try:
        yield
    finally:
        sys.unraisablehook = usual


def quitting_if_compiling(clear_screen: Callable[[], None]) -> AbstractContextManager[None]:
    """End the process on Ctrl-C during compilation.

    The compiler does not survive an exception, and a thread that runs it would keep the user
    waiting for seconds. There is no result to lose yet, and no file is open.
    """

    def handle() -> bool:
        if not compilation.is_running:
            return False
        clear_screen()
        os.write(2, f"\n{MESSAGE}\n".encode())
        os._exit(STATUS)

    return on_ctrl_c(handle)
