"""Models whose directions and information are known."""

import numpy as np
import pytest

from benchmarks.suites import projection as suite
from benchmarks.suites import projection_shapes as shapes
from fewest.projection.run import ProjectOptions, run_project

SEED = 77


def project(X, y, **options):
    return run_project(X, y, ProjectOptions(**options))


# Each limit is about twice the usual error; a wrong direction has an error near 1.4.
LIMITS = {
    suite.cubic: 1e-4, suite.ratio: 0.3, suite.square: 0.06, suite.variance_only: 0.25,
    suite.product: 0.06, suite.four_directions: 0.25, suite.fast_sine: 0.03,
    suite.skewed_correlated: 0.15, suite.xor: 0.15, suite.rings: 0.06,
    shapes.lognormal: 0.1, shapes.cauchy_noise: 0.2, shapes.skew_only: 0.6,
    shapes.crossing_lines: 0.12, shapes.mean_and_spread: 0.3, shapes.zero_inflated: 0.35,
    shapes.noiseless_kink: 0.01, shapes.triple_product: 0.08, shapes.parity: 0.1,
    shapes.heavy_inputs: 0.08, shapes.rare_class: 0.45, shapes.twelve_sectors: 0.05,
    shapes.shared_noise: 0.12, shapes.varying_correlation: 0.2, shapes.chequered: 0.05,
}  # fmt: skip


@pytest.mark.parametrize("model", LIMITS, ids=lambda model: model.__name__)
@pytest.mark.sweep
def test_finds_the_dimension_and_the_subspace(model):
    X, y, truth = suite.draw(model, 1200, 10, SEED)
    result = project(X, y)
    assert result.n_components == len(truth)
    assert suite.subspace_error(truth, result.components) < LIMITS[model]


@pytest.mark.parametrize("model", [suite.noise, shapes.heavy_noise_only, shapes.coin_flips])
@pytest.mark.parametrize("size", [(60, 4), (500, 15), (80, 400)])
def test_noise_has_no_direction(model, size):
    result = project(*suite.draw(model, *size, SEED)[:2])
    assert (result.n_components, result.total_information) == (0, 0)
    assert result.headline.startswith("No weighted sum")


@pytest.mark.parametrize("size", [(300, 20), (100, 600)])
def test_directions_forced_on_noise_claim_no_information(size):
    result = project(*suite.draw(suite.noise, *size, SEED)[:2], n_components=2)
    assert result.n_components == 2
    assert result.total_information <= 2 * result.total_information_error


@pytest.mark.parametrize(
    "model",
    [shapes.linear, shapes.sharp_linear, shapes.two_modes, shapes.counts, shapes.logistic,
     shapes.half_space, shapes.two_targets],
    ids=lambda model: model.__name__,
)  # fmt: skip
def test_information_matches_the_closed_form(model):
    result, truth = project(*suite.draw(model, 5000, 5, SEED)[:2]), shapes.INFORMATION[model]
    assert result.total_information > truth - max(0.05, 0.1 * truth)
    assert result.total_information < truth + 3 * result.total_information_error
    assert result.information.sum() == pytest.approx(result.total_information)


def test_information_never_exceeds_the_entropy_of_the_classes():
    y = np.repeat([0, 1, 2], [150, 40, 10])
    X = 50 * y[:, None] + np.random.default_rng(SEED).normal(size=(200, 2))
    shares = np.bincount(y) / 200
    assert 0.6 < project(X, y).total_information <= -shares @ np.log(shares)


def test_each_direction_is_the_best_next_one():
    rng = np.random.default_rng(SEED)
    X = rng.normal(size=(3000, 6))
    y = np.column_stack(
        [X[:, 4] + 0.7 * rng.normal(size=3000), X[:, 1] + 0.2 * rng.normal(size=3000)]
    )
    result = project(X, y)
    assert np.abs(result.components).argmax(axis=1).tolist() == [1, 4]
    expected = np.log1p([1 / 0.2**2, 1 / 0.7**2]) / 2
    np.testing.assert_allclose(result.information, expected, atol=0.08)


def test_reports_what_too_few_directions_leave_outside():
    X, y, _ = suite.draw(suite.product, 1000, 6, SEED)
    whole, part = project(X, y), project(X, y, max_components=1)
    assert (whole.conserved, part.conserved, part.n_components) == (True, False, 1)
    assert whole.information_outside < 0.02
    total = part.total_information + part.information_outside
    assert total == pytest.approx(whole.total_information, abs=0.1)
    assert "left out" in part.headline


def test_tolerance_passes_over_a_weak_direction():
    rng = np.random.default_rng(SEED)
    X = rng.normal(size=(2000, 5))
    y = 2 * X[:, 0] + np.exp(0.3 * X[:, 1]) * rng.normal(size=2000)
    assert project(X, y).n_components == 2
    tolerant = project(X, y, tolerance=0.3)
    assert (tolerant.n_components, tolerant.conserved) == (1, False)


def test_signal_in_the_variance_has_information_but_no_r2():
    result = project(*suite.draw(suite.variance_only, 2000, 5, SEED)[:2])
    (score,) = result.targets
    assert result.headline.endswith("a link that the score does not show.")
    assert score.gaussian_equivalent_r2 > 0.35
    assert abs(score.held_out) < 0.05


def test_more_columns_than_rows():
    rng = np.random.default_rng(SEED)
    X, noise = rng.normal(size=(200, 600)), 0.3 * rng.normal(size=200)
    few = project(X, X[:, 3] * X[:, 500] + noise)
    assert few.shrinkage == "screening"
    assert suite.subspace_error(np.eye(600)[[3, 500]], few.components) < 0.2

    factors = rng.normal(size=(200, 3))
    X += 0.4 * factors @ rng.normal(size=(3, 600))
    dense = project(X, factors[:, 0] + noise)
    assert (dense.shrinkage, dense.n_components) == ("ridge", 1)
    assert np.corrcoef(X @ dense.components[0], factors[:, 0])[0, 1] > 0.97


def test_sparse_directions_use_only_the_needed_columns():
    rng = np.random.default_rng(SEED)
    X = rng.normal(size=(1500, 20))
    y = np.sin(X[:, 0] + X[:, 1]) + (X[:, 7] - X[:, 9]) ** 2 / 2 + 0.3 * rng.normal(size=1500)
    result = project(X, y, sparse=True)
    assert result.n_components == 2
    assert result.components.any(axis=0).nonzero()[0].tolist() == [0, 1, 7, 9]
    assert set(list(result.loadings["pfs0"])[:2]) == {7, 9}


def test_separate_classes_on_few_rows_get_their_discriminant():
    rng = np.random.default_rng(SEED)
    y = np.arange(120) % 2
    result = project(rng.normal(size=(120, 8)) + 2.0 * y[:, None], y)
    assert suite.subspace_error(np.ones((1, 8)), result.components) < 0.6


@pytest.mark.parametrize(
    ("n_classes", "size", "n_columns"), [(30, 2, 10), (20, 4, 10), (20, 4, 60)]
)
def test_many_classes(n_classes, size, n_columns):
    rng = np.random.default_rng(SEED)
    y, X = rng.integers(n_classes, size=1500), rng.normal(size=(1500, n_columns))
    X[:, :size] += 2 * rng.normal(size=(n_classes, size))[y]
    result = project(X, y.astype(str))
    assert result.n_components == size
    assert suite.subspace_error(np.eye(size, n_columns), result.components) < 0.5
    assert result.information.argmax() == 0


@pytest.mark.parametrize(
    ("noises", "limit"), [([0.3, 0], None), ([0.3, 0], 1), ([0.1] * 5, None), ([0, 0], None)]
)
@pytest.mark.sweep
def test_no_target_hides_behind_the_ceiling_of_the_information(noises, limit):
    rng, size = np.random.default_rng(SEED), len(noises)
    X = rng.normal(size=(800, 7))
    result = project(X, X[:, :size] + noises * rng.normal(size=(800, size)), max_components=limit)
    assert (result.n_components, result.conserved) == (limit or size, not limit)
    assert limit or min(target.held_out for target in result.targets) > 0.85


@pytest.mark.parametrize("seed", range(2))
def test_a_trend_in_sparse_columns_is_not_folded(seed):
    rng = np.random.default_rng(seed)
    X = rng.random((3000, 20)) * (rng.random((3000, 20)) < 0.01)
    trend = X[:, :3].sum(axis=1)
    (feature,) = project(X, trend + 0.05 * rng.normal(size=3000)).components @ X.T
    assert np.corrcoef(feature, trend)[0, 1] > 0.9


def test_an_exact_target_does_not_swamp_those_that_share_their_noise():
    rng = np.random.default_rng(SEED)
    X, (shared, own) = rng.normal(size=(1500, 5)), rng.normal(size=(2, 1500))
    result = project(X, np.column_stack([X[:, 0], X[:, 1] + shared, shared + 0.1 * own]))
    assert result.n_components == 2
    assert result.targets[1].held_out > 0.4
