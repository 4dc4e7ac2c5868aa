"""Finding the header and the rows of a text."""

import pytest

from fewest.core.errors import FewestWarning, InputError
from fewest.io.reader import read_table

MANY = [str(number) for number in range(300)]


def test_lines_are_counted_past_titles_gaps_and_line_breaks(load):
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
        ("a,b,a\n1,2,3\n", "2 columns 'a'"),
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
