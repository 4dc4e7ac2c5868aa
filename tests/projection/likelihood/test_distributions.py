import numpy as np
from numpy.testing import assert_allclose
from scipy import stats

from fewest.projection.likelihood.distributions import Mixture, NormalScores
from tests.naive import projection as naive
from tests.projection.models import AS_IS


def test_a_mixture_is_one_of_student_densities():
    heads, y = np.array([[-1.0], [2.0], [0.0], [-1.0], [np.log(3)]]), np.array([0.7])
    widths = (np.exp([0.0, -1.0]) + 1e-4) * 5 / 6
    expected = naive.mixture_density(y, [-1, 2], widths, [0.25, 0.75], 5)
    assert_allclose(np.exp(Mixture(AS_IS, 2, 5.0).score(heads, y)[0]), expected)


def test_normal_scores_break_ties_and_keep_the_order():
    y = np.random.default_rng(0).poisson(1.5, 3000).astype(float)
    scale = NormalScores.of(y)
    coded = scale.encode(y)
    assert stats.kstest(coded, "norm").pvalue > 0.01
    assert (np.diff(y[np.argsort(coded)]) >= 0).all()
    assert_allclose(scale.decode(coded), y, atol=1e-6)
