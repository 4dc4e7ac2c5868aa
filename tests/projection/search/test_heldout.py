from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from fewest.projection.search.validation import Fold, HeldOutRows, row_scores
from tests.naive import projection as naive
from tests.projection.models import DISTRIBUTIONS, random_model


@pytest.mark.parametrize("marginal", DISTRIBUTIONS.values(), ids=DISTRIBUTIONS)
def test_held_out_scores_are_the_contrastive_bound(marginal):
    model, block = random_model(marginal, 2)
    model = replace(model, coefficients=5 * model.coefficients)
    heads, (y,) = model.heads(block), block.response(model.family)
    densities = [np.exp(marginal.score(heads, np.full(len(y), own))[0]) for own in y]
    expected = np.log(0.995 * np.exp(naive.contrastive_scores(densities, block.weights)) + 0.005)
    fit = SimpleNamespace(model=model, space=SimpleNamespace(axes=np.eye(4)))
    assert_allclose(row_scores(fit, Fold(np.arange(0), block))[0], expected, atol=1e-4)


def test_copied_rows_do_not_shrink_the_standard_error():
    scores = np.random.default_rng(0).normal(size=50)
    once = HeldOutRows(np.ones(50), np.arange(50)).mean(scores)
    thrice = HeldOutRows(np.ones(150), np.tile(np.arange(50), 3)).mean(np.tile(scores, 3))
    assert once.error == pytest.approx(scores.std() / np.sqrt(50))
    assert thrice.error == pytest.approx(once.error)
