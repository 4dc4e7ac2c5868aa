"""`fewest columns`."""

from fewest.cli.options import File, Reading


def columns(file: File, reading: Reading) -> None:
    """Show how each column of a file is read."""
    from fewest.cli.data import read
    from fewest.cli.status import tell
    from fewest.io.cells import distinct_values, type_of
    from fewest.report.outline import Table
    from fewest.report.terminal import render_table

    table = read(file, reading.for_reader())
    frame = table.pieces[0].read(table.header) if table.pieces else table.frame
    if table.pieces:
        tell(f"The counts are those of the first {frame.height:,} rows.")
    rows, columns = [], frame.get_columns()
    for column, values in zip(columns, distinct_values(columns, in_order=True), strict=True):
        examples = ", ".join(map(str, values.head(3).to_list()))
        rows.append((column.name, type_of(column), len(values), column.null_count(), examples))
    print(render_table(Table(("Column", "Type", "Distinct", "Missing", "First values"), rows)))
