from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from fewest.projection.likelihood.model import _grams, _pooled_grams, slope
from tests.naive import projection as naive
from tests.projection.models import LAWS, random_model


@pytest.mark.parametrize("size", [1, 3])
@pytest.mark.parametrize("marginal", LAWS.values(), ids=LAWS)
def test_gradients_match_differences(marginal, size):
    model, block = random_model(marginal, size)
    # Differences need double precision.
    model = replace(
        model, basis=replace(model.basis, exponents=model.basis.exponents.astype(float))
    )
    block.inputs[:, 0] = 7 * model.directions[:, 0]  # Past the reach of the polynomials.
    found = slope(model, block)
    for name in ("directions", "coefficients"):
        expected = naive.gradient(
            lambda value, name=name: slope(replace(model, **{name: value}), block).log_likelihood,
            getattr(model, name),
        )
        assert_allclose(getattr(found, f"by_{name}"), expected, rtol=1e-4, atol=1e-5)


def test_heads_of_steady_curvature_share_a_gram():
    rng = np.random.default_rng(0)
    terms, weights = rng.normal(size=(4, 200)), rng.uniform(0.5, 2, 200)
    curvature = np.array([2 * weights, rng.random(200), 0.3 * weights])
    expected = np.einsum("hn,in,jn->hij", curvature, terms, terms)
    assert_allclose(_grams(terms, curvature, weights), expected)


def test_pooled_grams_are_those_of_the_curvature_they_return():
    rng = np.random.default_rng(0)
    terms, weights = rng.normal(size=(4, 200)), rng.uniform(0.5, 2, 200)
    curvature = rng.random((6, 200)) ** 8 * weights
    grams, pooled = _pooled_grams(terms, curvature, weights)
    assert_allclose(grams, np.einsum("hn,in,jn->hij", pooled, terms, terms))
    assert_allclose(pooled.sum(axis=1), curvature.sum(axis=1))


def test_single_precision_gives_many_classes_the_same_slope():
    model, block = random_model(LAWS["nine classes"], 3)
    double = replace(model.basis, exponents=model.basis.exponents.astype(float))
    assert model.heads(block).dtype == np.float32
    for found, expected in zip(
        slope(model, block), slope(replace(model, basis=double), block), strict=True
    ):
        assert_allclose(found, expected, rtol=1e-4, atol=1e-4)
