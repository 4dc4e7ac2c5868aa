"""Each of selection's options on a Dask frame, against the same in memory."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from fewest import FewestSelector, InputError

FEATURES = ["a", "b", "total", "noise", "month"]


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(400, 3)), columns=["a", "b", "noise"])
    frame = frame.assign(total=frame.a + frame.b, month=rng.integers(0, 40, 400))
    lives, follow_up = rng.exponential(np.exp(-frame.total)), rng.exponential(size=400)
    bought = frame.total + rng.normal(size=400) > 0
    return frame.assign(bought=bought, years=np.minimum(lives, follow_up), died=lives < follow_up)


@pytest.mark.parametrize(
    ("options", "target", "time"),
    [
        ({"size": 2, "scoring": "roc_auc"}, "bought", None),
        ({"costs": {"total": 9}, "estimator": "linear"}, "bought", None),
        ({"estimator": LogisticRegression(), "cv": 3}, "bought", None),
        ({"task": "survival"}, ["years", "died"], None),
        ({}, "bought", "month"),
    ],
)
def test_an_option_gives_the_answer_that_it_gives_in_memory(table, options, target, time):
    expected, found = (
        FewestSelector(**options).fit(frame[FEATURES], frame[target], time=time).result_
        for frame in (table, dd.from_pandas(table, npartitions=3))
    )
    assert found.columns == expected.columns != ()
    assert (found.metric, found.score) == (expected.metric, pytest.approx(expected.score))


def test_times_that_are_no_column_are_refused_by_name(table):
    frame = dd.from_pandas(table, npartitions=3)
    with pytest.raises(InputError, match="time must name a column"):
        FewestSelector().fit(frame[FEATURES], frame["bought"], time=frame["month"])
