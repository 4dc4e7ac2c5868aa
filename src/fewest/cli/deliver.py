"""Where results go: the terminal, a table, a page."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from fewest.cli.cluster import on_cluster
from fewest.cli.data import Data, load_data
from fewest.cli.options import Delivery, Question, Reading, Validation
from fewest.cli.status import showing_progress, tell
from fewest.core.errors import InputError
from fewest.io.apply import reduced_columns
from fewest.io.destination import check_destination, replacing
from fewest.io.reader import TableFile
from fewest.io.writer import table_format, write_pieces, write_table
from fewest.report.outline import Outline
from fewest.report.result import Result
from fewest.report.terminal import render_text


def check_delivery(delivery: Delivery, *inputs: str | Path) -> None:
    """Fail before the job rather than after it."""
    protected = [Path("/dev/stdin" if path == "-" else path).expanduser() for path in inputs]
    if delivery.report and delivery.report.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"A report is a web page; end {delivery.report.name!r} in .html.")
    if delivery.output:
        table_format(delivery.output)
    for path in filter(None, (delivery.output, delivery.report)):
        check_destination(path, protected)


def check_output_size(path: Path | None, table: TableFile) -> None:
    if table.pieces and (path is None or table_format(path) != ".parquet"):
        raise InputError(
            "A table that stays on disk is written only as Parquet; give -o X.parquet."
        )


@contextmanager
def job_data(
    question: Question, reading: Reading, delivery: Delivery, validation: Validation | None = None
) -> Iterator[Data]:
    """Check where a job's result is to go, and then load its table, in memory or on a cluster."""
    check_delivery(delivery, question.file)
    data = load_data(question, reading, validation)
    if delivery.output:
        check_output_size(delivery.output, data.table)
    else:  # Nothing is copied from the file, so the job can have the memory of its text.
        data = replace(data, table=replace(data.table, cells=None))
    with on_cluster(data, question) if data.table.pieces else nullcontext(data) as loaded:
        yield loaded


def deliver(result: Result, data: Data, delivery: Delivery) -> None:
    """Print a result, and write the files that were asked for."""
    stored = result.to_dict() | {"input": data.describe()}
    text = json.dumps(stored, indent=2) if delivery.as_json else None
    print(text or render_text(stored, result.outline()), flush=True)
    if delivery.report:
        write_report(delivery.report, stored, result.outline())
    if not stored.get("found", True):
        remedy = "--time-limit" if stored["stopped_by"] else "--max-size, or allow --max-errors"
        raise InputError(f"No set was found; raise {remedy}.")
    if delivery.output:
        write_output(delivery.output, stored, data.table)


def write_output(path: Path | None, stored: dict[str, Any], table: TableFile) -> None:
    """Write the reduced table to a file, or else to standard output."""
    check_output_size(path, table)
    if path is None:
        write_table(sys.stdout.buffer, table, reduced_columns(stored, table.frame))
        return
    with showing_progress("Writing the table"):
        if table.pieces:
            write_pieces(path, table, partial(reduced_columns, stored))
        else:
            write_table(path, table, reduced_columns(stored, table.frame))
    tell(f"Wrote {path}.")


def write_report(path: Path, stored: dict[str, Any], outline: Outline) -> None:
    """Write a result's page."""
    with showing_progress("Drawing the report"):
        from fewest.report.html import render_page

        page = render_page(stored, outline).encode()
    with replacing(path) as stream:
        stream.write(page)
    tell(f"Wrote {path}.")
