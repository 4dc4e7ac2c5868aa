"""Results stored in version 1 stay usable. Never regenerate the files in version_1/."""

import io
import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from fewest.exact import report as exact
from fewest.projection import report as projection
from fewest.report.html import render_page
from fewest.selection import report as selection

FOLDER = Path(__file__).with_name("version_1")
JOBS = ["select", "exact", "project"]


def stored(job):
    return json.loads((FOLDER / f"{job}.json").read_text())


def keys(value):
    """The path of every key, at any depth."""
    if isinstance(value, list):
        return {key for item in value for key in keys(item)}
    if not isinstance(value, dict):
        return set()
    return {(name, *rest) for name, item in value.items() for rest in {(), *keys(item)}}


@pytest.mark.parametrize("job", ["select", "exact"])
def test_a_stored_set_applies(fewest, tmp_path, job):
    (tmp_path / "new.csv").write_text("d,c,b,y\n01,x,2.50,3\n")
    assert fewest("apply", FOLDER / f"{job}.json", "new.csv").out == "b,d,y\n2.50,01,3\n"


def test_a_stored_projection_applies(fewest, tmp_path):
    (tmp_path / "new.csv").write_text("d,c,b,a\n4,3,2,\n")
    result = stored("project")
    features = pl.read_csv(io.StringIO(fewest("apply", FOLDER / "project.json", "new.csv").out))
    row = [result["fill_values"][0], 2, 3, 4]
    np.testing.assert_allclose(features.row(0), np.dot(result["components"], row))


@pytest.mark.parametrize("job", JOBS)
def test_a_stored_result_renders(job):
    outline = {"select": selection, "exact": exact, "project": projection}[job].outline
    assert stored(job)["headline"] in render_page(stored(job), outline(stored(job)))


@pytest.mark.parametrize("job", JOBS)
def test_todays_results_keep_every_key_and_the_manual_lists_them(fewest, job):
    today = fewest(f"{job} -t y --json", FOLDER / "table.csv").json
    assert keys(stored(job)) - keys(today) == set()
    manual = (Path(__file__).parents[2] / "docs/formats.md").read_text("utf-8")
    assert [key for key in today if f"`{key}`" not in manual] == []


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 2}, "upgrade"),
        ({"job": "sets"}, "damaged"),
        ({"columns": [0, 1, 2, 3]}, "no column names"),
        ({"components": [[1, 2]]}, "damaged"),
        ({"fill_values": [None] * 4}, "damaged"),
        ({"columns": ["a", "b", "c", "dd"]}, "did you mean 'd'?"),
    ],
)
def test_an_unusable_result_is_refused(fewest, tmp_path, change, message):
    (tmp_path / "result.json").write_text(json.dumps(stored("project") | change))
    run = fewest("apply result.json", FOLDER / "table.csv")
    assert (run.status, run.out) == (1, "")
    assert message in run.err
