"""`fewest select`."""

from typing import Any

import click

from fewest.cli import options


@click.command(cls=options.Command, epilog=options.ABOUT_FILE)
@options.target()
@options.job
@options.constraints
@click.option("--size", type=click.IntRange(0), metavar="N", help="Choose exactly this many.")
@click.option(
    "--tolerance",
    type=click.FloatRange(0),
    metavar="SCORE",
    help="The score to give up for fewer columns; automatic by default.",
)
@options.cost
@click.option("--scoring", metavar="NAME", help="A metric of scikit-learn's, such as roc_auc.")
@click.option(
    "--model", "estimator", type=click.Choice(["linear"]), help="Choose for this kind of model."
)
@click.option(
    "--event", metavar="COLUMN", help="For survival: 1 where the target's time ended in the event."
)
@click.option("--held-out/--no-held-out", "holdout", hidden=True)
@options.validation
@options.delivery
@options.reading
def select(event: str | None = None, time: str | None = None, **flags: Any) -> None:
    """Choose the few columns that predict the target, on noisy data."""
    from fewest.cli.job import open_job
    from fewest.cli.status import running_job
    from fewest.io.layout import find_column

    if event is not None:
        flags |= {"target": (*flags["target"], event), "task": "survival"}
    with open_job(**flags) as job, running_job("Selecting") as progress:
        from fewest.selection.run import SelectOptions, run_select

        time = time and find_column(time, list(job.X.columns), "--time")
        settings = SelectOptions(**job.options, progress=progress)
        result = run_select(job.X, job.y, settings, time=time, interruptible=True, **job.per_row)
    job.deliver(result)
