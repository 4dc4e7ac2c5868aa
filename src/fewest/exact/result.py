"""The result of the exact search."""

from collections.abc import Hashable
from dataclasses import dataclass, field, fields
from os import PathLike
from pathlib import Path
from typing import Any

from fewest.core.errors import InputError, option
from fewest.core.wording import counted
from fewest.exact.proof import Proof
from fewest.exact.report import outline
from fewest.report.outline import Outline
from fewest.report.result import Result


@dataclass(frozen=True)
class Witness:
    """Two rows with different labels that the set would not separate without `column`.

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
        The rows that equal another in every usable column but have another label; in a search for
        keys, the rows that have a duplicate.
    memorised_rows : int
        The rows that are alone in their group.
    set_aside, binned : tuple
        The identifiers and the measurements, which count only at their `cuts`.
    alternatives : tuple of tuple
        Some other sets that are as small.
    equivalents : dict
        On a short, wide table: for a chosen column, those that split the rows alike at its cost.
    smaller_sets : dict
        The smaller or cheaper set that `missing_as="value"` or `"unknown"` allows, if one does.
    inseparable : tuple of tuple
        Up to 1,000 pairs of rows with different targets that no column separates: their targets
        where those name the rows, and otherwise their positions from 0.
    too_close : tuple of tuple
        Likewise, the pairs that cannot reach a `min_separation` above 1.
    has_all_pairs : bool
        False if those two may lack pairs: past 1,000, past the time limit, or on Dask.
    cuts : dict
        For each chosen column that was cut, its cuts. A value equal to a cut lies below it.
    rule : str or None
        A small answer with cuts, in words.
    missing_as : {"auto", "unknown", "value"} or None
        How missing values were read; None if there are none, or "value" was asked for.
    is_key, names_rows, target_binned : bool
        Whether there is no target, it names the rows, or it was cut into quantile bins.
    memorises : bool
        Whether most rows, or most outside the commonest class, are alone in their group.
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
    equivalents: dict[Hashable, tuple[Hashable, ...]] = field(default_factory=dict, repr=False)
    smaller_sets: dict[str, tuple[Hashable, ...]] = field(default_factory=dict, repr=False)
    inseparable: tuple[tuple[Any, Any], ...] = field(default=(), repr=False)
    too_close: tuple[tuple[Any, Any], ...] = field(default=(), repr=False)
    has_all_pairs: bool = field(default=True, repr=False)
    cuts: dict[Hashable, tuple[Any, ...]] = field(default_factory=dict, repr=False)
    rule: str | None = field(default=None, repr=False)
    missing_as: str | None = None
    min_separation: int = 1
    is_key: bool = False
    names_rows: bool = False
    target_binned: bool = False
    memorises: bool = False
    notes: tuple[str, ...] = field(default=(), repr=False)
    proof: Proof | None = field(default=None, repr=False, compare=False)

    @property
    def headline(self) -> str:
        sentences = [self._claim()]
        if self.missing_as == "value":
            sentences.append(
                "Missing counts as a value here, so the set may fail once it is known."
            )
        if self.memorises:
            sentences.append(
                "But the set mostly memorises the rows, and may fail on new ones; to predict "
                "those, use FewestSelector or `fewest select`."
            )
        for reading, columns in self.smaller_sets.items():
            meaning = "a value" if reading == "value" else reading
            others = counted(len(columns), "column") if self.cost is None else "a cheaper set"
            sentences.append(f"If missing is {meaning}, {others} would do.")
        return " ".join(sentences)

    def write_proof(self, path: str | PathLike[str]) -> None:
        """Write the pairs of rows behind `lower_bound` as an integer program, in the LP format.

        Any solver can confirm that its optimum is at least the bound. The search is run again.

        Examples
        --------
        >>> import fewest, tempfile, pathlib
        >>> path = pathlib.Path(tempfile.mkdtemp(), "proof.lp")
        >>> fewest.smallest_set([[0, 0], [0, 1]], ["a", "b"]).write_proof(path)
        >>> " rows_0_1: x1 >= 1" in path.read_text()
        True
        """
        if self.proof is None:
            raise InputError(
                f"There is no proof to write with {option('max_errors')}, or if the search ended "
                "before the table was read; allow no errors, and time enough."
            )
        self.proof.write(Path(path))

    def _claim(self) -> str:
        cause = "Ctrl-C" if self.stopped_by == "interrupt" else "the time limit"
        target = "the target's bins" if self.target_binned else "the target"
        verbs = (f"determine {target}", f"determines {target}")
        if self.is_key:
            verbs = ("form a key", "forms a key")
        elif self.names_rows and self.min_separation > 1:
            verbs = ("identify the rows", "identifies the rows")
        scope = " among sets that use no continuous values" if self.binned else ""
        if self.cuts:
            scope = " for these thresholds"
        if self.columns is None:
            sets = f"set of at most {counted(self.max_size or 0, 'column')}"
            if self.stopped_by:
                return f"No {sets} was found before {cause} ended the search."
            return f"None: no {sets} {verbs[1]}{' at the thresholds tried' if self.binned else ''}."
        but = self._exceptions()
        if not self.columns:
            if not but:
                reason = "there is one row" if self.is_key else "the target has one value"
                return f"No column is needed: {reason}."
            if self.errors_allowed is None:
                return "No column helps: no usable column tells any two of the rows apart."
            return f"No column is needed: one fixed label is right{but}."
        claim = f"{len(self.columns):,} of {self.offered:,} columns {verbs[len(self.columns) == 1]}"
        if self.min_separation > 1:
            claim += f" even if any {self.min_separation - 1} should fail, where the table allows"
        claim += ("" if self.cost is None else f" at a cost of {self.cost:,.15g}") + but
        if self.proved:
            return f"{claim}, proved {'smallest' if self.cost is None else 'cheapest'}{scope}."
        bound = "columns are needed" if self.cost is None else "must be spent"
        least = f"at least {self.lower_bound:,.15g} {bound}{scope}"
        return f"{claim}; unproved, as {cause} came first: {least}."

    def _exceptions(self) -> str:
        if self.errors_allowed is not None:
            return f" in all but {self.errors:,} of {self.rows:,} rows" if self.errors else ""
        if self.missing_as == "unknown" and self.inseparable:
            pairs = counted(len(self.inseparable), "inseparable pair")
            return f", apart from {'' if self.has_all_pairs else 'at least '}{pairs}"
        if not (self.has_all_pairs or self.contradictory_rows):
            return ", apart from any rows that no column tells apart"
        kind = "rows that have a duplicate" if self.is_key else "contradictory rows"
        return f", apart from {self.contradictory_rows:,} {kind}" if self.contradictory_rows else ""

    def outline(self) -> Outline:
        return outline(self.to_dict())

    def evidence(self) -> dict[str, Any]:
        shared = ("rows", "columns", "notes", "proof")
        plain = {f.name: getattr(self, f.name) for f in fields(self) if f.name not in shared}
        for name, key in (
            ("errors_without", "errors"),
            ("equivalents", "others"),
            ("cuts", "cuts"),
        ):
            plain[name] = [{"column": column, key: value} for column, value in plain[name].items()]
        return {"found": self.columns is not None, **plain}

    def __str__(self) -> str:
        columns = [f"Columns: {', '.join(map(str, self.columns))}"] if self.columns else []
        return "\n".join((self.headline, *columns, *filter(None, [self.rule]), *self.notes))
