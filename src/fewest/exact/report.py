"""The report of `fewest exact`, and its plot."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from fewest.core.wording import listed, shortened
from fewest.report.outline import Fact, Outline, Section, Stored, Table
from fewest.report.plots import (
    ACCENT,
    CONTRAST,
    GREY,
    label_axes,
    name_rows,
    stored_and_axes,
)

_MAX_PAIRS = 50
_FROM_ONE = "Rows count from 1, below the header."

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def outline(stored: Stored) -> Outline:
    """The answer and others as small, why each column is needed, and the proof's bounds."""
    sections = [_sets(stored), _reasons(stored)] if stored["columns"] else []
    summary = sections[1].table if sections else None
    if stored.get("rule"):
        summary = Table(("Rule",), [(line,) for line in stored["rule"].splitlines()])
        sections.insert(0, Section("The rule", table=summary))
    elif cuts := stored.get("cuts"):
        rows = [(each["column"], listed(each["cuts"])) for each in cuts]
        text = "Only the side of each threshold counts. A value equal to one lies below it."
        sections.append(Section("The thresholds", text, Table(("Column", "Thresholds"), rows)))
    for key, title in (("inseparable", "Inseparable rows"), ("too_close", "Rows too close")):
        if pairs := stored.get(key):
            are_names = stored["names_rows"] and not stored["is_key"]
            shown = [pair if are_names else [n + 1 for n in pair] for pair in pairs[:_MAX_PAIRS]]
            is_part = len(shown) < len(pairs) or not stored.get("has_all_pairs", True)
            text = f"These are {len(shown)} of the pairs. " * is_part + _FROM_ONE * (not are_names)
            sections.append(Section(title, text.strip(), Table(("Row", "Other row"), shown)))
    sections.append(Section("How far it is proved", _bounds(stored), plot=plot_bounds))
    return Outline("Exact search", list(_facts(stored)), sections, summary=summary)


def _facts(stored: Stored) -> Iterator[Fact]:
    is_key, n_alike = stored.get("is_key"), stored["contradictory_rows"]
    if stored["found"]:
        yield Fact("Columns", f"{len(stored['columns']):,}", f"of {stored['offered']:,}")
    if stored["cost"] is not None:
        yield Fact("Cost", f"{stored['cost']:,.15g}")
    status = ("proved" if stored["proved"] else "unproved") * stored["found"]
    meaning = f"The search ruled out all sets below this{_scope(stored)}."
    yield Fact("At least needed", f"{stored['lower_bound']:,.15g}", status, meaning)
    alike = f"{n_alike:,} {'with a duplicate' if is_key else 'contradictory'}" * bool(n_alike)
    yield Fact("Rows", f"{stored['rows']:,}", alike)
    if stored["found"] and stored["errors_allowed"] is not None:
        meaning = "Rows whose target is not that of most rows like them."
        yield Fact(
            "Errors", f"{stored['errors']:,}", f"{stored['errors_allowed']:,} allowed", meaning
        )
    if stored["memorised_rows"] and not stored.get("names_rows"):
        meaning = "No other row has the same values in these columns. Many are a bad sign."
        yield Fact("Memorised rows", f"{stored['memorised_rows']:,}", meaning=meaning)


def _bounds(stored: Stored) -> str:
    smaller = "smaller" if stored["cost"] is None else "cheaper"
    job = "tells these rows apart" if stored.get("is_key") else "gives the target of these rows"
    claim = f"No set {smaller} than the last bar {job} with these options{_scope(stored)}."
    if stored["proved"]:
        return f"{claim} The answer meets that bar."
    return (
        f"{claim} More time may raise that bar, or find a better set."
        if stored["stopped_by"]
        else claim
    )


def _scope(stored: Stored) -> str:
    if not stored["binned"]:
        return ""
    return ", for these thresholds" if stored.get("cuts") else ", continuous values aside"


def _sets(stored: Stored) -> Section:
    rows = [("chosen", listed(stored["columns"], 200))]
    rows += [("alternative", listed(columns, 200)) for columns in stored["alternatives"]]
    rows += [
        (f"in place of {each['column']}", listed(each["others"], 20))
        for each in stored.get("equivalents", ())
    ]
    text = "The others would do as well, and there may be more." * (len(rows) > 1)
    return Section("The columns", text, Table(("Set", "Columns"), rows, marked=[0]))


def _reasons(stored: Stored) -> Section:
    """A row for each chosen column or group."""
    text, table = _witnesses(stored) if stored["errors_allowed"] is None else _errors(stored)
    units = (each["column"] for each in stored["witnesses"] + stored["errors_without"])
    explained = {name for unit in units for name in (unit if isinstance(unit, list) else [unit])}
    blanks = [""] * (len(table.header) - 2)
    others = [(name, "n/a", *blanks) for name in stored["columns"] if name not in explained]
    return Section("Why each column is needed", text, Table(table.header, [*table.rows, *others]))


def _witnesses(stored: Stored) -> tuple[str, Table]:
    is_alone = stored.get("min_separation", 1) == 1 and stored.get("missing_as") != "auto"
    lack = "could not be told apart" if is_alone else "would differ in too few known values"
    text = f"For each column, two rows that {lack} without it. {_FROM_ONE}"
    rows = [
        (
            in_words(witness["column"]),
            _pair([row + 1 for row in witness["rows"]]),
            _pair(witness["values"]),
            _pair(witness["labels"]),
        )
        for witness in stored["witnesses"]
    ]
    header = ["Column", "Needed for rows", "Their values"]
    header += [] if stored.get("is_key") else ["Their targets"]
    return text, Table(header, [row[: len(header)] for row in rows])


def _errors(stored: Stored) -> tuple[str, Table]:
    text = "The rows that would differ from their group's majority without each column."
    rows = [(in_words(each["column"]), f"{each['errors']:,}") for each in stored["errors_without"]]
    return text, Table(("Column", "Errors without it"), rows)


def in_words(value: Any) -> str:
    """A name or a value, or a group's."""
    if isinstance(value, list | tuple):
        return f"({', '.join(map(in_words, value))})"
    return "missing" if value is None else str(value)


def _pair(values: list[Any]) -> str:
    return " vs ".join(shortened(in_words(value), 40) for value in values)


def plot_bounds(result: Any, ax: "Axes | None" = None) -> "Axes":
    """The size or cost of an exact search's answer, beside its lower bound.

    Examples
    --------
    >>> import fewest
    >>> result = fewest.smallest_set([[0, 0], [0, 1], [1, 1]], ["a", "b", "c"])
    >>> ax = fewest.plots.plot_bounds(result)
    """
    stored, ax = stored_and_axes(result, "exact", ax)
    is_priced = stored["cost"] is not None
    bars = [
        ("all columns", None if is_priced else stored["offered"], GREY),
        ("answer", stored["cost" if is_priced else "size"], ACCENT),
        ("at least needed", stored["lower_bound"], CONTRAST),
    ]
    names, lengths, colours = zip(*(bar for bar in bars if bar[1] is not None), strict=True)
    ax.bar_label(
        ax.barh(range(len(names)), lengths, 0.55, color=colours), fmt="{:,.15g}", padding=3
    )
    ax.margins(x=0.12)
    ax.locator_params(axis="x", nbins=5, integer=not is_priced)
    name_rows(ax, names, least=3)
    return label_axes(ax, "Cost" if is_priced else "Number of columns")
