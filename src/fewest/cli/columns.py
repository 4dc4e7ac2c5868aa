"""`fewest columns`."""

from fewest.cli.options import File, Reading


def columns(file: File, reading: Reading) -> None:
    """Show how each column of a file is read."""
    from fewest.cli.data import read
    from fewest.report.outline import Table
    from fewest.report.terminal import render_table

    table = read(file, reading.for_reader())
    rows = []
    for name, kind in table.types.items():
        values = table.frame.get_column(name).alias("").drop_nulls()
        distinct = values.unique(maintain_order=True)
        examples = ", ".join(map(str, distinct.head(3)))
        rows.append((name, kind, len(distinct), table.frame.height - len(values), examples))
    print(render_table(Table(("Column", "Type", "Distinct", "Missing", "First values"), rows)))
