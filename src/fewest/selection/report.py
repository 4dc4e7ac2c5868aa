"""The report of `fewest select`."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from fewest.core.wording import figure, listed
from fewest.report.metrics import Metric
from fewest.report.outline import Fact, Outline, Section, Stored, Table
from fewest.selection.headline import HANDFUL
from fewest.selection.plots import plot_contributions, plot_path

_MAX_SHOWN = 40  # columns, in a terminal or a paragraph
_FATES = {
    "kept": "",
    "stand-in": "",
    "redundant": "related to the target, but adds too little to the kept columns",
    "drifting": "drifts in time, and does not clearly move with the target",
    "identifier": "tells rows apart, so it could only be memorised",
    "constant": "has one value",
    "no signal": "shows no link to the target by itself",
    "excluded": "excluded by request, or because the estimator cannot take it",
}
_STABILITY = {
    "stable": "most of these columns are chosen whichever rows are left out",
    "partly stable": "on other rows, some of these columns give way to others",
    "unstable": "on other rows many of these columns give way, so read little into the names",
}


def outline(stored: Stored) -> Outline:
    """The score-by-size curve, and each column's fate."""
    scored = "Each score is of held-out rows: they took no part in ranking columns or in fitting."
    if "stability" not in stored:  # which came with held-out paths
        scored = "These rows also chose the sets, so the scores may flatter."
    title = "Score by number of columns" if stored.get("cost") is None else "Score by cost"
    sections = [
        Section(title, scored, plot=plot_path),
        Section("Every column", _count_fates(stored), _fates(stored)),
        Section("The search", _search(stored), _path(stored)),
    ]
    if any(_tidy(fate["adds"] or 0, stored) for fate in stored["fates"]):
        text = (
            "How much worse the score gets without this column, while the others stay. "
            "Near or below zero, the others cover for it."
        )
        sections.insert(1, Section("What each column adds", text, plot=plot_contributions))
    if len(stored["columns"]) > HANDFUL or (stored["columns"] and stored.get("cost") is not None):
        kept = [_name(fate) for fate in _by_importance(stored) if fate["fate"] == "kept"]
        sections.insert(0, Section("The chosen columns", listed(kept, _MAX_SHOWN) + "."))
    return Outline("Selection", _facts(stored), sections, _kept(stored), " ".join(_caveats(stored)))


def figures_in_words(stored: Stored) -> list[str]:
    """The lines that `print` puts under the headline."""
    facts = (f"{fact.label}: {fact.value} ({fact.beside})." for fact in _facts(stored)[2:])
    return [*facts, *_caveats(stored)]


def _facts(stored: Stored) -> list[Fact]:
    facts = [
        Fact("Columns", f"{len(stored['columns']):,}", f"of {len(stored['fates']):,}"),
        Fact("Rows", f"{stored['rows']:,}", f"to predict {listed(stored['targets'], 3)}"),
    ]
    if stored.get("cost") is not None:
        whole = stored["path"][-1]["cost"]
        facts.append(Fact("Cost", f"{stored['cost']:,g}", f"{whole:,g} with all columns"))
    held_out, scores = stored["held_out"] or {}, dict[str, Fact]()
    keys = ["accuracy", "auc", "rmse"]
    keys.insert(len(keys) if stored["metric"].endswith(("Brier skill", "R²")) else 0, "score")
    for key in keys:
        if held_out.get(key) is not None:
            metric = Metric.of(stored["metric"] if key == "score" else key)
            value, whole = metric.figure(held_out[key]), held_out[f"all_columns_{key}"]
            beside = f"{metric.figure(whole)} with all columns"
            fact = Fact(f"Held-out {metric.name}", value, beside, metric.meaning)
            scores.setdefault(metric.name, fact)
    return [*facts, *scores.values()]


def _tidy(difference: float, stored: Stored) -> float:
    """A difference in the score that is tiny reads best as nothing."""
    least = 1e-3 * max(abs(stored["score"]), stored["score"] > 0)
    return difference if abs(difference) > least else 0


def _caveats(stored: Stored) -> Iterator[str]:
    held_out = stored["held_out"] or {}
    if stored["columns"] and (interval := held_out.get("loss_interval")):
        loss, low, high = (figure(_tidy(each, stored)) for each in (held_out["loss"], *interval))
        yield (
            f"Against all columns, the loss in {Metric.of(stored['metric']).name} is {loss} "
            f"(90% interval: {low} to {high})."
        )
    if stored.get("keep") and stored["path"][0]["columns"] != stored["columns"]:
        alone = Metric.of(stored["metric"]).figure(stored["path"][0]["score"])
        yield f"Without the others, the columns that had to be kept score {alone}."
    if stability := stored.get("stability"):
        yield f"The set is {stability}: {_STABILITY[stability]}."


def _by_importance(stored: Stored) -> list[dict[str, Any]]:
    ranks = {fate: rank for rank, fate in enumerate(_FATES)}
    return sorted(stored["fates"], key=lambda fate: (ranks[fate["fate"]], fate.get("rank", 0)))


def _name(fate: dict[str, Any]) -> str:
    cost = fate.get("cost")
    return str(fate["column"]) + ("" if cost is None else f" (costs {cost:,g})")


def _kept(stored: Stored) -> Table:
    stand_ins = defaultdict(list)
    for fate in stored["fates"]:
        stand_ins[fate["stands_in_for"]].append(fate["column"])
    rows = [
        (
            _name(fate),
            figure(fate["adds"]),
            _frequency(fate),
            listed(stand_ins[fate["column"]], 3),
        )
        for fate in _by_importance(stored)
        if fate["fate"] == "kept"
    ]
    more = [(f"and {len(rows) - _MAX_SHOWN:,} more", "", "", "")] if len(rows) > _MAX_SHOWN else []
    return Table(("Column", "Adds", "Chosen in folds", "Stand-ins"), [*rows[:_MAX_SHOWN], *more])


def _frequency(fate: dict[str, Any]) -> str:
    return f"{fate['frequency']:.0%}" if "frequency" in fate else "n/a"


def _q_value(fate: dict[str, Any]) -> str:
    value = fate.get("q_value")
    return "under 0.001" if value is not None and value < 0.001 else figure(value)


def _count_fates(stored: Stored) -> str:
    counts = Counter(fate["fate"] for fate in _by_importance(stored))
    return (
        ", ".join(f"{count:,} {fate}" for fate, count in counts.items())
        + ". The choice was repeated on parts of the rows, called folds. A small q-value says "
        "that the column's own link to the target is unlikely to be chance."
    )


def _fates(stored: Stored) -> Table:
    def why(fate: dict[str, Any]) -> str:
        if fate["fate"] == "stand-in":
            score = Metric.of(stored["metric"]).figure(fate.get("score"))
            return f"scores {score} in place of {fate['stands_in_for']}"
        if fate["column"] in stored.get("keep", ()):
            return "kept by request"
        if fate["adds"] is not None:
            return f"adds {figure(_tidy(fate['adds'], stored))}"
        return _FATES[fate["fate"]]

    rows = [
        (_name(fate), fate["fate"], _frequency(fate), _q_value(fate), why(fate))
        for fate in _by_importance(stored)
    ]
    header = ("Column", "Outcome", "Chosen in folds", "q-value", "Why")
    return Table(header, rows, marked=range(len(stored["columns"])))


def _search(stored: Stored) -> str:
    sweeps = [sweep for sweep in stored["searched"] if sweep["order"] > 1]
    sentences = [f"A set is near enough if within {figure(stored['tolerance'])} of the best score."]
    if in_full := sorted(sweep["order"] for sweep in sweeps if sweep["in_full"]):
        sentences.append(f"Interactions of {listed(in_full)} columns were sought among all.")
    sentences += [
        f"Interactions of {sweep['order']} were sought among {sweep['n_columns']:,} columns."
        for sweep in sweeps
        if not sweep["in_full"]
    ]
    sentences += [f"These matter together: {listed(each)}." for each in stored["interactions"]]
    return " ".join(sentences)


def _path(stored: Stored) -> Table:
    path, metric = stored["path"], Metric.of(stored["metric"])
    amounts = ["size"] if stored.get("cost") is None else ["size", "cost"]
    rows = [
        (
            *(f"{step[amount]:,g}" for amount in amounts),
            metric.figure(step["score"], step["error"]),
            listed(step["columns"]),
        )
        for step in path
    ]
    chosen = [at for at, step in enumerate(path) if step["columns"] == stored["columns"]]
    return Table((*map(str.title, amounts), metric.name, "Columns"), rows, marked=chosen)
