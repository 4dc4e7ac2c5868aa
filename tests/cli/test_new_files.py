"""A new file can be typed otherwise than the one that a result came from."""

import subprocess
import sys
from pathlib import Path

import polars as pl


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
