"""The three jobs give a column the same role."""

import numpy as np
import pandas as pd
import pytest

from fewest import PFS, FewestSelector, FocusSelector

pytestmark = pytest.mark.filterwarnings("ignore::fewest.FewestWarning")
JOBS = pytest.mark.parametrize("job", [FewestSelector, FocusSelector, PFS])


def fitted(job, column, y, name="x", **options):
    """Whether the job used the column, beside one of noise, and all that it said."""
    X = pd.DataFrame({name: column, "z": np.random.default_rng(1).normal(size=len(y))})
    model = job(**options).fit(X, y)
    if job is not PFS:
        return name in model.result_.columns, str(model.result_)
    changed = X.assign(**{name: X[name].to_numpy()[::-1]})
    return not np.allclose(model.transform(X), model.transform(changed)), str(model.result_)


@JOBS
@pytest.mark.parametrize("name", ["dose", "Dosis", "rank", "id"])
def test_a_shuffled_counter_that_predicts_is_named_under_any_name(job, name):
    counter = np.random.default_rng(0).permutation(200) + 1
    used, said = fitted(job, counter, counter > 100, name)
    assert not used
    assert f"keep=['{name}']" in said


@JOBS
@pytest.mark.parametrize(
    "column", [np.arange(200), pd.date_range("2020", periods=200)], ids=["counter", "date"]
)
def test_the_order_of_a_sorted_table_is_set_aside_unless_kept(job, column):
    y = np.arange(200) >= 100
    used, said = fitted(job, column, y, "day_no")
    assert (used, "keep=['day_no']" in said) == (False, True)
    assert fitted(job, column, y, "day_no", keep=["day_no"])[0]


@JOBS
def test_numbers_held_as_text_are_numbers(job):
    numbers = np.random.default_rng(0).normal(size=300)
    text = [f"{number:.5f}" if row % 100 else "" for row, number in enumerate(numbers)]
    used, said = fitted(job, text, numbers > 0)
    assert (used, "identifier" in said) == (True, False)


@pytest.mark.parametrize("job", [FewestSelector, FocusSelector])
def test_a_category_of_many_levels_is_used(job):
    rng = np.random.default_rng(0)
    levels = rng.permutation(np.arange(3000) % 2000)
    assert fitted(job, [f"c{level}" for level in levels], (rng.random(2000) < 0.5)[levels])[0]


def test_infinite_ratios_are_the_extremes_in_selection():
    ratios = np.random.default_rng(0).exponential(size=300)
    ratios[ratios > 4] = np.inf
    assert fitted(FewestSelector, ratios, ratios > 1)[0]
