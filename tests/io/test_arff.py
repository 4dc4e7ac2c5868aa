"""ARFF files."""

from datetime import date, datetime

import pytest

from fewest.core.errors import InputError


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


def arff(load, kind, *rows, **options):
    header = f"@relation r\n@attribute a {kind} % note\n@attribute c {{x, y}}\n@data\n"
    return load(header + "\n".join(rows), "t.arff", **options)


@pytest.mark.parametrize(
    "row", ["1,y % first", "1,y,", "1 y", "1\t'y'", "1,y,{2}", "{0 1, 1 y}, {2}", "{1 y,0 1}"]
)
def test_rows_are_split_as_weka_splits_them(load, row):
    assert arff(load, "numeric", row).frame.rows() == [(1, "y")]


@pytest.mark.parametrize(
    ("kind", "cell", "value"),
    [
        ('date "yy/MM/dd"', "24/01/02", date(2024, 1, 2)),
        ("date \"dd MMM yyyy'T'HH:mm\"", "'02 Jan 2024T08:15'", datetime(2024, 1, 2, 8, 15)),
        ("date", "2024-01-02T08:15:00", datetime(2024, 1, 2, 8, 15)),
        ("{NA,null}", "NA", "NA"),
        ("string", "'50%'", "50%"),
    ],
)
def test_what_is_declared_holds(load, kind, cell, value):
    assert arff(load, kind, f"{cell},x", "?,y").frame["a"].to_list() == [value, None]


def test_weights_are_a_column_only_when_asked_for(load):
    assert "'row_weight'" in arff(load, "real", "1,x,{2}", "2,y").notes[0]
    table = arff(load, "real", "1,x,{2}", "2,y", wanted=["row_weight"])
    assert table.frame["row_weight"].to_list() == [2, 1]


def test_a_cell_against_its_declaration_is_named(load):
    with pytest.raises(InputError, match="'oops' on line 6"):
        arff(load, "real", "1,x", "oops,y")
