"""The result of the exact search."""

from collections.abc import Hashable
from dataclasses import dataclass, field, fields
from typing import Any

from fewest.exact.report import outline
from fewest.report.outline import Outline
from fewest.report.result import Result


@dataclass(frozen=True)
class Witness:
    """Two rows with different labels that, of the chosen columns, only `column` separates.

    `rows` are positions in the table as given, from 0. For a feature group, `column` is a tuple of
    its columns and each of `values` a tuple too.
    """

    column: Hashable
    rows: tuple[int, int]
    values: tuple[Any, Any]
    labels: tuple[Any, Any]


@dataclass(frozen=True)
class ExactResult(Result):
    """A set of columns that determines the target, and how far it is proved smallest.

    Attributes
    ----------
    columns : tuple or None
        In the table's order, with the kept ones. None if no set within `max_size` was found.
    size : int or None
        Their number, a feature group counting as one.
    cost : float or None
        Their cost, if `costs` were given.
    lower_bound : int or float
        No set that determines the target is smaller, or with `costs` cheaper.
    proved : bool
        Whether `lower_bound` equals the size, or the cost.
    stopped_by : {"time_limit", "interrupt"} or None
        What ended the search early.
    offered : int
        The columns that the search could choose from.
    witnesses : tuple of Witness
        Why each column is needed. Kept columns need no reason.
    errors_without : dict
        In place of witnesses where errors are allowed: the errors without each column.
    errors, errors_allowed : int
        The rows that differ from their group's majority label, and the most that may (None for
        an exact determination). Both include the errors that all columns make.
    contradictory_rows : int
        The rows that equal another in every usable column but have another label.
    memorised_rows : int
        The rows that are alone in their group. If most are, the set may not hold for new rows.
    set_aside, binned : tuple
        The identifiers and the continuous columns.
    alternatives : tuple of tuple
        Some other sets that are as small, if they were asked for.
    """

    job = "exact"

    rows: int
    columns: tuple[Hashable, ...] | None  # type: ignore[assignment]
    size: int | None
    cost: float | None
    lower_bound: float
    proved: bool
    stopped_by: str | None
    offered: int
    max_size: int | None
    witnesses: tuple[Witness, ...] = field(default=(), repr=False)
    errors_without: dict[Hashable, int] = field(default_factory=dict, repr=False)
    errors: int = 0
    errors_allowed: int | None = None
    contradictory_rows: int = 0
    memorised_rows: int = 0
    set_aside: tuple[Hashable, ...] = ()
    binned: tuple[Hashable, ...] = field(default=(), repr=False)
    alternatives: tuple[tuple[Hashable, ...], ...] = field(default=(), repr=False)
    notes: tuple[str, ...] = field(default=(), repr=False)

    @property
    def headline(self) -> str:
        cause = "Ctrl-C" if self.stopped_by == "interrupt" else "the time limit"
        if self.columns is None:
            sets = f"set of at most {self.max_size} column{'' if self.max_size == 1 else 's'}"
            if self.stopped_by:
                return f"No {sets} was found before {cause} ended the search."
            return f"None: no {sets} determines the target."
        but = f" in all but {self.errors:,} of {self.rows:,} rows" if self.errors else ""
        if self.errors and self.errors_allowed is None:
            but = f", apart from {self.contradictory_rows:,} contradictory rows"
        if not self.columns:
            if not self.errors:
                return "No column is needed: the target has one value."
            if self.errors_allowed is None:
                return "No column helps: no usable column tells any two of the rows apart."
            return f"No column is needed: one fixed label is right{but}."
        verb = "determines" if len(self.columns) == 1 else "determine"
        cost = "" if self.cost is None else f" at a cost of {self.cost:g}"
        claim = f"{len(self.columns):,} of {self.offered:,} columns {verb} the target{cost}{but}"
        if self.proved:
            return f"{claim}, proved {'smallest' if self.cost is None else 'cheapest'}."
        bound = "columns are needed" if self.cost is None else "must be spent"
        return f"{claim}; unproved, as {cause} came first: at least {self.lower_bound:g} {bound}."

    def outline(self) -> Outline:
        return outline(self.to_dict())

    def evidence(self) -> dict[str, Any]:
        shared = ("rows", "columns", "notes")
        plain = {f.name: getattr(self, f.name) for f in fields(self) if f.name not in shared}
        plain["errors_without"] = [
            {"column": c, "errors": n} for c, n in self.errors_without.items()
        ]
        return {"found": self.columns is not None, **plain}

    def __str__(self) -> str:
        columns = [f"Columns: {', '.join(map(str, self.columns))}"] if self.columns else []
        return "\n".join((self.headline, *columns, *self.notes))
