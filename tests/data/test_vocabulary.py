"""A value is the same value in whatever container it comes, and a change of type is refused."""

import datetime as dt
from decimal import Decimal
from itertools import product

import numpy as np
import pandas as pd
import polars as pl
import pytest

import fewest
from fewest.data.coder import Coder
from fewest.data.table import as_table

ZONE = dt.timezone(dt.timedelta(hours=2))
KINDS = {
    "date": lambda i: dt.date(2020, 1, 1) + dt.timedelta(int(i)),
    "zoned": lambda i: dt.datetime(2020, 1, 1, i, tzinfo=ZONE),
    "duration": lambda i: dt.timedelta(minutes=int(i)),
    "time of day": lambda i: dt.time(i, 30),
    "decimal": lambda i: Decimal(int(i)) / 10 + Decimal("1234.07"),
    "long decimal": lambda i: Decimal(10**25 + int(i)),
}
CONTAINERS = [
    lambda values: [[value] for value in values],
    lambda values: pl.DataFrame({"a": values}),
    lambda values: pl.DataFrame({"a": values}).to_pandas(),
    lambda values: pl.DataFrame({"a": values}).to_pandas().astype(object),
    lambda values: pl.DataFrame({"a": values}).to_pandas(use_pyarrow_extension_array=True),
]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("n_copies", [1, 30])
def test_values_keep_their_codes_in_every_container(kind, n_copies):
    values = [*map(KINDS[kind], range(5)), None]
    for first, later in product(CONTAINERS, repeat=2):
        coder = Coder([(0,)], as_is=True)
        known = next(coder.learn(as_table(first(values[2:]))))[:, 0].tolist()
        grown = coder.encode(as_table(later(values * n_copies)), grow=True)[:6, 0].tolist()
        again = coder.encode(as_table(first(values[::2] * 30)), grow=False)[:3, 0].tolist()
        assert (grown[2:], len(set(grown)), again) == (known, 6, grown[::2])


@pytest.mark.parametrize("values", [[1, 2, 3], [0.5, 1.0, 2.5], pd.date_range("2020", periods=3)])
def test_a_column_that_turns_to_text_or_back_is_refused(values):
    plain, y = pd.DataFrame({"a": values}), list("abc")
    for first, later in [(plain, plain.astype(str)), (plain.astype(str), plain)]:
        with pytest.raises(fewest.InputError, match="changed type"):
            fewest.FocusSelector().fit(first, y).partial_fit(later, y)
        with pytest.raises(fewest.InputError, match="changed type"):
            fewest.ID3Classifier().fit(first, y).predict(later)


def test_a_stream_may_bring_a_first_word_among_numbers():
    selector = fewest.FocusSelector().partial_fit([[1], [2]], [0, 1]).partial_fit([["?"]], [0])
    assert selector.result_.rows == 3


def test_an_unseen_number_suits_a_categorical_of_numbers():
    X = pd.DataFrame({"a": pd.Categorical([1, 2, 2])})
    tree = fewest.ID3Classifier().fit(X, list("abb"))
    assert tree.predict(pd.DataFrame({"a": [7]})).tolist() == ["b"]


def test_times_of_day_are_measurements():
    minutes = np.arange(1440)
    X = pl.DataFrame({"at": [dt.time(*divmod(minute, 60)) for minute in minutes]})
    assert fewest.FocusSelector().fit(X, minutes >= 720).result_.binned == ("at",)
