"""The commands, and how any failure becomes one sentence."""

import atexit
import gc
import io
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from fewest import __version__
from fewest.cli.apply import apply
from fewest.cli.columns import columns
from fewest.cli.demo import demo
from fewest.cli.exact import exact
from fewest.cli.options import with_option_groups
from fewest.cli.project import project
from fewest.cli.select import select
from fewest.cli.status import tell
from fewest.core.errors import InputError

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in (select, exact, project, apply, columns, demo):
    app.command(short_help=command.__doc__)(with_option_groups(command))


@app.callback(invoke_without_command=True)
def overview(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """The fewest features that keep the signal, with the evidence."""
    context.call_on_close(sys.stdout.flush)  # Here, a closed pipe still ends the command quietly.
    if version or context.invoked_subcommand is None:
        print(f"fewest {__version__}" if version else context.get_help())
        raise typer.Exit


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    # Spares a last collection among the many objects of the libraries, which delays the exit.
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Any name prints in any locale, and long listings are buffered.
        sys.stdout.reconfigure(errors="backslashreplace", write_through=False)
    try:
        run = typer.main.get_command(app).main
        return run(arguments, prog_name="fewest", standalone_mode=False) or 0
    except typer.TyperException as error:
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
