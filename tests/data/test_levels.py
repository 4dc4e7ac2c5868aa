import numpy as np
import pytest

from fewest.data.levels import code_values


@pytest.mark.parametrize("n_levels", [1, 3, 900])
@pytest.mark.parametrize("scale", [1, 3, 0.5, 10**12])
@pytest.mark.parametrize("n_missing", [0, 5])
def test_codes_are_places_among_the_sorted_levels(n_levels, scale, n_missing):
    values = np.random.default_rng(0).integers(-2, n_levels - 2, 2000) * scale
    values[-1] = -4 * scale
    levels, codes = np.unique(values, return_inverse=True)
    coded = code_values(np.append(values, [np.nan] * n_missing) if n_missing else values)
    assert coded.levels.tolist() == levels.tolist()
    assert coded.codes.tolist() == codes.tolist() + [len(levels)] * n_missing
