"""Pages, plots and terminal text, from results whose names try to be markup."""

import base64
import re
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from matplotlib.figure import Figure

from fewest import plots
from fewest.core.errors import InputError
from fewest.exact.job import run_exact
from fewest.exact.options import ExactOptions
from fewest.projection.run import ProjectOptions, run_project
from fewest.report.html import render_page
from fewest.report.outline import render_text
from fewest.selection.run import SelectOptions, run_select

NAMES = ["<b>x</b>", "[red]", "$a_$", "=1+1", "名\x1b[2J"]
SHOWN = [*NAMES[:4], r"名\x1b[2J"]


@pytest.fixture(scope="module")
def X():
    return pl.DataFrame(np.random.default_rng(0).integers(0, 2, (400, 6)), schema=[*NAMES, "z"])


@pytest.fixture(scope="module")
def results(X):
    y = X[NAMES].sum_horizontal().alias("$y_$") + np.random.default_rng(1).normal(0, 0.1, 400)
    return {
        "select": run_select(X, y, SelectOptions(holdout=True)),
        "exact": run_exact(X, y.round(), ExactOptions(), seek_alternatives=True),
        "project": run_project(X, y, ProjectOptions()),
    }


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts, self.addresses = set(), [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, text):
        self.texts.append(text)

    @property
    def plot_texts(self):
        images = (base64.b64decode(address.partition(",")[2]) for address in self.addresses)
        return {text for svg in images for text in ElementTree.fromstring(svg).itertext()}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("job", ["select", "exact", "project"])
def test_a_page_is_self_contained_and_names_stay_text(results, job, tmp_path):
    results[job].write_report(tmp_path / "why.html")
    page = Page((tmp_path / "why.html").read_text("utf-8"))
    assert results[job].headline.replace("\x1b", r"\x1b") in page.texts
    assert set(SHOWN) <= set(page.texts)
    assert page.tags.isdisjoint({"b", "script", "link"})
    assert page.addresses
    assert all(address.startswith("data:image/svg+xml") for address in page.addresses)
    assert job == "exact" or set(SHOWN) <= page.plot_texts


def test_a_notebook_shows_the_same_report(results):
    assert results["exact"]._repr_html_() in render_page(
        results["exact"].to_dict(), results["exact"].outline()
    )


@pytest.mark.parametrize("job", ["select", "exact"])
def test_names_stay_text_in_a_terminal(results, job):
    text = render_text(results[job].to_dict(), results[job].outline())
    assert "\x1b" not in text
    assert all(f"\n  {name} " in text for name in SHOWN)


@pytest.mark.parametrize(
    ("job", "plot", "lengths"),
    [
        ("select", plots.plot_contributions, lambda r: [f.adds for f in r.fates if f.adds]),
        ("exact", plots.plot_bounds, lambda r: [r.offered, r.size, r.lower_bound]),
        ("project", plots.plot_loadings, lambda r: r.standardised_loadings.ravel()),
        ("project", plots.plot_information, lambda r: [*r.information, r.information_outside]),
    ],
)
def test_bars_are_as_long_as_the_evidence_says(results, job, plot, lengths):
    ax = Figure().add_subplot()
    assert plot(results[job], ax) is ax
    assert sorted(bar.get_width() for bar in ax.patches) == sorted(lengths(results[job]))


def test_the_path_rings_the_answer(results):
    ring = plots.plot_path(results["select"].to_dict(), Figure().add_subplot()).lines[-1]
    assert ring.get_xydata().tolist() == [[5, results["select"].score]]


@pytest.mark.parametrize("n_components", [1, 2])
@pytest.mark.parametrize("n_classes", [0, 3, 12])
def test_every_row_is_a_point_whatever_the_target(n_classes, n_components):
    X = np.random.default_rng(0).normal(size=(240, 3))
    y = X[:, 0] + X[:, 1] ** 2
    if n_classes:
        y = [f"_${rank * n_classes // 240}_$" for rank in y.argsort().argsort()]
    result = run_project(X, y, ProjectOptions(n_components=n_components))
    ax = plots.plot_projection(result, Figure().add_subplot())
    ax.figure.draw_without_rendering()
    assert sum(len(points.get_offsets()) for points in ax.collections) == 240


@pytest.mark.parametrize("plot", [plots.plot_projection, plots.plot_loadings])
def test_a_plot_of_directions_refuses_a_result_without_any(plot):
    result = run_project(np.ones((20, 2)), np.arange(20.0), ProjectOptions())
    with pytest.raises(InputError, match="no directions"):
        plot(result, Figure().add_subplot())


def test_a_plot_refuses_another_jobs_result(results):
    with pytest.raises(InputError, match="'select'"):
        plots.plot_path(results["exact"])


def test_each_loading_stays_beside_its_own_long_name(X):
    wordy = X.rename(lambda name: "long " * 40 + name)
    y = 3 * X["z"] + X["[red]"] + np.random.default_rng(1).normal(0, 0.1, 400)
    result = run_project(wordy, y, ProjectOptions(n_components=1))
    text = render_text(result.to_dict(), result.outline())
    assert re.search(r"\+0\.\d+ \* [long …]+z, \+0\.\d+ \* [long …]+\[red]", text)
