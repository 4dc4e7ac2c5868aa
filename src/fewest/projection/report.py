"""The report of a projection, and its plots, which are public through `fewest.plots`."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from fewest.core.errors import InputError
from fewest.core.wording import counted, figure, listed, shortened
from fewest.report.metrics import Metric
from fewest.report.outline import Fact, Outline, Section, Stored, Table
from fewest.report.plots import (
    ACCENT,
    COLOURS,
    GREY,
    MAX_BARS,
    MAX_LABEL,
    label_axes,
    name_rows,
    stored_and_axes,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SCORES = {
    "held_out": "Held-out {}",
    "baseline": "Held-out {} with no columns",
    "held_out_rmse": "Held-out RMSE",
    "fano_accuracy": "Most accuracy that the information allows (Fano)",
    "gaussian_equivalent_r2": "Gaussian-equivalent R² (not a bound)",
    "gaussian_equivalent_rmse": "Gaussian-equivalent RMSE (not a bound)",
}
_DOTS: dict[str, Any] = {"s": 12, "alpha": 0.75, "linewidths": 0}


def outline(stored: Stored) -> Outline:
    """How well the directions predict, which columns they rest on, and what each adds."""
    columns = counted(len(stored["columns"]), "column")
    targets = listed([target["name"] for target in stored["targets"]], 3)
    rows = Fact("Rows", f"{stored['rows']:,}", f"with {columns}, to predict {targets}")
    if not stored["n_components"]:
        advice = "A link that is weak or intricate may need more rows to show."
        return Outline("Projection", [rows], [], footnote=advice)
    held_out = "Each prediction comes from a fit that did not see its row."
    loadings = "Each column's weight, with all the columns scaled to the same variance."
    fitted = "The sums were fitted to these rows, so new rows may scatter more."
    added = (
        "The information about the target that each sum adds to those before it, with standard "
        "errors. It is in nats: 0.69 nats settle one even yes-or-no question."
    )
    recipe = "Each new feature is the sum of the columns, in their own units, times these weights."
    sections = [
        Section("Predicted and true values", held_out, plot=plot_predictions),
        Section("The columns that weigh most", loadings, plot=plot_loadings),
        Section("The target along the first sums", fitted, plot=plot_projection),
        Section("What each sum adds", added, plot=plot_information),
        Section("Scores", "As measured, and as the information implies.", _scores(stored)),
        Section("The weights", recipe, _weights(stored)),
    ]
    if not stored["sample"].get("predictions"):  # Results that 0.2.0 stored have none.
        del sections[0]
    return Outline("Projection", [*_facts(stored), rows], sections, summary=_directions(stored))


def score_in_words(target: Stored) -> str:
    """As in "R² 0.930 and RMSE 1.070"."""
    if target["classes"]:
        return f"{target['held_out']:.1%} accuracy"
    return f"R² {figure(target['held_out'])} and RMSE {figure(target['held_out_rmse'])}"


def _facts(stored: Stored) -> Iterator[Fact]:
    first, *others = stored["targets"]
    of, score = f" of {first['name']}" * bool(others), first["held_out"]
    if first["classes"]:
        beside = f"{first['baseline']:.1%} for a guess"
        meaning = "The share of unseen rows whose class is predicted right."
        yield Fact(f"Accuracy{of}", f"{score:.1%}", beside, meaning)
    else:
        meaning = "The share of the target's variance that is predicted on unseen rows."
        yield Fact(f"R²{of}", figure(score), "0 for a guess", meaning)
        meaning = Metric.of("rmse").meaning
        yield Fact(f"RMSE{of}", figure(first["held_out_rmse"]), "", meaning)
    meaning = "The new features, named pfs0 and so on, for a plot or another model."
    yield Fact("Weighted sums", f"{stored['n_components']:,}", "", meaning)


def _scores(stored: Stored) -> Table:
    rows = [
        (target["name"], label.format("accuracy" if target["classes"] else "R²"), figure(value))
        for target in stored["targets"]
        for key, label in _SCORES.items()
        if (value := target[key]) is not None
    ]
    return Table(("Target", "Score", "Value"), rows)


def _weights(stored: Stored) -> Table:
    rows = [
        (stored["columns"][at], *(f"{direction[at]:z.4g}" for direction in stored["components"]))
        for at in _by_weight(stored["standardised_loadings"])
    ]
    return Table(("Column", *stored["feature_names"]), rows)


def _directions(stored: Stored) -> Table:
    def heaviest(loadings: list[float]) -> str:
        pairs = sorted(zip(loadings, stored["columns"], strict=True), key=lambda p: -abs(p[0]))
        # Cut here, as a cut through the whole cell would put a weight beside another's name.
        largest = (f"{w:+.2f} * {shortened(name, 26)}" for w, name in pairs[:3] if abs(w) > 0.005)
        return ", ".join(largest)

    added = map(figure, stored["information"], stored["information_errors"])
    loadings = map(heaviest, stored["standardised_loadings"])
    rows = list(zip(stored["feature_names"], added, loadings, strict=True))
    return Table(("Feature", "Adds, nats", "Largest standardised loadings"), rows)


def plot_projection(result: Any, ax: Axes | None = None) -> Axes:
    """The first target against the first direction, or as colour over the first two.

    Examples
    --------
    >>> import numpy as np, fewest
    >>> X = np.random.default_rng(0).normal(size=(200, 3))
    >>> result = fewest.PFS().fit(X, X[:, 0] + X[:, 1] > 0).result_
    >>> ax = fewest.plots.plot_projection(result)
    """
    stored, ax = _prepare_directions(result, ax)
    target, names = stored["targets"][0], stored["feature_names"]
    features = np.array(stored["sample"]["features"])
    values = np.array(stored["sample"]["targets"])[:, 0]
    if target["classes"]:
        _scatter_classes(ax, features, values.astype(int), target["classes"])
    elif len(names) == 1:
        ax.scatter(features[:, 0], values, color=ACCENT, **_DOTS)
    else:
        low, high = np.percentile(values, [2, 98])
        points = ax.scatter(
            features[:, 0], features[:, 1], c=values, cmap="viridis", vmin=low, vmax=high, **_DOTS
        )
        bar = ax.figure.colorbar(points, ax=ax)
        bar.set_label(shortened(target["name"], MAX_LABEL), parse_math=False)
    ax.locator_params(axis="x", nbins=5)
    return label_axes(ax, names[0], names[1] if len(names) > 1 else target["name"])


def plot_loadings(result: Any, ax: Axes | None = None) -> Axes:
    """The first three directions' standardised loadings: a curve along an axis, or the largest.

    Examples
    --------
    >>> import numpy as np, fewest
    >>> X = np.random.default_rng(0).normal(size=(200, 3))
    >>> result = fewest.PFS().fit(X, X[:, 0] + X[:, 1] > 0).result_
    >>> ax = fewest.plots.plot_loadings(result)
    """
    stored, ax = _prepare_directions(result, ax)
    first = stored["standardised_loadings"][:3]
    if (places := _axis(stored)) is not None:
        for at, direction in enumerate(first):
            ax.plot(places, direction, color=COLOURS[at], lw=1, label=stored["feature_names"][at])
        ax.axhline(0, color=GREY, linewidth=0.8)
        ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False)
        return label_axes(ax, "Column", "Weight (standardised loading)")
    shown = _by_weight(first)[:MAX_BARS]
    for at, direction in enumerate(first):
        height = 0.75 / len(first)
        places = np.arange(len(shown)) + (at - (len(first) - 1) / 2) * height
        weights = [direction[column] for column in shown]
        ax.barh(places, weights, height, color=COLOURS[at], label=stored["feature_names"][at])
    ax.axvline(0, color=GREY, linewidth=0.8)
    if len(first) > 1:
        ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False)
    name_rows(ax, [stored["columns"][column] for column in shown])
    return label_axes(ax, "Weight (standardised loading)")


def _axis(stored: Stored) -> Any:
    """The numbers in the columns' names, if these are an ordered axis such as wavelength."""
    found = [re.fullmatch(r"(\D*)(\d+\.?\d*)(\D*)", str(name)) for name in stored["columns"]]
    parts = [match.groups() for match in found if match]
    if len(found) <= MAX_BARS or len(parts) < len(found) or len({own[::2] for own in parts}) > 1:
        return None
    places = np.array([float(own[1]) for own in parts])
    # Columns that are merely numbered are an axis only if neighbours have like means.
    steps, means = np.diff(places), np.array(stored["fill_values"], float)
    is_smooth = np.diff(means).std() < means.std() / 2
    is_count = places[0] <= 1 and (steps == 1).all()
    is_ordered = (steps > 0).all() or (steps < 0).all()
    return places if is_ordered and (is_smooth or not is_count) else None


def plot_predictions(result: Any, ax: Axes | None = None) -> Axes:
    """The first target's held-out predictions against the truth; for classes, their counts.

    Examples
    --------
    >>> import numpy as np, fewest
    >>> X = np.random.default_rng(0).normal(size=(200, 3))
    >>> result = fewest.PFS().fit(X, X[:, 0] + X[:, 1] > 0).result_
    >>> ax = fewest.plots.plot_predictions(result)
    """
    stored, ax = _prepare_directions(result, ax)
    if not stored["sample"].get("predictions"):
        raise InputError("The result holds no predictions; run the projection again.")
    target, (truth, predicted) = stored["targets"][0], np.array(stored["sample"]["predictions"]).T
    if classes := target["classes"]:
        counts = np.histogram2d(truth, predicted, np.arange(len(classes) + 1))[0]
        image = ax.imshow(counts, cmap="Blues", aspect="auto", vmin=0, vmax=2 * counts.max())
        if len(classes) > MAX_BARS:
            ax.figure.colorbar(image, ax=ax, label="Rows")
        else:
            for (row, column), count in np.ndenumerate(counts):
                ax.text(column, row, f"{count:.0f}", ha="center", va="center", size="small")
            names = [shortened(name, 14) for name in classes]
            ax.set_xticks(range(len(names)), names, rotation=45, ha="right", parse_math=False)
            ax.set_yticks(range(len(names)), names, parse_math=False)
    else:
        ax.axline((truth[0], truth[0]), slope=1, color=GREY, linewidth=0.8)
        ax.scatter(predicted, truth, color=ACCENT, **_DOTS)
    return label_axes(ax, "Predicted", f"True {target['name']}")


def plot_information(result: Any, ax: Axes | None = None) -> Axes:
    """The held-out information that each direction adds, and what is left outside them.

    Examples
    --------
    >>> import numpy as np, fewest
    >>> X = np.random.default_rng(0).normal(size=(200, 3))
    >>> result = fewest.PFS().fit(X, X[:, 0] + X[:, 1] > 0).result_
    >>> ax = fewest.plots.plot_information(result)
    """
    stored, ax = stored_and_axes(result, "project", ax)
    names = list(stored["feature_names"])
    errors = stored["information_errors"]
    ax.barh(range(len(names)), stored["information"], 0.6, xerr=errors, color=ACCENT)
    if stored["information_outside"] is not None:
        error = stored["information_outside_error"]
        ax.barh(len(names), stored["information_outside"], 0.6, xerr=error, color=GREY)
        names.append("left outside")
    name_rows(ax, names)
    return label_axes(ax, "Information, nats")


def _scatter_classes(ax: Axes, features: Any, codes: Any, classes: Sequence[Any]) -> None:
    """The commonest classes each get a colour, and with one direction a row of their own."""
    from matplotlib import colormaps

    colours = COLOURS if len(classes) <= len(COLOURS) else colormaps["tab10"](np.arange(10))
    shown = sorted(code for code, _ in Counter(codes.tolist()).most_common(len(colours)))
    groups = [(classes[code], codes == code, c) for code, c in zip(shown, colours, strict=False)]
    if (others := ~np.isin(codes, shown)).any():
        groups.append((counted(len(classes) - len(shown), "other"), others, "#cfd4db"))
    jitter = np.random.default_rng(0).uniform(-0.3, 0.3, len(codes))
    is_plane = features.shape[1] > 1
    marks = []
    for row, (_, rows, colour) in enumerate(groups):
        heights = features[rows, 1] if is_plane else row + jitter[rows]
        marks.append(ax.scatter(features[rows, 0], heights, color=colour, zorder=-row, **_DOTS))
    names = [name for name, _, _ in groups]
    if not is_plane:
        return name_rows(ax, names, least=0)
    labels = [shortened(name, 14) for name in names]
    beside: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False}
    legend = ax.legend(marks, labels, handletextpad=0, markerscale=1.8, **beside)
    for text in legend.get_texts():
        text.set_parse_math(False)
    return None


def _prepare_directions(result: Any, ax: Axes | None) -> tuple[Stored, Axes]:
    stored, ax = stored_and_axes(result, "project", ax)
    if not stored["n_components"]:
        raise InputError("The result has no directions, so there is nothing to plot.")
    return stored, ax


def _by_weight(loadings: list[list[float]]) -> list[int]:
    """The positions of the columns that have a loading, the heaviest first."""
    weights = [max(map(abs, each)) for each in zip(*loadings, strict=True)]
    return sorted((at for at, w in enumerate(weights) if w), key=lambda at: -weights[at])
