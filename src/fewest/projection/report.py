"""The report of `fewest project`."""

from typing import Any

from fewest.core.wording import counted, figure, shortened
from fewest.projection.plots import by_weight, plot_information, plot_loadings, plot_projection
from fewest.report.outline import Fact, Outline, Section, Stored, Table

_METRICS = {"accuracy": "accuracy", "r2": "R²"}
_EQUIVALENTS = {
    "fano_accuracy": "Most accuracy that the information allows (Fano)",
    "held_out_rmse": "Held-out RMSE",
    "gaussian_equivalent_r2": "Gaussian-equivalent R² (not a bound)",
    "gaussian_equivalent_rmse": "Gaussian-equivalent RMSE (not a bound)",
}


def outline(stored: Stored) -> Outline:
    """The target against the first directions, their loadings, and the information added."""
    if not stored["n_components"]:
        return Outline("Projection", _facts(stored), [])
    sections = [
        Section(
            "The target along the first directions",
            f"Each point is one of {counted(len(stored['sample']['features']), 'row')}.",
            plot=plot_projection,
        ),
        Section(
            "Loadings",
            "The columns that weigh most, with every column scaled to the same variance.",
            plot=plot_loadings,
        ),
        Section(
            "Information added",
            f"What each direction adds to those before it, on "
            f"{counted(stored['rows_held_out'], 'row')} held out in turn, with standard errors.",
            plot=plot_information,
        ),
        Section(
            "What the projection predicts",
            "Measured scores, and those that the information stands for.",
            _scores(stored),
            wide=False,
        ),
        Section(
            "The directions",
            "Each feature is the sum of the columns, in their own units, times these weights.",
            _weights(stored),
        ),
    ]
    return Outline("Projection", _facts(stored), sections, summary=_directions(stored))


def _facts(stored: Stored) -> list[Fact]:
    facts = [
        Fact("Rows", f"{stored['rows']:,}", f"with {counted(len(stored['columns']), 'column')}")
    ]
    for label, key in (
        ("Information kept", "total_information"),
        ("Left outside", "information_outside"),
    ):
        if stored[key] is not None:
            facts.append(Fact(label, figure(stored[key], stored[f"{key}_error"]), "nats"))
    for target in stored["targets"]:
        of = f" of {target['name']}" if len(stored["targets"]) > 1 else ""
        label = f"Held-out {_METRICS[target['metric']]}{of}"
        beside = f"{figure(target['baseline'])} with no columns"
        facts.append(Fact(label, figure(target["held_out"]), beside))
    return facts


def _scores(stored: Stored) -> Table:
    def scores(target: dict[str, Any]) -> dict[str, float | None]:
        metric = _METRICS[target["metric"]]
        return {
            f"Held-out {metric}": target["held_out"],
            f"Held-out {metric} with no columns": target["baseline"],
        } | {label: target[key] for key, label in _EQUIVALENTS.items()}

    rows = [
        (target["name"], label, figure(value))
        for target in stored["targets"]
        for label, value in scores(target).items()
        if value is not None
    ]
    return Table(("Target", "Score", "Value"), rows)


def _weights(stored: Stored) -> Table:
    rows = [
        (stored["columns"][at], *(f"{direction[at]:z.4g}" for direction in stored["components"]))
        for at in by_weight(stored)
    ]
    return Table(("Column", *stored["feature_names"]), rows)


def _directions(stored: Stored) -> Table:
    def heaviest(loadings: list[float]) -> str:
        pairs = sorted(zip(loadings, stored["columns"], strict=True), key=lambda p: -abs(p[0]))
        # Cut here, as a cut through the whole cell would put a weight beside another's name.
        largest = (f"{w:+.2f} {shortened(name, 26)}" for w, name in pairs[:3] if abs(w) > 0.005)
        return ", ".join(largest)

    added = map(figure, stored["information"], stored["information_errors"])
    loadings = map(heaviest, stored["standardised_loadings"])
    rows = list(zip(stored["feature_names"], added, loadings, strict=True))
    return Table(("Feature", "Adds, nats", "Largest standardised loadings"), rows)
