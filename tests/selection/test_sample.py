import numpy as np
import pytest

from fewest.data.sampling import stratified_sample
from fewest.data.target import Target
from fewest.selection.binning import MAX_CATEGORIES
from tests.selection.columns import binned


@pytest.mark.parametrize("share_of_zeros", [0, 0.9])
def test_codes_rise_with_values_and_a_common_value_takes_one_bin(share_of_zeros):
    rng = np.random.default_rng(0)
    values = rng.normal(size=2000) * (rng.random(2000) >= share_of_zeros)
    values[:50] = np.nan
    codes = binned(values[:, None]).codes[0].astype(int)
    assert ((codes == 0) == np.isnan(values)).all()
    assert (np.diff(codes[50:][values[50:].argsort()]) >= 0).all()
    assert len(set(codes[values != 0])) > 30


def test_beyond_the_limit_the_rarest_categories_merge():
    codes = binned(np.append(np.arange(2000), [1999] * 5)[:, None], ordered=False).codes[0]
    assert len(set(codes)) == MAX_CATEGORIES + 1
    assert np.count_nonzero(codes == codes[-1]) == 6


def test_a_sample_favours_a_rare_class_and_its_weights_undo_that():
    labels = (np.arange(100_000) % 200 == 0).astype(np.int64)
    sample = stratified_sample(Target(labels, (0, 1)), np.ones(100_000), 2000, seed=0)
    assert labels[sample.rows].sum() == 500
    assert np.bincount(labels[sample.rows], sample.weights) == pytest.approx([99_500, 500])


def test_a_sample_takes_every_heavy_row_and_keeps_the_total_weight():
    weights = np.where(np.arange(50_000) < 300, 1, 0.001)
    sample = stratified_sample(Target(np.zeros(50_000)), weights, 1000, seed=0)
    assert (len(sample.rows), sample.rows[299]) == (1000, 299)
    assert weights[sample.rows] @ sample.weights == pytest.approx(weights.sum())
