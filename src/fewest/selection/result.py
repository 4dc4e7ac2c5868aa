"""The result of `FewestSelector` and `fewest select`."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, ClassVar, Literal

from fewest.core.errors import InputError
from fewest.report.outline import Outline
from fewest.report.result import Result
from fewest.selection.headline import headline_of, notes_of
from fewest.selection.path import Step, choose, sufficient
from fewest.selection.report import outline

FateName = Literal[
    "kept", "stand-in", "redundant", "no signal", "identifier", "constant", "excluded"
]


@dataclass(frozen=True)
class Fate:
    """What became of one column.

    Attributes
    ----------
    fate : str
        A "stand-in" nearly determines the kept column `stands_in_for`. A "redundant" column is
        related to the target, but adds too little to the kept ones.
    adds : float or None
        For a kept column, the score that the set loses without it (or without its group).
    """

    column: Hashable
    fate: FateName
    adds: float | None = None
    stands_in_for: Hashable | None = None


@dataclass(frozen=True)
class Suspect:
    """A column that alone predicts so well that it may be a leak of the target."""

    column: Hashable
    score: float


@dataclass(frozen=True)
class Sweep:
    """Sets of `order` columns were searched among `n_columns`; `in_full` if that is all of them."""

    order: int
    n_columns: int
    in_full: bool


@dataclass(frozen=True)
class HeldOut:
    """The selection repeated without `rows` rows, and then scored on them.

    Attributes
    ----------
    columns : tuple
        What the repeat chose, which can differ from the answer that saw every row.
    accuracy, all_columns_accuracy : float or None
        For classes under the built-in judge.
    """

    rows: int
    columns: tuple[Hashable, ...]
    score: float
    all_columns_score: float
    accuracy: float | None = None
    all_columns_accuracy: float | None = None


@dataclass(frozen=True, repr=False)
class SelectionResult(Result):
    """The fewest columns whose score is within tolerance of the best.

    Attributes
    ----------
    targets, tasks : tuple
        Each target's name, and "classification" or "regression".
    metric : str
        The name of the score. Higher is better.
    path : tuple of Step
        The best set found of each size, smallest first.
    given_tolerance : float or None
        None where `automatic_tolerance` applies.
    fates : tuple of Fate
        One for each column, in the table's order.
    suspicious : tuple of Suspect
    interactions : tuple of tuple
        Chosen columns that were found to matter together.
    searched : tuple of Sweep
    stages : dict
        The rows seen by "search" and, in a large table, by "confirm".
    finished : bool
        False if the time limit ended the search.
    held_out : HeldOut or None
    remarks : tuple of str
        Those `notes` that do not depend on the tolerance.
    """

    job: ClassVar[str] = "select"

    rows: int
    targets: tuple[Hashable, ...]
    tasks: tuple[str, ...]
    metric: str
    path: tuple[Step[Hashable], ...]
    given_tolerance: float | None
    automatic_tolerance: float
    max_size: int | None
    fates: tuple[Fate, ...]
    suspicious: tuple[Suspect, ...]
    interactions: tuple[tuple[Hashable, ...], ...]
    searched: tuple[Sweep, ...]
    stages: dict[str, int]
    finished: bool
    held_out: HeldOut | None
    remarks: tuple[str, ...]

    @property
    def chosen(self) -> Step[Hashable]:
        return choose(self.path, self.tolerance, self.max_size)

    @property
    def columns(self) -> tuple[Hashable, ...]:  # type: ignore[override]
        return self.chosen.columns

    @property
    def score(self) -> float:
        """The selection score of `columns`."""
        return self.chosen.score

    @property
    def best_score(self) -> float:
        return max(step.score for step in self.path)

    @property
    def tolerance(self) -> float:
        """The tolerance that applied to `columns`, in units of the score."""
        return self.automatic_tolerance if self.given_tolerance is None else self.given_tolerance

    @property
    def within_tolerance(self) -> bool:
        """False if `max_size` allows no set that is."""
        return self.chosen is sufficient(self.path, self.tolerance)

    @property
    def stand_ins(self) -> dict[Hashable, Hashable]:
        """The kept column for which each stand-in could serve."""
        return {each.column: each.stands_in_for for each in self.fates if each.fate == "stand-in"}

    @property
    def orders_in_full(self) -> tuple[int, ...]:
        """The sizes of which every set of columns was searched for an interaction."""
        return tuple(sweep.order for sweep in self.searched if sweep.in_full)

    @property
    def notes(self) -> tuple[str, ...]:  # type: ignore[override]
        return notes_of(self)

    @property
    def headline(self) -> str:
        return headline_of(self)

    def at_tolerance(self, tolerance: float | str) -> "SelectionResult":
        """The result under another tolerance, read from the path with no refit.

        If the set changes, what was measured of the old one (`adds`, `held_out`) is dropped.
        """
        other = replace(self, given_tolerance=as_tolerance(tolerance))
        if other.columns == self.columns:
            return other
        kept = set(other.columns)
        return replace(
            other,
            fates=tuple(_fate_among(fate, kept) for fate in self.fates),
            interactions=tuple(each for each in self.interactions if kept.issuperset(each)),
            held_out=None,
        )

    def outline(self) -> Outline:
        return outline(self.to_dict())

    def evidence(self) -> dict[str, Any]:
        return {
            "targets": self.targets,
            "tasks": self.tasks,
            "metric": self.metric,
            "score": self.score,
            "best_score": self.best_score,
            "tolerance": self.tolerance,
            "within_tolerance": self.within_tolerance,
            "finished": self.finished,
            "path": self.path,
            "fates": self.fates,
            "suspicious": self.suspicious,
            "interactions": [list(columns) for columns in self.interactions],
            "searched": self.searched,
            "stages": dict(self.stages),
            "held_out": self.held_out,
        }

    def __repr__(self) -> str:
        return f"SelectionResult(columns={self.columns!r}, score={self.score:.3f})"


def as_tolerance(tolerance: Any) -> float | None:
    """A number, or None for "auto"."""
    if isinstance(tolerance, Real) and float(tolerance) >= 0:
        return float(tolerance)
    if tolerance != "auto":
        raise InputError(f"tolerance is {tolerance!r}; give 'auto' or a number from 0 up.")
    return None


def _fate_among(fate: Fate, kept: set[Hashable]) -> Fate:
    if fate.column in kept:
        return Fate(fate.column, "kept")
    has_lost_its_place = fate.fate == "stand-in" and fate.stands_in_for not in kept
    return Fate(fate.column, "redundant") if fate.fate == "kept" or has_lost_its_place else fate
