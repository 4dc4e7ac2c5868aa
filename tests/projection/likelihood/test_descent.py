import numpy as np
from numpy.testing import assert_allclose

from fewest.projection.likelihood.refine import lbfgs


def test_the_ascent_recovers_from_a_poor_preconditioner():
    bends, top = np.array([1.0, 30.0, 0.1]), np.array([1.0, -2.0, 3.0])

    def objective(point):
        return -(bends * (point - top) ** 2).sum() / 2, bends * (top - point)

    start = (np.zeros(3), *objective(np.zeros(3)))
    assert_allclose(lbfgs(objective, np.copy, start, 40, 1e-14)[0], top, atol=1e-4)
