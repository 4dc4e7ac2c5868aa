"""Any file gives a table or a clear refusal, and a table's cells are those of the `csv` module."""

import csv
import io
import random

import pytest

from fewest.core.errors import InputError
from fewest.io.cells import ReadOptions
from fewest.io.reader import load_table

CELLS = (
    *("", " ", "NA", "?", "1", "0", "-7", "007", "1.5", "1,5", "1,234", "1e5", "1e999", "$3"),
    *("99999999999999999999", "true", "x", "X", "é", "a,b", "a;b", 'a"b', "a\nb", "'=1", "Total"),
    *("2024-01-31", "2024-13-45", "01/02/2024", "1 May 2024", "2024-01-31T25:00+02", "5 xyz 2024"),
    "3 kg",
)


def random_rows(rng):
    pools = [rng.sample(CELLS, rng.randint(1, 3)) for _ in range(rng.randint(2, 4))]
    body = [[rng.choice(pool) for pool in pools] for _ in range(rng.choice([1, 3, 130]))]
    return [[f"c{at}" for at in range(len(pools))], *([*row] for row in body)]


def as_text(rows, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.sweep
def test_no_cell_moves_and_no_short_row_passes(tmp_path, seed):
    rng, path = random.Random(seed), tmp_path / "t.csv"
    for _ in range(60):
        rows, separator = random_rows(rng), rng.choice(",;\t")
        rows = [["key", *rows[0]], *(["k", *row] for row in rows[1:])]
        options = ReadOptions(types=dict.fromkeys(rows[0], "text"))
        path.write_bytes(as_text(rows, separator).encode())
        written = load_table(path, options).cells.columns.values()
        cells = [[(cell or "").strip() for cell in row] for row in zip(*written, strict=True)]
        assert cells == [[cell.strip() for cell in row] for row in rows[1:]]

        if len(rows) > 4:
            rows[rng.randrange(2, len(rows))].pop()
            path.write_bytes(as_text(rows, separator).encode())
            with pytest.raises(InputError, match="cells but line"):
                load_table(path, options)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.sweep
def test_damaged_files_never_crash(tmp_path, seed):
    rng, path, n_read = random.Random(seed), tmp_path / "t.csv", 0
    for _ in range(80):
        content = bytearray(as_text(random_rows(rng), rng.choice(",;\t")).encode())
        for _ in range(rng.randint(0, 2)):
            content[rng.randrange(len(content))] = rng.choice(b'\0\n\r",; \xff')
        path.write_bytes(content)
        try:
            n_read += load_table(path, ReadOptions()).frame.height > 0
        except InputError as error:
            assert "\n" not in str(error)
    assert n_read > 20
