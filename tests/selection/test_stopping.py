"""The time limit, Ctrl-C, and running without the compiler."""

import os
import signal
import subprocess
import sys

import pytest

from fewest.selection.run import SelectOptions, run_select
from tests.selection.calls import select


@pytest.mark.parametrize(("max_size", "expected"), [(None, (0, 1)), (1, (0,))])
def test_no_time_still_gives_a_linear_answer(slopes, max_size, expected):
    result = select(*slopes, time_limit=0, max_size=max_size)
    assert (result.columns, result.finished) == (expected, False)
    assert "ended early" in str(result)


@pytest.mark.parametrize(
    ("phrase", "finished"),
    [("searching", False), ("scoring sets of 4", False), ("measuring", True)],
)
def test_ctrl_c_is_an_early_end_only_if_asked(slopes, phrase, finished):
    def interrupt(step):
        if step.startswith(phrase):
            signal.raise_signal(signal.SIGINT)

    options = SelectOptions(progress=interrupt)
    result = run_select(*slopes, options, interruptible=True)
    assert (result.columns, result.finished) == ((0, 1), finished)
    with pytest.raises(KeyboardInterrupt):
        run_select(*slopes, options)


def test_runs_without_the_compiler():
    code = """
import numpy as np
from fewest.selection.run import SelectOptions, run_select
X = np.random.default_rng(0).integers(0, 2, (60, 3))
assert run_select(X, X[:, 0] ^ X[:, 2], SelectOptions(cv=2)).columns == (0, 2)
"""
    subprocess.run(
        [sys.executable, "-c", code], env=os.environ | {"NUMBA_DISABLE_JIT": "1"}, check=True
    )
