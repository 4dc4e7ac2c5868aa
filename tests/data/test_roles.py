"""A column's role follows from its own cells."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

from fewest import FewestWarning
from fewest.core.errors import spelling_options
from fewest.data.roles import (
    find_identifiers,
    predictive_identifiers,
    predictive_warning,
    role_of,
    role_of_codes,
)
from fewest.data.table import as_table
from fewest.data.typed import with_finite_extremes, with_text_typed

RNG = np.random.default_rng(0)
DAYS = np.datetime64("2020-01-01") + RNG.integers(1, 9, 200).cumsum()
ROLES = {
    "names": ([f"row {i}" for i in [0, *range(50)]], "identifier"),
    "names pasted twice": ([f"row {i % 100}" for i in range(200)], "identifier"),
    "many categories": ([f"c{i % 2000}" for i in range(3000)], "discrete"),
    "counter": ([1000, *range(1000, 1050)], "identifier"),
    "counter as floats": ([None, *map(float, range(50))], "identifier"),
    "some of a shuffled counter": (RNG.permutation(900)[:300], "identifier"),
    "sorted dates": (DAYS, "identifier"),
    "shuffled dates": (RNG.permutation(DAYS), "continuous"),
    "squares": ([i * i for i in range(50)], "continuous"),
    "fractions": ([i / 7 for i in range(50)], "continuous"),
    "codes": ([i % 70 for i in range(5000)], "discrete"),
    "few": ([0.1, 0.2, 0.3], "discrete"),
}


@pytest.mark.parametrize("case", ROLES)
@pytest.mark.parametrize("name", ["id", "dose"])
def test_roles(case, name):
    values, role = ROLES[case]
    table = as_table(pl.DataFrame({name: values}))
    assert role_of_codes(table.codes(0), table.kind(0)) == role_of(table.values(0)) == role
    assert find_identifiers(table) == ([0] if role == "identifier" else [])


@pytest.mark.parametrize("span", [100, 400, 2000, 10**5])
def test_whole_measurements_are_no_identifiers(span):
    X = np.random.default_rng(span).integers(0, span, (100, 500))
    X[:, 7] = np.arange(100)
    assert find_identifiers(as_table(X)) == find_identifiers(as_table(sparse.csr_array(X))) == [7]


@pytest.mark.parametrize("cut", [lambda y: y, lambda y: y > 100], ids=["numbers", "classes"])
def test_only_an_identifier_that_predicts_is_named(cut):
    rng = np.random.default_rng(0)
    table = as_table(np.array([rng.permutation(200) for _ in range(100)]).T)
    y = as_table(cut(table.numbers(3) + rng.normal(0, 50, 200))[:, None])
    assert predictive_identifiers(table, range(100), y) == [3]


def test_the_warning_gives_the_option_in_the_callers_words():
    assert predictive_warning([]) == ""
    assert "keep=['day no'] uses it" in predictive_warning(["day no"])
    with spelling_options({"keep": "--keep"}):
        assert "--keep 'day no' uses it" in predictive_warning(["day no"])


@pytest.mark.parametrize("library", [pd, pl])
def test_text_in_a_frame_is_read_as_in_a_file(library):
    columns = {
        "number": ["1.5", "", "1,200.25", None],
        "date": ["2024-01-31", "NA", "1970-01-02", "1970-01-01"],
        "code": ["007", "7", "8", "9"],
    }
    table = with_text_typed(as_table(library.DataFrame(columns)))
    assert [table.kind(column) for column in range(3)] == ["number", "date", "text"]
    np.testing.assert_array_equal(table.numbers(0), [1.5, np.nan, 1200.25, np.nan])
    np.testing.assert_array_equal(table.take(np.array([2, 1])).numbers(1), [86_400, np.nan])


def test_numbers_beside_empty_strings_are_numbers_and_categories_stay():
    frame = pd.DataFrame({"a": [0.1, "", 3], "b": pd.Categorical(["1", "2", "3"])})
    table = with_text_typed(as_table(frame))
    np.testing.assert_array_equal(table.numbers(0), [0.1, np.nan, 3])
    assert table.kind(1) == "text"


@pytest.mark.parametrize(
    "cells", [[*map(str, range(30)), "oops"], ["1,234", "5"], ["250.1", "250.10"], ["01/02/2024"]]
)
def test_text_in_doubt_stays_text_with_a_warning(cells):
    with pytest.warns(FewestWarning, match="'a'.*used as text"):
        assert with_text_typed(as_table(pl.DataFrame({"a": cells}))).kind(0) == "text"


@pytest.mark.parametrize("holder", [np.asarray, sparse.csr_array, pd.DataFrame, pl.DataFrame])
def test_infinite_values_become_the_extremes(holder):
    ratios = np.array([[1], [np.inf], [-np.inf], [5], [0]])
    numbers = with_finite_extremes(as_table(holder(ratios))).numbers(0)
    assert np.isfinite(numbers).all()
    assert numbers.argsort().tolist() == [2, 4, 0, 3, 1]
