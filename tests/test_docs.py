"""The manual's Python snippets, the gallery and the docstrings' examples run as written."""

import doctest
import importlib
import re
import runpy
from pathlib import Path

import pytest
from matplotlib import pyplot

ROOT = Path(__file__).parents[1]
# A text block straight after a snippet is its output.
SNIPPET = re.compile(r"^```python\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.DOTALL | re.MULTILINE)
DECIMAL = re.compile(r"-?\d+\.\d+(?:e-\d+)?")
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
MODULES_WITH_EXAMPLES = [
    ".".join(path.relative_to(ROOT / "src").with_suffix("").parts)
    for path in sorted(ROOT.glob("src/**/*.py"))
    if b">>> " in path.read_bytes()
]


def name(path):
    return path.name


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(pyplot, "show", lambda: None)
    pyplot.switch_backend("agg")
    yield
    pyplot.close("all")


def words_and_figures(text):
    return DECIMAL.sub("#", text).split(), [float(each) for each in DECIMAL.findall(text)]


@pytest.mark.parametrize("page", [p for p in PAGES if SNIPPET.search(p.read_text())], ids=name)
def test_snippets_run_and_print_what_is_shown(page, capsys):
    namespace = {"__name__": "__main__"}
    for snippet, shown in SNIPPET.findall(page.read_text()):
        exec(compile(snippet, str(page), "exec"), namespace)
        printed = capsys.readouterr().out
        if shown:
            words, figures = words_and_figures(shown)
            # The last digits may differ between machines and versions.
            assert words_and_figures(printed) == (words, pytest.approx(figures, abs=0.02)), printed


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("example", sorted(ROOT.glob("examples/*.py")), ids=name)
def test_examples_print_and_plot(example, capsys):
    runpy.run_path(str(example), run_name="__main__")
    assert capsys.readouterr().out
    assert any(ax.has_data() for ax in pyplot.gcf().axes)


@pytest.mark.parametrize("module", MODULES_WITH_EXAMPLES)
def test_docstring_examples_print_what_is_shown(module):
    outcome = doctest.testmod(importlib.import_module(module), verbose=False)
    assert outcome.attempted and not outcome.failed
