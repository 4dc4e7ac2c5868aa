import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import (
    GroupKFold,
    KFold,
    PredefinedSplit,
    ShuffleSplit,
    StratifiedKFold,
    TimeSeriesSplit,
)

from fewest.core.errors import InputError
from fewest.data.splits import make_splits, read_cv, units_of
from fewest.data.target import Target, labelled

CLASSES = Target((np.arange(200) < 10).astype(np.int64), (0, 1))
NUMBERS = Target(np.random.default_rng(0).normal(size=200))


def read(cv, groups=None, X=None, weights=None):
    X = np.zeros((200, 1)) if X is None else X
    given = labelled(X, NUMBERS.values[: len(X)], weights)
    return read_cv(cv, X, NUMBERS.take(given.rows), groups, given)


@pytest.mark.parametrize("target", [CLASSES, NUMBERS])
def test_every_row_is_tested_once_and_never_by_its_own_model(target):
    splits = make_splits(target, np.arange(200), 5, 0)
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(200))
    assert all(sorted([*train, *test]) == list(range(200)) for train, test in splits)


def test_a_rare_class_is_spread_evenly():
    splits = make_splits(CLASSES, np.arange(200), 5, 0)
    assert [CLASSES.values[test].sum() for _, test in splits] == [2] * 5


def test_groups_and_records_both_stay_on_one_side():
    groups, records = np.arange(200) // 5, np.arange(200) % 100
    for train, test in make_splits(NUMBERS, units_of(200, groups, records), 4, 0):
        assert not set(groups[train]) & set(groups[test])
        assert not set(records[train]) & set(records[test])


@pytest.mark.parametrize("cv", [TimeSeriesSplit(3), GroupKFold(3)])
@pytest.mark.filterwarnings("ignore:The groups parameter")
def test_a_users_splitter_or_generator_is_used_as_given(cv):
    groups = np.arange(200) // 5
    expected = list(cv.split(groups, groups=groups))
    for given in (cv, iter(expected)):
        splits = read(given, groups)
        np.testing.assert_equal(splits, expected)


@pytest.mark.parametrize("cv", [[([0, 1, 2], [3, 4])], PredefinedSplit([-1, -1, -1, 0, 0])])
def test_named_rows_follow_the_rows_that_are_left(cv):
    np.testing.assert_equal(read(cv, X=np.eye(5), weights=[1, 0, 1, 0, 1]), [([0, 1], [2])])


@pytest.mark.parametrize("cv", [1, "five", 0.2, [], [([0], [999])], [([0], [])]])
def test_bad_cv_is_named(cv):
    with pytest.raises(InputError, match="cv"):
        read(cv)


@pytest.mark.parametrize(
    "cv", [KFold(shuffle=True), KFold(), ShuffleSplit(), [(range(100, 200), range(100))]]
)
def test_a_cv_that_divides_a_group_is_refused(cv):
    with pytest.raises(InputError, match="one group in both"):
        read(cv, groups=np.arange(200) % 20)


def test_a_group_may_be_followed_through_time():
    assert len(read(TimeSeriesSplit(3), groups=np.arange(200) % 20)) == 3


@pytest.mark.parametrize(
    ("cv", "remedy"),
    [(GroupKFold(), "pass groups"), (StratifiedKFold(), "change it"), (KFold(999), "change it")],
)
def test_a_splitter_that_does_not_suit_the_rows_is_named(cv, remedy):
    with pytest.raises(InputError, match=f"{type(cv).__name__}.*{remedy}"):
        read(cv)


def test_a_splitter_gets_the_real_rows_and_groups():
    class ByYear:
        def split(self, X, y, groups):
            yield np.flatnonzero(X.year < 2020), np.flatnonzero(groups == "late")

    X = pd.DataFrame({"year": [2018, 2019, 2019, 2020]})
    groups = np.array(["early", "early", "early", "late"])
    np.testing.assert_equal(read(ByYear(), groups, X, weights=[1, 0, 1, 1]), [([0, 1], [2])])
