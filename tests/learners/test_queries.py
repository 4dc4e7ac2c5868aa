import numpy as np
import pytest

from fewest import InputError, relevant_inputs


@pytest.mark.parametrize("seed", range(5))
def test_finds_the_inputs_in_k_log_d_calls(seed):
    rng = np.random.default_rng(seed)
    relevant, truth = np.sort(rng.choice(1024, 4, replace=False)), rng.integers(0, 2, (3,) * 4)
    calls = []

    def function(point):
        calls.append(point)
        return truth[tuple(point[relevant])]

    found = relevant_inputs(function, 1024, n_levels=3, n_probes=100, random_state=seed)
    assert found.inputs == tuple(relevant)
    assert len(calls) == found.n_probe_calls + found.n_search_calls
    assert found.n_search_calls <= 4 * (10 + 1)
    for place, (point, other) in found.witnesses.items():
        assert np.flatnonzero(point != other).tolist() == [place]
        assert function(point) != function(other)


def test_inputs_that_almost_never_matter_are_missed():
    assert relevant_inputs(lambda x: x[0] or x[1:41].all(), 50).inputs == (0,)


def test_a_random_function_is_refused():
    with pytest.raises(InputError, match="deterministic"):
        relevant_inputs(lambda _, rng=np.random.default_rng(0): rng.random(), 8)  # noqa: B008
