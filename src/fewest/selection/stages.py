"""Search a small table whole; search a sample of a large one, and confirm on other rows."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from fewest.data.sampling import Sample
from fewest.data.splits import Rows
from fewest.selection.columns import MAX_CELLS, Lineup, line_up
from fewest.selection.effort import Effort
from fewest.selection.judges.panel import Panel
from fewest.selection.judges.verdict import Judge
from fewest.selection.own_model import OwnModel
from fewest.selection.rows import Data
from fewest.selection.rules import Rules
from fewest.selection.sample.sampling import can_confirm
from fewest.selection.sample.trial import Trial
from fewest.selection.search import Search, confirm, search

SAMPLE_ROWS = 10_000
# A sample is large enough once the best score is this many of its standard errors.
_PRECISION = 25
_LEAST_WIDTH = 100  # a narrow table is charged for this many columns, since judging costs too


@dataclass(frozen=True)
class Selection:
    """A search, with the sample that it ran on and the rows that each stage saw."""

    search: Search
    lineup: Lineup
    trial: Trial
    sample: Sample
    stages: dict[str, int]

    @property
    def unfinished(self) -> "Selection":
        return replace(self, search=replace(self.search, finished=False))


@dataclass(frozen=True)
class Selector:
    """The user's wishes, to be applied to any rows."""

    rules: Rules
    own_model: OwnModel | None
    effort: Effort

    def select(self, data: Data, among: Rows) -> Selection:
        """Use only the rows `among`. The fainter the signal, the larger the sample grows.

        A later stage that is ended early leaves the answer of the stage before.
        """
        size, most = SAMPLE_ROWS, MAX_CELLS // max(_LEAST_WIDTH, len(data.offered))
        selection = self._search(data, among, size)
        while selection.search.finished:
            needed = size * _shortage(selection.search)
            if needed <= size or len(selection.sample.rows) == len(among) or 2 * size > most:
                confirmed = self.effort.attempt(partial(self._confirm, selection, data, among))
                return confirmed or selection.unfinished
            size = int(min(most, 2 * needed))
            larger = self.effort.attempt(partial(self._search, data, among, size))
            if larger is None or not (larger.search.finished or _is_blank(selection)):
                return selection.unfinished
            selection = larger
        return selection

    def judge(self, data: Data, trial: Trial, lineup: Lineup) -> Judge:
        if self.own_model is None:
            return Panel(trial, self.effort.executor)
        return self.own_model.judge(data, trial, lineup.columns, self.effort.executor)

    def _search(self, whole: Data, among: Rows, size: int) -> Selection:
        # Under twice the sample, too few rows would be left to confirm on.
        size = len(among) if len(among) < 2 * size else size
        sample = whole.sample(among, size)
        data = whole.take(sample)
        lineup, trial = line_up(whole, data, self.rules, self.effort)
        own_judge = self.judge(data, trial, lineup) if self.own_model else None
        found = search(trial, lineup.restate(self.rules), self.effort, lineup.n_offered, own_judge)
        return Selection(found, lineup, trial, sample, {"search": data.n_rows})

    def _confirm(self, selection: Selection, whole: Data, among: Rows) -> Selection:
        if _is_blank(selection):
            return selection
        searched = selection.sample
        unseen = np.setdiff1d(among, searched.rows, assume_unique=True)
        sample = whole.sample(unseen, len(searched.rows))
        if not can_confirm(whole.stratum, whole.weights, searched, sample):
            return selection
        self.effort.deadline.check()
        self.effort.progress(f"confirming on {len(sample.rows):,} other rows")
        data, lineup = whole.take(sample), selection.lineup
        found = confirm(selection.search, self.judge(data, lineup.trial(data), lineup))
        return replace(selection, search=found, stages=selection.stages | {"confirm": data.n_rows})


def _is_blank(selection: Selection) -> bool:
    """Whether no column showed signal."""
    return len(selection.search.ledger.path) == 1


def _shortage(found: Search) -> float:
    """How many times the rows it would take to measure the best score precisely."""
    best = found.ledger.best
    explained = best.score - found.ledger.nothing.score
    return (_PRECISION * best.error / explained) ** 2 if explained > 0 else np.inf
