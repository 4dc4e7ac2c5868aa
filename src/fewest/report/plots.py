"""What the plots of all the reports share. Matplotlib loads only when one is drawn."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Any

from fewest.core.errors import InputError
from fewest.core.wording import shortened
from fewest.report.outline import Stored

if TYPE_CHECKING:
    from matplotlib.axes import Axes

ACCENT, CONTRAST, GREY = "#0b6e75", "#c2570c", "#8a94a3"
COLOURS = (ACCENT, CONTRAST, "#5b4bb5", "#c9a100", "#c23b7a", "#3c8dde", "#5c8a2a", "#7a5238")
MAX_BARS, MAX_LABEL = 12, 26


def stored_and_axes(result: Any, job: str, ax: Axes | None) -> tuple[Stored, Axes]:
    stored = result.to_dict() if hasattr(result, "to_dict") else result
    if not isinstance(stored, dict) or stored.get("job") != job:
        raise InputError(f"This plot needs a result of {job!r}, such as an estimator's result_.")
    if ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots(layout="constrained")
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(GREY)
    ax.tick_params(color=GREY)
    return stored, ax


def name_rows(ax: Axes, names: Sequence[object], least: int = 5) -> None:
    """Label rows from the top, leaving room for `least` so that a lone bar is not a slab."""
    ax.set_yticks(range(len(names)), [shortened(n, MAX_LABEL) for n in names], parse_math=False)
    spare = max(least - len(names), 0) / 2 + 0.6
    ax.set_ylim(len(names) - 1 + spare, -spare)
    ax.tick_params(axis="y", length=0)


def label_axes(ax: Axes, x: object, y: object = "") -> Axes:
    """The last step of a plot. It also finds fonts for the names in any script."""
    from matplotlib.text import Text

    ax.set_xlabel(shortened(x, 50), parse_math=False)
    ax.set_ylabel(shortened(y, 40), parse_math=False)
    for text in ax.figure.findobj(Text):
        if not text.get_text().isascii():
            families = text.get_fontfamily()
            found = filter(None, map(_family_with, text.get_text()))
            text.set_fontfamily(list(dict.fromkeys([*families, *found])))
    return ax


@cache
def _family_with(character: str) -> str | None:
    """An installed font that has this character, if matplotlib's own lacks it."""
    from matplotlib.font_manager import findfont, fontManager, get_font

    if get_font(findfont("DejaVu Sans")).get_char_index(ord(character)):
        return None
    for font in sorted(fontManager.ttflist, key=lambda font: ("Sans" not in font.name, font.name)):
        with suppress(OSError, RuntimeError):  # The list may be older than the files.
            is_real = "Last Resort" not in font.name  # which has a box for every character
            if is_real and get_font(font.fname).get_char_index(ord(character)):
                return font.name
    return None
