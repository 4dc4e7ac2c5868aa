"""`fewest apply`."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

from fewest.cli.declare import Argument
from fewest.cli.options import Delivery, File, OutputFile, Reading


def apply(
    result: Annotated[Path, Argument()],
    file: File,
    reading: Reading,
    output: OutputFile = None,
) -> None:
    """Select or project new rows as a stored result says."""
    from fewest.cli.data import read
    from fewest.cli.deliver import check_delivery, write_output
    from fewest.io.apply import columns_to_read, load_result, text_types
    from fewest.io.reader import is_parquet

    check_delivery(Delivery(output=output), result, file)
    stored = load_result(result)
    options = reading.for_reader()
    if not is_parquet(file):  # where a column's type is stored, not read off its spelling
        options = replace(options, types=text_types(stored) | dict(options.types))
    write_output(output, stored, read(file, options, partial(columns_to_read, stored)))
