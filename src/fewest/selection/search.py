"""The whole search of one sample, and its confirmation on another."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from fewest.core.deadline import Deadline
from fewest.core.executor import Executor
from fewest.core.progress import Progress
from fewest.selection.judges.panel import Panel
from fewest.selection.ledger import Ledger, OutOfTimeError
from fewest.selection.pool import Pool, Searched
from fewest.selection.rules import Rules
from fewest.selection.trial import Trial
from fewest.selection.verdict import Judge
from fewest.selection.walk import descend, polish


@dataclass(frozen=True)
class Effort:
    """Who does the work, until when, and who hears of it."""

    executor: Executor
    deadline: Deadline
    progress: Progress
    interruptible: bool = False

    def attempt(self, work: Callable[[], object]) -> bool:
        """Do the work; False if the time limit ended it or, where that is allowed, Ctrl-C."""
        try:
            work()
        except OutOfTimeError:
            return False
        except KeyboardInterrupt:
            if not self.interruptible:
                raise
            self.deadline.cancel()
            return False
        return True


@dataclass(frozen=True)
class Search:
    """What a search found.

    Attributes
    ----------
    has_signal : ndarray of bool
        The columns that are related to the target, needed or not.
    finished : bool
        False if the time limit ended it.
    """

    ledger: Ledger
    has_signal: NDArray[np.bool_]
    searched: tuple[Searched, ...]
    finished: bool


def search(
    trial: Trial, rules: Rules, effort: Effort, n_offered: int, own_judge: Judge | None = None
) -> Search:
    """Pool the columns with signal, and find the best set of each size among them.

    `n_offered` counts the columns from which the trial's were screened. A user's `own_judge`
    takes over once the pool is gathered.
    """
    ledger = Ledger(Panel(trial, effort.executor), rules, effort.deadline, effort.progress)
    pool = Pool(trial, ledger, effort.executor, n_offered)
    finished = effort.attempt(pool.grow)
    start = pool.verdict
    if own_judge is not None:
        ledger = ledger.for_judge(own_judge)
        start = replace(ledger.enter(start.columns), gains=start.gains)
    finished = finished and effort.attempt(lambda: descend(ledger, start))
    finished = finished and effort.attempt(lambda: polish(ledger, pool))
    if not finished:
        _enter_one_that_fits(ledger, pool)
    return Search(ledger, pool.has_signal, tuple(pool.searched.values()), finished)


def confirm(found: Search, judge: Judge, effort: Effort) -> Search:
    """Score the path again on rows that took no part in finding it, and choose by those scores."""
    first, ledger = found.ledger, found.ledger.for_judge(judge)
    sets = [v for v in first.path[1:] if len(v.columns) <= len(first.best.columns)]
    if effort.attempt(lambda: [ledger.enter(each.columns, each.models) for each in sets]):
        return replace(found, ledger=ledger)
    return replace(found, finished=False)


def _enter_one_that_fits(ledger: Ledger, pool: Pool) -> None:
    """Out of time above `max_size`, the columns that the trees leaned on beat an empty answer."""
    rules, gains = ledger.rules, pool.verdict.gains
    if rules.max_size is not None and rules.size(pool.verdict.columns) > rules.max_size:
        blocks = sorted(rules.droppable(pool.verdict.columns), key=lambda b: -gains.get(b[0], 0))
        room = rules.max_size - rules.size(rules.keep)
        columns = rules.completed(block[0] for block in blocks[:room])
        ledger.record(ledger.judge(columns, ledger.interactions))
