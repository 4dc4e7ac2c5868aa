"""`fewest apply` and `fewest columns`."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from fewest.cli import options

_ABOUT_RESULT = "RESULT is a file that holds what --json printed."


@click.command(cls=options.Command, epilog=f"{_ABOUT_RESULT} {options.ABOUT_FILE}")
@click.argument("result", type=options.PATH)
@click.argument("file")
@options.output
@options.reading
def apply(result: Path, file: str, output: Path | None = None, **reading: Any) -> None:
    """Select or project new rows as a stored result says."""
    from fewest.cli.files import check_destinations, read, write_output
    from fewest.cli.status import tell
    from fewest.io.apply import changes_since_fit, columns_to_read, load_result, options_of_fit
    from fewest.io.cells import ReadOptions
    from fewest.io.reader import stays_on_disk

    check_destinations(output, inputs=[result, file])
    stored = load_result(result)
    as_fitted = options_of_fit(stored, ReadOptions(**reading), retype=not stays_on_disk(file))
    table = read(file, as_fitted, partial(columns_to_read, stored))
    for change in changes_since_fit(stored, table.frame):
        tell(change)
    write_output(output, stored, table)


@click.command(cls=options.Command, epilog=options.ABOUT_FILE)
@click.argument("file")
@options.reading
def columns(file: str, **reading: Any) -> None:
    """Show how each column of a file is read."""
    from fewest.cli.files import read
    from fewest.cli.status import tell
    from fewest.io.cells import ReadOptions, columns_of, type_of
    from fewest.report.outline import Table, render_table

    table = read(file, ReadOptions(**reading))
    frame = table.pieces[0].read(table.header) if table.pieces else table.frame
    if table.pieces:
        tell(f"The counts are those of the first {frame.height:,} rows.")
    rows = []
    for name, column in columns_of(frame).items():
        values = column.drop_nulls().unique(maintain_order=True)
        examples = ", ".join(map(str, values.head(3).to_list()))
        rows.append((name, type_of(column), len(values), column.null_count(), examples))
    print(render_table(Table(("Column", "Type", "Distinct", "Missing", "First values"), rows)))
