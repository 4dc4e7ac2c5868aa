"""Choose the rows that each stage sees of a large table."""

import numpy as np

from fewest.data.sampling import Sample
from fewest.data.target import Target
from fewest.selection.sample.binning import Floats

_MOST_USED_UP = 0.05  # of the weight, in rows so heavy or rare that the search took them all


def can_confirm(target: Target, weights: Floats, searched: Sample, others: Sample) -> bool:
    """Whether the other rows are like the searched, with enough outside the commonest class."""
    masses = weights[searched.rows] * searched.weights
    if masses[searched.weights == 1].sum() > _MOST_USED_UP * masses.sum():
        return False
    in_search, in_others = (
        np.bincount(target.values[s.rows] if target.classes else 0 * s.rows)
        for s in (searched, others)
    )
    if target.classes is None:
        return 2 * len(others.rows) >= len(searched.rows)
    n_telling = in_others.sum() - in_others.max(initial=0)
    return bool(2 * n_telling >= max(1, in_search.sum() - in_search.max()))
