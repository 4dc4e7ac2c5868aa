"""What all commands share: errors, start-up and the terminal."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from fewest import __version__


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("exact absent.csv -t y", "no file 'absent.csv'"),
        ("exact . -t y", "folder"),
        ("exact logic.csv -t a22", "did you mean 'a2'?"),
        ("select logic.csv", "--target"),
        ("exact logic.csv -t y --wrong", "--wrong"),
        ("exact logic.csv -t y --jobs 0", "Error: --jobs is 0"),
        ("exact logic.csv -t max_size", "'max_size'"),
        ("exact logic.csv -t y --task other", "--task"),
        ("exact logic.csv -t y --keep y", "another role"),
        ("exact logic.csv -t y --keep a --exclude a", "excluded"),
        ("exact logic.csv -t y --exclude a,a2,b,p,q,z", "No column is left"),
        ("exact logic.csv -t y --cost a=dear", "biopsy=40"),
        ("exact logic.csv -t y --cost 3", "biopsy=40"),
        ("exact logic.csv -t y --cost a=1,5", "biopsy=40"),
        ("exact logic.csv -t y --type a=integer", "'number'"),
        ("exact logic.csv -t y --core --count minimal", "alone"),
        ("exact logic.csv -t y --count minimal --time-limit 0", "time limit"),
        ("exact logic.csv -t y -o logic.csv", "would replace"),
        ("exact logic.csv -t y --report ./logic.csv", "web page"),
        ("exact logic.csv -t y -o a.csv --report a.csv", "web page"),
        ("exact logic.csv -t y -o out.doc", ".parquet"),
        ("exact logic.csv -t y -o absent/out.csv", "no folder"),
        ("select logic.csv -t y --time-ordered --split-by z", "give one"),
        ("project infinite.csv -t y", "'x' holds infinite"),
        ("apply absent.json logic.csv", "absent.json"),
        ("apply logic.csv logic.csv", "not JSON"),
    ],
)
def test_bad_input_gets_one_sentence(fewest, logic, line, message):
    pl.DataFrame({"x": [*range(49), np.inf], "y": range(50)}, strict=False).write_csv(
        "infinite.csv"
    )
    run = fewest(line)
    last = run.err.splitlines()[-1]
    assert (run.status != 0, run.out, last[:7]) == (True, "", "Error: ")
    assert message in last
    assert pl.read_csv("logic.csv").equals(logic)


def test_a_column_of_records_is_refused_by_name(fewest, logic):
    logic.with_columns(both=pl.struct("a", "b")).write_parquet("t.parquet")
    assert "'both' holds lists or records" in fewest("exact t.parquet -t y").err
    assert fewest("exact t.parquet -t y --exclude both").status == 0


def test_version_and_help(fewest):
    assert fewest("--version").out == f"fewest {__version__}\n"
    assert "select" in fewest("").out


def test_the_manual_names_every_option(fewest):
    manual = (Path(__file__).parents[2] / "docs/command.md").read_text("utf-8")
    for command in ("select", "exact", "project", "apply", "columns", "demo"):
        flags = {word for word in fewest(f"{command} --help").out.split() if word[:2] == "--"}
        assert {flag for flag in flags if flag not in manual} == set()


def test_columns_shows_types_and_spells_out_control_codes(fewest, tmp_path):
    (tmp_path / "t.csv").write_text("[red]\x1b[2J,zip\n1.5,007\nNA,007\n")
    rows = [line.split() for line in fewest("columns t.csv").out.splitlines()[1:]]
    assert rows == [[r"[red]\x1b[2J", "number", "1", "1", "1.5"], ["zip", "text", "1", "0", "007"]]


def test_demo_runs_all_three_jobs(fewest, tmp_path):
    run = fewest("demo --save t.csv")
    assert run.status == 0
    places = [run.out.index(words) for words in ("keep the signal", "proved smallest", "nats")]
    assert places == sorted(places)
    assert pl.read_csv("t.csv").shape == (569, 31)


@pytest.mark.parametrize(
    ("line", "unneeded"),
    [
        ("--help", "numpy polars"),
        ("exact logic.csv -t y", "sklearn matplotlib pandas pyarrow"),
        ("project logic.csv -t y", "sklearn numba"),
        ("columns logic.csv", "scipy numba"),
    ],
)
def test_commands_import_only_what_they_use(logic, tmp_path, line, unneeded):
    script = "import sys; from fewest.cli import main; assert not main(); print(*sys.modules)"
    command = [sys.executable, "-c", script, *line.split()]
    loaded = subprocess.check_output(command, cwd=tmp_path, text=True).splitlines()[-1].split()
    assert "fewest.cli" in loaded
    assert set(unneeded.split()).isdisjoint(loaded)


@pytest.mark.parametrize("job", ["select", "exact", "project"])
def test_names_that_polars_takes_for_patterns_are_names(fewest, noisy, job):
    text = noisy[:150].write_csv().replace("a,b,c,d,e,colour,y", "a,^a.*$,c,*,e,^c$,^y$", 1)
    Path("odd.csv").write_text(text)
    run = fewest(f"{job} odd.csv -t ^y$ --exclude a,c,e --json -o out.parquet")
    assert {"^a.*$", "*"} <= set(run.json["columns"])
    Path("result.json").write_text(run.out)
    assert fewest("apply result.json odd.csv").out.splitlines()[0].endswith(",^y$")


def test_commas_part_pairs_unless_a_name_holds_them(fewest):
    Path("t.csv").write_text('a,b,"city=Rome, Ga."\n1,2,3\n')
    run = fewest("columns t.csv --type", "a=text,city=Rome, Ga.=text")
    assert "(2 text, 1 number)" in run.err
