import io

import pytest
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager, get_font

from fewest.report.plots import label_axes, name_rows


# matplotlib ships a font with the first of these, and its default font lacks them all.
@pytest.mark.parametrize("name", ["\u2a0b\u29d6", "年龄", "たいじゅう"])
@pytest.mark.filterwarnings("error")
def test_names_are_drawn_in_an_installed_font_that_has_them(name):
    fonts = (font.fname for font in fontManager.ttflist if "Last Resort" not in font.name)
    if not any(get_font(font).get_char_index(ord(name[0])) for font in fonts):
        pytest.skip("No installed font has this script.")
    ax = Figure().add_subplot()
    name_rows(ax, [name, "age"])
    label_axes(ax, name).figure.savefig(io.BytesIO(), format="png")
