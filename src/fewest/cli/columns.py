"""`fewest columns`."""

from fewest.cli.options import File, Reading


def columns(file: File, reading: Reading) -> None:
    """Show how each column of a file is read."""
    from fewest.cli.data import read
    from fewest.cli.status import tell
    from fewest.report.outline import Table
    from fewest.report.terminal import render_table

    table = read(file, reading.for_reader())
    frame = table.pieces[0].read(table.header) if table.pieces else table.frame
    if table.pieces:
        tell(f"The counts are those of the first {frame.height:,} rows.")
    rows = []
    for name, kind in table.types.items():
        values = frame.get_column(name).alias("").drop_nulls()
        distinct = values.unique(maintain_order=True)
        examples = ", ".join(map(str, distinct.head(3)))
        rows.append((name, kind, len(distinct), frame.height - len(values), examples))
    print(render_table(Table(("Column", "Type", "Distinct", "Missing", "First values"), rows)))
