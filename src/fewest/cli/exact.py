"""`fewest exact`."""

from typing import Any

import click

from fewest.cli import options
from fewest.core.errors import InputError

_ALTERNATIVES = 5
_SETS = click.Choice(["smallest", "minimal"])


def _count_or_share(given: str) -> float:
    return int(number) if (number := float(given)).is_integer() else number


@click.command(cls=options.Command, epilog=options.ABOUT_FILE)
@options.target()
@options.job
@options.constraints
@options.cost
@click.option(
    "--max-errors",
    type=_count_or_share,
    metavar="N|SHARE",
    help="Rows that may disagree with their group.",
)
@click.option(
    "--list", "listed", type=_SETS, metavar="SETS", help="List the smallest or minimal sets."
)
@click.option("--count", type=_SETS, metavar="SETS", help="Count the smallest or minimal sets.")
@click.option("--core", is_flag=True, help="Show the columns that every set needs.")
@options.delivery
@options.reading
def exact(
    listed: str | None = None, count: str | None = None, core: bool = False, **flags: Any
) -> None:
    """Find a smallest set of columns that determines the target, with proof."""
    from fewest.cli.job import open_job
    from fewest.cli.sets import print_sets
    from fewest.cli.status import running_job

    n_asked = sum(map(bool, (listed, count, core)))
    if n_asked + ("output" in flags or "report" in flags) > 1:
        raise InputError("--list, --count and --core each go alone, with no --output or --report.")
    with open_job(**flags) as job:
        from fewest.exact.job import run_exact
        from fewest.exact.options import ExactOptions

        settings = ExactOptions(as_is="as_is" in flags, **job.options)
        if n_asked:
            return print_sets(job, settings, listed=listed, count=count)
        with running_job("Searching") as progress:
            result = run_exact(
                job.X, job.y, settings, progress=progress, n_alternatives=_ALTERNATIVES
            )
    return job.deliver(result)
