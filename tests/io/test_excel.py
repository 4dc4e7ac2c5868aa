"""Workbooks."""

from datetime import date, time

import openpyxl
import pytest
import xlsxwriter

from fewest.core.errors import FewestWarning, InputError
from fewest.io.reader import read_table


def test_workbook_keeps_small_numbers_beside_text_and_names_rows(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        book.add_worksheet().write_column(2, 0, ["x", 1.25e-12, "?", 1 / 3])
        book.add_worksheet("stray").write_column(2, 0, ["x", *range(20), "oops"])
        book.add_worksheet("twice").write_row(0, 0, ["x", "x"])
    with pytest.warns(FewestWarning, match="--sheet"):
        assert read_table(tmp_path / "t.xlsx")["x"].to_list() == [1.25e-12, None, 1 / 3]
    for sheet, message in [
        ("stray", "row 24"),
        ("twice", "several columns 'x'"),
        ("no", "'stray'"),
    ]:
        with pytest.raises(InputError, match=message):
            read_table(tmp_path / "t.xlsx", sheet=sheet)


def saved(tmp_path, *rows, **cells):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for place, value in cells.items():
        book.active[place] = value
    book.save(tmp_path / "t.xlsx")
    return tmp_path / "t.xlsx"


def test_a_stored_number_is_never_read_again_as_text(tmp_path):
    path = saved(tmp_path, ["x", "y"], [1.234, "a"], ["2,5", "b"], ["1.234,5", "c"], [-0.5, "d"])
    assert read_table(path)["x"].to_list() == [1.234, 2.5, 1234.5, -0.5]
    as_text = read_table(path, types={"x": "text"})
    assert as_text["x"].to_list() == ["1.234", "2,5", "1.234,5", "-0.5"]


def test_a_date_names_a_column_and_times_are_times(tmp_path):
    frame = read_table(saved(tmp_path, ["a", date(2024, 1, 1)], [1, time(8, 15)], [2, time(9)]))
    assert frame["2024-01-01"].to_list() == [time(8, 15), time(9)]


def test_formulas_without_values_are_pointed_out(tmp_path):
    with pytest.warns(FewestWarning, match="'b' holds formulas"):
        read_table(saved(tmp_path, ["a", "b", "c"], [1, "=A2", 1], [2, "=A3", 2]))


def test_a_stray_cell_far_away_is_refused(tmp_path):
    with pytest.raises(InputError, match="XFD1048576"):
        read_table(saved(tmp_path, ["a", "b"], [1, 2], [3, 4], XFD1048576=1))


def test_a_number_can_stand_for_a_missing_value(tmp_path):
    path = saved(tmp_path, ["a", "b"], [-999, 2], [3, 4])
    assert read_table(path, missing=["-999"])["a"].to_list() == [None, 3]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ([True, 1, 0], [1, 1, 0]),
        ([True, "n/a", False], [True, None, False]),
        ([1.5, "#DIV/0!", 2], [1.5, None, 2]),
        ([date(2024, 1, 2), "13/02/2024", "?"], [date(2024, 1, 2), date(2024, 2, 13), None]),
    ],
)
def test_cells_of_several_types_become_one(tmp_path, cells, values):
    path = saved(tmp_path, ["x", "y"], *([cell, "a"] for cell in cells))
    assert read_table(path)["x"].to_list() == values
