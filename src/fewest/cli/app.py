"""The commands, and how any failure becomes one sentence."""

import atexit
import gc
import io
import sys
from collections.abc import Sequence

import click

from fewest import __version__
from fewest.cli import interrupts
from fewest.cli.apply import apply
from fewest.cli.columns import columns
from fewest.cli.declare import as_command
from fewest.cli.demo import demo
from fewest.cli.exact import exact
from fewest.cli.options import with_flags
from fewest.cli.project import project
from fewest.cli.select import select
from fewest.cli.status import tell
from fewest.core.errors import InputError

_ABOUT_FILE = (
    "FILE is a CSV, TSV, Parquet, Excel or ARFF file, a folder of Parquet files, or - for stdin."
)
_ABOUT_RESULT = "RESULT is a file that holds what --json printed."
_OBJECTS_BETWEEN_COLLECTIONS = 200_000


class _InOrderOfUse(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(
    cls=_InOrderOfUse,
    commands=[
        *(as_command(job, _ABOUT_FILE) for job in (select, exact, project)),
        as_command(apply, f"{_ABOUT_RESULT} {_ABOUT_FILE}"),
        as_command(columns, _ABOUT_FILE),
        as_command(demo),
    ],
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
        with interrupts.never_lost():
            return _overview.main(arguments, prog_name="fewest", standalone_mode=False) or 0
    except click.Abort:
        tell(interrupts.MESSAGE)
        return interrupts.STATUS
    except click.ClickException as error:
        tell(f"Error: {error.format_message()}")
        return error.exit_code
    except (InputError, TimeoutError) as error:
        tell(f"Error: {with_flags(str(error))}")
    except OSError as error:
        where = f" ({error.filename})" if error.filename else ""
        tell(f"Error: {error.strerror or error}{where}.")
    except MemoryError:
        tell("Error: The table does not fit in memory; use fewer rows, or --exclude columns.")
    return 1
