"""Progress and messages, on standard error."""

import os
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, partial

from fewest.core.clock import compilation
from fewest.core.errors import FewestWarning
from fewest.core.run import Progress, on_ctrl_c, silent
from fewest.core.wording import printable

INTERRUPTED, INTERRUPTED_STATUS = "Interrupted.", 130


def tell(message: str) -> None:
    """Show a message, in which users' text cannot steer the terminal."""
    print(printable(message), file=sys.stderr)


@contextmanager
def showing_progress(first_step: str) -> Iterator[Progress]:
    """A line that shows the current step on a terminal, and vanishes at the end."""
    if not sys.stderr.isatty():
        yield silent
        return
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status(Text(printable(first_step))) as status:
        yield lambda step: status.update(Text(printable(step)))


@contextmanager
def running_job(first_step: str, *, compiles: bool = True) -> Iterator[Progress]:
    """Show a job's progress, and explain the wait if it has to compile."""
    with ExitStack() as stack:
        progress = stack.enter_context(showing_progress(first_step))
        # The headline says all that these warnings do.
        stack.enter_context(warnings.catch_warnings(action="ignore", category=FewestWarning))
        if compiles:
            compilation.observers.append(_explain_compiling)
            stack.callback(compilation.observers.pop)
            stack.enter_context(on_ctrl_c(partial(_quit_if_compiling, stack.close)))
        yield progress


@cache
def _explain_compiling() -> None:
    tell("Compiling for this machine. It takes some seconds, and later runs skip it.")


def _quit_if_compiling(clear_screen: Callable[[], None]) -> bool:
    """The compiler does not survive an exception. No result is lost yet, and no file is open."""
    if not compilation.is_running:
        return False
    clear_screen()
    os.write(2, f"\n{INTERRUPTED}\n".encode())
    os._exit(INTERRUPTED_STATUS)
