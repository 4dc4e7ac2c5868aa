"""The plots of the report, public through `fewest.plots`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from fewest.report.plots import (
    ACCENT,
    CONTRAST,
    MAX_BARS,
    label_axes,
    name_rows,
    stored_and_axes,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_path(result: Any, ax: Axes | None = None) -> Axes:
    """A selection's score at each size, with standard errors, the tolerance and the answer."""
    stored, ax = stored_and_axes(result, "select", ax)
    path, best = stored["path"], stored["best_score"]
    if len(stored["columns"]) > 2:  # The empty set's score would flatten the part that matters.
        path = [step for step in path if step["size"]]
    sizes, scores, errors = ([step[key] for step in path] for key in ("size", "score", "error"))
    chosen = next(step for step in path if step["columns"] == stored["columns"])
    ax.axhspan(best - stored["tolerance"], best, color="#bfe0e0", lw=0, label="within tolerance")
    ax.errorbar(sizes, scores, errors, color=ACCENT, marker="o", markersize=4, elinewidth=1)
    ring: dict[str, Any] = {
        "markersize": 12,
        "fillstyle": "none",
        "markeredgewidth": 2,
        "color": CONTRAST,
    }
    ax.plot(chosen["size"], chosen["score"], "o", label=f"chosen: {chosen['size']}", **ring)
    ax.locator_params(axis="x", integer=True, min_n_ticks=1)
    ax.margins(y=0.08)
    ax.legend(loc="lower right", frameon=False)
    return label_axes(ax, "Number of columns", stored["metric"])


def plot_contributions(result: Any, ax: Axes | None = None) -> Axes:
    """The score that a selection loses without each of its columns."""
    stored, ax = stored_and_axes(result, "select", ax)
    measured = (fate for fate in stored["fates"] if fate["adds"] is not None)
    kept = sorted(measured, key=lambda fate: -fate["adds"])[:MAX_BARS]
    bars = ax.barh(range(len(kept)), [fate["adds"] for fate in kept], 0.6, color=ACCENT)
    ax.bar_label(bars, fmt="%.3f", padding=3)
    ax.margins(x=0.2)
    ax.locator_params(axis="x", nbins=4)
    name_rows(ax, [fate["column"] for fate in kept])
    return label_axes(ax, f"{stored['metric']} lost without it")
