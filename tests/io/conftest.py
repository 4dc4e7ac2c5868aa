"""Ways to read a few cells."""

import pytest

from fewest.cli.tables import columns
from fewest.core.errors import spelling_options
from fewest.io.cells import ReadOptions
from fewest.io.reader import load_table


@pytest.fixture(autouse=True)
def as_in_the_command():
    with spelling_options({flag.name: flag.opts[0] for flag in columns.params}):
        yield


@pytest.fixture
def load(tmp_path):
    def load(text, name="t.csv", **options):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_table(tmp_path / name, ReadOptions(**options))

    return load


@pytest.fixture
def column(load):
    """Read cells as column x, and give its values and the notes."""

    def column(cells, separator=",", **options):
        rows = [f'r{separator}"{cell}"' if "," in cell else f"r{separator}{cell}" for cell in cells]
        table = load("\n".join([f"w{separator}x", *rows]), **options)
        return table.frame["x"].to_list(), " ".join(table.notes)

    return column
