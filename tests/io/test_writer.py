"""Output is whole, safe, and as the input had it."""

import errno
import io
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from fewest.core.errors import InputError
from fewest.io.cells import ReadOptions
from fewest.io.reader import load_table
from fewest.io.writer import check_destination, replacing, write_table

TEXT = (
    "code;price;day;serial;=1+1;label\n"
    "007;1.234,50;31.01.2024;9007199254740993;=A1;Yes\n"
    "7;NA;01.02.2024;9007199254740992;http://x; yes\n"
    "8;0,10;;1;{=1};no\n"
)


@pytest.fixture
def table(tmp_path):
    (tmp_path / "in.csv").write_text(TEXT)
    return load_table(tmp_path / "in.csv", ReadOptions(labels=["label"]))


def test_text_keeps_every_cell_and_guards_names(tmp_path, table):
    write_table(tmp_path / "out.csv", table, table.frame.columns)
    assert (tmp_path / "out.csv").read_text() == TEXT.replace("=1+1", "'=1+1")


def test_unnamed_columns_keep_their_cells_too(tmp_path):
    (tmp_path / "in.csv").write_text("1.50,2.0\n")
    table = load_table(tmp_path / "in.csv", ReadOptions(header_row=0))
    write_table(tmp_path / "out.csv", table, ["column_2"])
    assert (tmp_path / "out.csv").read_text() == "column_2\n2.0\n"


@pytest.mark.parametrize("suffix", ["csv", "tsv", "csv.gz", "parquet", "xlsx"])
def test_every_format_reads_back(tmp_path, table, suffix):
    write_table(tmp_path / f"out.{suffix}", table, table.frame.columns)
    again = load_table(tmp_path / f"out.{suffix}", ReadOptions()).frame
    assert_frame_equal(again.drop("label"), table.frame.drop("label"))
    assert again["label"].to_list() == ["Yes", "yes", "no"]


@pytest.mark.parametrize("mark", ",.")
def test_new_numbers_between_semicolons_get_the_mark_of_the_copied_ones(tmp_path, mark):
    (tmp_path / "in.csv").write_text(f"x;y\n1;2{mark}5\n")
    table = load_table(tmp_path / "in.csv", ReadOptions())
    write_table(tmp_path / "out.csv", table, [pl.Series("pfs0", [1.125]), "y"])
    assert (tmp_path / "out.csv").read_text() == f"pfs0;y\n1{mark}125;2{mark}5\n"


def test_text_from_other_formats_cannot_become_a_formula(tmp_path):
    frame = pl.DataFrame({"x": ["=1+1", "@SUM(A1)", "-", "-3", None], "n": [-1, 2, 3, 4, 5]})
    frame.write_parquet(tmp_path / "in.parquet")
    write_table(
        tmp_path / "out.csv", load_table(tmp_path / "in.parquet", ReadOptions()), ["x", "n"]
    )
    assert (tmp_path / "out.csv").read_text() == "x,n\n'=1+1,-1\n'@SUM(A1),2\n-,3\n-3,4\n,5\n"
    assert_frame_equal(load_table(tmp_path / "out.csv", ReadOptions()).frame, frame)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as stream:
        stream.write(b"half")
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_the_input_is_protected_under_any_name(tmp_path, table, link):
    link(tmp_path / "alias.csv", tmp_path / "in.csv")
    with pytest.raises(InputError, match="would replace"):
        check_destination(tmp_path / "alias.csv", [tmp_path / "in.csv"])


@pytest.mark.parametrize("cells", [["1,5", "3,25"], ["1,125", "2,250"], ["a,b", "c|d"]])
def test_one_column_of_a_file_with_semicolons_reads_back(tmp_path, load, cells):
    table = load("a;b\n" + "".join(f"{cell};0,5\n" for cell in cells))
    write_table(tmp_path / "out.csv", table, ["a"])
    assert load_table(tmp_path / "out.csv", ReadOptions()).frame.equals(table.frame[["a"]])


@pytest.mark.parametrize("name", ["out.parquet", "out.csv", "out.csv.gz", "out.xlsx"])
def test_a_full_disk_gives_one_sentence(tmp_path, table, monkeypatch, name):
    class Full(io.BytesIO):
        def write(self, _):
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "open", lambda *_: Full())
    with pytest.raises((InputError, OSError), match="No space left") as caught:
        write_table(tmp_path / name, table, ["price"])
    assert "\n" not in str(caught.value)
