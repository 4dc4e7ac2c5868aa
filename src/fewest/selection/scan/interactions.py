"""Find columns that matter only together.

A column's bits are the signs of cosine waves along its ranks: the first splits it at the median,
the second parts its middle from its ends, and enough of them describe any pattern of levels. The
parity sweep proposes sets, and exact tests that are charged for the whole sweep accept them.
"""

import math
from dataclasses import dataclass

import numpy as np

from fewest.core.run import Run
from fewest.data.splits import Rows
from fewest.selection.binning import Binned, Floats, sums_by
from fewest.selection.problem import Problem
from fewest.selection.scan.cells import (
    FEW_LEVELS,
    Interaction,
    cells_of,
    table_levels,
    wave,
    waves_by_row,
)
from fewest.selection.scan.marginal import marginal_tests
from fewest.selection.scan.parity import SplitBits, pack_sides, strongest_parities
from fewest.selection.scan.significance import Residual, minus_log_p

_MAX_ORDER, _MAX_ROUNDS, _N_DIRECTIONS = 8, 3, 3
_RISK_OF_ORDER = 0.0015  # that the sweep of one order takes noise for an interaction

# Work is counted in words swept. Much is spent to cover every column up to order four, and every
# level up to order three. More waves, more rows and higher orders are bought only with little.
_MUCH_WORK, _LITTLE_WORK = 5e9, 1.5e8
_MAX_WORK_ON_WAVES = 3 * _LITTLE_WORK
_WORK_PER_SET = 8
_BASE_ROWS = 2048
_MAX_WAVES_SMOOTH, _MAX_WAVES = 7, 31
_N_PROPOSALS = 8


@dataclass(frozen=True)
class Plan:
    """What the sweep of one order covers."""

    order: int
    columns: Rows
    n_waves: Rows
    n_rows: int
    n_sets: float


def scan_interactions(
    problem: Problem, residuals: Floats, ranking: Rows, run: Run
) -> tuple[list[Interaction], dict[int, int]]:
    """The significant interactions, and for each order the number of features that were swept.

    Lower orders come first and are taken out, since their leftovers would pass for higher ones.
    """
    columns, searched = problem.features, {}
    found: dict[tuple[int, ...], Interaction] = {}
    if len(residuals) > _N_DIRECTIONS:
        residuals = np.linalg.eigh(residuals @ residuals.T)[1][:, -_N_DIRECTIONS:].T @ residuals
    # A curve that the models have missed is an interaction of order one.
    tests = marginal_tests(columns, residuals, problem.units, run.executor)[ranking]
    is_curved = tests > math.log(len(ranking) / _RISK_OF_ORDER)
    for column in ranking[is_curved][np.argsort(-tests[is_curved])][:_N_PROPOSALS].tolist():
        if columns.ordered[column] and columns.n_levels[column] > 2:
            found[column,] = Interaction((column,))
            residuals = np.array([_without(found[column,], columns, each) for each in residuals])
    for order in range(2, _MAX_ORDER + 1):
        if run.deadline.expired or (plan := plan_sweep(columns, order, ranking)) is None:
            continue
        run.progress(f"searching sets of {order} among {len(plan.columns):,} columns")
        least = math.log(len(residuals) / _RISK_OF_ORDER * (4 if order > 4 else 1))
        for values in residuals:
            for _ in range(_MAX_ROUNDS):
                residual, n_found = Residual(values, problem.units), len(found)
                for proposal in _proposals(columns, residual, plan, run):
                    evidence, interaction = _test(columns, proposal, residual, plan)
                    if evidence > least and interaction.columns not in found:
                        found[interaction.columns] = interaction
                        values[:] = _without(interaction, columns, values)
                        residual = Residual(values, problem.units)
                if len(found) == n_found:
                    break
        if not run.deadline.expired:
            searched[order] = len(plan.columns)
    return list(found.values()), searched


def _without(interaction: Interaction, columns: Binned, residuals: Floats) -> Floats:
    cells = interaction.cells(columns).astype(np.intp)
    return residuals - (sums_by(cells, residuals) / (np.bincount(cells) + 1))[cells]


def plan_sweep(columns: Binned, order: int, ranking: Rows) -> Plan | None:
    """Cover all of `ranking` or, failing that, its beginning; None if the order is out of reach."""
    if order > len(ranking) or 2 ** (order + 1) > columns.n_rows:
        return None
    n_words = min(columns.n_rows, _BASE_ROWS) / 64 + _WORK_PER_SET
    # Few rows cannot pay a wide search's charge, so less is spent on them.
    share = min(1, columns.n_rows / 1500)
    much, little = _MUCH_WORK * share, _LITTLE_WORK * max(share, columns.n_rows / _BASE_ROWS)
    size = len(ranking)
    if math.comb(size, order) * n_words > {2: _MUCH_WORK, 3: much, 4: much}.get(
        order, _LITTLE_WORK
    ):
        if order > 4:
            return None
        size = min(size, int((math.factorial(order) * little / n_words) ** (1 / order)))
    chosen = np.sort(ranking[:size])
    n_levels = columns.n_levels[chosen]
    is_smooth = columns.ordered[chosen] & (n_levels > FEW_LEVELS)
    wanted = np.clip(n_levels - 1, 1, np.where(is_smooth, _MAX_WAVES_SMOOTH, _MAX_WAVES))
    # A pattern of a few levels can lie in any wave, while a smooth one shows in the first.
    needed = wanted.clip(max=np.where(is_smooth, 3 if order == 2 else 1, _MAX_WAVES))
    if order <= 3:
        n_waves = np.maximum(
            _afford(wanted, order, little / n_words), _afford(needed, order, much / n_words)
        )
    else:  # a tall sample was drawn for its rows, so waves must pay for them all
        work_per_set = columns.n_rows / 64 + _WORK_PER_SET
        n_waves = _afford(wanted, order, min(little, _MAX_WORK_ON_WAVES) / work_per_set)
    n_sets = _n_sets(n_waves, order)
    return Plan(order, chosen, n_waves, max(_BASE_ROWS, int(64 * little / n_sets)), n_sets)


def _afford(wanted: Rows, order: int, most_sets: float) -> Rows:
    """As many of the wanted waves as the budget allows, and at least one of each column."""
    options = (wanted.clip(max=limit) for limit in range(wanted.max(), 1, -1))
    return next((n for n in options if _n_sets(n, order) <= most_sets), np.ones_like(wanted))


def _n_sets(n_waves: Rows, order: int) -> float:
    """A bound, which is exact if all the columns have as many waves."""
    return math.comb(len(n_waves), order) * float(n_waves.mean()) ** order


def _proposals(columns: Binned, residual: Residual, plan: Plan, run: Run) -> list[Interaction]:
    """The most telling parities, best first."""
    high, low = _extremes(residual.values, plan.n_rows)
    if len(high) == 0 or len(low) == 0:
        return []
    owners = plan.columns.repeat(plan.n_waves)
    waves = np.arange(len(owners)) - np.searchsorted(owners, owners) + 1
    rows = np.concatenate([high, low])
    words = np.empty((len(owners), -(-len(high) // 64) - (-len(low) // 64)), np.uint64)
    for number in range(1, waves.max() + 1):
        own = owners[waves == number]
        signs = wave(columns.quantiles[own], np.array(number)) > 0
        flags = np.take_along_axis(signs, columns.codes[own].take(rows, axis=1), axis=1)
        words[waves == number] = pack_sides(flags, len(high))
    bits = SplitBits(words, owners, len(high), len(low))
    best = strongest_parities(bits, plan.order, _N_PROPOSALS, run.executor, run.deadline)
    return [Interaction(tuple(owners[p].tolist()), tuple(waves[p].tolist())) for p in best]


def _test(
    columns: Binned, proposal: Interaction, residual: Residual, plan: Plan
) -> tuple[float, Interaction]:
    """Minus log p after the charge for every set tried, and the better form of the proposal."""
    members = columns.take(proposal.columns)
    by_waves = _test_waves(members, proposal.waves, residual) - math.log(plan.n_sets)
    by_table = _test_table(members, residual, math.log(math.comb(len(plan.columns), plan.order)))
    best = proposal if by_waves > by_table else Interaction(proposal.columns)
    return max(by_waves, by_table) - math.log(2), best


def _extremes(residuals: Floats, n_rows: int) -> tuple[Rows, Rows]:
    """Up to `n_rows` rows with clearly high or low residuals; the small ones would only dilute."""
    sides = []
    for signed in (residuals, -residuals):
        sizes = signed.clip(0, np.quantile(signed, 0.995))
        sides.append(np.flatnonzero(sizes > 0.5 * (sizes @ sizes) / (sizes.sum() or 1)))
    n_fewer = min(*map(len, sides), n_rows // 2)
    n_most = min(n_rows - n_fewer, max(256, 8 * n_fewer))
    high, low = (np.random.default_rng(0).permutation(side)[:n_most] for side in sides)
    return high, low


def _test_waves(members: Binned, numbers: tuple[int, ...], residual: Residual) -> float:
    """Test the product of the waves, smooth and squared off. Centred, it holds no lower order."""
    waves, statistic = waves_by_row(members, numbers), 0.0
    for shape in (waves, waves > 0):
        product = (shape - shape.mean(axis=1, keepdims=True)).prod(axis=0)
        for place, codes in enumerate(members.codes):  # that of near copies is a curve in either
            product -= (members.sums(product) / members.counts.clip(1))[place, codes]
        statistic = max(statistic, residual.contrast_statistic(product))
    return float(minus_log_p(statistic)) - math.log(1.5)


def _test_table(members: Binned, residual: Residual, charge: float) -> float:
    """Test that the joint table tells more than it does without its least useful column.

    Once the evidence cannot pay the `charge`, the other columns are not tried.
    """
    levels = table_levels(members)
    cells = cells_of(levels)
    # A unit that strays over neighbouring cells moves them together, which only a trend shows.
    trend = (levels - levels.mean(axis=1, keepdims=True)).prod(axis=0)
    inflation = max(residual.inflation(np.cos(cells)), residual.inflation(trend))

    counts, sums = np.bincount(cells), sums_by(cells, residual.values)
    whole = residual.table_statistic(sums, counts)
    least = np.inf
    for place in range(len(levels)):
        parents = cells_of(np.delete(levels, place, axis=0))
        parent_counts = np.bincount(parents)
        gain = whole - residual.table_statistic(sums_by(parents, residual.values), parent_counts)
        # Residuals vary more in some cells than in others, as they do along a class boundary.
        local = sums_by(cells, _standardised_within(parents, residual.values)) ** 2 / counts.clip(1)
        freedom = np.count_nonzero(counts) - np.count_nonzero(parent_counts)
        least = min(least, float(minus_log_p(min(gain, local.sum()) / inflation, freedom)))
        if least < charge:
            break
    return least - charge


def _standardised_within(cells: Rows, values: Floats) -> Floats:
    counts = np.bincount(cells)
    centred = values - (sums_by(cells, values) / counts.clip(1))[cells]
    variances = sums_by(cells, centred**2) / (counts - 1).clip(1)
    return centred / np.sqrt(variances.clip(1e-9))[cells]
