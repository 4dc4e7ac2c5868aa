"""The report of `fewest select`."""

from collections import Counter, defaultdict
from typing import Any

from fewest.core.wording import counted, figure, listed
from fewest.report.outline import Fact, Outline, Section, Stored, Table
from fewest.selection.plots import plot_contributions, plot_path

_FATES = {
    "kept": "",
    "stand-in": "",
    "redundant": "related to the target, but adds too little to the kept columns",
    "identifier": "tells rows apart, so it could only be memorised",
    "constant": "has one value",
    "no signal": "predicts no better than chance",
    "excluded": "excluded by request",
}
_METRICS = {
    "Brier skill": "Brier skill is R² for class probabilities: 0 for a guess, 1 at best. ",
}


def outline(stored: Stored) -> Outline:
    """The score-by-size curve, and each column's fate."""
    metric = stored["metric"]
    sections = [
        Section(
            "Score by size",
            "The answer is the smallest set whose cross-validated score is within tolerance of "
            f"the best. {_METRICS.get(metric, '')}These rows also chose the sets, so the scores "
            "may flatter.",
            plot=plot_path,
        ),
        Section("Every column's fate", _count_fates(stored), _fates(stored)),
        Section("The search", _search(stored), _path(stored)),
    ]
    if any(fate["adds"] is not None for fate in stored["fates"]):
        text = f"The {metric} that the set loses without each column, while the others stay."
        sections.insert(1, Section("What each column adds", text, plot=plot_contributions))
    return Outline("Selection", _facts(stored), sections, _kept(stored), _about_held_out(stored))


def _facts(stored: Stored) -> list[Fact]:
    metric, held_out = stored["metric"], stored["held_out"] or {}
    best = f"{figure(stored['best_score'])} at best"
    facts = [
        Fact("Columns", f"{len(stored['columns']):,}", f"of {len(stored['fates']):,}"),
        Fact("Rows", f"{stored['rows']:,}", "for " + " and ".join(dict.fromkeys(stored["tasks"]))),
        Fact(f"Selection {metric}", figure(stored["score"]), best),
    ]
    for name, key in ((metric, "score"), ("accuracy", "accuracy")):
        if held_out.get(key) is not None:
            beside = f"{figure(held_out[f'all_columns_{key}'])} with all columns"
            facts.append(Fact(f"Held-out {name}", figure(held_out[key]), beside))
    return facts


def _by_importance(stored: Stored) -> list[dict[str, Any]]:
    ranks = {fate: rank for rank, fate in enumerate(_FATES)}
    return sorted(stored["fates"], key=lambda fate: (ranks[fate["fate"]], -(fate["adds"] or 0)))


def _kept(stored: Stored) -> Table:
    stand_ins = defaultdict(list)
    for fate in stored["fates"]:
        stand_ins[fate["stands_in_for"]].append(fate["column"])
    rows = [
        (fate["column"], figure(fate["adds"]), listed(stand_ins[fate["column"]], 3))
        for fate in _by_importance(stored)
        if fate["fate"] == "kept"
    ]
    return Table(("Column", "Adds", "Stand-ins"), rows)


def _count_fates(stored: Stored) -> str:
    counts = Counter(fate["fate"] for fate in _by_importance(stored))
    return ", ".join(f"{count:,} {fate}" for fate, count in counts.items()) + "."


def _fates(stored: Stored) -> Table:
    def why(fate: dict[str, Any]) -> str:
        if fate["fate"] == "stand-in":
            return f"could serve in place of {fate['stands_in_for']}"
        if fate["adds"] is not None:
            return f"adds {figure(fate['adds'])}"
        return _FATES[fate["fate"]]

    rows = [(fate["column"], fate["fate"], why(fate)) for fate in _by_importance(stored)]
    return Table(("Column", "Fate", "Why"), rows, marked=range(len(stored["columns"])))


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


def _about_held_out(stored: Stored) -> str:
    if not (held_out := stored["held_out"]):
        return ""
    same = held_out["columns"] == stored["columns"]
    chose = "the same columns" if same else listed(held_out["columns"], 8)
    return (
        f"Held-out scores are from {counted(held_out['rows'], 'row')} left out of a second "
        f"selection, which chose {chose}."
    )


def _path(stored: Stored) -> Table:
    path = stored["path"]
    rows = [(s["size"], figure(s["score"], s["error"]), listed(s["columns"], 30)) for s in path]
    chosen = [at for at, step in enumerate(path) if step["columns"] == stored["columns"]]
    return Table(("Size", stored["metric"], "Columns"), rows, marked=chosen)
