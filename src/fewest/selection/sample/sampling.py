"""Choose the rows that each stage sees of a large table."""

from dataclasses import dataclass

import numpy as np

from fewest.core.splits import Rows
from fewest.core.target import Target
from fewest.core.weights import draw_by_weight
from fewest.selection.sample.binning import Floats

_MOST_USED_UP = 0.05  # of the weight, in rows so heavy or rare that the search took them all


@dataclass(frozen=True)
class Sample:
    """Rows in the table's order, each weighted by the number of rows that it stands for."""

    rows: Rows
    weights: Floats


def stratified_sample(target: Target, weights: Floats, among: Rows, size: int, seed: int) -> Sample:
    """About `size` of the rows `among`: small classes and heavy rows get more than their share."""
    if len(among) <= size:
        return Sample(among, np.ones(len(among)))
    strata = _strata(target, among)
    counts = np.bincount(strata)
    # Half of a class is left for the next stage, unless that would starve this one.
    quota = size // (2 * np.count_nonzero(counts))
    at_least = np.minimum(quota, np.maximum(counts // 2, np.minimum(counts, quota // 10)))
    is_favoured = at_least > counts * (size / len(among))
    share = (size - at_least[is_favoured].sum()) / counts[~is_favoured].sum()
    wanted = np.maximum(at_least, np.rint(counts * share).astype(np.intp))
    rng = np.random.default_rng(seed)
    stands_for = np.zeros(len(among))
    for stratum in np.flatnonzero(wanted):
        places = np.flatnonzero(strata == stratum)
        stands_for[places] = draw_by_weight(weights[among[places]], wanted[stratum], rng)
    drawn = np.flatnonzero(stands_for)
    return Sample(among[drawn], stands_for[drawn])


def can_confirm(target: Target, weights: Floats, searched: Sample, others: Sample) -> bool:
    """Whether the other rows are like the searched, with enough outside the commonest class."""
    masses = weights[searched.rows] * searched.weights
    if masses[searched.weights == 1].sum() > _MOST_USED_UP * masses.sum():
        return False
    in_search, in_others = (np.bincount(_strata(target, s.rows)) for s in (searched, others))
    if target.classes is None:
        return 2 * len(others.rows) >= len(searched.rows)
    n_telling = in_others.sum() - in_others.max(initial=0)
    return bool(2 * n_telling >= max(1, in_search.sum() - in_search.max()))


def _strata(target: Target, rows: Rows) -> Rows:
    return np.zeros(len(rows), np.intp) if target.classes is None else target.values[rows]
