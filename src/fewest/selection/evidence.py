"""What each chosen column adds, which columns can stand in for it, and which look like leaks."""

from typing import NamedTuple

import numpy as np

from fewest.core.run import Run
from fewest.data.splits import Rows
from fewest.selection.binning import Binned, Floats
from fewest.selection.curve import Curve
from fewest.selection.problem import Problem
from fewest.selection.survival import Survival

# Each trial takes a cross-validation, and in a large set no one block adds much.
_SMALL_SET, _LEADING, _MAX_TRIED = 12, 5, 12
_ALIKE = 0.5  # the share of a column's variation that another must recover, to be worth a trial
_SUSPICIOUS = 0.9  # the share of a target's variation that a column explains by itself
_N_PROBES = 3


class Trials(NamedTuple):
    """By block: the score lost without it, and the block that it can replace with that loss."""

    adds: dict[int, float]
    stand_ins: dict[int, tuple[int, float]]


def try_variants(curve: Curve, size: int, tolerance: float, run: Run) -> Trials:
    """As far as time allows."""
    problem, chosen = curve.elimination.problem, curve.elimination.rankings[-1][:size]
    trials = Trials({}, {})
    if size == 0 or run.deadline.expired:
        return trials
    run.progress("measuring what each column adds")
    curve.elimination.predictions(size)
    whole = curve.of_fixed(chosen, size)
    leading = chosen[np.argsort(problem.is_kept[chosen], kind="stable")][:_LEADING]
    for block in (chosen if size <= _SMALL_SET else leading).tolist():
        loss = whole - curve.of_fixed(chosen[chosen != block], size)
        if run.deadline.expired:
            return trials
        if np.isfinite(loss):
            trials.adds[block] = loss
    # A column that adds next to nothing needs no stand-in, and any other would pass for one.
    needed = [block for block, adds in trials.adds.items() if adds > tolerance]
    for other, block in _lookalikes(problem, needed, curve.elimination.rankings[-1][size:]):
        loss = whole - curve.of_fixed(np.where(chosen == block, other, chosen), size)
        if run.deadline.expired:
            break
        if loss <= min(tolerance, trials.adds[block] / 2):
            trials.stand_ins[other] = block, loss
    return trials


def _lookalikes(problem: Problem, blocks: list[int], others: Rows) -> list[tuple[int, int]]:
    """Pairs of another block and the chosen one that it most resembles, the likeliest first."""
    if not blocks or not len(others):
        return []
    owners = problem.owners
    likeness = np.zeros((len(blocks), problem.n_blocks + 1))
    for row, block in zip(likeness, blocks, strict=True):
        shares = _share_recovered(problem.features, int(np.argmax(owners == block)))
        np.maximum.at(row, owners, shares)
    likeness = likeness[:, others]
    nearest, shares = likeness.argmax(axis=0), likeness.max(axis=0)
    order = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares >= _ALIKE)]
    # Each chosen block gets its best candidate before any gets a second.
    turns = [
        np.count_nonzero(nearest[order[:at]] == nearest[each]) for at, each in enumerate(order)
    ]
    order = order[np.argsort(turns, kind="stable")][:_MAX_TRIED]
    return [(int(others[each]), blocks[nearest[each]]) for each in order]


def _share_recovered(columns: Binned, column: int) -> Floats:
    """The share of `column`'s variation that each column recovers."""
    probes = (columns.quantiles[column] - 0.5)[None]
    if not columns.ordered[column]:
        probes = np.random.default_rng(0).normal(size=(_N_PROBES, probes.shape[1]))
    return _adjusted_r2(columns, probes[:, columns.codes[column]], np.ones(columns.n_rows))


def suspects(problem: Problem, survival: Survival | None) -> dict[int, float]:
    """The features that alone explain nearly all of some target, with that share."""
    columns, weights = problem.features, problem.weights
    targets = [each.values for each in problem.outcomes]
    if survival:
        ranks = np.unique(survival.durations, return_inverse=True)[1]
        targets += [np.array([each], np.float32) for each in (ranks, survival.events)]
    shares = np.max([_adjusted_r2(columns, each, weights) for each in targets], axis=0)
    return {int(at): float(shares[at]) for at in np.flatnonzero(shares >= _SUSPICIOUS)}


def _adjusted_r2(columns: Binned, outputs: Floats, weights: Floats) -> Floats:
    """Of the outputs' means within each column's bins; 0 where most rows have a bin alone."""
    centred = outputs - np.average(outputs, axis=1, weights=weights, keepdims=True)
    squares = sum(columns.sums(each * weights) ** 2 for each in centred)
    explained = (squares / columns.sums(weights).clip(1e-9)).sum(axis=1)
    left = 1 - explained / ((centred**2).sum(axis=0) @ weights + 1e-9)
    spare_rows = columns.n_rows - columns.n_levels
    adjusted = 1 - left * (columns.n_rows - 1) / spare_rows.clip(1)
    return np.where(2 * spare_rows > columns.n_rows, adjusted.clip(max=1), 0)
