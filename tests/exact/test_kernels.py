"""What depends on the processor. `make test-arm` runs this file alone, under emulation."""

import os
import subprocess
import sys

import numpy as np
import pytest
from numba import njit

import fewest
from fewest.core.bitsets import lowest_bit, plain_lowest_bit, plain_popcount, popcount
from fewest.exact.search.planes import bit_planes, read_codes
from tests.naive import exact as naive


@njit
def in_a_kernel(word):
    return popcount(word), lowest_bit(word)


@pytest.mark.parametrize("steps", [in_a_kernel, lambda w: (plain_popcount(w), plain_lowest_bit(w))])
def test_intrinsics_on_every_mask_of_every_byte(steps):
    for mask in [*(byte << shift for byte in range(256) for shift in range(0, 64, 8)), 2**64 - 1]:
        lowest = ((mask & -mask) or 2**64).bit_length() - 1
        assert steps(np.uint64(mask)) == (mask.bit_count(), lowest)


@pytest.mark.parametrize("shape", [(1, 1), (600, 7), (9, 64), (30, 131)])
@pytest.mark.parametrize("n_levels", [2, 256, 70_000])
def test_codes_come_back_from_their_bit_planes(shape, n_levels):
    codes = np.random.default_rng(0).integers(0, n_levels, shape)
    np.testing.assert_array_equal(read_codes(bit_planes(codes), shape[1]), codes)


@pytest.mark.parametrize("seed", range(4))
def test_the_dense_search_against_brute_force(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(0, 2, (30, 18)), rng.integers(0, 2, 30)
    size = fewest.smallest_set(X, y).size
    assert sorted(fewest.smallest_sets(X, y)) == naive.determining_sets(X, y, max_size=size)


UNCOMPILED = """
import fewest, numpy as np
from benchmarks.suites.exact import marker_panel, parity, vertex_cover
X, y = parity(40, 8, 3, 0)
print(
    fewest.smallest_set(X, y).columns,
    fewest.smallest_set(X, y, max_errors=1).columns,
    fewest.count_minimal_sets(X, y),
    fewest.smallest_set(marker_panel(9, 20, 0, 0.2), min_separation=2).columns,
    fewest.FocusSelector().fit(ramp := np.arange(30)[:, None] / 7, ramp[:, 0] > 2).result_.cuts,
    fewest.smallest_set(*vertex_cover(24, 50, 0)).size,
    fewest.FocusSelector().partial_fit(X[:20], y[:20]).partial_fit(X[20:], y[20:]).smallest_sets_,
    fewest.FocusClassifier().fit(X, y).score(X, y),
)
"""


def test_the_job_gives_the_same_answers_uncompiled(capsys):
    exec(UNCOMPILED)
    settings = {"env": os.environ | {"NUMBA_DISABLE_JIT": "1"}, "text": True}
    command = [sys.executable, "-W", "ignore:overflow", "-c", UNCOMPILED]
    assert subprocess.check_output(command, **settings) == capsys.readouterr().out
