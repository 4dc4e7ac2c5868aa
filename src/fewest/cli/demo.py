"""`fewest demo`."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from fewest.cli.declare import Option
from fewest.cli.exact import exact
from fewest.cli.options import (
    Choice,
    Delivery,
    Enumeration,
    Question,
    Reading,
    ReportFile,
    Validation,
)
from fewest.cli.project import project
from fewest.cli.select import select

_FILE, _TARGET = "tumours.csv", "diagnosis"


def demo(
    report: ReportFile = None,
    save: Annotated[
        Path | None, Option("FILE", "Write the demo's table as CSV, to try commands on.")
    ] = None,
) -> None:
    """Run the three jobs on scikit-learn's breast cancer table."""
    from fewest.cli.deliver import check_delivery
    from fewest.io.destination import replacing

    check_delivery(Delivery(output=save, report=report))
    table = _tumours()
    if save:
        with replacing(save) as stream:
            stream.write(table)
    with TemporaryDirectory() as folder:
        path = Path(folder, _FILE)
        path.write_bytes(table)
        question = Question(str(path), [_TARGET])
        print("Which measurements of cell nuclei tell a malignant tumour from a benign one?")
        _announce("The few columns that predict it", "select")
        select(question, Choice(), Validation(), Delivery(report=report), Reading())
        _announce("The smallest set that determines it in these rows", "exact")
        exact(question, Choice(), Enumeration(), Delivery(), Reading())
        _announce("The linear combinations that carry it", "project")
        project(question, Validation(), Delivery(), Reading())


def _announce(answer: str, command: str) -> None:
    print(f"\n# {answer}\n$ fewest {command} {_FILE} --target {_TARGET}", flush=True)


def _tumours() -> bytes:
    import polars as pl
    from sklearn.datasets import load_breast_cancer

    tumours = load_breast_cancer()
    frame = pl.DataFrame(tumours.data, schema=tumours.feature_names.tolist())
    diagnosis = pl.Series(_TARGET, tumours.target_names[tumours.target])
    return frame.with_columns(diagnosis).write_csv().encode()
