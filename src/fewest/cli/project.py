"""`fewest project`."""

from typing import Any

import click

from fewest.cli import options


@click.command(cls=options.Command, epilog=options.ABOUT_FILE)
@options.target()
@options.job
@click.option(
    "--components",
    "n_components",
    type=click.IntRange(1),
    metavar="N",
    help="The number of directions; found by default.",
)
@click.option(
    "--max-components", type=click.IntRange(1), metavar="N", help="The most directions to find."
)
@click.option(
    "--tolerance",
    type=click.FloatRange(0),
    metavar="NATS",
    help="The least that a direction must add.",
)
@click.option("--sparse", is_flag=True, help="Use few columns in each direction.")
@click.option(
    "--keep", metavar="COLUMNS", multiple=True, help="Columns to use that look like identifiers."
)
@options.validation
@options.delivery
@options.reading
def project(time: str | None = None, **flags: Any) -> None:
    """Find the few linear combinations of numeric columns that carry the signal."""
    from fewest.cli.job import open_job
    from fewest.cli.status import running_job
    from fewest.io.layout import find_column

    with open_job(**flags) as job, running_job("Projecting", compiles=False) as progress:
        from fewest.projection.run import ProjectOptions, run_project

        settings = ProjectOptions(**job.options)
        result = run_project(
            job.X,
            job.y,
            settings,
            time=time and find_column(time, list(job.X.columns), "--time"),
            progress=progress,
            interruptible=True,
            skip_text=True,
            **job.per_row,
        )
    job.deliver(result)
