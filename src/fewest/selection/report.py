"""The report of `fewest select`."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from fewest.core.wording import counted, figure, listed
from fewest.report.outline import Fact, Outline, Section, Stored, Table
from fewest.selection.plots import plot_contributions, plot_path

_MAX_SHOWN = 40  # columns, in a terminal
_FATES = {
    "kept": "",
    "stand-in": "",
    "redundant": "related to the target, but adds too little to the kept columns",
    "drifting": "drifts in time, and does not clearly move with the target",
    "identifier": "tells rows apart, so it could only be memorised",
    "constant": "has one value",
    "no signal": "shows no link to the target by itself",
    "excluded": "excluded by request",
}
_METRICS = {
    "Brier skill": " Brier skill is R² for class probabilities: 0 for a guess, 1 at best.",
    "C-index": " The C-index is the share of pairs put in the right order: 0.5 for a guess.",
}
_FAMILIAR = {"auc": "AUC", "accuracy": "accuracy", "rmse": "RMSE"}
_SAME = {"roc_auc": "auc", "accuracy": "accuracy"}
_STABILITY = {
    "stable": "most of these columns are chosen whichever rows are left out",
    "partly stable": "on other rows, several of these columns give way to others",
    "unstable": "on other rows mostly other columns are chosen, so read little into the names",
}


def outline(stored: Stored) -> Outline:
    """The score-by-size curve, and each column's fate."""
    metric = stored["metric"]
    scored = "Each score is of rows that took no part in ranking the columns or in fitting."
    if "stability" not in stored:  # which came with held-out paths
        scored = "These rows also chose the sets, so the scores may flatter."
    sections = [
        Section("Score by size", scored + _METRICS.get(metric, ""), plot=plot_path),
        Section("Every column's fate", _count_fates(stored), _fates(stored)),
        Section("The search", _search(stored), _path(stored)),
    ]
    if any(fate["adds"] is not None for fate in stored["fates"]):
        text = (
            f"The {metric} that the set loses without each leading column, while the others stay."
        )
        sections.insert(1, Section("What each column adds", text, plot=plot_contributions))
    return Outline("Selection", _facts(stored), sections, _kept(stored), " ".join(_caveats(stored)))


def figures_in_words(stored: Stored) -> list[str]:
    """The lines that `print` puts under the headline."""
    facts = (f"{label}: {value} ({beside})." for label, value, beside in _facts(stored)[2:])
    return [*facts, *_caveats(stored)]


def _facts(stored: Stored) -> list[Fact]:
    held_out = stored["held_out"] or {}
    facts = [
        Fact("Columns", f"{len(stored['columns']):,}", f"of {len(stored['fates']):,}"),
        Fact("Rows", f"{stored['rows']:,}", "for " + " and ".join(dict.fromkeys(stored["tasks"]))),
    ]
    if stored.get("cost") is not None:
        facts.append(
            Fact(
                "Cost",
                f"{stored['cost']:,g}",
                f"{stored['path'][-1]['cost']:,g} for all distinct columns",
            )
        )
    for key, name in {"score": stored["metric"], **_FAMILIAR}.items():
        if held_out.get(key) is not None and _SAME.get(stored["metric"]) != key:
            beside = f"{figure(held_out[f'all_columns_{key}'])} with all columns"
            facts.append(Fact(f"Held-out {name}", figure(held_out[key]), beside))
    return facts


def _caveats(stored: Stored) -> Iterator[str]:
    held_out = stored["held_out"] or {}
    if stored["columns"] and (interval := held_out.get("loss_interval")):
        # A loss that is tiny reads best as nothing.
        least = 1e-3 * max(abs(held_out["score"]), held_out["score"] > 0)
        loss, low, high = (x if abs(x) > least else 0 for x in (held_out["loss"], *interval))
        yield (
            f"Against all columns, the loss in {stored['metric']} is {figure(loss)} "
            f"(90% interval: {figure(low)} to {figure(high)})."
        )
    if stability := stored.get("stability"):
        yield f"The set is {stability}: {_STABILITY[stability]}."


def _by_importance(stored: Stored) -> list[dict[str, Any]]:
    ranks = {fate: rank for rank, fate in enumerate(_FATES)}
    return sorted(stored["fates"], key=lambda fate: (ranks[fate["fate"]], fate.get("rank", 0)))


def _kept(stored: Stored) -> Table:
    stand_ins = defaultdict(list)
    for fate in stored["fates"]:
        stand_ins[fate["stands_in_for"]].append(fate["column"])
    rows = [
        (
            fate["column"],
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
    return ", ".join(f"{count:,} {fate}" for fate, count in counts.items()) + "."


def _fates(stored: Stored) -> Table:
    def why(fate: dict[str, Any]) -> str:
        if fate["fate"] == "stand-in":
            return f"scores {figure(fate.get('score'))} in place of {fate['stands_in_for']}"
        if fate["adds"] is not None:
            return f"adds {figure(fate['adds'])}"
        return _FATES[fate["fate"]]

    rows = [
        (fate["column"], fate["fate"], _frequency(fate), _q_value(fate), why(fate))
        for fate in _by_importance(stored)
    ]
    header = ("Column", "Fate", "Chosen in folds", "q-value", "Why")
    return Table(header, rows, marked=range(len(stored["columns"])))


def _search(stored: Stored) -> str:
    in_full = [sweep["order"] for sweep in stored["searched"] if sweep["in_full"]]
    sentences = [f"Sets of size {listed(sorted(in_full))} were scanned in full."] if in_full else []
    sentences += [
        f"Sets of {sweep['order']} were scanned among {counted(sweep['n_columns'], 'column')}."
        for sweep in stored["searched"]
        if not sweep["in_full"]
    ]
    sentences.append(f"The tolerance is {figure(stored['tolerance'])}.")
    sentences += [f"These matter together: {listed(each)}." for each in stored["interactions"]]
    return " ".join(sentences)


def _path(stored: Stored) -> Table:
    path = stored["path"]
    rows = [(s["size"], figure(s["score"], s["error"]), listed(s["columns"], 30)) for s in path]
    chosen = [at for at, step in enumerate(path) if step["columns"] == stored["columns"]]
    return Table(("Size", stored["metric"], "Columns"), rows, marked=chosen)
