"""The files that commands read and write."""

import sys
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from fewest.cli.status import showing_progress, tell
from fewest.core.errors import InputError
from fewest.core.wording import counted
from fewest.io.apply import reduced_columns
from fewest.io.cells import ReadOptions
from fewest.io.reader import Choice, TableFile, load_table, open_parquet, stays_on_disk
from fewest.io.writer import check_destination, replacing, table_format, write_pieces, write_table
from fewest.report.outline import Outline


def read(
    file: str, options: ReadOptions, choose: Choice = list, *, for_cluster: bool = False
) -> TableFile:
    """Read a file, or only open one that is too large or is for a cluster, and say how."""
    with showing_progress("Reading"):
        if stays_on_disk(file, any_size=for_cluster):
            if options.types or options.merge_case or options.missing is not None:
                raise InputError(
                    "A table on a cluster is used as stored; leave out --type, --missing and "
                    "--merge-case."
                )
            table = open_parquet(Path(file), options, choose)
        elif for_cluster:
            raise InputError(f"--scheduler needs Parquet, a file or a folder, and {file!r} is not.")
        else:
            table = load_table(file, options, choose)
    n_rows = table.frame.height + sum(piece.n_rows for piece in table.pieces)
    types = ", ".join(f"{n:,} {kind}" for kind, n in Counter(table.types.values()).most_common())
    rows, columns = counted(n_rows, "row"), counted(table.frame.width, "column")
    tell(f"{'Opened' if table.pieces else 'Read'} {rows} and {columns} ({types}).")
    for note in table.notes:
        tell(note)
    return table


def check_destinations(
    output: Path | None, report: Path | None = None, *, inputs: Sequence[str | Path] = ()
) -> None:
    """Fail before the job rather than after it."""
    protected = [Path("/dev/stdin" if path == "-" else path).expanduser() for path in inputs]
    if report and report.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"A report is a web page; end {report.name!r} in .html.")
    if output:
        table_format(output)
    for path in filter(None, (output, report)):
        check_destination(path, protected)


def check_output_size(path: Path | None, table: TableFile) -> None:
    if table.pieces and (path is None or table_format(path) != ".parquet"):
        raise InputError(
            "A table that stays on disk is written only as Parquet; give -o X.parquet."
        )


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
