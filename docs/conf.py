"""The settings of the site that `make docs` builds."""

import re
from pathlib import Path

import fewest

project = "Fewest"
release = fewest.__version__
extensions = [
    "myst_parser",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "numpydoc",
    "sphinx_gallery.gen_gallery",
]
html_theme = "furo"
html_title = f"{project} {release}"
html_show_copyright = False
templates_path = ["templates"]
exclude_patterns = ["templates"]
default_role = "literal"

myst_heading_anchors = 3

autosummary_ignore_module_all = False
autosummary_context = {"public_names": fewest.__all__}  # autosummary misses names that load lazily
autodoc_typehints = "none"
numpydoc_show_class_members = False
suppress_warnings = ["ref.ref"]  # inherited docstrings cite labels in scikit-learn's own manual

sphinx_gallery_conf = {
    "examples_dirs": "../examples",
    "gallery_dirs": "gallery",
    "filename_pattern": r"\.py$",
    "within_subsection_order": "FileNameSortKey",
    "download_all_examples": False,
    "write_computation_times": False,
    "min_reported_time": float("inf"),
    "show_signature": False,
}

LINK_OUT_OF_DOCS = re.compile(r"\[([^\]]+)\]\(\.\./([^)#]+)\)")
SHAPE = re.compile(r"of shape \([^)]*\)")


def link_for_site(link):
    """Examples become gallery pages. Other files are downloads, and a folder is only named."""
    text, path = link[1], Path(link[2])
    if path.parts[0] == "examples":
        return f"[{text}](gallery/{path.stem if path.suffix == '.py' else 'index'}.rst)"
    return link[0] if path.suffix else text


def relink(app, page, source):
    source[0] = LINK_OUT_OF_DOCS.sub(link_for_site, source[0])


def escape_shapes(app, what, name, documented, options, lines):
    """In "of shape (n_features_in_,)", reStructuredText would take the name for a link."""
    lines[:] = [SHAPE.sub(lambda shape: shape[0].replace("_", r"\_"), line) for line in lines]


def setup(app):
    app.connect("autodoc-process-docstring", escape_shapes)
    app.connect("source-read", relink)
