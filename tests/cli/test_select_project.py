"""`fewest select` and `fewest project`, and replaying their results."""

import numpy as np
import polars as pl
from polars.testing import assert_frame_equal

from fewest import PFS


def test_select_prints_the_answer_and_keeps_messages_apart(fewest, noisy):
    run = fewest("select noisy.csv --target y")
    assert run.status == 0
    assert "b, d" in run.out.splitlines()[0]
    assert "Held-out accuracy" in run.out
    assert "Read 400 rows and 7 columns (5 number, 2 text)." in run.err


def test_select_writes_a_table_a_page_and_a_result_that_replays(fewest, noisy, tmp_path):
    run = fewest("select noisy.csv -t y --json -o out.parquet --report out.html")
    assert (run.json["format_version"], run.json["columns"]) == (1, ["b", "d"])
    assert_frame_equal(pl.read_parquet("out.parquet"), noisy["b", "d", "y"])
    assert run.json["headline"] in (tmp_path / "out.html").read_text("utf-8")

    (tmp_path / "result.json").write_text(run.out)
    (tmp_path / "new.csv").write_text("d,other,b\n1.50,x,NA\n")
    assert fewest("apply result.json new.csv").out == "b,d\nNA,1.50\n"


def test_select_obeys_its_constraints(fewest, noisy):
    result = fewest("select noisy.csv -t Y --json --keep a --exclude e,colour --together b,c").json
    assert result["columns"] == ["a", "b", "c", "d"]
    assert result["input"]["excluded"] == ["e", "colour"]
    result = fewest("select noisy.csv -t y --json --max-size 1 --no-held-out --time-ordered").json
    assert (len(result["columns"]), result["within_tolerance"]) == (1, False)


def test_select_takes_a_size_a_metric_a_model_and_costs(fewest, noisy):
    noisy.with_columns(cheap=pl.col("b") * 2).write_csv("priced.csv")
    terms = "--size 2 --scoring roc_auc --model linear --cost cheap=0.5"
    result = fewest(f"select priced.csv -t y --json {terms}").json
    assert (result["columns"], result["metric"], result["cost"]) == (["d", "cheap"], "roc_auc", 1.5)


def test_select_takes_an_event_and_a_time(fewest, noisy):
    rows = pl.int_range(400)
    lives = noisy.select("a", "b", days=(-pl.col("b")).exp(), died=rows % 3 > 0, month=rows % 20)
    lives.write_csv("lives.csv")
    result = fewest("select lives.csv -t days --event died --time Month --json").json
    assert (result["columns"], result["metric"]) == (["b"], "C-index")
    assert result["held_out"]["rows"] == 240


def test_weights_and_groups_are_not_features(fewest, noisy):
    rows = pl.int_range(400)
    noisy.with_columns(w=(rows < 300).cast(int), g=rows // 4).write_csv("roles.csv")
    result = fewest("select roles.csv -t y --json --weights w --split-by g").json
    assert result["rows"] == 300
    assert [fate["column"] for fate in result["fates"]] == noisy.columns[:-1]


def test_an_excluded_column_cannot_stop_the_reader(fewest, noisy):
    noisy.with_columns(day=pl.lit("01/02/2024")).write_csv("dated.csv")
    assert "--date-order" in fewest("select dated.csv -t y").err
    assert fewest("select dated.csv -t y --exclude day --json").json["columns"] == ["b", "d"]


def test_project_agrees_with_the_estimator_and_replays(fewest, noisy, tmp_path):
    run = fewest("project noisy.csv -t y --json -o out.csv")
    assert run.json["left_out"] == ["colour"]
    X = noisy[list("abcde")]
    fitted = PFS().fit(X, noisy["y"])
    assert pl.read_csv("out.csv").columns == ["pfs0", "y"]
    np.testing.assert_allclose(pl.read_csv("out.csv")["pfs0"], fitted.transform(X)[:, 0])

    (tmp_path / "result.json").write_text(run.out)
    new = X.head(3).with_columns(a=pl.lit(None, pl.Float64))
    new[list("edcba")].write_csv("new.csv")
    assert fewest("apply result.json new.csv -o new.parquet").status == 0
    np.testing.assert_allclose(pl.read_parquet("new.parquet"), fitted.transform(new))


def test_noise_gives_no_columns_and_still_a_report(fewest, noisy, tmp_path):
    for job in ("select", "project"):
        run = fewest(f"{job} noisy.csv -t colour --report {job}.html -o {job}.csv")
        assert (run.status, run.out[:3]) == (0, "No ")
        assert pl.read_csv(f"{job}.csv").columns == ["colour"]
        assert (tmp_path / f"{job}.html").exists()


def test_project_tests_on_later_rows_by_the_column_of_time(fewest, noisy):
    year = np.random.default_rng(0).permutation(400) // 10 + 1980
    noisy.with_columns(Quarter=pl.Series([f"{each}Q1" for each in year])).write_csv("dated.csv")
    result = fewest("project dated.csv -t y --time quarter --json").json
    assert result["rows_held_out"] == np.count_nonzero(year >= 1996)
    assert result["targets"][0]["held_out"] > 0.9
    assert "later rows" in " ".join(result["notes"])
    assert "--time" in fewest("project dated.csv -t y --time day").err
