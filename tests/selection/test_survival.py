import numpy as np
import pandas as pd
import pytest

from benchmarks.suites.selection_terms import LOG_HAZARDS, censored
from fewest import FewestSelector
from fewest.core.errors import InputError
from fewest.selection.survival import Survival
from tests.naive import selection as naive
from tests.selection.calls import select


@pytest.mark.parametrize("seed", range(3))
def test_concordance_counts_every_pair_with_its_ties_and_weights(seed):
    rng = np.random.default_rng(seed)
    durations, risks = rng.integers(0, 8, (2, 60)).astype(float)
    events, weights = rng.random(60) < 0.5, rng.uniform(0.5, 2, 60)
    right, total = Survival(durations, events).concordance(risks, weights)
    expected = naive.concordance(durations, events, risks, weights)
    assert right.sum() / total.sum() == pytest.approx(expected)


@pytest.mark.parametrize("kind", LOG_HAZARDS)
def test_finds_what_sets_the_hazard(kind):
    result = FewestSelector().fit(*censored(kind, 0)).result_
    assert (result.columns, result.metric, result.empty_score) == (
        (0, 1, 2),
        "C-index",
        pytest.approx(0.5),
    )
    assert 0.65 < result.held_out.score < 0.8


def test_two_columns_are_a_time_and_an_event_and_covariates_can_be_kept():
    X, y = censored("linear", 0)
    frame = pd.DataFrame({"months": y.time, "died": y.event.astype(int)})
    assert select(X, frame, task="survival", keep=[7]).columns == (0, 1, 2, 7)
    assert "task='survival'" in str(select(X[:100, :3], frame[:100]))
    with pytest.raises(InputError, match="event 'months'"):
        select(X, frame[["died", "months"]], task="survival")


def test_the_time_or_the_event_left_among_the_columns_is_flagged():
    X, y = censored("linear", 0, 300)
    result = select(np.column_stack([X[:, :4], y.time, y.event]), y)
    assert [each.column for each in result.suspicious] == [4, 5]
