import numpy as np
import pandas as pd
import pytest
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import fewest
from fewest import FocusClassifier, ID3Classifier
from fewest.datasets import make_boolean_function

pytestmark = pytest.mark.filterwarnings("ignore::fewest.FewestWarning")


def test_the_learner_beats_raw_id3_at_100_examples():
    scores = []
    for seed in range(20):
        X, y, _ = make_boolean_function(1100, random_state=seed)
        learners = FocusClassifier(), ID3Classifier()
        scores.append([m.fit(X[:100], y[:100]).score(X[100:], y[100:]) for m in learners])
    focused, raw = np.mean(scores, axis=0)
    assert focused >= 0.96 > raw + 0.1


@pytest.mark.parametrize("minimal", [False, True])
def test_votes_are_the_distribution(minimal):
    X, y, _ = make_boolean_function(60, 8, 4)
    X = np.hstack([X, X[:, ::-1] ^ X])
    tree = DecisionTreeClassifier(random_state=0)
    model = FocusClassifier(tree, vote=True, minimal=minimal, max_sets=999).fit(X[:10], y[:10])
    sets = sorted((fewest.minimal_sets if minimal else fewest.smallest_sets)(X[:10], y[:10]))
    assert sorted(model.sets_) == sets
    assert len(sets) > 1
    votes = [tree.fit(X[:10, s], y[:10]).predict(X[:, s]) for s in sets]
    np.testing.assert_allclose(model.predict_proba(X)[:, 1], np.mean(votes, axis=0))


def test_each_smallest_set_can_be_the_random_one():
    X, y = np.repeat([[0], [1]], 3, axis=1), [0, 1]
    drawn = {FocusClassifier(SVC(), random_state=seed).fit(X, y).sets_[0] for seed in range(20)}
    assert drawn == {(0,), (1,), (2,)}


@pytest.mark.parametrize("model", [FocusClassifier(), ID3Classifier()])
def test_rows_without_a_class_are_left_out_of_fit_and_score(model):
    X = [[0], [1], [0], [1]]
    model.fit(X, [None, "b", "a", "b"])
    assert model.score(X, ["a", None, "a", "b"]) == 1
    assert model.score(X, pd.Series(["b", None, "a", "c"]), sample_weight=[1, 9, 6, 1]) == 0.75
    with pytest.raises(fewest.InputError, match="text and numbers"):
        model.score(X, [0, 1, 0, 1])


def test_notes_count_the_rows_left_out(frame_type):
    model = FocusClassifier().fit(frame_type({"a": [0, 1, 0]}), [None, 1, 0])
    assert model.notes_ == ("Left out 1 row with no target.",)


def test_the_default_tree_cuts_where_the_search_did():
    X = np.random.default_rng(0).normal(size=(1500, 6))
    y = (X[:, 1] > 0.2) & (X[:, 4] < 0.9)
    model = FocusClassifier().fit(X[:1000], y[:1000])
    assert model.score(X[:1000], y[:1000]) == 1
    assert model.score(X[1000:], y[1000:]) > 0.99
