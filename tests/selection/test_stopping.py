"""The time limit and Ctrl-C."""

import pytest

from fewest.core.run import Deadline
from fewest.selection import run as job
from fewest.selection import stages as select_stages
from fewest.selection.run import SelectOptions, run_select
from tests.selection.calls import select


@pytest.mark.parametrize(("max_size", "expected"), [(None, (0, 1)), (1, (0,))])
def test_no_time_still_gives_the_best_so_far(slopes, max_size, expected):
    result = select(*slopes, time_limit=0, max_size=max_size, holdout=True)
    assert (result.columns, result.finished, result.held_out) == (expected, False, None)


def test_ctrl_c_is_an_early_end_only_if_asked(slopes):
    def interrupt(step):
        if step.startswith("searching"):
            raise KeyboardInterrupt

    result = run_select(*slopes, SelectOptions(), progress=interrupt, interruptible=True)
    assert (result.columns, result.finished) == ((0, 1), False)
    with pytest.raises(KeyboardInterrupt):
        run_select(*slopes, SelectOptions(), progress=interrupt)


def stopped_at(phrase, by, X, y, *, after=0):
    """Stop when the phrase comes, but not the first `after` times; the result and later steps."""
    steps, deadline = [], Deadline()

    def hear(step):
        steps.append(step)
        if step.startswith(phrase) and sum(s.startswith(phrase) for s in steps) == after + 1:
            steps.append("stop")
            if by == "ctrl-c":
                raise KeyboardInterrupt
            deadline.cancel()

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(job, "Deadline", lambda _: deadline)
        patch.setattr(select_stages, "SAMPLE_ROWS", 400)
        result = run_select(X, y, SelectOptions(holdout=True), progress=hear, interruptible=True)
    return result, steps[steps.index("stop") + 1 :]


@pytest.mark.parametrize("by", ["ctrl-c", "time"])
@pytest.mark.parametrize(
    ("phrase", "after", "finished"),
    [
        ("searching", 0, False),
        ("judging", 2, False),
        ("confirming", 0, False),
        ("measuring", 0, True),
        ("reading", 1, True),  # for the held-out score
    ],
)
def test_every_phase_ends_at_once_with_the_answer_so_far(slopes, by, phrase, after, finished):
    result, later_steps = stopped_at(phrase, by, *slopes, after=after)
    assert (result.columns, result.finished, result.held_out) == ((0, 1), finished, None)
    assert sum(step.startswith(("judging", "measuring")) for step in later_steps) <= 1


@pytest.mark.parametrize("by", ["ctrl-c", "time"])
def test_a_larger_sample_that_is_cut_short_leaves_the_first_answer(rng, by):
    X = rng.normal(size=(5000, 6))
    result, _ = stopped_at("reading", by, X, X[:, 0] * X[:, 1] + rng.normal(size=5000), after=1)
    assert (result.columns, result.finished, result.stages) == ((0, 1), False, {"search": 400})
