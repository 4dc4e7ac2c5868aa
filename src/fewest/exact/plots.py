"""The plots of the report, public through `fewest.plots`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from fewest.report.plots import (
    ACCENT,
    CONTRAST,
    GREY,
    label_axes,
    name_rows,
    stored_and_axes,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_bounds(result: Any, ax: Axes | None = None) -> Axes:
    """The size or cost of an exact search's answer, beside its lower bound."""
    stored, ax = stored_and_axes(result, "exact", ax)
    is_priced = stored["cost"] is not None
    bars = [
        ("all columns", None if is_priced else stored["offered"], GREY),
        ("answer", stored["cost" if is_priced else "size"], ACCENT),
        ("lower bound", stored["lower_bound"], CONTRAST),
    ]
    names, lengths, colours = zip(*(bar for bar in bars if bar[1] is not None), strict=True)
    ax.bar_label(ax.barh(range(len(names)), lengths, 0.55, color=colours), padding=3)
    ax.margins(x=0.12)
    ax.locator_params(axis="x", nbins=5, integer=not is_priced)
    name_rows(ax, names, least=3)
    return label_axes(ax, "Cost" if is_priced else "Number of columns")
