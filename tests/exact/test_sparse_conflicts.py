"""Covering problems, as tables with a null row, against brute force and an integer program."""

import numpy as np
import pytest
from scipy.linalg import block_diag
from scipy.optimize import Bounds, LinearConstraint, milp

import fewest
from fewest.exact.search.local_search import new_walk, walk_on
from fewest.exact.search.planes import bit_planes
from fewest.exact.search.rows import PackedRows
from fewest.exact.search.space import NO_SET
from tests.naive import exact as naive


def random_conflicts(rng, n_conflicts, n_columns, size):
    conflicts = np.zeros((n_conflicts, n_columns), dtype=int)
    np.put_along_axis(conflicts, rng.integers(0, n_columns, (n_conflicts, size)), 1, axis=1)
    return conflicts


def as_table(conflicts):
    X = np.vstack([conflicts, np.zeros_like(conflicts[0])])
    return X, X.any(axis=1).astype(int)


def least_cost(conflicts, costs):
    covering = LinearConstraint(conflicts, lb=1)
    return round(milp(costs, constraints=covering, integrality=1, bounds=Bounds(0, 1)).fun)


@pytest.mark.parametrize("size", [2, 3])
def test_every_cheapest_cover(draw_costs, slicing, size):
    for rng in map(np.random.default_rng, range(25)):
        blocks = [random_conflicts(rng, rng.integers(2, 12), n, size) for n in (4, 6)]
        X, y = as_table(block_diag(*blocks))
        costs = draw_costs(rng, 10) if rng.random() < 0.5 else None
        keep = np.flatnonzero(rng.random(10) < 0.1).tolist()
        limits = {"keep": keep, "max_size": len(keep) + rng.choice([4, 5, 10])}
        cheapest = naive.cheapest(
            naive.minimal(naive.determining_sets(X, y, **limits), keep), costs
        )
        assert fewest.smallest_set(X, y, costs=costs, **limits).columns in (cheapest or [None])
        assert sorted(fewest.smallest_sets(X, y, costs=costs, **limits)) == cheapest


@pytest.mark.parametrize(("size", "priced"), [(2, False), (2, True), (3, False), (3, True)])
@pytest.mark.sweep
def test_larger_covers(slicing, size, priced):
    for rng in map(np.random.default_rng, range(8)):
        shapes = [(int(n * rng.uniform(1, 3)), n) for n in rng.integers(8, 120 // size**2 + 8, 3)]
        conflicts = rng.permutation(
            block_diag(*(random_conflicts(rng, *shape, size) for shape in shapes)), axis=1
        )
        costs = rng.integers(1, 30 if priced else 2, conflicts.shape[1])
        result = fewest.smallest_set(*as_table(conflicts), costs=costs)
        assert conflicts[:, result.columns].any(axis=1).all()
        assert (result.cost, result.proved) == (least_cost(conflicts, costs), True)


@pytest.mark.parametrize("density", [0.15, 0.25, 0.5, 0.8])
def test_graphs_against_a_plain_recursion(slicing, density):
    for rng in map(np.random.default_rng, range(4)):
        edges = np.argwhere(np.triu(rng.random((32, 32)) < density, 1))
        result = fewest.smallest_set(*as_table(np.eye(32, dtype=int)[edges].sum(axis=1)))
        assert (result.size, result.proved) == (naive.vertex_cover_size(edges.tolist()), True)


@pytest.mark.parametrize("shape", [(900, 200, 2), (200, 100, 4)])
def test_threads_do_not_change_the_answer(shape):
    X, y = as_table(random_conflicts(np.random.default_rng(0), *shape))
    results = [fewest.smallest_set(X, y, n_jobs=n_jobs) for n_jobs in (1, 5)]
    assert results[0].proved
    assert results[0] == results[1]


@pytest.mark.parametrize("most", [1, 4])
def test_a_walk_in_many_slices_goes_where_it_goes_in_one(most):
    rng = np.random.default_rng(most)
    X, y = as_table(random_conflicts(rng, 120, 150, 4))
    rows = PackedRows(bit_planes(X), y, np.zeros(3, np.uint64))
    costs, stepped = rng.integers(1, most + 1, 150), new_walk(np.empty((3, 0), np.uint64), 150)
    whole = walk_on(rows, costs, stepped, 300_000, NO_SET).walk
    assert whole.flipped_at.max() > 100
    # Every slice counts its scores afresh, and one with no work to spare takes a single step.
    while stepped.flipped_at.max() < whole.flipped_at.max():
        stepped = walk_on(rows, costs, stepped, 1, NO_SET).walk
    np.testing.assert_array_equal(stepped.flipped_at, whole.flipped_at)
