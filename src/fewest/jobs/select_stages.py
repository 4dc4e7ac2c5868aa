"""Search a small table whole; search a sample of a large one, and confirm on other rows."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from fewest.jobs.select_columns import MAX_CELLS, Lineup, line_up
from fewest.jobs.select_judge import OwnModel
from fewest.jobs.select_rows import Data
from fewest.selection.judges.panel import Panel
from fewest.selection.ledger import OutOfTimeError
from fewest.selection.rules import Rules
from fewest.selection.sampling import Sample, can_confirm, stratified_sample
from fewest.selection.search import Effort, Search, confirm, search
from fewest.selection.trial import Trial
from fewest.selection.verdict import Judge

SAMPLE_ROWS = 20_000
_GROWTH = 8
# A sample is large enough once the best score is this many of its standard errors.
_PRECISION = 15


@dataclass(frozen=True)
class Selection:
    """A search, with the sample that it ran on and the rows that each stage saw."""

    search: Search
    lineup: Lineup
    trial: Trial
    stages: dict[str, int]


@dataclass(frozen=True)
class Selector:
    """The user's wishes, to be applied to any rows."""

    rules: Rules
    own_model: OwnModel | None
    effort: Effort

    def select(self, data: Data) -> Selection:
        size = SAMPLE_ROWS
        most = max(size, MAX_CELLS // max(1, len(data.offered)))
        while True:
            # A table under twice the sample leaves too few rows to confirm on, so it goes whole.
            size = data.n_rows if data.n_rows < 2 * size else size
            sample = stratified_sample(data.stratum, np.arange(data.n_rows), size, data.seed)
            selection = self._search(data, sample)
            best = selection.search.ledger.best
            is_precise = (
                best.score - selection.search.ledger.nothing.score > _PRECISION * best.error
            )
            if is_precise or size == data.n_rows or 2 * size > most or self.effort.deadline.expired:
                return self._confirm(selection, data, sample)
            size = min(most, _GROWTH * size)

    def judge(self, data: Data, trial: Trial, lineup: Lineup) -> Judge:
        if self.own_model is None:
            return Panel(trial, self.effort.executor)
        return self.own_model.judge(data, trial, lineup.columns, self.effort.executor)

    def _search(self, whole: Data, sample: Sample) -> Selection:
        data = whole.take(sample)
        lineup, trial = line_up(whole, data, self.rules, self.effort)
        own_judge = self.judge(data, trial, lineup) if self.own_model else None
        found = search(trial, lineup.restate(self.rules), self.effort, lineup.n_offered, own_judge)
        return Selection(found, lineup, trial, {"search": data.n_rows})

    def _confirm(self, selection: Selection, whole: Data, searched: Sample) -> Selection:
        unseen = np.delete(np.arange(whole.n_rows), searched.rows)
        sample = stratified_sample(whole.stratum, unseen, len(searched.rows), whole.seed)
        if len(selection.search.ledger.path) == 1 or not can_confirm(
            whole.stratum, searched, sample
        ):
            return selection
        self.effort.progress(f"confirming on {len(sample.rows):,} other rows")
        data, lineup = whole.take(sample), selection.lineup
        with suppress(OutOfTimeError):
            found = confirm(selection.search, self.judge(data, lineup.trial(data), lineup))
            stages = selection.stages | {"confirm": data.n_rows}
            return replace(selection, search=found, stages=stages)
        return replace(selection, search=replace(selection.search, finished=False))
