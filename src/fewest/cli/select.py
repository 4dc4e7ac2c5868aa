"""`fewest select`."""

from typing import Any

import click

from fewest.cli import options


@click.command(cls=options.Command, epilog=options.ABOUT_FILE)
@options.target()
@options.job
@options.constraints
@click.option(
    "--tolerance",
    type=click.FloatRange(0),
    metavar="SCORE",
    help="The score to give up for fewer columns; automatic by default.",
)
@click.option(
    "--held-out/--no-held-out",
    "holdout",
    help="Repeat the selection without some rows, and score it on them.",
)
@options.validation
@options.delivery
@options.reading
def select(**flags: Any) -> None:
    """Choose the few columns that predict the target, on noisy data."""
    from fewest.cli.job import open_job
    from fewest.cli.status import running_job

    with open_job(**flags) as job, running_job("Selecting") as progress:
        from fewest.selection.run import SelectOptions, run_select

        settings = SelectOptions(**{"holdout": True} | job.options)
        result = run_select(
            job.X, job.y, settings, progress=progress, interruptible=True, **job.per_row
        )
    job.deliver(result)
