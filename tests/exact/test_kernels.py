"""What depends on the processor. `make test-arm` runs this file alone, under emulation."""

import os
import subprocess
import sys

import numpy as np
import pytest
from numba import njit

import fewest
from fewest.core.bitsets import lowest_bit, plain_lowest_bit, plain_popcount, popcount
from fewest.exact.search import path, planes
from tests.naive import exact as naive

RNG = np.random.default_rng(0)
WORDS = RNG.integers(0, 2**64, 40, dtype=np.uint64)
BIT = np.uint64(1 << 37)
EVERY_BYTE = [byte << shift for byte in range(256) for shift in range(0, 64, 8)]


@njit
def in_a_kernel(word, selectors, words, out):
    common = path.common_of_missed(words, selectors, 3, BIT)
    n_copied = path.copy_missed(words, selectors, 3, BIT, out, 1)
    return popcount(word), lowest_bit(word), common, n_copied


def by_the_twins(word, selectors, words, out):
    common = path.plain_common_of_missed(words, selectors, 3, BIT)
    n_copied = path.plain_copy_missed(words, selectors, 3, BIT, out, 1)
    return plain_popcount(word), plain_lowest_bit(word), common, n_copied


@pytest.mark.parametrize("steps", [in_a_kernel, by_the_twins])
def test_intrinsics_on_every_mask_of_every_byte(steps):
    words = ~(np.uint64(1) << np.arange(40, dtype=np.uint64))  # so that an AND shows each lane
    for mask in [*EVERY_BYTE, *WORDS.tolist(), 2**64 - 1]:
        missed = np.array([0, 0, 0, *(mask >> lane & 1 for lane in range(37))], dtype=bool)
        selectors, out = np.where(missed, WORDS & ~BIT, WORDS | BIT), np.zeros_like(words)
        count, lowest, common, n_copied = steps(np.uint64(mask), selectors, words, out)
        assert (count, lowest) == (mask.bit_count(), ((mask & -mask) or 2**64).bit_length() - 1)
        assert common == np.bitwise_and.reduce(words[3:35][missed[3:35]])
        assert out[1 : 1 + n_copied].tolist() == words[3:11][missed[3:11]].tolist()


@pytest.mark.parametrize("read", [njit(lambda o, s: planes.word_at(o, s)), planes.plain_word_at])
def test_a_word_is_read_at_every_offset(read):
    octets = WORDS.view(np.uint8)
    for start in range(64):
        assert read(octets, start) == int.from_bytes(octets[start : start + 8].tobytes(), "little")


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
