from functools import partial

import numpy as np
import pytest

from fewest.exact.search import hitting, loop, pool
from fewest.exact.search.space import Slice

NO_SETS = np.empty((0, 1), dtype=np.uint64)


@pytest.fixture
def small_tables():
    """Seeded tables with contradictions, constant targets, copies, constants and sparse rows."""

    def draw(seed):
        rng = np.random.default_rng(seed)
        n_rows, n_columns = rng.integers(1, 45), rng.integers(1, 10)
        X = rng.integers(0, rng.integers(1, 5, n_columns) + seed % 2, (n_rows, n_columns))
        X *= rng.random(X.shape) < rng.choice([0.25, 1, 1])
        if seed % 3 == 0:
            X[:, -1] = X[:, 0]
        y = rng.integers(0, rng.choice([1, 2, 2, 3, 6]), n_rows)
        return X, (X[:, :3].sum(axis=1) % 3 if seed % 5 == 0 else y), rng

    return lambda n_tables: map(draw, range(n_tables))


@pytest.fixture
def draw_costs():
    """Small costs, which may be zero, and at times a few that dwarf them."""

    def draw(rng, n_columns):
        costs = rng.integers(rng.integers(2), rng.choice([3, 9]), n_columns)
        return costs + 10**15 * (rng.random(n_columns) < rng.choice([0, 0, 0.4]))

    return draw


@pytest.fixture(params=["whole", "sliced", "sparse", "sparse sliced"])
def slicing(request, monkeypatch):
    """Also search small tables as large ones are searched.

    Sliced: one step per slice, and no list of all pairs. Sparse: the methods for sparse conflicts,
    part by part, and no walk, whose good sets would hide a branch that was cut by mistake.
    """
    if "sliced" in request.param:
        monkeypatch.setattr(loop, "_SHORT_SLICE", 1)
        monkeypatch.setattr(loop, "_LONG_SLICE", 1)
        monkeypatch.setattr(loop, "_FIRST_WALK", 5)
        monkeypatch.setattr(pool, "_MAX_WORDS_OF_ALL_PAIRS", 0)
    if "sparse" in request.param:
        monkeypatch.setattr(hitting, "_MIN_SPARSE_SIZE", 0)
        monkeypatch.setattr(hitting, "_MAX_PATH_WORDS", -1)
        monkeypatch.setattr(loop, "_SLICES_BEFORE_PARTS", 0)
        monkeypatch.setattr(hitting.HittingSpace, "improver", lambda *_: partial(Slice, NO_SETS))
