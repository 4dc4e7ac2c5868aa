"""What each chosen column adds, which columns could stand in for it, and which look like leaks."""

from functools import partial

import numpy as np

from fewest.selection.judges.panel import Panel
from fewest.selection.sample.likeness import share_recovered
from fewest.selection.sample.trial import Columns, Trial
from fewest.selection.walk.ledger import Ledger

_STANDS_IN = 0.7  # of the kept column's variation
_SUSPICIOUS = 0.9  # score of a column by itself
_MAX_SUSPECTS = 10


def contributions(ledger: Ledger) -> dict[int, float]:
    """The score that the chosen set loses without each column's block, as time allows."""
    chosen = ledger.chosen
    adds: dict[int, float] = {}
    for block in sorted({ledger.rules.block_of(column) for column in chosen.columns}):
        rest = chosen.without(block)
        score = ledger.scores.get(rest)
        if score is None:
            score = ledger.effort.attempt(partial(_score, ledger, rest, chosen.models))
        if score is not None:
            adds |= dict.fromkeys(block, chosen.score - score)
    return adds


def _score(ledger: Ledger, columns: Columns, models: tuple[str, ...]) -> float:
    """Unlike the ledger's own methods, this leaves out even a column that the user keeps."""
    ledger.effort.deadline.check()
    ledger.effort.progress("measuring what each column adds")
    return ledger.judge(columns, ledger.interactions, models).score


def stand_ins(trial: Trial, chosen: Columns) -> dict[int, int]:
    """For each other column that nearly determines a chosen one, the one that it does best."""
    if not chosen:
        return {}
    shares = np.array([share_recovered(trial.columns, column) for column in chosen])
    others = set(np.flatnonzero(shares.max(axis=0) >= _STANDS_IN).tolist()).difference(chosen)
    return {column: chosen[shares[:, column].argmax()] for column in sorted(others)}


def suspects(panel: Panel) -> dict[int, float]:
    """The columns that alone predict some target almost perfectly, with that score."""
    trial, found = panel.trial, {}
    columns, weights = trial.columns, trial.weights
    totals = columns.sums(weights).clip(1e-9)
    for place, outcome in enumerate(trial.outcomes):
        centred = outcome.values - outcome.mean(weights, np.arange(columns.n_rows))
        by_output = [(columns.sums(row * weights) ** 2 / totals).sum(axis=1) for row in centred]
        explained = np.sum(by_output, axis=0)
        # The fit to the bins' own rows is quick, and rules out all but a few.
        likeliest = np.argsort(-explained, kind="stable")[:_MAX_SUSPECTS]
        least = (_SUSPICIOUS - 0.2) * ((centred**2).sum(axis=0) @ weights)
        for column in likeliest[explained[likeliest] > least].tolist():
            score = panel.scores_by_target((column,))[place]
            if score >= _SUSPICIOUS:
                found[column] = score
    return found
