"""What each chosen column adds, which columns can stand in for it, and which look like leaks."""

from dataclasses import dataclass

import numpy as np

from fewest.core.run import Run
from fewest.data.splits import Rows
from fewest.selection.binning import Binned, Floats, sums_by
from fewest.selection.curve import Curve
from fewest.selection.problem import Problem
from fewest.selection.scoring import skills

# Each trial takes a cross-validation, and in a large set no one block adds much.
_SMALL_SET, _LEADING, _MAX_TRIED = 12, 5, 12
_ALIKE = 0.5  # the share of a column's variation that another must recover, to be worth a trial
_SUSPICIOUS = 0.9  # the score of a column by itself
_MAX_SUSPECTS, _N_PROBES = 10, 3


@dataclass(frozen=True)
class Trials:
    """The chosen set without each block, and with others in its place.

    Attributes
    ----------
    adds : dict
        For the leading blocks, the score lost without each.
    stand_ins : dict
        For each block that can serve, the block that it replaces and the score lost by that.
    """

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
    for block in chosen[: size if size <= _SMALL_SET else _LEADING].tolist():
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
    """The share of `column`'s variation that each column's bins recover, beyond chance."""
    probes = (columns.quantiles[column] - 0.5)[None]
    if not columns.ordered[column]:
        probes = np.random.default_rng(0).normal(size=(_N_PROBES, probes.shape[1]))
    recovered, total = np.zeros(len(columns)), 1e-9
    for probe in probes[:, columns.codes[column]]:
        centred = probe - probe.mean()
        recovered += (columns.sums(centred) ** 2 / columns.counts.clip(1)).sum(axis=1)
        total += centred @ centred
    spare_rows = columns.n_rows - columns.n_levels
    lost = (1 - recovered / total) * (columns.n_rows - 1) / spare_rows.clip(1)
    return np.where(2 * spare_rows > columns.n_rows, 1 - lost, 0)


def suspects(problem: Problem) -> dict[int, float]:
    """The features whose bins alone predict some target almost perfectly, with that score."""
    columns, weights, found = problem.features, problem.weights, {}
    totals, rows = columns.sums(weights).clip(1e-9), np.arange(len(weights))
    for place, outcome in enumerate(problem.outcomes):
        centred = outcome.values - outcome.mean(weights, rows)
        explained = sum((columns.sums(row * weights) ** 2 / totals).sum(axis=1) for row in centred)
        # The fit to the bins' own rows is quick, and rules out all but a few.
        likeliest = np.argsort(-explained, kind="stable")[:_MAX_SUSPECTS]
        least = _SUSPICIOUS * ((centred**2).sum(axis=0) @ weights)
        for feature in likeliest[np.asarray(explained)[likeliest] > least].tolist():
            predictions = [*problem.baselines]
            predictions[place] = _bin_means(problem, feature, place)
            if (score := skills(problem, predictions)[place].value) >= _SUSPICIOUS:
                found[feature] = score
    return found


def _bin_means(problem: Problem, feature: int, place: int) -> Floats:
    """Predict each tested row by the training rows in its bin."""
    codes, weights = problem.features.codes[feature].astype(np.intp), problem.weights
    outcome, n_bins, folds = problem.outcomes[place], codes.max() + 1, []
    for train, test in problem.splits:
        totals = sums_by(codes[train], weights[train], n_bins)
        sums = [sums_by(codes[train], (row * weights)[train], n_bins) for row in outcome.values]
        means = (sums + 1e-6 * outcome.mean(weights, train)) / (totals + 1e-6)
        folds.append(means[:, codes[test]])
    return np.hstack(folds)
