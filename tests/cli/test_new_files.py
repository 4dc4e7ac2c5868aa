"""A new file can be typed otherwise than the one that a result came from."""

import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
import xlsxwriter


def test_a_column_of_codes_stays_text(fewest):
    Path("old.csv").write_text("code,y\n007,a\n12,b\n")
    Path("result.json").write_text(fewest("exact old.csv -t y --json").out)
    Path("new.csv").write_text("code\n1.10\n1.1\n")
    assert fewest("apply result.json new.csv -o out.parquet").status == 0
    assert pl.read_parquet("out.parquet")["code"].to_list() == ["1.10", "1.1"]


def test_dates_do_not_pass_for_the_numbers_of_a_projection(fewest, noisy):
    Path("result.json").write_text(fewest("project noisy.csv -t y --json").out)
    noisy.with_columns(b=pl.date(2024, 1, 1)).write_csv("new.csv")
    assert "'b' holds dates" in fewest("apply result.json new.csv").err


def test_a_file_that_is_standard_input_is_not_replaced(fewest, logic):
    before = Path("logic.csv").read_bytes()
    command = [Path(sys.executable).with_name("fewest"), "exact", "-", "-ty", "-o", "logic.csv"]
    with Path("logic.csv").open() as piped:
        assert subprocess.run(command, stdin=piped, capture_output=True).returncode == 1
    assert Path("logic.csv").read_bytes() == before


@pytest.fixture
def fitted(fewest):
    """Fit on a column x with these cells, and give a way to apply the result."""

    def fit(cells, options="", job="exact --as-is", name="old.csv"):
        if name == "old.csv":
            rows = (f"{cell};{at % len(set(cells))}\n" for at, cell in enumerate(cells))
            Path(name).write_text("x;y\n" + "".join(rows))
        run = fewest(f"{job} {name} -t y --json {options}")
        assert run.json["columns"] == ["x"]
        Path("result.json").write_text(run.out)

    return fit


def applied(fewest, text, name="new.csv"):
    if text:
        Path(name).write_text(text)
    run = fewest(f"apply result.json {name} -o out.parquet")
    assert run.status == 0, run.err
    return pl.read_parquet("out.parquet")["x"].to_list(), run.err


@pytest.mark.parametrize(
    ("cells", "options", "cell", "value"),
    [
        (["0,5", "2,25"], "", '"1,125"', "1.125"),
        (["1.000,5", "2,25"], "", "1.125", "1125"),
        (["1", "2"], "--decimal ,", '"1,125"', "1.125"),
        (["01/13/2024", "01/14/2024"], "", "01/02/2024", "2024-01-02"),
        (["1", "2"], "--missing -999", "-999", "None"),
        (["1", "2"], "--type x=number", "007", "7"),
    ],
)
def test_a_lone_cell_is_read_as_the_fit_read_its_own(fewest, fitted, cells, options, cell, value):
    fitted(cells, options)
    assert list(map(str, applied(fewest, f"x\n{cell}\n")[0])) == [value]


def test_percentages_keep_the_scale_of_the_fit(fewest, fitted):
    shares = pl.DataFrame({"x": [0.07, 0.5], "y": [0, 1]})
    shares.write_excel("shares.xlsx", column_formats={"x": "0%"})
    shares.with_columns(x=pl.Series([7, 50])).write_excel("points.xlsx")
    fitted(["8%", "60%"])
    assert applied(fewest, "", "shares.xlsx")[0] == applied(fewest, "", "points.xlsx")[0] == [7, 50]
    fitted([], name="shares.xlsx")
    assert applied(fewest, "x\n8%\n")[0] == [0.08]


def test_a_row_comes_out_for_each_row_and_the_target_is_only_copied(fewest, fitted):
    fitted(["1", "2"])
    Path("new.csv").write_text("x,y\n1,01/02/2024\n,\n\nNA,NA\n,\n")
    assert fewest("apply result.json new.csv").out == "x,y\n1,01/02/2024\n,\nNA,NA\n,\n"
    assert applied(fewest, "x\n1\n\n2\n")[0] == [1, None, 2]


@pytest.mark.parametrize(
    ("cells", "text", "change"),
    [
        (["1", "2"], "x,z\n,1\n", "'x' is empty"),
        (
            ["1", "2"],
            "x\n2\n1500\n",
            "1 value of 2 outside the fit's range of 1 to 2, such as 1500",
        ),
        (["1", "2"], "x\nlow\nhigh\n", "is now text"),
        (["0", "3000"] * 100, "x\n" + "5\n" * 16 + "-999\n" * 4, "4 values of 20 outside"),
        (["1000", "3000"] * 20, "x\n" + "100\n" * 9, "9 values of 9 outside"),
        (["2024-01-01", "2024-01-02"] * 2, "x\nspring\n", "as date in the fit, and is now text"),
        (["60 kg", "90 kg"], "x\n88 lb\n", "unit 'kg' in the fit, and now has 'lb'"),
        (["$6", "$9"], "x\n£8\n", "unit '$' in the fit, and now has '£'"),
        (["0%", "60%"], "x\n0.08\n", "unit '%' in the fit, and now has none"),
        (["a", "b"] * 2, "x\nA\nB\na\n", "new to the fit: 'A', 'B'"),
    ],
)
def test_plain_changes_since_the_fit_are_reported(fewest, fitted, cells, text, change):
    fitted(cells)
    assert change in applied(fewest, text)[1]
    assert len(applied(fewest, "", "old.csv")[1].splitlines()) == 2


def test_a_value_just_beyond_the_fit_is_no_change(fewest, fitted):
    fitted(["0", "100"] * 50)
    assert "outside" not in applied(fewest, "x\n101\n" + "50\n" * 20)[1]


@pytest.mark.parametrize(
    ("cells", "dtype"),
    [
        (["0,5", "2,25"], pl.Float64),
        (["2024-01-01", "2024-01-02"], pl.Date),
        (["08:15", "09:00"], pl.Time),
        (["true", "false"], pl.Boolean),
    ],
)
def test_an_empty_column_has_the_type_of_the_fit(fewest, fitted, cells, dtype):
    fitted(cells * 2)
    assert applied(fewest, "x,z\nNA,1\n")[0] == [None]
    assert pl.read_parquet("out.parquet").schema["x"] == dtype


def test_the_target_is_found_by_name_as_the_columns_are(fewest, fitted):
    fitted(["1", "2"])
    Path("new.csv").write_text("X,Y\n1,01/02/2024\n")
    assert fewest("apply result.json new.csv").out == "X,Y\n1,01/02/2024\n"


def test_a_dash_among_a_workbooks_percentages_leaves_them_percentages(fewest, fitted):
    with xlsxwriter.Workbook("dash.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["x", 0.07, "-", 0.5], book.add_format({"num_format": "0%"}))
        sheet.write_column(0, 1, ["y", 0, 1, 2])
    fitted(["8%", "60%"])
    assert applied(fewest, "", "dash.xlsx")[0] == [7, None, 50]


def test_a_result_with_a_damaged_count_of_rows_is_refused(fewest, fitted):
    fitted(["1", "2"])
    result = Path("result.json")
    result.write_text(result.read_text().replace('"rows": 2', '"rows": "two"'))
    assert "is damaged" in fewest("apply result.json old.csv").err


def test_listed_names_cannot_become_formulas(fewest):
    Path("t.csv").write_text("+A1&B1,=1+1,y\n0,0,0\n1,1,1\n")
    assert sorted(fewest("exact t.csv -t y --list minimal").out.split()) == ["'+A1&B1", "'=1+1"]


def test_apply_names_the_columns_whose_missing_values_a_projection_fills(fewest):
    rows = "".join(f"{n % 7},{n % 5},{n % 7 + n % 5 + n / 1000}\n" for n in range(60))
    Path("fit.csv").write_text("a,b,y\n" + rows)
    Path("result.json").write_text(fewest("project fit.csv -t y --json").out)
    Path("new.csv").write_text("a,b\n1,2\n3,\n")
    assert "Missing values in b count as" in fewest("apply result.json new.csv").err
