"""The report's plots, public as `fewest.plots`.

Each takes a result, or the dictionary of its `to_dict()`, and the matplotlib axes to draw on (a
new figure's by default). It returns the axes.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from fewest.core.errors import InputError
from fewest.report.outline import Stored
from fewest.report.projection import by_weight
from fewest.report.wording import counted, shortened

_ACCENT, _CONTRAST, _GREY = "#0b6e75", "#c2570c", "#8a94a3"
_COLOURS = (_ACCENT, _CONTRAST, "#5b4bb5", "#c9a100", "#c23b7a", "#3c8dde", "#5c8a2a", "#7a5238")
_MAX_BARS, _MAX_LABEL = 12, 26


def plot_path(result: Any, ax: Axes | None = None) -> Axes:
    """A selection's score at each size, with standard errors, the tolerance and the answer."""
    stored, ax = _prepare(result, "select", ax)
    path, best = stored["path"], stored["best_score"]
    if len(stored["columns"]) > 2:  # The empty set's score would flatten the part that matters.
        path = [step for step in path if step["size"]]
    sizes, scores, errors = ([step[key] for step in path] for key in ("size", "score", "error"))
    chosen = next(step for step in path if step["columns"] == stored["columns"])
    ax.axhspan(best - stored["tolerance"], best, color="#bfe0e0", lw=0, label="within tolerance")
    ax.errorbar(sizes, scores, errors, color=_ACCENT, marker="o", markersize=4, elinewidth=1)
    ring: dict[str, Any] = {
        "markersize": 12,
        "fillstyle": "none",
        "markeredgewidth": 2,
        "color": _CONTRAST,
    }
    ax.plot(chosen["size"], chosen["score"], "o", label=f"chosen: {chosen['size']}", **ring)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.margins(y=0.08)
    ax.legend(loc="lower right", frameon=False)
    return _label(ax, "Number of columns", stored["metric"])


def plot_contributions(result: Any, ax: Axes | None = None) -> Axes:
    """The score that a selection loses without each of its columns."""
    stored, ax = _prepare(result, "select", ax)
    measured = (fate for fate in stored["fates"] if fate["adds"] is not None)
    kept = sorted(measured, key=lambda fate: -fate["adds"])[:_MAX_BARS]
    bars = ax.barh(range(len(kept)), [fate["adds"] for fate in kept], 0.6, color=_ACCENT)
    ax.bar_label(bars, fmt="%.3f", padding=3)
    ax.margins(x=0.2)
    ax.locator_params(axis="x", nbins=4)
    _name_rows(ax, [fate["column"] for fate in kept])
    return _label(ax, f"{stored['metric']} lost without it")


def plot_bounds(result: Any, ax: Axes | None = None) -> Axes:
    """The size or cost of an exact search's answer, beside its lower bound."""
    stored, ax = _prepare(result, "exact", ax)
    is_priced = stored["cost"] is not None
    bars = [
        ("all columns", None if is_priced else stored["offered"], _GREY),
        ("answer", stored["cost" if is_priced else "size"], _ACCENT),
        ("lower bound", stored["lower_bound"], _CONTRAST),
    ]
    names, lengths, colours = zip(*(bar for bar in bars if bar[1] is not None), strict=True)
    ax.bar_label(ax.barh(range(len(names)), lengths, 0.55, color=colours), padding=3)
    ax.margins(x=0.12)
    ax.xaxis.set_major_locator(MaxNLocator(5, integer=not is_priced))
    _name_rows(ax, names, least=3)
    return _label(ax, "Cost" if is_priced else "Number of columns")


def plot_projection(result: Any, ax: Axes | None = None) -> Axes:
    """The first target against the first direction, or as colour over the first two."""
    stored, ax = _prepare_directions(result, ax)
    target, names = stored["targets"][0], stored["feature_names"]
    features = np.array(stored["sample"]["features"])
    values = np.array(stored["sample"]["targets"])[:, 0]
    dots: dict[str, Any] = {"s": 12, "alpha": 0.75, "linewidths": 0}
    if target["classes"]:
        _scatter_classes(ax, features, values.astype(int), target["classes"], dots)
    elif len(names) == 1:
        ax.scatter(features[:, 0], values, color=_ACCENT, **dots)
    else:
        low, high = np.percentile(values, [2, 98])
        points = ax.scatter(
            features[:, 0], features[:, 1], c=values, cmap="viridis", vmin=low, vmax=high, **dots
        )
        bar = ax.figure.colorbar(points, ax=ax)
        bar.set_label(shortened(target["name"], _MAX_LABEL), parse_math=False)
    ax.locator_params(axis="x", nbins=5)
    return _label(ax, names[0], names[1] if len(names) > 1 else target["name"])


def plot_loadings(result: Any, ax: Axes | None = None) -> Axes:
    """The largest standardised loadings of the first three directions."""
    stored, ax = _prepare_directions(result, ax)
    first = stored["standardised_loadings"][:3]
    shown = by_weight({"standardised_loadings": first})[:_MAX_BARS]
    for at, direction in enumerate(first):
        height = 0.75 / len(first)
        places = np.arange(len(shown)) + (at - (len(first) - 1) / 2) * height
        weights = [direction[column] for column in shown]
        ax.barh(places, weights, height, color=_COLOURS[at], label=stored["feature_names"][at])
    ax.axvline(0, color=_GREY, linewidth=0.8)
    if len(first) > 1:
        ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False)
    _name_rows(ax, [stored["columns"][column] for column in shown])
    return _label(ax, "Standardised loading")


def plot_information(result: Any, ax: Axes | None = None) -> Axes:
    """The held-out information that each direction adds, and what is left outside them."""
    stored, ax = _prepare(result, "project", ax)
    names = list(stored["feature_names"])
    ax.barh(
        range(len(names)),
        stored["information"],
        0.6,
        xerr=stored["information_errors"],
        color=_ACCENT,
    )
    if stored["information_outside"] is not None:
        error = stored["information_outside_error"]
        ax.barh(len(names), stored["information_outside"], 0.6, xerr=error, color=_GREY)
        names.append("left outside")
    _name_rows(ax, names)
    return _label(ax, "Information, nats")


def _scatter_classes(
    ax: Axes, features: Any, codes: Any, classes: Sequence[Any], dots: dict[str, Any]
) -> None:
    """The commonest classes each get a colour, and with one direction a row of their own."""
    colours = _COLOURS if len(classes) <= len(_COLOURS) else colormaps["tab10"](np.arange(10))
    shown = sorted(code for code, _ in Counter(codes.tolist()).most_common(len(colours)))
    groups = [(classes[code], codes == code, c) for code, c in zip(shown, colours, strict=False)]
    if (others := ~np.isin(codes, shown)).any():
        groups.append((counted(len(classes) - len(shown), "other"), others, "#cfd4db"))
    jitter = np.random.default_rng(0).uniform(-0.3, 0.3, len(codes))
    is_plane = features.shape[1] > 1
    marks = []
    for row, (_, rows, colour) in enumerate(groups):
        heights = features[rows, 1] if is_plane else row + jitter[rows]
        marks.append(ax.scatter(features[rows, 0], heights, color=colour, zorder=-row, **dots))
    names = [name for name, _, _ in groups]
    if not is_plane:
        return _name_rows(ax, names, least=0)
    labels = [shortened(name, 14) for name in names]
    legend = ax.legend(
        marks,
        labels,
        loc="upper left",
        bbox_to_anchor=(1, 1),
        frameon=False,
        handletextpad=0,
        markerscale=1.8,
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
    return None


def _prepare(result: Any, job: str, ax: Axes | None) -> tuple[Stored, Axes]:
    stored = result.to_dict() if hasattr(result, "to_dict") else result
    if not isinstance(stored, dict) or stored.get("job") != job:
        raise InputError(f"This plot needs a result of {job!r}, such as an estimator's result_.")
    if ax is None:
        from matplotlib import pyplot

        _, ax = pyplot.subplots(layout="constrained")
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(_GREY)
    ax.tick_params(color=_GREY)
    return stored, ax


def _prepare_directions(result: Any, ax: Axes | None) -> tuple[Stored, Axes]:
    stored, ax = _prepare(result, "project", ax)
    if not stored["n_components"]:
        raise InputError("The result has no directions, so there is nothing to plot.")
    return stored, ax


def _name_rows(ax: Axes, names: Sequence[object], least: int = 5) -> None:
    """Label rows from the top, leaving room for `least` so that a lone bar is not a slab."""
    ax.set_yticks(range(len(names)), [shortened(n, _MAX_LABEL) for n in names], parse_math=False)
    spare = max(least - len(names), 0) / 2 + 0.6
    ax.set_ylim(len(names) - 1 + spare, -spare)
    ax.tick_params(axis="y", length=0)


def _label(ax: Axes, x: object, y: object = "") -> Axes:
    ax.set_xlabel(shortened(x, 50), parse_math=False)
    ax.set_ylabel(shortened(y, 40), parse_math=False)
    return ax
