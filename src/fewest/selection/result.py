"""The result of `FewestSelector` and `fewest select`."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import fmean
from typing import Any, ClassVar, Literal

from fewest.core.errors import InputError, option
from fewest.report.outline import Outline
from fewest.report.result import Result
from fewest.selection.headline import headline_of, notes_of
from fewest.selection.options import as_tolerance, check_size
from fewest.selection.path import Step, sufficient
from fewest.selection.report import figures_in_words, outline

FateName = Literal[
    "kept", "stand-in", "redundant", "no signal", "drifting", "identifier", "constant", "excluded"
]
_STABILITY = {"stable": 0.8, "partly stable": 0.5, "unstable": -math.inf}


@dataclass(frozen=True)
class Fate:
    """What became of one column.

    Attributes
    ----------
    fate : str
        A "stand-in" was tried in the place of the kept column `stands_in_for`, and the set stayed
        within tolerance. A "redundant" column is related to the target, but adds too little.
    adds : float or None
        For the leading kept columns, the score that the set loses without it (or its group).
    score : float or None
        For a stand-in, the set's score with it.
    rank : int
        1 is best. The columns of a group share a rank, and so do all that took no part.
    frequency : float
        The share of the folds whose own choice of as many columns held it.
    q_value : float or None
        The false discovery rate at which it shows a link to the target by itself.
    cost : float or None
        That of the column or its group, if costs were given and it took part.
    """

    column: Hashable
    fate: FateName
    adds: float | None
    stands_in_for: Hashable | None
    score: float | None
    rank: int
    frequency: float
    q_value: float | None
    cost: float | None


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
    """How choosing as many columns as `columns` did on the `rows` that the folds held out.

    Attributes
    ----------
    loss : float
        `all_columns_score` less `score`. It is negative if fewer columns did better.
    loss_interval : pair of floats, or None
        A 90% interval, unless a single split of the user's own estimator is all there is.
    accuracy, auc, rmse : float or None
        As far as they apply to the built-in models, each beside that of all the columns.
    """

    rows: int
    columns: tuple[Hashable, ...]
    score: float
    all_columns_score: float
    loss: float
    loss_interval: tuple[float, float] | None
    accuracy: float | None = None
    all_columns_accuracy: float | None = None
    auc: float | None = None
    all_columns_auc: float | None = None
    rmse: float | None = None
    all_columns_rmse: float | None = None


@dataclass(frozen=True)
class Column:
    """What is known of an input whatever the size: its fate unless chosen, and its evidence."""

    label: Hashable
    fate: FateName
    q_value: float | None
    fold_ranks: tuple[int, ...]
    copy_of: Hashable | None


@dataclass(frozen=True)
class Variants:
    """What was measured of the set of one size: by column, and for stand-ins with the score."""

    size: int = 0
    adds: dict[Hashable, float] = field(default_factory=dict)
    stand_ins: dict[Hashable, tuple[Hashable, float]] = field(default_factory=dict)


@dataclass(frozen=True, repr=False)
class SelectionResult(Result):
    """The fewest columns whose held-out score is within tolerance of the best.

    Attributes
    ----------
    targets, tasks : tuple
        Each target's name, and "classification", "regression" or "survival".
    metric : str
        The name of the score. Higher is better.
    path : tuple of Step
        The held-out score by size, smallest first.
    empty_score : float
        The score of no columns.
    has_signal : bool
        Whether anything passed a test for signal.
    keep, refused : tuple
        The columns that had to be chosen, and those that the given estimator cannot take.
    ranked, costs : tuple
        The columns of each rank from the best, and what they cost.
    suspicious : tuple of Suspect
    searched : tuple of Sweep
    stages : dict
        The rows that the "search" saw and, on Dask, those of the "sample" drawn for it.
    finished : bool
        False if the time limit ended the search.
    """

    job: ClassVar[str] = "select"

    rows: int
    targets: tuple[Hashable, ...]
    tasks: tuple[str, ...]
    metric: str
    path: tuple[Step, ...]
    empty_score: float
    has_signal: bool
    given_size: int | None
    given_tolerance: float | None
    automatic_tolerance: float
    max_size: int | None
    has_costs: bool
    keep: tuple[Hashable, ...]
    refused: tuple[Hashable, ...]
    ranked: tuple[tuple[Hashable, ...], ...]
    costs: tuple[float, ...]
    inputs: tuple[Column, ...]
    variants: Variants
    suspicious: tuple[Suspect, ...]
    found_together: tuple[tuple[Hashable, ...], ...]
    searched: tuple[Sweep, ...]
    stages: dict[str, int]
    rows_held_out: int
    finished: bool
    predictive_identifiers: tuple[Hashable, ...]
    remarks: tuple[str, ...]

    def __post_init__(self) -> None:
        if (self.given_size or 0) > len(self.ranked):
            raise InputError(
                f"{option('size')} is {self.given_size}, but only {len(self.ranked)} distinct "
                "columns can be chosen; ask for fewer."
            )

    @cached_property
    def chosen(self) -> Step:
        if self.given_size is not None:
            return self.step(self.given_size)
        if not self.has_signal:
            return self.path[0]
        step = sufficient(self.path, self.tolerance)
        if self.max_size is None or step.size <= self.max_size:
            return step
        return max((s for s in self.path if s.size <= self.max_size), key=lambda s: s.score)

    def step(self, size: int) -> Step:
        """The best `size` columns. Between two steps of the path, the figures are interpolated."""
        below = max((s for s in self.path if s.size <= size), key=lambda s: s.size, default=None)
        above = next((s for s in self.path if s.size >= size), self.path[-1])
        if above.size == size:
            return above
        below, names = below or above, {name for block in self.ranked[:size] for name in block}
        share = math.log1p(size - below.size) / math.log1p(above.size - below.size or math.inf)
        return Step(
            size,
            tuple(each.label for each in self.inputs if each.label in names),
            below.score + share * (above.score - below.score),
            max(below.error, above.error),
            None,
            sum(self.costs[:size]),
        )

    @property
    def size(self) -> int:
        """A feature group counts as one."""
        return self.chosen.size

    @property
    def columns(self) -> tuple[Hashable, ...]:  # type: ignore[override]
        return self.chosen.columns

    @property
    def score(self) -> float:
        """The held-out score of choosing this many columns."""
        return self.chosen.score

    @property
    def cost(self) -> float:
        return self.chosen.cost

    @property
    def best_score(self) -> float:
        return max(step.score for step in self.path)

    @property
    def tolerance(self) -> float:
        """The tolerance that applies, in units of the score."""
        return self.automatic_tolerance if self.given_tolerance is None else self.given_tolerance

    @property
    def within_tolerance(self) -> bool:
        """False if `size` or `max_size` allows no set that is."""
        return not self.has_signal or self.best_score - self.score <= self.tolerance

    @property
    def held_out(self) -> HeldOut:
        chosen, whole = self.chosen, self.path[-1]
        figures = {f"all_columns_{name}": whole.figures[name] for name in chosen.figures}
        return HeldOut(
            self.rows_held_out,
            chosen.columns,
            chosen.score,
            whole.score,
            whole.score - chosen.score,
            chosen.loss_interval,
            **chosen.figures | figures,
        )

    @cached_property
    def fates(self) -> tuple[Fate, ...]:
        """One for each column, in the table's order."""
        ranks = {name: at for at, block in enumerate(self.ranked, 1) for name in block}
        kept, last = set(self.columns), len(self.ranked) + 1
        variants = self.variants if self.variants.size == self.size else Variants()
        fates = []
        for each in self.inputs:
            label, original = each.label, each.label if each.copy_of is None else each.copy_of
            serves, score = variants.stand_ins.get(original, (None, None))
            if label != original and original in kept and each.fate != "identifier":
                serves, score = original, self.score
            fate = "kept" if label in kept else each.fate if score is None else "stand-in"
            share = sum(rank <= self.size for rank in each.fold_ranks) / (len(each.fold_ranks) or 1)
            adds, rank = variants.adds.get(label), ranks.get(label, last)
            cost = self.costs[rank - 1] if self.has_costs and rank < last else None
            fates.append(Fate(label, fate, adds, serves, score, rank, share, each.q_value, cost))
        return tuple(fates)

    @property
    def frequencies(self) -> dict[Hashable, float]:
        """For each column, the share of the folds whose own choice of as many columns held it."""
        return {each.column: each.frequency for each in self.fates}

    @property
    def stability(self) -> str | None:
        """One of "stable", "partly stable" and "unstable"; None if the folds had no choice.

        It goes by how far the chosen columns' mean frequency is above that of a random choice.
        """
        least = self.path[0].size if self.keep else 0
        free = [each for each in self.fates if least < each.rank <= self.size]
        n_folds = max(len(each.fold_ranks) for each in self.inputs)
        if not free or self.size == len(self.ranked) or n_folds < 2:
            return None
        by_chance = (self.size - least) / (len(self.ranked) - least)
        lead = (fmean(each.frequency for each in free) - by_chance) / (1 - by_chance)
        return next(word for word, floor in _STABILITY.items() if lead >= floor)

    @property
    def stand_ins(self) -> dict[Hashable, Hashable]:
        """The kept column for which each stand-in can serve."""
        return {each.column: each.stands_in_for for each in self.fates if each.fate == "stand-in"}

    @property
    def interactions(self) -> tuple[tuple[Hashable, ...], ...]:
        """Chosen columns that were found to matter together."""
        return tuple(filter(set(self.columns).issuperset, self.found_together))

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
        """The result under another tolerance, read from the path with no refit."""
        return replace(self, given_tolerance=as_tolerance(tolerance), given_size=None)

    def at_size(self, size: int) -> "SelectionResult":
        """The result with exactly `size` columns, read from the ranking with no refit."""
        check_size("size", size, self.path[0].size if self.costs else 0)
        return replace(self, given_size=size, max_size=None)

    def outline(self) -> Outline:
        return outline(self.to_dict())

    def evidence(self) -> dict[str, Any]:
        names = (
            "targets", "tasks", "metric", "score", "best_score", "tolerance", "within_tolerance",
            "finished", "size", "path", "fates", "stability", "suspicious", "interactions",
            "searched", "stages", "held_out", "keep",
        )  # fmt: skip
        cost = self.cost if self.has_costs else None
        return {name: getattr(self, name) for name in names} | {"cost": cost}

    def __str__(self) -> str:
        return "\n".join((self.headline, *figures_in_words(self.to_dict()), *self.notes))

    def __repr__(self) -> str:
        return f"SelectionResult(columns={self.columns!r}, score={self.score:.3f})"
