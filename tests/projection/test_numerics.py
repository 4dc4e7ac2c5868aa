from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from fewest.projection.likelihood.basis import basis_for
from fewest.projection.likelihood.descent import climb
from fewest.projection.likelihood.family import Family
from fewest.projection.likelihood.laws import Categorical, Mixture
from fewest.projection.likelihood.model import Model, _pooled_grams, slope
from fewest.projection.likelihood.rows import Block
from fewest.projection.likelihood.scales import Codes, NormalScores, Slices, Standard
from fewest.projection.search import spaces
from fewest.projection.search.heldout import Fold, Jury, row_scores
from tests.naive import projection as naive

AS_IS = Standard(0.0, 1.0)
LAWS = {
    "one mode": Mixture(AS_IS, tail=3.0),
    "three modes": Mixture(AS_IS, 3),
    "two classes": Categorical(Codes(), np.array([0.3, 0.7])),
    "four classes": Categorical(Codes(), np.array([0.1, 0.2, 0.3, 0.4])),
}


def random_model(law, size, n_rows=40):
    rng = np.random.default_rng(size)
    classes = isinstance(law, Categorical)
    y = rng.integers(len(law.shares), size=n_rows) if classes else rng.normal(size=n_rows)
    block = Block(rng.normal(size=(4, n_rows)), y[None] * 1.0, rng.uniform(0.5, 2, n_rows))
    directions = np.linalg.qr(rng.normal(size=(4, size)))[0]
    basis = basis_for(block.project(directions), Family((law,)))
    coefficients = 0.03 * rng.normal(size=(law.n_heads, len(basis.groups)))
    return Model(directions, basis, coefficients, Family((law,))), block


@pytest.mark.parametrize("size", [1, 3])
@pytest.mark.parametrize("law", LAWS.values(), ids=LAWS)
def test_gradients_match_differences(law, size):
    model, block = random_model(law, size)
    block.inputs[:, 0] = 7 * model.directions[:, 0]  # Past the reach of the polynomials.
    found = slope(model, block)
    for name in ("directions", "coefficients"):
        expected = naive.gradient(
            lambda value, name=name: slope(replace(model, **{name: value}), block).log_likelihood,
            getattr(model, name),
        )
        assert_allclose(getattr(found, f"by_{name}"), expected, rtol=1e-4, atol=1e-5)


def test_a_mixture_is_one_of_student_densities():
    heads, y = np.array([[-1.0], [2.0], [0.0], [-1.0], [np.log(3)]]), np.array([0.7])
    widths = (np.exp([0.0, -1.0]) + 1e-4) * 5 / 6
    expected = naive.mixture_density(y, [-1, 2], widths, [0.25, 0.75], 5)
    assert_allclose(np.exp(Mixture(AS_IS, 2, 5.0).score(heads, y)[0]), expected)


@pytest.mark.parametrize("law", LAWS.values(), ids=LAWS)
def test_held_out_scores_are_the_contrastive_bound(law):
    model, block = random_model(law, 2)
    model = replace(model, coefficients=5 * model.coefficients)
    heads, (y,) = model.heads(block), block.response(model.family)
    densities = [np.exp(law.score(heads, np.full(len(y), own))[0]) for own in y]
    expected = np.log(0.995 * np.exp(naive.contrastive_scores(densities, block.weights)) + 0.005)
    fit = SimpleNamespace(model=model, space=SimpleNamespace(axes=np.eye(4)))
    assert_allclose(row_scores(fit, Fold(np.arange(0), block))[0], expected, atol=1e-4)


def test_copied_rows_do_not_shrink_the_standard_error():
    scores = np.random.default_rng(0).normal(size=50)
    once = Jury(np.ones(50), np.arange(50)).mean(scores)
    thrice = Jury(np.ones(150), np.tile(np.arange(50), 3)).mean(np.tile(scores, 3))
    assert once.error == pytest.approx(scores.std() / np.sqrt(50))
    assert thrice.error == pytest.approx(once.error)


@pytest.mark.parametrize("n_columns", [5, 60])
def test_ridge_coordinates_are_left_out_predictions(n_columns, monkeypatch):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(30, n_columns)), rng.normal(size=30)
    X, y, shares = X - X.mean(axis=0), y - y.mean(), np.full(30, 1 / 30)
    variances, axes = spaces._principal(X.T, shares)
    monkeypatch.setattr(spaces, "_RIDGE_STRENGTHS", np.array([0.5]))
    found = spaces._ridge((X @ axes).T, variances, shares, y[None]).predictions[0]
    expected = naive.ridge_predictions_left_out(X, y, 15 * variances.mean()) + y / 29
    assert_allclose(found, expected / np.sqrt(np.mean(expected**2)), atol=1e-6)


def test_normal_scores_break_ties_and_keep_the_order():
    y = np.random.default_rng(0).poisson(1.5, 3000).astype(float)
    scale = NormalScores.of(y)
    coded = scale.encode(y)
    assert stats.kstest(coded, "norm").pvalue > 0.01
    assert (np.diff(y[np.argsort(coded)]) >= 0).all()
    assert_allclose(scale.decode(coded), y, atol=1e-6)


def test_slices_survive_a_value_that_fills_most_rows():
    y = np.append(np.full(95, 7.0), np.arange(5.0))
    assert len(set(Slices.of(y).encode(y))) == 2


def test_climb_recovers_from_a_poor_preconditioner():
    bends, top = np.array([1.0, 30.0, 0.1]), np.array([1.0, -2.0, 3.0])

    def objective(point):
        return -(bends * (point - top) ** 2).sum() / 2, bends * (top - point)

    start = (np.zeros(3), *objective(np.zeros(3)))
    assert_allclose(climb(objective, np.copy, start, 40, 1e-14)[0], top, atol=1e-4)


def test_pooled_grams_are_those_of_the_curvature_they_return():
    rng = np.random.default_rng(0)
    terms, weights = rng.normal(size=(4, 200)), rng.uniform(0.5, 2, 200)
    curvature = rng.random((6, 200)) ** 8 * weights
    grams, pooled = _pooled_grams(terms, curvature, weights)
    assert_allclose(grams, np.einsum("hn,in,jn->hij", pooled, terms, terms))
    assert_allclose(pooled.sum(axis=1), curvature.sum(axis=1))
