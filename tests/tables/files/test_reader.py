"""What the reader keeps apart, what it says, and what it refuses."""

import gzip
from datetime import date, datetime

import polars as pl
import pytest
import xlsxwriter

from fewest.core.errors import FewestWarning, InputError
from fewest.tables.files import ReadOptions, load_table, read_table

MANY = [str(number) for number in range(300)]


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


@pytest.mark.parametrize(
    "cells",
    [
        ["007", "7", "07"],
        [*MANY, "007"],
        ["12345678901234567890", "12345678901234567891"],
        [*MANY, "12345678901234567890", "12345678901234567891"],
        ["2", "3", "4", "5more"] * 5,
        ["true", "false"] * 100 + ["1", "0"] * 100,
        ["None", "Mild", "Severe", "none of these", "?", "-", "unknown"],
        ["NA", "EU", "AS"],
        ["Na", "K", "Cl"],
        ["1.2.3", "1.10.3", "2.0.1"],
        ["1st", "2nd", "3rd", "4th", "10th"],
        ["1-5", "6-10", "11-15"],
    ],
    ids=lambda cells: cells[-1],
)
def test_labels_stay_as_they_are(column, cells):
    assert column(cells)[0] == cells


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["9007199254740993", "9007199254740992"], [9007199254740993, 9007199254740992]),
        ([*MANY, "0.5"], [*range(300), 0.5]),
        ([*MANY, "NA"], [*range(300), None]),
        (["NA"] * 300 + ["1"], [None] * 300 + [1]),
        (["1", "?", "-", "None", "#DIV/0!"], [1, None, None, None, None]),
        (["a", "NA", "null", "N/A"], ["a", None, None, None]),
        (["1,234", "12"], [1234, 12]),
        (["12,34,567", "1'000"], [1234567, 1000]),
        (["5%", "7.5 %"], [5, 7.5]),
        (["12-", "-$3", "$-4", "+5", "1e-3"], [-12, -3, -4, 5, 0.001]),
        (["3 m²", "4 m²"], [3, 4]),
        (["€ 3", "-inf"], [3, float("-inf")]),
        (["TRUE", "false", "NA"], [True, False, None]),
        (["2024-01-31", "31 Jan 2024", "31/01/2024"], [date(2024, 1, 31)] * 3),
        (["2024-01-31T12:00+02:00", "2024-01-31 10:00:00 UTC"], [datetime(2024, 1, 31, 10)] * 2),
    ],
    ids=lambda cells: str(cells[-1]),
)
def test_values(column, cells, values):
    assert column(cells) == (values, "")


def test_the_file_settles_a_doubtful_mark(load):
    assert load("a;b\n1.234;0,5\n12;1,5\n").frame.rows() == [(1234, 0.5), (12, 1.5)]
    assert load("a;b\n1,234;0.5\n12;1.5\n").frame.rows() == [(1234, 0.5), (12, 1.5)]


def test_a_doubtful_mark_is_never_guessed_in_silence(column):
    for doubtful in ("1,234", "1.234"):
        with pytest.raises(InputError, match=f"'x'.*'{doubtful}'.*--decimal"):
            column([doubtful, "5"], ";")
    assert column(["1,234", "5"], ";", decimal=",")[0] == [1.234, 5]
    assert column(["1.234", "5"], ";", decimal=",")[0] == [1234, 5]
    assert column(["1 200,125", "3,250"], ";")[0] == [1200.125, 3.25]


def test_a_late_decimal_comma_is_found(column):
    assert column([*MANY, "0,5", "1"], ";")[0] == [*range(300), 0.5, 1]


def test_ambiguous_dates_need_an_order(column):
    with pytest.raises(InputError, match=r"'x'.*'01/02/2024' on line 3.*--date-order"):
        column(["01/01/2024", "01/02/2024"])
    assert column(["01/02/2024"], date_order="mdy")[0] == [date(2024, 1, 2)]
    assert column(["01/02/2024"], date_order="dmy")[0] == [date(2024, 2, 1)]


@pytest.mark.parametrize("stray", ["oops", "12k", "1.2.3"])
def test_a_stray_word_among_numbers_is_named(column, stray):
    cells = [*MANY, stray, "5"]
    with pytest.raises(InputError, match=f"'x'.*'{stray}' on line 302.*--type"):
        column(cells)
    values, notes = column(cells, types={"x": "number"})
    assert values == [*range(300), None, 5]
    assert "line 302" in notes
    assert column(cells, types={"x": "text"}) == (cells, "")


def test_a_stray_word_in_a_short_scale_makes_it_text_with_a_note(column):
    values, notes = column(["0", "1"] * 20 + ["oops"])
    assert values[-2:] == ["1", "oops"]
    assert "'oops' on line 42" in notes


def test_lines_are_counted_past_titles_gaps_and_line_breaks(load):
    rows = "".join(f"r,{number}\n" for number in MANY)
    with pytest.raises(InputError, match="'oops' on line 307"):
        load(f'Title\n\nw,x\n"two\nlines",1\n\n{rows}r,oops\n')


def test_types_override(column):
    assert column(["1.10", "1.1"], types={"x": "text"})[0] == ["1.10", "1.1"]
    assert column(["007", "7"], types={"x": "number"})[0] == [7, 7]
    with pytest.raises(InputError, match="holds no dates"):
        column(["a", "b"], types={"x": "date"})


def test_missing_replaces_the_usual_spellings(column):
    assert column(["a", "NA", "?", ""], missing=["?"])[0] == ["a", "NA", None, None]
    assert column(["1", "-999"], missing=["-999"])[0] == [1, None]


def test_a_word_that_may_be_a_gap_is_pointed_out_where_it_matters(column):
    assert column(["a", "?"]) == (["a", "?"], "")
    assert "'?' is read as a value" in column(["a", "?"], labels=["x"])[1]
    assert "'None' is read as a value" in column(["a", "None", "NA"])[1]


def test_case_is_kept_in_features_and_merged_in_labels(column):
    values, notes = column(["AA", "Aa", "aa"])
    assert values == ["AA", "Aa", "aa"]
    assert "--merge-case 'x'" in notes
    assert column(["AA", "Aa", "Aa"], merge_case=["x"])[0] == ["Aa"] * 3
    values, notes = column(["Yes", "yes", "yes", "no"], labels=["x"])
    assert values == ["yes", "yes", "yes", "no"]
    assert "merged" in notes
    assert column(["AA", "Aa", "aa"], labels=["x"])[0] == ["AA", "Aa", "aa"]


def test_free_text_is_tidied_too(column):
    names = [f"name {number}" for number in range(3000)]
    assert column([*names, "last ", "NULL"])[0] == [*names, "last", None]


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


@pytest.mark.parametrize("name", ["t.parquet", "t.xlsx", "t.csv.gz", "t.zip", "t.arff"])
def test_a_broken_file_is_refused(load, name):
    with pytest.raises(InputError):
        load("a,b\n1,2\n", name)


def test_size_limit_holds_after_unpacking(load, monkeypatch):
    monkeypatch.setattr("fewest.tables.files.source.MAX_TEXT_BYTES", 1000)
    with pytest.raises(InputError, match="limit"):
        load(gzip.compress(b"a,b\n" * 1000), "t.csv.gz")


def test_headers(load):
    assert load(",a\n0,x\n1,y\n").frame.columns == ["column_1", "a"]
    assert load("1,2\n3,4\n", header_row=0).frame.rows() == [(1, 2), (3, 4)]
    assert load("x,y\na,b\n1,2\n", header_row=2).frame.columns == ["a", "b"]
    assert load('*,^a.*$,ab\n x,NA,\n5" disk,1,\n').frame.to_dict(as_series=False) == {
        "*": ["x", '5" disk'],
        "^a.*$": [None, 1],
        "ab": [None, None],
    }


def test_workbook_keeps_small_numbers_beside_text_and_names_rows(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        book.add_worksheet().write_column(2, 0, ["x", 1.25e-12, "?", 1 / 3])
        book.add_worksheet("stray").write_column(2, 0, ["x", *range(20), "oops"])
        book.add_worksheet("twice").write_row(0, 0, ["x", "x"])
    with pytest.warns(FewestWarning, match="--sheet"):
        assert read_table(tmp_path / "t.xlsx")["x"].to_list() == [1.25e-12, None, 1 / 3]
    for sheet, message in [("stray", "row 24"), ("twice", "2 columns 'x'"), ("no", "'stray'")]:
        with pytest.raises(InputError, match=message):
            read_table(tmp_path / "t.xlsx", sheet=sheet)


def test_arff(load):
    header = (
        "% made up\n@RELATION r\n@attribute 'air temp' REAL\n@attribute grade {1,2}\n"
        "@attribute note string\n@data\n"
    )
    table = load(header + "1.5, 2, 'it\\'s, ok'\n?,1,\"?\"\n{2 x}\n", "t.arff")
    assert table.frame.rows() == [(1.5, "2", "it's, ok"), (None, "1", "?"), (0, "1", "x")]
    assert table.types == {"air temp": "number", "grade": "text", "note": "text"}
    with pytest.raises(InputError, match="line 7 has 2"):
        load(header + "1,2\n", "t.arff")


def test_shared_tables_keep_every_distinction(tables):
    for path in tables.glob("*.csv.gz"):
        table = load_table(path, ReadOptions())
        written = pl.read_csv(path, infer_schema=False)
        assert table.notes == (), path
        assert table.frame["target"].null_count() == 0, path
        assert [c.n_unique() for c in table.frame] == [c.n_unique() for c in written], path


def test_long_identifiers_beside_a_fraction_keep_their_digits(tmp_path):
    (tmp_path / "a.csv").write_text("a,b\n9007199254740993,1\n9007199254740992,1\n0.5,2\n")
    assert read_table(tmp_path / "a.csv")["a"].n_unique() == 3


@pytest.mark.parametrize("cells", [("$5", "€5", "$6"), ("10%", "0.2", "30%")])
def test_numbers_on_two_scales_are_refused(tmp_path, cells):
    (tmp_path / "a.csv").write_text("a,b\n" + "".join(f"{cell},x\n" for cell in cells))
    with pytest.raises(InputError, match="'a' mixes units"):
        read_table(tmp_path / "a.csv")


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
