from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from fewest.projection.likelihood.model import normal_equations, slope
from tests.naive import projection as naive
from tests.projection.models import DISTRIBUTIONS, random_model


@pytest.mark.parametrize("size", [1, 3])
@pytest.mark.parametrize("marginal", DISTRIBUTIONS.values(), ids=DISTRIBUTIONS)
def test_gradients_match_differences(marginal, size):
    model, block = random_model(marginal, size)
    # Differences need double precision.
    model = replace(
        model, basis=replace(model.basis, exponents=model.basis.exponents.astype(float))
    )
    block.inputs[:, 0] = 7 * model.directions[:, 0]  # Past the reach of the polynomials.
    found = slope(block, model)
    for name in ("directions", "coefficients"):
        expected = naive.gradient(
            lambda value, name=name: slope(block, replace(model, **{name: value})).log_likelihood,
            getattr(model, name),
        )
        assert_allclose(getattr(found, f"by_{name}"), expected, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("marginal", DISTRIBUTIONS.values(), ids=DISTRIBUTIONS)
def test_a_step_of_fisher_scoring_follows_the_gradient(marginal):
    model, block = random_model(marginal, 2)
    terms = model.basis.expand(block.project(model.directions))
    grams, sides = normal_equations(model, block, terms)
    pulls = sides - np.einsum("hij,hj->hi", grams, model.coefficients)
    assert_allclose(pulls, slope(block, model).by_coefficients, atol=1e-4)


def test_single_precision_gives_many_classes_the_same_slope():
    model, block = random_model(DISTRIBUTIONS["nine classes"], 3)
    double = replace(model.basis, exponents=model.basis.exponents.astype(float))
    assert model.heads(block).dtype == np.float32
    for found, expected in zip(
        slope(block, model), slope(block, replace(model, basis=double)), strict=True
    ):
        assert_allclose(found, expected, rtol=1e-4, atol=1e-4)
