"""The plots of the report, public through `fewest.plots`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from fewest.core.wording import figure
from fewest.report.metrics import Metric
from fewest.report.plots import ACCENT, CONTRAST, MAX_BARS, label_axes, name_rows, stored_and_axes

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
    path, (name, sign) = stored["path"], Metric.of(stored["metric"])
    span = path[-1][by] / min((step[by] for step in path if step[by]), default=1)
    if len(stored["columns"]) > 2 or (span > 20 and stored["columns"]):
        path = [step for step in path if step["size"]]  # The empty set would flatten the rest.
    places, errors = ([step[key] for step in path] for key in (by, "error"))
    scores, best = [sign * step["score"] for step in path], sign * stored["best_score"]
    if stored["columns"]:
        worst = best - sign * stored["tolerance"]
        ax.axhspan(worst, best, color="#bfe0e0", lw=0, label="near enough to the best")
    ax.errorbar(places, scores, errors, color=ACCENT, marker="o", markersize=4, elinewidth=1)
    size = stored.get("size", len(stored["columns"]))
    ring: dict[str, Any] = {"markersize": 12, "fillstyle": "none", "mew": 2, "color": CONTRAST}
    place = size if by == "size" else stored["cost"]
    ax.plot(place, sign * stored["score"], "o", label="chosen", **ring)
    if span > 20:
        ax.set_xscale("log" if all(places) else "symlog")
        ax.xaxis.get_major_locator().set_params(subs=(1, 2, 5) if span < 500 else (1,))  # type: ignore[call-arg]
        ax.xaxis.set_major_formatter("{x:,g}")
    else:
        ax.locator_params(axis="x", integer=by == "size", min_n_ticks=1)
    ax.margins(y=0.08)
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, frameon=False)
    return label_axes(ax, "Number of columns" if by == "size" else "Cost", name)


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
    ax.bar_label(bars, fmt=figure, padding=3)
    ax.margins(x=0.3)
    ax.locator_params(axis="x", nbins=4)
    name_rows(ax, [fate["column"] for fate in kept])
    return label_axes(ax, f"Loss in {Metric.of(stored['metric']).name} without it")
