"""Time limits and Ctrl-C, in every long phase."""

import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from benchmarks.suites import projection as suite
from fewest.projection.run import ProjectOptions, run_project

X, Y, TRUTH = suite.draw(suite.product, 500, 6, 3)
TALL, WIDE = suite.draw(suite.square, 11_000, 3, 3), suite.draw(suite.square, 400, 20, 3)
# The progress of each phase, a table that reaches it, and whether the directions are known by then.
PHASES = [
    ("Looking for direction 1", WIDE, False),
    ("Trying other models", WIDE, True),
    ("Refitting", (X, Y, TRUTH), True),
    ("Ordering", (X, Y, TRUTH), True),
    ("Measuring", (X, Y, TRUTH), True),
    ("Finishing", TALL, True),
]


def project(X=X, y=Y, **options):
    return run_project(X, y, ProjectOptions(**options))


def at(phase, *actions):
    """A listener to the progress, which acts when this phase first begins."""
    waiting = list(actions)

    def progress(step):
        while step.startswith(phase) and waiting:
            waiting.pop()()

    return progress


def press():
    signal.raise_signal(signal.SIGINT)


@pytest.fixture(autouse=True)
def usual_handler():
    """A suite that runs in the background inherits an ignored Ctrl-C."""
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    assert signal.signal(signal.SIGINT, inherited) is signal.default_int_handler


@pytest.mark.parametrize("cause", ["Ctrl-C", "The time limit"])
@pytest.mark.parametrize(("phase", "table", "known"), PHASES, ids=[own[0] for own in PHASES])
@pytest.mark.sweep
def test_every_phase_ends_with_what_it_has(phase, table, known, cause, monkeypatch):
    clock = [0.0]
    monkeypatch.setattr("fewest.core.run.working_time", lambda: clock[-1])
    progress = at(phase, press if cause == "Ctrl-C" else lambda: clock.append(61.0))
    options = ProjectOptions(time_limit=60)
    result = run_project(*table[:2], options, progress=progress, interruptible=True)
    assert result.timed_out
    assert result.notes[-1].startswith(f"{cause} ended")
    assert not any("refitted" in note for note in result.notes)
    if known:
        assert suite.subspace_error(table[2], result.components) < 0.1
    else:
        assert result.conserved is None


@pytest.mark.parametrize(("interruptible", "n_presses"), [(False, 1), (True, 2)])
def test_ctrl_c_raises_if_not_allowed_or_pressed_again(interruptible, n_presses):
    progress = at("Measuring", *[press] * n_presses)
    with pytest.raises(KeyboardInterrupt):
        run_project(X, Y, ProjectOptions(), progress=progress, interruptible=interruptible)


def test_an_interruptible_fit_runs_outside_the_main_thread():
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(run_project, X, Y, ProjectOptions(), interruptible=True)
    assert running.result().n_components == 2


def test_a_time_limit_too_short_for_whitening_still_screens(monkeypatch):
    monkeypatch.setattr("fewest.core.run.working_time", lambda: 0.0)
    result = project(X, X[:, 0] + np.random.default_rng(0).normal(size=len(X)), time_limit=1e-9)
    assert (result.shrinkage, result.timed_out, result.conserved) == ("screening", True, None)
    assert result.components[0, 0] > 0.99


def test_a_time_limit_is_owned_up_to():
    result = project(time_limit=0)
    assert (result.timed_out, result.conserved, result.information_outside) == (True, None, None)
    assert "time allowed" in result.headline
    assert project(time_limit=0, n_components=2).n_components == 2
