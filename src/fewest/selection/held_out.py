"""Repeat the selection without some rows, and score it on those beside all the columns."""

from dataclasses import replace
from functools import reduce

import numpy as np

from fewest.data.sampling import Sample
from fewest.data.splits import Rows, Split, make_splits, restrict_splits
from fewest.selection.headline import FEW_ROWS
from fewest.selection.judges.panel import Panel
from fewest.selection.result import HeldOut
from fewest.selection.rows import Data
from fewest.selection.sample.binning import Floats
from fewest.selection.sample.trial import Outcome, Trial
from fewest.selection.stages import SAMPLE_ROWS, Selection, Selector

_ENOUGH_TEST_ROWS = 30
_MAX_CELLS = 8_000_000  # that a model of all the columns is fitted to


def held_out(selector: Selector, whole: Data) -> HeldOut | None:
    """Holds out the last test sets of the user's `cv`, or else a fifth; None if that is too few."""
    selector.effort.deadline.check()
    if whole.n_rows < FEW_ROWS:
        return None
    splits = whole.splits(whole.records())
    n_last = _count_last(splits, whole.n_rows) if isinstance(whole.cv, list) else 1
    train = reduce(np.intersect1d, (train for train, _ in splits[-n_last:]))
    test = reduce(np.union1d, (test for _, test in splits[-n_last:]))
    if len(train) < 2:
        return None
    if whole.groups is not None and len(np.unique(whole.groups[train])) < 2:
        return None
    if isinstance(whole.cv, list):
        inner = whole.cv[:-n_last]
        whole = replace(whole, cv=inner if restrict_splits(inner, train, whole.n_rows) else None)
    selection = selector.select(whole, np.unique(train))
    selector.effort.deadline.check()
    selector.effort.progress("scoring on held-out rows")
    return _score(selector, selection, replace(whole, cv=None), (train, test))


def _count_last(splits: list[Split], n_rows: int) -> int:
    """How many of the last splits it takes to test enough rows, as one row gives no score."""
    n_tested = np.cumsum([len(test) for _, test in reversed(splits)])
    return min(len(splits), int(np.searchsorted(n_tested, min(_ENOUGH_TEST_ROWS, n_rows // 6))) + 1)


def _score(
    selector: Selector, selection: Selection, whole: Data, split: tuple[Rows, Rows]
) -> HeldOut:
    ledger, lineup = selection.search.ledger, selection.lineup
    size = int(np.clip(_MAX_CELLS // max(1, len(lineup.columns)), 2000, 4 * SAMPLE_ROWS))
    known, unseen = (whole.sample(rows, size) for rows in split)
    data = whole.take(
        Sample(np.append(known.rows, unseen.rows), np.append(known.weights, unseen.weights))
    )
    train, test = np.split(np.arange(data.n_rows), [len(known.rows)])
    trial = replace(lineup.trial(data), splits=[(train, test)])
    sets = (ledger.chosen.columns, tuple(range(len(lineup.columns))))
    names = tuple(whole.table.labels[column] for column in lineup.columns_at(sets[0]))
    if selector.own_model is not None:
        judge = selector.judge(data, trial, lineup)
        return HeldOut(len(test), names, *(judge(columns, ()).score for columns in sets))

    panel = Panel(_blind_to_test(trial, data), selector.effort.executor)
    baseline, *guesses = (
        [each.values[:, test] for each in panel.predict(columns, interactions)]
        for columns, interactions in (((), ()), (sets[0], ledger.interactions), (sets[1], ()))
    )
    truth = [outcome.values[:, test] for outcome in panel.trial.outcomes]
    weights = data.weights[test]
    scores = [_skill(truth, guess, baseline, weights) for guess in guesses]
    if all(target.classes for target in data.targets):
        scores += [_accuracy(truth[: len(data.targets)], guess, weights) for guess in guesses]
    return HeldOut(len(test), names, *scores)


def _blind_to_test(trial: Trial, data: Data) -> Trial:
    """Models and settings are picked on folds of the training rows; the test rows weigh nothing."""
    ((train, test),) = trial.splits
    folds = make_splits(data.stratum.take(train), records=trial.units[train], seed=data.seed)
    weights = trial.weights.copy()
    weights[test] = 0
    plain = [Outcome.of(target, tempered=False) for target in data.targets]
    outcomes = (*plain, *trial.outcomes[len(plain) :])
    n_folds = len(folds) if trial.columns.codes.size < _MAX_CELLS / 8 else 1
    return replace(
        trial, outcomes=outcomes, weights=weights, splits=[*folds[:n_folds], (train, test)]
    )


def _skill(
    truth: list[Floats], guess: list[Floats], baseline: list[Floats], weights: Floats
) -> float:
    losses, blind_losses = (
        np.array([((t - p) ** 2).sum(axis=0) @ weights for t, p in zip(truth, each, strict=True)])
        for each in (guess, baseline)
    )
    return float(np.mean((blind_losses - losses) / blind_losses.clip(1e-9)))


def _accuracy(truth: list[Floats], guess: list[Floats], weights: Floats) -> float:
    def label(shares: Floats) -> Rows:
        return shares[0] > 0.5 if len(shares) == 1 else shares.argmax(axis=0)

    hits = [label(t) == label(p) for t, p in zip(truth, guess, strict=False)]
    return float(np.average(np.mean(hits, axis=0), weights=weights))
