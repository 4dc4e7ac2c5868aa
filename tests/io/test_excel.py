"""Workbooks."""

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
    for sheet, message in [("stray", "row 24"), ("twice", "2 columns 'x'"), ("no", "'stray'")]:
        with pytest.raises(InputError, match=message):
            read_table(tmp_path / "t.xlsx", sheet=sheet)
