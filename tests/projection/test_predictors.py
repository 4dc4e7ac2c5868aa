"""`PFSRegressor` and `PFSClassifier`."""

import pickle

import numpy as np
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import RidgeCV
from sklearn.metrics import root_mean_squared_error as rmse
from sklearn.preprocessing import scale

from fewest import FewestWarning, InputError, PFSClassifier, PFSRegressor
from fewest.plots import plot_predictions


def spectra(n_rows, seed=0):
    """Twelve overlapping peaks of very unlike strength, and the height of a faint one."""
    rng, grid = np.random.default_rng(seed), np.linspace(0, 1, 300)
    peaks = np.exp(-(((grid - np.linspace(0, 1, 12)[:, None]) / 0.15) ** 2))
    amounts = rng.normal(size=(n_rows, 12))
    X = amounts * np.geomspace(1, 0.003, 12)[rng.permutation(12)] @ peaks + rng.normal(
        size=(n_rows, 1)
    )
    return X + 1e-5 * rng.normal(size=X.shape), amounts[:, :3].sum(axis=1) + 0.1 * rng.normal(
        size=n_rows
    )


def test_signal_in_directions_of_tiny_variance_is_kept_as_ridge_keeps_it():
    X, y = spectra(570)
    ridge = RidgeCV(np.logspace(-9, 3, 25)).fit(scale(X)[:70], y[:70])
    limit = rmse(y[70:], ridge.predict(scale(X)[70:]))
    dense, sparse = (PFSRegressor(sparse=own).fit(X[:70], y[:70]) for own in (False, True))
    assert rmse(y[70:], dense.predict(X[70:])) < 1.1 * limit
    assert np.corrcoef(dense.transform(X[70:])[:, 0], y[70:])[0, 1] > 0.99
    assert rmse(y[70:], sparse.predict(X[70:])) < 1.3 * limit
    used = sparse.components_.any(axis=0)
    assert used.sum() < 20
    assert_allclose(sparse.predict(X * used), sparse.predict(X))


def test_a_curve_through_spectra_is_far_ahead_of_a_line():
    X, t = spectra(500)
    y = np.tanh(t)
    error = rmse(y[200:], PFSRegressor().fit(X[:200], y[:200]).predict(X[200:]))
    assert error < 0.5 * (y - np.polyval(np.polyfit(t, y, 1), t)).std()


def test_intervals_cover_their_share_where_the_noise_is_small_and_large():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(5000, 5))
    y = X[:, 0] + np.exp(0.5 * X[:, 1]) * rng.normal(size=5000)
    model = PFSRegressor().fit(X[:1000], y[:1000])
    for coverage in (0.5, 0.9):
        low, high = model.predict_interval(X, coverage).T
        inside = (low <= y) & (y <= high)
        for rows in (X[:, 1] > 0, X[:, 1] < 0):
            assert inside[rows].mean() == pytest.approx(coverage, abs=0.07)
    with pytest.raises(InputError, match="between 0 and 1"):
        model.predict_interval(X, 90)


def test_beyond_the_training_range_predictions_go_on_straight_and_intervals_widen():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (500, 3))
    model = PFSRegressor().fit(X, X[:, 0] + X[:, 0] ** 3 + 0.05 * rng.normal(size=500))
    far = np.outer([0.9, 1.5, 2, 2.5, 1e300], [1, 0, 0])
    predicted, widths = model.predict(far), np.ptp(model.predict_interval(far), axis=1)
    assert_allclose(np.diff(predicted[1:4]), 0.8, atol=0.1)
    assert predicted[-1] < 10
    assert (np.diff(widths) > 0).all()


def test_on_noise_the_prediction_is_the_mean():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(300, 20)), 5 + rng.normal(size=300)
    with pytest.warns(FewestWarning, match="depend little"):
        assert_allclose(PFSRegressor().fit(X, y).predict(X), y.mean(), atol=0.2)


@pytest.mark.parametrize("labels", [np.array(list("abc")), np.arange(3)])
def test_probabilities_are_near_the_true_ones(labels):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1500, 5))
    edges = 1 / (1 + np.exp(2 * X[:, :1] ** 2 - [1, 3]))
    y = labels[(rng.random((1500, 1)) > edges).sum(axis=1)]
    model = PFSClassifier().fit(X, y)
    assert model.classes_.tolist() == labels.tolist()
    assert np.abs(model.predict_proba(X) - np.diff(edges, prepend=0, append=1)).mean() < 0.04


def test_many_classes_on_few_rows_are_level_with_shrunk_discriminants():
    rng = np.random.default_rng(0)
    y = np.arange(1200) % 15
    X = 0.45 * rng.normal(size=(15, 150))[y] + rng.normal(size=(1200, 150))
    X += 3 * rng.normal(size=(1200, 2)) @ rng.normal(size=(2, 150))
    peer = LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto").fit(X[:150], y[:150])
    model = PFSClassifier().fit(X[:150], y[:150])
    assert model.score(X[150:], y[150:]) > peer.score(X[150:], y[150:]) - 0.02
    assert model.result_.conserved
    assert PFSClassifier(max_components=3).fit(X[:150], y[:150]).result_.conserved is False


def test_a_fitted_model_holds_no_rows_and_takes_missing_values():
    X = np.random.default_rng(0).normal(size=(11_000, 30))
    stored = pickle.dumps(PFSRegressor().fit(X, X[:, :2] + 0.3 * X[::-1, :2]))
    assert len(stored) < X.nbytes / 5
    X[:, 1] = np.nan
    assert_allclose(pickle.loads(stored).predict(X[:9]), X[:9, :1] * [1, 0], atol=0.3)


def test_intervals_reach_the_truth_where_a_spectrum_is_pulled_in():
    X, y = spectra(400)
    model = PFSRegressor().fit(X[:200], y[:200])
    X, y = X[200:], y[200:]
    low, high = model.predict_interval(100 * X).T
    assert np.mean((low - 30 < 100 * y) & (100 * y < high + 30)) > 0.9  # The noise is scaled too.


@pytest.mark.parametrize("in_fit", [False, True])
@pytest.mark.parametrize("lost", ["cells", "band"])
def test_missing_cells_of_a_spectrum_are_filled_in_from_the_rest_of_it(lost, in_fit):
    X, y = spectra(400)
    missing = np.random.default_rng(1).random(X.shape) < 0.02
    if lost == "band":
        missing = missing[:, :5].any(axis=1, keepdims=True) & (np.arange(300) // 20 == 3)
    holed = np.where(missing, np.nan, X)
    model = PFSRegressor().fit((holed if in_fit else X)[:150], y[:150])
    assert rmse(y[150:], model.predict(holed[150:])) < 0.15  # The noise is 0.1.
    assert np.corrcoef(model.transform(holed[150:])[:, 0], y[150:])[0, 1] > 0.99


def test_intervals_allow_for_a_missing_value_as_far_as_its_row_does_not_give_it_away():
    X = np.random.default_rng(0).normal(size=(1500, 4))
    y = X[:, 0] + 0.1 * X[::-1, 3]
    X[:, 1] = X[:, 0] + 0.5 * X[:, 1]
    model = PFSRegressor().fit(X[:500], y[:500])
    X[:, 0] = np.nan
    assert_allclose(model.predict(X[:50]), 0.8 * X[:50, 1], atol=0.2)
    low, high = model.predict_interval(X).T
    assert np.mean((low < y) & (y < high)) == pytest.approx(0.9, abs=0.04)


def test_with_groups_repeated_scans_predict_as_well_as_one_scan_of_each_sample():
    rng, groups = np.random.default_rng(0), np.arange(210) // 3
    factors = rng.normal(size=(570, 3))
    X = factors @ rng.normal(size=(3, 80)) + 0.5 * rng.normal(size=(570, 80))
    y, scans = factors[:, 0] + 0.5 * rng.normal(size=570), rng.normal(X[groups], 0.02)
    once = PFSRegressor().fit(X[:70], y[:70])
    thrice = PFSRegressor().fit(scans, y[groups], groups=groups)
    assert thrice.score(X[70:], y[70:]) > once.score(X[70:], y[70:]) - 0.03


def test_a_printed_result_leads_with_the_held_out_score():
    X = np.random.default_rng(0).normal(size=(200, 3))
    y = X[:, 0] + 0.5 * X[::-1, 0]
    numbers, classes = PFSRegressor().fit(X, y).result_, PFSClassifier().fit(X, y > 0).result_
    (score,), first = numbers.targets, str(numbers).splitlines()[0]
    assert f"R² {score.held_out:.3f} and RMSE {score.held_out_rmse:.3f}" in first
    assert f"{classes.targets[0].held_out:.1%} accuracy" in str(classes).splitlines()[0]
    assert "nats" not in first


def test_the_plot_of_classes_does_not_draw_the_fewest_errors_as_none():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 2))
    result = PFSClassifier().fit(X, rng.normal(X[:, 0]) > 0).result_
    [image] = plot_predictions(result, Figure().subplots()).images
    assert image.get_clim()[0] == 0 < image.get_array().min()
    assert np.trace(image.get_array()) / 200 == pytest.approx(result.targets[0].held_out)


def test_a_curve_does_not_leave_the_targets_range_in_a_corner_that_no_row_reached():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(800, 2))
    y = (X**3).sum(axis=1) + rng.normal(size=800)
    model = PFSRegressor(n_components=2).fit(X, y)
    corner = np.diag(X[X.argmax(axis=0)])[None]
    assert model.predict(0.95 * corner)[0] < 1.1 * y.max() < ((0.95 * corner) ** 3).sum()


@pytest.mark.parametrize("n_known", [10, 0])
def test_a_smooth_spectrum_that_is_mostly_missing_keeps_true_intervals(n_known):
    rng, wavelengths = np.random.default_rng(0), np.linspace(0, 1, 100)
    amounts = rng.normal(size=(400, 20)) * 0.5 ** np.arange(20)
    X = amounts @ np.cos(np.pi * np.arange(20)[:, None] * wavelengths)
    y = 4 * amounts[:, 2] + 0.1 * rng.normal(size=400)
    model = PFSRegressor().fit(X[:200], y[:200])
    X[:, ~np.isin(np.arange(100), 10 * np.arange(n_known))] = np.nan
    low, high = model.predict_interval(X[200:]).T
    assert np.mean((low < y[200:]) & (y[200:] < high)) == pytest.approx(0.9, abs=0.07)
    assert rmse(y[200:], model.predict(X[200:])) < (0.15 if n_known else 1.2)
