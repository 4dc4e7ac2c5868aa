"""`fewest exact`."""

import csv
import re

import polars as pl
import pytest


def test_answer_with_witnesses_that_point_at_the_files_rows(fewest, logic):
    run = fewest("exact logic.csv -t y --exclude a2")
    assert "proved smallest" in run.out
    name, first, _, second, *_ = run.out.splitlines()[3].split()
    one, other = (logic.row(int(row) - 1, named=True) for row in (first, second))
    assert name == "a"
    assert (one["a"] != other["a"], one["b"] == other["b"], one["y"] != other["y"]) == (True,) * 3


def test_lists_counts_and_core(fewest, logic):
    def sets(line):
        return sorted(fewest(f"exact logic.csv -t y {line}").out.splitlines())

    assert sets("--list smallest") == ["a,b", "b,a2"]
    assert sets("--list minimal") == ["a,b", "a,p,q", "b,a2", "p,a2,q"]
    assert sets("--count smallest") + sets("--count minimal") == ["2", "4"]
    assert sets("--core --exclude a2") == ["a"]
    listing = fewest("exact logic.csv -t y --list minimal --max-size 2 --json").json
    assert sorted(listing["sets"]) == [["a", "b"], ["b", "a2"]]
    assert fewest("exact logic.csv -t y --list minimal --max-size 1 --json").json["sets"] == []
    assert fewest("exact logic.csv -t y --count minimal --json").json["count"] == 4


def test_costs_groups_and_kept_columns(fewest, logic):
    result = fewest("exact logic.csv -t y --json --cost b=9 --cost a=0.5").json
    assert (result["columns"], result["cost"]) == (["a", "p", "q"], 2.5)
    run = fewest("exact logic.csv -t y --exclude b,a2 --together p,q --keep z --report r.html")
    assert [line.split("  ")[1] for line in run.out.splitlines()[3:6]] == ["a", "(p, q)", "z"]


@pytest.mark.parametrize("allowed", ["2", "0.01"])
def test_max_errors_is_a_count_or_a_share(fewest, logic, allowed):
    flipped = (pl.int_range(200) < 2).cast(int)
    logic.with_columns(y=pl.col("y") ^ flipped, flipped=flipped).write_csv("t.csv")
    assert fewest("exact t.csv -t y --json").json["size"] == 3
    result = fewest(f"exact t.csv -t y --json --max-errors {allowed}").json
    assert (result["size"], result["errors"]) == (2, 2)


def test_no_set_within_max_size_writes_a_report_but_no_table(fewest, logic, tmp_path):
    run = fewest("exact logic.csv -t y --max-size 1 --report r.html -o out.csv")
    assert (run.status, run.out[:5]) == (1, "None:")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["logic.csv", "r.html"]


def test_as_is_keeps_identifiers_and_the_case_of_labels(fewest, logic):
    labels = pl.when(pl.col("y") == 0).then(pl.lit("no")).when(pl.col("z") == 1).then(pl.lit("yes"))
    logic.with_columns(y=labels.otherwise(pl.lit("Yes"))).with_row_index("id").write_csv("t.csv")
    run = fewest("exact t.csv -t y --json")
    assert (run.json["size"], run.json["set_aside"]) == (2, ["id"])
    assert "merged" in run.err
    assert fewest("exact t.csv -t y --json --as-is").json["columns"] == ["id"]
    assert fewest("exact t.csv -t y --json --as-is --exclude id").json["size"] == 3


def test_shared_tables_have_their_known_sizes(fewest, tables):
    for row in csv.DictReader((tables / "answers.csv").read_text().splitlines()):
        if row["minimal_sets"]:
            result = fewest(
                "exact -t target --as-is --missing-as value --json",
                tables / f"{row['table']}.csv.gz",
            ).json
            found = (result["rows"], result["size"], result["proved"])
            assert found == (int(row["rows"]), int(row["size_at_most"]), True), row["table"]


def test_keys_need_no_target(fewest, tmp_path):
    (tmp_path / "t.csv").write_text("a,b,c\n0,0,0.5\n0,1,0.5\n1,0,0.5\n1,0,0.5\n")
    run = fewest("exact t.csv --report r.html -o out.csv")
    assert run.out.startswith("2 of 3 columns form a key, apart from 2 rows that have a duplicate")
    assert "emoris" not in run.out
    assert "rows (from 1) 3 and 4." in run.out
    page = (tmp_path / "r.html").read_text()
    assert "target:" not in page
    assert re.findall(r">(\d+)</t", page.split("Inseparable rows")[-1]) == ["3", "4"]
    assert fewest("exact t.csv --list minimal").out == "a,b\n"


def test_panels_with_a_proof(fewest, tmp_path):
    (tmp_path / "t.csv").write_text("name,a,b,c\np,0,0,0\nq,1,0,1\nr,,1,1\ns,1,,1\n,0,0,1\n")
    flags = "--missing-as unknown --min-separation 2 --proof p.lp"
    result = fewest(f"exact t.csv -t name --json {flags}").json
    assert (result["size"], result["inseparable"]) == (3, [["q", "s"], ["r", "s"]])
    assert " rows_0_1: x0 + x2 >= 2" in (tmp_path / "p.lp").read_text()
    assert fewest("exact t.csv -t name --json --missing-target value").json["rows"] == 5
    assert fewest("exact t.csv -t name --proof t.csv").status == 1


def test_a_rule_is_printed(fewest, tmp_path):
    lines = (f"{k * 7 % 101 + 0.5},{int(k * 7 % 101 > 69)}\n" for k in range(101))
    (tmp_path / "t.csv").write_text("age,y\n" + "".join(lines))
    assert "if age > 70 then 1" in fewest("exact t.csv -t y --report r.html").out
