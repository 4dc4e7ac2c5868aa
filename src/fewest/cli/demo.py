"""`fewest demo`."""

from pathlib import Path
from tempfile import TemporaryDirectory

import click

from fewest.cli import options
from fewest.cli.exact import exact
from fewest.cli.project import project
from fewest.cli.select import select

_FILE, _TARGET = "tumours.csv", "diagnosis"


@click.command(cls=options.Command)
@options.report
@click.option(
    "--save",
    type=options.PATH,
    metavar="FILE",
    help="Write the demo's table as CSV, to try commands on.",
)
def demo(report: Path | None = None, save: Path | None = None) -> None:
    """Run the three jobs on scikit-learn's breast cancer table."""
    from fewest.cli.files import check_destinations
    from fewest.io.writer import replacing

    check_destinations(save, report)
    table = _tumours()
    if save:
        with replacing(save) as stream:
            stream.write(table)
    with TemporaryDirectory() as folder:
        path = Path(folder, _FILE)
        path.write_bytes(table)
        print("Which measurements of cell nuclei tell a malignant tumour from a benign one?")
        to_report = ["--report", str(report)] if report else []
        _show("The few columns that predict it", select, path, *to_report)
        _show("The smallest set that determines it in these rows", exact, path)
        _show("The linear combinations that carry it", project, path)


def _show(answer: str, job: click.Command, path: Path, *flags: str) -> None:
    print(f"\n# {answer}\n$ fewest {job.name} {_FILE} --target {_TARGET}", flush=True)
    with job.make_context(job.name, [str(path), "--target", _TARGET, *flags]) as context:
        job.invoke(context)


def _tumours() -> bytes:
    import polars as pl
    from sklearn.datasets import load_breast_cancer

    tumours = load_breast_cancer()
    frame = pl.DataFrame(tumours.data, schema=tumours.feature_names.tolist())
    diagnosis = pl.Series(_TARGET, tumours.target_names[tumours.target])
    return frame.with_columns(diagnosis).write_csv().encode()
