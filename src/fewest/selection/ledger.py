"""The record of a search: every score so far, and the best set of each size."""

from collections.abc import Iterable

from fewest.core.deadline import Deadline
from fewest.core.progress import Progress
from fewest.selection.cells import Interaction
from fewest.selection.path import Step, choose, negligible, steps_of
from fewest.selection.rules import Rules
from fewest.selection.trial import Columns
from fewest.selection.verdict import Judge, Verdict


class OutOfTimeError(Exception):
    """Ends a search, whose ledger then holds the best answer so far."""


class Ledger:
    """Asks the judge, and remembers."""

    def __init__(self, judge: Judge, rules: Rules, deadline: Deadline, progress: Progress) -> None:
        self.judge, self.rules, self.deadline, self.progress = judge, rules, deadline, progress
        self.interactions: list[Interaction] = []
        self.scores: dict[Columns, float] = {}
        self.by_size: dict[int, Verdict] = {}
        self._raced: set[Columns] = set()
        self.nothing = judge((), ())
        self.record(judge(rules.completed(()), ()) if rules.keep else self.nothing)

    def try_out(self, columns: Iterable[int], models: tuple[str, ...] = ()) -> Verdict:
        """Judge a set without entering it. The first set is judged even after the time limit."""
        if len(self.by_size) > 1:
            self.check_time()
        completed = self.rules.completed(columns)
        self.progress(f"judging {len(completed):,} columns")
        return self.judge(completed, self.interactions, models)

    def enter(self, columns: Iterable[int], models: tuple[str, ...] = ()) -> Verdict:
        verdict = self.record(self.try_out(columns, models))
        if not models:
            self._raced.add(verdict.columns)
        return verdict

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

    def check_time(self) -> None:
        if self.deadline.expired:
            raise OutOfTimeError

    @property
    def path(self) -> list[Verdict]:
        """The best set of each size, smallest first."""
        return [self.by_size[size] for size in sorted(self.by_size)]

    @property
    def best(self) -> Verdict:
        return max(self.path, key=lambda verdict: verdict.score)

    @property
    def negligible(self) -> float:
        return negligible(self.best, self.nothing)

    @property
    def steps(self) -> tuple[Step[int], ...]:
        return steps_of(self.by_size, self.nothing)

    @property
    def chosen(self) -> Verdict:
        return self.by_size[choose(self.steps, self.rules.tolerance, self.rules.max_size).size]
