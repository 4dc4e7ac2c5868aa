"""The whole search of one sample, and its confirmation on another."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from fewest.selection.effort import Effort
from fewest.selection.judges.panel import Panel
from fewest.selection.judges.verdict import Judge
from fewest.selection.pool import Pool
from fewest.selection.rules import Rules
from fewest.selection.sample.trial import Columns, Trial
from fewest.selection.walk.descent import descend
from fewest.selection.walk.ledger import Ledger
from fewest.selection.walk.polish import polish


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
    searched: dict[int, int]
    finished: bool


def search(
    trial: Trial, rules: Rules, effort: Effort, n_offered: int, own_judge: Judge | None = None
) -> Search:
    """Pool the columns with signal, and find the best set of each size among them.

    `n_offered` counts the columns from which the trial's were screened. A user's `own_judge`
    takes over once the pool is gathered.
    """
    ledger = Ledger(Panel(trial, effort.executor), rules, effort)
    pool = Pool(trial, ledger, n_offered)
    finished = effort.finishes(pool.grow)
    start = pool.verdict
    if own_judge is not None:
        ledger = ledger.for_judge(own_judge)
        start = replace(ledger.record(own_judge(start.columns, ())), gains=start.gains)
    finished = finished and effort.finishes(lambda: descend(ledger, start, trial.columns.n_rows))
    finished = finished and effort.finishes(lambda: polish(ledger, pool))
    finished = finished and effort.finishes(lambda: _clear_idle_extras(pool, ledger.best.columns))
    if not finished:
        _enter_one_that_fits(ledger, pool)
    return Search(ledger, pool.has_signal, pool.searched, finished)


def confirm(found: Search, judge: Judge) -> Search:
    """Score the path again on rows that took no part in finding it, and choose by those scores."""
    first, ledger = found.ledger, found.ledger.for_judge(judge)
    for verdict in first.path[1:]:
        if len(verdict.columns) <= len(first.best.columns):
            ledger.enter(verdict.columns, verdict.models)
    return replace(found, ledger=ledger)


def _clear_idle_extras(pool: Pool, columns: Columns) -> None:
    """An extra can pass a test by echoing another of its block, and no drop of a block shows it."""
    ledger = pool.ledger
    if not (extras := ledger.rules.extras.intersection(columns)):
        return
    whole = current = ledger.try_out(columns)
    while extras:
        drops = {c: ledger.try_out(current.without((c,)), whole.models) for c in sorted(extras)}
        extra, current = max(drops.items(), key=lambda drop: drop[1].score)
        if whole.beats(current, 1, least=ledger.negligible):
            return
        mates = [c for c in ledger.rules.block_of(extra) if c not in ledger.rules.extras]
        pool.has_signal[mates] |= pool.has_signal[extra]
        pool.has_signal[extra] = False
        extras -= {extra}


def _enter_one_that_fits(ledger: Ledger, pool: Pool) -> None:
    """Out of time above `max_size`, the columns that the trees leaned on beat an empty answer."""
    rules = ledger.rules
    if rules.max_size is not None and rules.size(pool.verdict.columns) > rules.max_size:
        blocks = sorted(
            rules.droppable(pool.verdict.columns), key=pool.verdict.gain_of, reverse=True
        )
        room = rules.max_size - rules.size(rules.keep)
        columns = rules.completed(set(pool.verdict.columns).difference(*blocks[room:]))
        ledger.record(ledger.judge(columns, ledger.interactions))
