import polars as pl
import pytest

import fewest


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("sentence", ["One, two; three|four. ", 'Say "so",\nthen; go. '])
def test_long_quoted_cells_do_not_hide_the_separator(tmp_path, separator, sentence):
    frame = pl.DataFrame({"n": [1, 2, 3], "essay": [sentence * 400 + "End"] * 3, "m": [4, 5, 6]})
    frame.write_csv(tmp_path / "essays.csv", separator=separator)
    assert fewest.read_table(tmp_path / "essays.csv").equals(frame)
