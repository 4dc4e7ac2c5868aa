"""The commands, and how any failure becomes one sentence."""

import atexit
import gc
import io
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import click

from fewest import __version__
from fewest.cli.demo import demo
from fewest.cli.exact import exact
from fewest.cli.project import project
from fewest.cli.select import select
from fewest.cli.status import INTERRUPTED, INTERRUPTED_STATUS, tell
from fewest.cli.tables import apply, columns
from fewest.core.errors import InputError

_RESEND_SECONDS = 0.02
_OBJECTS_BETWEEN_COLLECTIONS = 200_000


class _InOrderOfUse(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(
    cls=_InOrderOfUse,
    commands=[select, exact, project, apply, columns, demo],
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, message="fewest %(version)s")
@click.pass_context
def _overview(context: click.Context) -> None:
    """The fewest features that keep the signal, with the evidence."""
    context.call_on_close(sys.stdout.flush)  # Here, a closed pipe still ends the command quietly.
    if context.invoked_subcommand is None:
        print(context.get_help())


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    # The libraries make many objects and little garbage, so collections would only delay the
    # start and the exit.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Any name prints in any locale, and long listings are buffered.
        sys.stdout.reconfigure(errors="backslashreplace", write_through=False)
    try:
        with _resending_lost_ctrl_c():
            return _overview.main(arguments, prog_name="fewest", standalone_mode=False) or 0
    except click.Abort:
        tell(INTERRUPTED)
        return INTERRUPTED_STATUS
    except click.ClickException as error:
        tell(f"Error: {error.format_message()}")
        return error.exit_code
    except (InputError, TimeoutError) as error:
        tell(f"Error: {error}")
    except OSError as error:
        where = f" ({error.filename})" if error.filename else ""
        tell(f"Error: {error.strerror or error}{where}.")
    except MemoryError:
        tell("Error: The table does not fit in memory; use fewer rows, or --exclude columns.")
    return 1


@contextmanager
def _resending_lost_ctrl_c() -> Iterator[None]:
    """Python only reports an interrupt that lands in a destructor or callback."""

    def resend(lost: Any) -> None:
        if lost.exc_type is KeyboardInterrupt:
            threading.Timer(_RESEND_SECONDS, signal.raise_signal, [signal.SIGINT]).start()
        else:
            usual(lost)

    usual, sys.unraisablehook = sys.unraisablehook, resend
    try:
        yield
    finally:
        sys.unraisablehook = usual
