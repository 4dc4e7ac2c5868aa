import numpy as np
import pytest

import fewest
from benchmarks.suites.exact import set_cover, word_presence
from fewest.core.bitsets import members_of
from fewest.data.target import labelled
from fewest.exact.coding import code_table
from fewest.exact.options import ExactOptions
from fewest.exact.search.local_search import NO_SET, new_walk, walk_on


def start(X, y, costs=None):
    problem = code_table(labelled(X, y), ExactOptions(costs=costs))[1]
    rows = problem.merged.distinct
    return rows, problem.costs, new_walk(np.empty((len(rows.kept), 0), np.uint64), X.shape[1])


@pytest.mark.parametrize("seed", range(4))
def test_scores_kept_up_to_date_equal_those_counted_afresh(seed):
    costs = np.random.default_rng(seed).integers(1, 5, 150).tolist() if seed % 2 else None
    rows, costs, stepped = start(*word_presence(120, 150, 4, seed), costs)
    whole = walk_on(rows, costs, stepped, 300_000, NO_SET // 2).walk
    assert whole.flipped_at.max() > 100
    # Every slice counts afresh, and one with no work to spare takes a single step.
    while stepped.flipped_at.max() < whole.flipped_at.max():
        stepped = walk_on(rows, costs, stepped, 1, NO_SET // 2).walk
    np.testing.assert_array_equal(stepped.flipped_at, whole.flipped_at)


def test_a_short_walk_reaches_the_smallest_size_among_many_sparse_columns():
    X, y = set_cover(250, 400, 3, 0)
    (found,) = walk_on(*start(X, y), 20_000_000, NO_SET // 2).found
    assert fewest.determines(X, y, members_of(found))
    assert len(members_of(found)) == fewest.smallest_set(X, y).size
