"""The report of `fewest exact`, and its plot."""

from typing import TYPE_CHECKING, Any

from fewest.core.wording import counted, listed, shortened
from fewest.report.outline import Fact, Outline, Section, Stored, Table
from fewest.report.plots import (
    ACCENT,
    CONTRAST,
    GREY,
    label_axes,
    name_rows,
    stored_and_axes,
)

_BESIDE_A_PLOT = 700  # Characters.
_MAX_PAIRS = 50
_FROM_ONE = "Rows count from 1, below the header."

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def outline(stored: Stored) -> Outline:
    """The proof's bounds, why each column is needed, and other sets as small."""
    sections = [Section("Bounds", _bounds(stored), plot=plot_bounds)]
    if stored["columns"]:
        sections += [_sets(stored), _reasons(stored)]
    summary = _reasons(stored).table
    if stored.get("rule"):
        summary = Table(("Rule",), [(line,) for line in stored["rule"].splitlines()])
        sections.insert(
            0, Section("The rule", "It gives each group its commonest target.", summary)
        )
    elif cuts := stored.get("cuts"):
        rows = [(each["column"], listed(each["cuts"])) for each in cuts]
        sections.append(Section("The cuts", table=Table(("Column", "Cut after"), rows)))
    for key, title in (("inseparable", "Inseparable rows"), ("too_close", "Rows too close")):
        if pairs := stored.get(key):
            are_names = stored["names_rows"] and not stored["is_key"]
            shown = [pair if are_names else [n + 1 for n in pair] for pair in pairs[:_MAX_PAIRS]]
            text = f"These are {len(shown)} of the pairs. " * (len(shown) < len(pairs))
            text += _FROM_ONE * (not are_names)
            sections.append(Section(title, text.strip(), Table(("Row", "Other row"), shown)))
    return Outline("Exact search", _facts(stored), sections, summary=summary)


def _facts(stored: Stored) -> list[Fact]:
    status = "proved" if stored["proved"] else "unproved"
    bound = Fact("Lower bound", f"{stored['lower_bound']:,.15g}", status if stored["found"] else "")
    kind = "with a duplicate" if stored.get("is_key") else "contradictory"
    rows = Fact("Rows", f"{stored['rows']:,}", f"{stored['contradictory_rows']:,} {kind}")
    if not stored["found"]:
        return [bound, rows]
    facts = [Fact("Columns", f"{len(stored['columns']):,}", f"of {stored['offered']:,}")]
    if stored["cost"] is not None:
        facts.append(Fact("Cost", f"{stored['cost']:,.15g}"))
    facts += [bound, rows]
    if stored["errors_allowed"] is not None:
        facts.append(
            Fact("Errors", f"{stored['errors']:,}", f"{stored['errors_allowed']:,} allowed")
        )
    if stored.get("names_rows"):
        return facts
    return [*facts, Fact("Memorised rows", f"{stored['memorised_rows']:,}", "alone in their group")]


def _bounds(stored: Stored) -> str:
    smaller = "smaller" if stored["cost"] is None else "cheaper"
    job = "is a key of" if stored.get("is_key") else "determines the target in"
    scope = ", as their measurements were cut" if stored["binned"] else ""
    claim = f"No set {smaller} than the lower bound {job} these rows with these options{scope}."
    if stored["proved"]:
        return f"{claim} The answer meets the bound, which is the proof."
    return f"{claim} More time may close the gap." if stored["stopped_by"] else claim


def _sets(stored: Stored) -> Section:
    others = stored["alternatives"]
    rows = [("answer", listed(stored["columns"], 200))]
    rows += [("alternative", listed(columns, 200)) for columns in others]
    rows += [
        (f"for {each['column']}", listed(each["others"], 20))
        for each in stored.get("equivalents", ())
    ]
    text = "No alternative is listed."
    if others:
        text = f"{counted(len(others), 'other set')} that would do as well; there may be more."
    wide = sum(len(names) for _, names in rows) > _BESIDE_A_PLOT
    return Section("The sets", text, Table(("Set", "Columns"), rows, marked=[0]), wide=wide)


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
    lack = "are not separated" if is_alone else "differ in too few known values"
    text = f"Without a column, its two rows {lack}. {_FROM_ONE}"
    rows = [
        (
            in_words(witness["column"]),
            _pair([row + 1 for row in witness["rows"]]),
            _pair(witness["values"]),
            _pair(witness["labels"]),
        )
        for witness in stored["witnesses"]
    ]
    pair = "Only it separates rows" if is_alone else "Needed for rows"
    header = ("Column", pair, "Their values", "Their targets")[: 3 if stored.get("is_key") else 4]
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
        ("lower bound", stored["lower_bound"], CONTRAST),
    ]
    names, lengths, colours = zip(*(bar for bar in bars if bar[1] is not None), strict=True)
    ax.bar_label(ax.barh(range(len(names)), lengths, 0.55, color=colours), padding=3)
    ax.margins(x=0.12)
    ax.locator_params(axis="x", nbins=5, integer=not is_priced)
    name_rows(ax, names, least=3)
    return label_axes(ax, "Cost" if is_priced else "Number of columns")
