"""`fewest exact`."""

from pathlib import Path
from typing import Any

import click

from fewest.cli import options
from fewest.core.errors import InputError

_SETS = click.Choice(["smallest", "minimal"])


def _count_or_share(given: str) -> float:
    return int(number) if (number := float(given)).is_integer() else number


@click.command(cls=options.Command, epilog=options.ABOUT_FILE)
@options.target(required=False, help="The column to determine; without one, find a key.")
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
    "--missing-as",
    type=click.Choice(["auto", "value", "unknown"]),
    metavar="MEANING",
    help="Missing is a value, or unknown; by default the set holds either way.",
)
@click.option(
    "--missing-target",
    type=click.Choice(["skip", "value"]),
    metavar="MEANING",
    help="Skip rows with no target (the default), or count that as a value.",
)
@click.option(
    "--min-separation",
    type=click.IntRange(1),
    metavar="K",
    help="Rows must differ in this many chosen columns.",
)
@click.option("--proof", type=options.PATH, metavar="FILE", help="Write the proof as an .lp file.")
@click.option(
    "--list", "listed", type=_SETS, metavar="SETS", help="List the smallest or minimal sets."
)
@click.option("--count", type=_SETS, metavar="SETS", help="Count the smallest or minimal sets.")
@click.option("--core", is_flag=True, help="Show the columns that every set needs.")
@options.delivery
@options.reading
def exact(
    listed: str | None = None,
    count: str | None = None,
    core: bool = False,
    proof: Path | None = None,
    **flags: Any,
) -> None:
    """Find a smallest set of columns that determines the target, or a key, with proof."""
    from fewest.cli.job import open_job
    from fewest.cli.sets import print_sets
    from fewest.cli.status import running_job
    from fewest.io.writer import check_destination

    n_asked = sum(map(bool, (listed, count, core)))
    if n_asked + bool("output" in flags or "report" in flags or proof) > 1:
        raise InputError(
            "--list, --count and --core each go alone, with no --output, --report or --proof."
        )
    if proof:
        if proof.suffix.lower() != ".lp" or flags.get("max_errors"):
            raise InputError("--proof needs a name that ends in .lp, and no --max-errors.")
        check_destination(proof, [Path(flags["file"])])
    with open_job(**flags) as job:
        from fewest.exact.job import run_exact
        from fewest.exact.options import ExactOptions

        if job.y is None and job.table.pieces:
            raise InputError("Keys are found only in memory; give fewer rows, or a --target.")
        settings = ExactOptions(as_is="as_is" in flags, **job.options)
        if n_asked:
            return print_sets(job, settings, listed=listed, count=count)
        with running_job("Searching") as progress:
            result = run_exact(job.X, job.y, settings, progress=progress, seek_alternatives=True)
    try:
        return job.deliver(result)
    finally:  # that no set is small enough has a proof too
        if proof:
            with running_job("Writing the proof"):
                result.write_proof(proof)
