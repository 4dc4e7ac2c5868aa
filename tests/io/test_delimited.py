"""Finding the header and the rows of a text."""

import csv

import polars as pl
import pytest

from fewest.core.errors import FewestWarning, InputError
from fewest.io.reader import read_table

MANY = [str(number) for number in range(300)]


def test_lines_are_counted_past_titles_blank_lines_and_line_breaks(load):
    rows = "".join(f"r,{number}\n" for number in MANY)
    with pytest.raises(InputError, match="'oops' on line 307"):
        load(f'Title\n\nw,x\n"two\nlines",1\n\n{rows}r,oops\n')


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", "3 cells but line 3 has 2"),
        ("a,b,c\n1,2,3\n4,5,6,7\n", "3 cells but line 3 has 4"),
        ("a,b,c\n1,2,3\n4,5,6,\n", "3 cells but line 3 has 4"),
        ("a,b\n" + "1,2\n" * 500 + "3\n", "line 502 has 1"),
        ("a,b\n" + '"1,1",2\n' * 500 + '"3,3"\n', "line 502 has 1"),
        ("a,b\n" + "1,2\n" * 500 + '3,"open\n4,5\n', "quotes on line 502"),
        ("a,b\n" + '"1\n\n1",2\n' + "3,4\n" * 200 + "5\n", "line 205 has 1"),
        ("a,b,a\n1,2,3\n", "several columns 'a'"),
        ("a,b\n", "no rows"),
        ("a,b\n,\n\n", "no rows"),
        ("", "empty"),
        ("a,b\n1,2\n".encode("utf-16-le"), "--encoding"),
    ],
    ids=range(12),
)
def test_malformed_text_is_refused(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text)


def test_headers(load):
    assert load(",a\n0,x\n1,y\n").frame.columns == ["column_1", "a"]
    assert load("1,2\n3,4\n", header_row=0).frame.rows() == [(1, 2), (3, 4)]
    assert load("x,y\na,b\n1,2\n", header_row=2).frame.columns == ["a", "b"]
    assert load('*,^a.*$,ab\n x,NA,\n5" disk,1,\n').frame.to_dict(as_series=False) == {
        "*": ["x", '5" disk'],
        "^a.*$": [None, 1],
        "ab": [None, None],
    }


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("Report,Sales,2024\n\na,b,y\nu,x,p\nv,x,q\n", "an empty row follows"),
        ("1,2,a\n3,4,b\n5,6,a\n", "holds numbers"),
        ("born,y\n31/01/65,a\n13/02/70,b\n", "as late as 2065"),
    ],
)
def test_doubtful_readings_are_noted(tmp_path, text, note):
    (tmp_path / "a.csv").write_text(text)
    with pytest.warns(FewestWarning, match=note):
        read_table(tmp_path / "a.csv")


@pytest.mark.parametrize(
    "text", [",,y\n0,a,p\n1,b,q\n2,c,p\n", "firm,n,y\nShell,1,a\nBP,2,b\nTotal,3,a\n"]
)
def test_no_row_of_data_is_taken_for_a_header_or_a_total(tmp_path, text):
    (tmp_path / "a.csv").write_text(text)
    assert read_table(tmp_path / "a.csv")["y"].len() == 3


def test_commas_in_a_long_header_are_not_taken_for_the_separator(load):
    rows = [[f"weight {at}, kg" for at in range(900)], *[["1.5"] * 900] * 3]
    assert load("\n".join(map(";".join, rows))).frame.shape == (3, 900)


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("sentence", ["One, two; three|four. ", 'Say "so",\nthen; go. '])
def test_long_quoted_cells_do_not_hide_the_separator(tmp_path, separator, sentence):
    frame = pl.DataFrame({"n": [1, 2, 3], "essay": [sentence * 400 + "End"] * 3, "m": [4, 5, 6]})
    frame.write_csv(tmp_path / "essays.csv", separator=separator)
    assert read_table(tmp_path / "essays.csv").equals(frame)


@pytest.mark.parametrize(
    ("above", "below"),
    [
        ("# made by x, version 2\n# a, b, c\n", ""),
        ("", "\nSource: ONS\n"),
        ("", "\nSource: ONS, 2024\nProvisional.\n\n"),
        ("", ",,\nSource: ONS,,\n"),
        ("", "Total,6,11\nAverage,2,3.7\n\nSource: ONS\n"),
    ],
)
def test_lines_around_the_table_are_left_out_with_a_note(load, above, below):
    table = load(f"{above}a,b,c\nq,1,3\nr,2,4\ns,3,4\n{below}")
    assert table.frame.to_dict(as_series=False) == {"a": [*"qrs"], "b": [1, 2, 3], "c": [3, 4, 4]}
    assert len(table.notes) == 1


@pytest.mark.parametrize(
    "text", ["# a,b\n1,2\n3,4\n", "a,b\r1,x\r2,y\n", "a,b\nAda,1\nBob,\n", "a,b\n1,2\n\n3,\n"]
)
def test_rows_that_only_resemble_such_lines_are_data(load, text):
    assert load(text).frame.shape == (2, 2)


def test_a_huge_cell_is_read_and_the_limit_of_the_csv_module_stays(load):
    limit = csv.field_size_limit()
    assert load(f"a,b\n1,{'x' * 300_000}\n\n2,y\n").frame["b"][0] == "x" * 300_000
    assert csv.field_size_limit() == limit
