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
    """A selection's held-out score by size or cost, with its errors, tolerance and answer.

    Examples
    --------
    >>> import numpy as np, fewest
    >>> X = np.random.default_rng(0).normal(size=(200, 3))
    >>> result = fewest.FewestSelector().fit(X, X[:, 0] + X[:, 1]).result_
    >>> ax = fewest.plots.plot_path(result)
    """
    stored, ax = stored_and_axes(result, "select", ax)
    by = "size" if stored.get("cost") is None else "cost"
    path, best = stored["path"], stored["best_score"]
    is_long = path[-1][by] > 20 * min((step[by] for step in path if step[by]), default=1)
    if len(stored["columns"]) > 2 or (is_long and stored["columns"]):
        path = [step for step in path if step["size"]]  # The empty set would flatten the rest.
    places, scores, errors = ([step[key] for step in path] for key in (by, "score", "error"))
    ax.axhspan(best - stored["tolerance"], best, color="#bfe0e0", lw=0, label="within tolerance")
    ax.errorbar(places, scores, errors, color=ACCENT, marker="o", markersize=4, elinewidth=1)
    size = stored.get("size", len(stored["columns"]))
    ring: dict[str, Any] = {"markersize": 12, "fillstyle": "none", "mew": 2, "color": CONTRAST}
    place = size if by == "size" else stored["cost"]
    ax.plot(place, stored["score"], "o", label=f"chosen: {size}", **ring)
    if is_long:
        ax.set_xscale("log" if all(places) else "symlog")
        ax.xaxis.set_major_formatter("{x:,g}")
    else:
        ax.locator_params(axis="x", integer=by == "size", min_n_ticks=1)
    ax.margins(y=0.08)
    ax.legend(loc="best", frameon=False)
    return label_axes(ax, "Number of columns" if by == "size" else "Cost", stored["metric"])


def plot_contributions(result: Any, ax: Axes | None = None) -> Axes:
    """The score that a selection loses without each of its columns.

    Examples
    --------
    >>> import numpy as np, fewest
    >>> X = np.random.default_rng(0).normal(size=(200, 3))
    >>> result = fewest.FewestSelector().fit(X, X[:, 0] + X[:, 1]).result_
    >>> ax = fewest.plots.plot_contributions(result)
    """
    stored, ax = stored_and_axes(result, "select", ax)
    measured = (fate for fate in stored["fates"] if fate["adds"] is not None)
    kept = sorted(measured, key=lambda fate: -fate["adds"])[:MAX_BARS]
    bars = ax.barh(range(len(kept)), [fate["adds"] for fate in kept], 0.6, color=ACCENT)
    ax.bar_label(bars, fmt="%.3f", padding=3)
    ax.margins(x=0.2)
    ax.locator_params(axis="x", nbins=4)
    name_rows(ax, [fate["column"] for fate in kept])
    return label_axes(ax, f"{stored['metric']} lost without it")
