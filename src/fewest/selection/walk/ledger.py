"""The record of a search: every score so far, and the best set of each size."""

from collections.abc import Iterable

from fewest.selection.effort import Effort
from fewest.selection.judges.verdict import Judge, Verdict
from fewest.selection.path import Step, choose
from fewest.selection.rules import Rules
from fewest.selection.sample.trial import Columns
from fewest.selection.scan.cells import Interaction
from fewest.selection.walk.tolerance import FIRST_PRICE, Prices, automatic_tolerance


class Ledger:
    """Asks the judge, and remembers."""

    def __init__(self, judge: Judge, rules: Rules, effort: Effort) -> None:
        self.judge, self.rules, self.effort = judge, rules, effort
        self.interactions: list[Interaction] = []
        self.hidden: set[int] = set()  # columns that showed signal only in an interaction
        self.scores: dict[Columns, float] = {}
        self.by_size: dict[int, Verdict] = {}
        self.costs: dict[Columns, float] = {}  # of dropping each block, when last measured
        self._raced: set[Columns] = set()
        self.nothing = judge((), ())
        self.record(judge(rules.completed(()), ()) if rules.keep else self.nothing)

    def for_judge(self, judge: Judge) -> "Ledger":
        """A ledger with no scores, for the same columns under another judge or on other rows."""
        other = Ledger(judge, self.rules, self.effort)
        other.interactions, other.hidden = self.interactions, self.hidden
        return other

    def try_out(self, columns: Iterable[int], models: tuple[str, ...] = ()) -> Verdict:
        """Judge a set without entering it. The first set is judged even after the time limit."""
        if len(self.by_size) > 1:
            self.effort.deadline.check()
        completed = self.rules.completed(columns)
        self.effort.progress(f"judging a set of {len(completed):,}")
        return self.judge(completed, self.interactions, models)

    def enter(self, columns: Iterable[int], models: tuple[str, ...] = ()) -> Verdict:
        verdict = self.record(self.try_out(columns, models))
        if not models:
            self._raced.add(verdict.columns)
        return verdict

    def drop(self, verdict: Verdict, block: Columns) -> Verdict:
        smaller = self.enter(verdict.without(block), verdict.models)
        self.costs[block] = verdict.score - smaller.score
        return smaller

    def race(self, verdict: Verdict) -> Verdict:
        """Let every model try a set that only one has seen."""
        is_done = not verdict.models or verdict.columns in self._raced
        return verdict if is_done else self.enter(verdict.columns)

    def record(self, verdict: Verdict) -> Verdict:
        size = self.rules.size(verdict.columns)
        self.scores[verdict.columns] = verdict.score
        if size not in self.by_size or verdict.score > self.by_size[size].score:
            self.by_size[size] = verdict
        return verdict

    @property
    def path(self) -> list[Verdict]:
        """The best set of each size, smallest first."""
        return [self.by_size[size] for size in sorted(self.by_size)]

    @property
    def best(self) -> Verdict:
        return max(self.path, key=lambda verdict: verdict.score)

    @property
    def negligible(self) -> float:
        """A gain too small to pay for a column."""
        return FIRST_PRICE * self._stake

    @property
    def automatic_tolerance(self) -> float:
        return automatic_tolerance(self.by_size, Prices(self._stake, self.hidden))

    @property
    def steps(self) -> tuple[Step[int], ...]:
        return tuple(Step(n, v.columns, v.score, v.error) for n, v in sorted(self.by_size.items()))

    @property
    def chosen(self) -> Verdict:
        given = self.rules.tolerance
        tolerance = self.automatic_tolerance if given is None else given
        return self.by_size[choose(self.steps, tolerance, self.rules.max_size).size]

    @property
    def _stake(self) -> float:
        return max(0.0, self.judge.stake(self.best.score - self.nothing.score))
