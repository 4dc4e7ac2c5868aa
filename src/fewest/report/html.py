"""A result as one self-contained page."""

import base64
import io
import warnings
from collections.abc import Callable
from functools import cache
from typing import Any

import jinja2
import matplotlib
from matplotlib.figure import Figure

from fewest import __version__
from fewest.core.wording import listed, printable
from fewest.report.outline import Outline, Stored

# Small enough for its text to be legible when a phone scales it down.
_PLOT_INCHES = (4.9, 3.3)
# The browser sets the text, in any script; the salt makes a page the same on every run.
_SVG: Any = {"svg.fonttype": "none", "svg.hashsalt": "fewest", "font.size": 9.5}


def render_page(stored: Stored, outline: Outline) -> str:
    """A whole HTML document."""
    return _render("page.html", stored, outline)


def render_fragment(stored: Stored, outline: Outline) -> str:
    """The same report as one element, whose style leaves a notebook alone."""
    return _render("report.html", stored, outline)


def _render(template: str, stored: Stored, outline: Outline) -> str:
    images = {s.plot: _draw(s.plot, stored) for s in outline.sections if s.plot}
    page = _templates().get_template(template)
    return page.render(result=stored, outline=outline, images=images, version=__version__)


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("fewest.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(text=printable, listed=listed)
    return templates


def _draw(plot: Callable[[Stored, Any], object], stored: Stored) -> str:
    """A plot as the address of an image, which no style of the host page can reach."""
    svg = io.BytesIO()
    with matplotlib.rc_context(_SVG), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure = Figure(figsize=_PLOT_INCHES, layout="constrained")
        plot(stored, figure.add_subplot())
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()
