import numpy as np
import pytest

from fewest import ID3Classifier
from tests.naive.id3 import label_counts


@pytest.mark.parametrize("seed", range(12))
def test_equals_the_textbook_tree_on_seen_and_unseen_levels(seed):
    rng, n_levels = np.random.default_rng(seed), [3, 3, 12][seed % 3]
    X, y = rng.integers(0, n_levels, (120, 4)), np.arange(120) % 3
    queries = rng.integers(0, n_levels + 1, (70, 4))
    if seed % 2:  # columns that are mostly 0 are counted in another way
        X, queries = (each * (rng.random(each.shape) < 0.12) for each in (X, queries))
    counts = [label_counts(X.tolist(), y.tolist(), query) for query in queries.tolist()]
    expected = [[each[label] / each.total() for label in range(3)] for each in counts]
    tree = ID3Classifier().fit(X, y)
    np.testing.assert_allclose(tree.predict_proba(queries), expected)
    np.testing.assert_allclose(tree.predict_proba(queries[:5]), expected[:5])


def test_rules_name_columns_values_and_gaps(frame_type):
    X = frame_type({"sky": ["sun", "sun", "rain", None, "rain"], "wind": [1, 0, 1, 1, 1]})
    tree = ID3Classifier().fit(X, ["no", "yes", "no", "yes", "no"])
    assert tree.rules().splitlines() == [
        "if sky is rain then no (2 of 2)",
        "if sky is sun and wind is 0 then yes (1 of 1)",
        "if sky is sun and wind is 1 then no (1 of 1)",
        "if sky is missing then yes (1 of 1)",
    ]
    assert tree.predict(X).tolist() == ["no", "yes", "no", "yes", "no"]


@pytest.mark.parametrize("values", [[1, 2, 3], np.arange(40) / 7])
def test_numbers_that_come_back_as_text_are_refused(frame_type, values):
    tree = ID3Classifier().fit(frame_type({"a": values}), np.arange(len(values)) % 2)
    with pytest.raises(ValueError, match="'a'"):
        tree.predict(frame_type({"a": ["1", "n/a"]}))


def test_rules_show_enough_digits_to_tell_bins_apart():
    rules = ID3Classifier().fit(1.7e9 + np.arange(40)[:, None] / 100, np.arange(40) // 20).rules()
    assert len({rule.split(" then ")[0] for rule in rules.splitlines()}) == 8
