import numpy as np
import pytest

from fewest.data.rounding import unrounded
from fewest.data.table import as_table

rng = np.random.default_rng(0)
NORMAL = rng.normal(size=3000)
ONE_PRECISION = {
    "normal": NORMAL,
    "long tail": np.exp(5 * NORMAL),
    "huge": 1e307 * NORMAL,
    "cents": (50 * NORMAL).round(2),
    "single cents": NORMAL.round(2).astype(np.float32),
    "eighths": (800 * NORMAL).round() / 8,
    "ratios": rng.integers(1, 30, 3000) / rng.integers(1, 30, 3000),
    "clusters": rng.integers(0, 10, 3000) + 1e-4 * NORMAL,
}


@pytest.mark.parametrize("name", ONE_PRECISION)
def test_values_of_one_precision_stay_apart(name):
    coded = as_table(ONE_PRECISION[name][:, None]).codes(0)
    np.testing.assert_array_equal(unrounded(coded).codes, coded.codes)


def test_gaps_stay_gaps_when_values_merge():
    column = np.r_[NORMAL, NORMAL.astype(np.float32), np.nan]
    merged = unrounded(as_table(column[:, None]).codes(0))
    np.testing.assert_array_equal(merged.missing, np.isnan(column))
    assert np.mean(merged.codes[:3000] == merged.codes[3000:-1]) > 0.99
