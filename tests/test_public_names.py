import subprocess
import sys
from pathlib import Path

import pytest

import fewest

API = (Path(__file__).parents[1] / "docs/api.md").read_text()


@pytest.mark.parametrize("name", fewest.__all__)
def test_every_public_name_loads_and_is_documented(name):
    assert ">>> " in getattr(fewest, name).__doc__
    assert f"`{name}" in API


@pytest.mark.parametrize("name", fewest.plots.__all__)
def test_every_plot_has_an_example(name):
    assert ">>> " in getattr(fewest.plots, name).__doc__


def test_importing_fewest_loads_no_library():
    code = "import sys, fewest; assert not {'numpy', 'sklearn'} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", code], check=True)
