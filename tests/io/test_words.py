"""Text: which values stay apart, and which are missing."""

import polars as pl
import pytest

from fewest.data.table import as_table
from fewest.data.typed import with_text_typed
from fewest.io.cells import ReadOptions
from fewest.io.reader import load_table

MANY = [str(number) for number in range(300)]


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
        ["Na", "K", "Cl"],
        ["1.2.3", "1.10.3", "2.0.1"],
        ["1st", "2nd", "3rd", "4th", "10th"],
        ["1-5", "6-10", "11-15"],
    ],
    ids=lambda cells: cells[-1],
)
def test_labels_stay_as_they_are(column, cells):
    assert column(cells)[0] == cells


def test_na_is_missing_in_every_column_with_a_note_among_codes(column):
    assert column(["A", "AB", "NA", "O"]) == (["A", "AB", None, "O"], "")
    values, notes = column(["EU", "NA", "AS"])
    assert (values, "--missing ''" in notes) == (["EU", None, "AS"], True)
    assert column(["EU", "NA"], missing=[""]) == (["EU", "NA"], "")


def test_declared_text_stays_text_in_a_job(load):
    frame = load("a,b\n1,x\n2,y\n", types={"a": "text", "b": "text"}).frame
    assert frame.rows() == [("1", "x"), ("2", "y")]
    assert with_text_typed(as_table(frame)).kind(0) == "text"


def test_missing_replaces_the_usual_spellings(column):
    assert column(["a", "NA", "?", ""], missing=["?"])[0] == ["a", "NA", None, None]
    assert column(["1", "-999"], missing=["-999"])[0] == [1, None]
    assert column(["1,5", "-99,9"], ";", missing=["-99,9"])[0] == [1.5, None]


def test_a_word_that_may_be_missing_is_pointed_out_where_it_matters(column):
    assert column(["a", "?"]) == (["a", "?"], "")
    assert "'?' is read as a value" in column(["a", "?"], labels=["x"])[1]
    assert "'None' is read as a value" in column(["a", "None", "NA"])[1]


def test_case_is_kept_in_features_and_merged_in_labels(column):
    values, notes = column(["AA", "Aa", "aa"])
    assert values == ["AA", "Aa", "aa"]
    assert "--merge-case x" in notes
    assert column(["AA", "Aa", "Aa"], merge_case=["x"])[0] == ["Aa"] * 3
    values, notes = column(["Yes", "yes", "yes", "no"], labels=["x"])
    assert values == ["yes", "yes", "yes", "no"]
    assert "merged" in notes
    assert column(["AA", "Aa", "aa"], labels=["x"])[0] == ["AA", "Aa", "aa"]


def test_spaces_are_one_and_other_likenesses_are_noted(column):
    assert column(["New York", "New\xa0York"]) == (["New York"] * 2, "")
    assert "similar values stay distinct: 'low' / 'low.'" in column(["low", "low."])[1]


def test_free_text_is_tidied_too(column):
    names = [f"name {number}" for number in range(3000)]
    assert column([*names, "last ", "NULL"])[0] == [*names, "last", None]


def test_shared_tables_keep_every_distinction(tables):
    for path in tables.glob("*.csv.gz"):
        table = load_table(path, ReadOptions())
        written = pl.read_csv(path, infer_schema=False)
        assert table.notes == (), path
        assert table.frame["target"].null_count() == 0, path
        assert [c.n_unique() for c in table.frame] == [c.n_unique() for c in written], path


def test_a_note_on_every_column_is_cut_short_but_not_for_the_target(load):
    rows = [[f"gene{at}" for at in range(30)], *([value] * 30 for value in ("AA", "Aa", "b"))]
    notes = load("\n".join(map(",".join, rows)), labels=["gene29"]).notes
    assert (len(notes), notes[-1]) == (12, "Notes like these, not shown: 19.")
    assert "'gene29', values that differ only in case are merged" in notes[0]
