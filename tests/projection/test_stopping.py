"""Time limits and Ctrl-C, in every long phase."""

import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from benchmarks.suites import projection as suite
from fewest.projection import fit
from fewest.projection.run import ProjectOptions, run_project
from fewest.projection.search import dimension, driver, ridge, screening

X, Y, TRUTH = suite.draw(suite.product, 1000, 6, 3)
TALL, WIDE = suite.draw(suite.square, 12_000, 4, 3), suite.draw(suite.square, 400, 20, 3)
# A function of each phase, a table that reaches it, and whether the directions are known by then.
PHASES = {
    "whitening": (ridge, "_principal", WIDE, False),
    "screening": (screening, "_residuals", WIDE, True),
    "search": (dimension.DimensionSearch, "_reviewed", (X, Y, TRUTH), True),
    "refit": (driver.Search, "refitted", (X, Y, TRUTH), True),
    "ordering": (fit, "ordered_directions", (X, Y, TRUTH), True),
    "evidence": (fit, "measure", (X, Y, TRUTH), True),
    "finish": (fit, "_on_raw_block", TALL, True),
}


def project(X=X, y=Y, **options):
    return run_project(X, y, ProjectOptions(**options))


def before_first_call(monkeypatch, owner, name, action):
    original = getattr(owner, name)

    def once(*arguments, **options):
        monkeypatch.setattr(owner, name, original)
        action()
        return original(*arguments, **options)

    monkeypatch.setattr(owner, name, once)


def press():
    signal.raise_signal(signal.SIGINT)


@pytest.fixture(autouse=True)
def usual_handler():
    """A suite that runs in the background inherits an ignored Ctrl-C."""
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    assert signal.signal(signal.SIGINT, inherited) is signal.default_int_handler


@pytest.mark.parametrize("cause", ["Ctrl-C", "The time limit"])
@pytest.mark.parametrize(("owner", "name", "table", "known"), PHASES.values(), ids=PHASES)
@pytest.mark.sweep
def test_every_phase_ends_with_what_it_has(owner, name, table, known, cause, monkeypatch):
    clock = [0.0]
    monkeypatch.setattr("fewest.core.run.working_time", lambda: clock[-1])
    before_first_call(
        monkeypatch, owner, name, press if cause == "Ctrl-C" else lambda: clock.append(61.0)
    )
    result = run_project(*table[:2], ProjectOptions(time_limit=60), interruptible=True)
    assert result.timed_out
    assert result.notes[-1].startswith(f"{cause} ended")
    assert not any("refitted" in note for note in result.notes)
    if known:
        assert suite.subspace_error(table[2], result.components) < 0.1
    else:
        assert result.conserved is None


def test_no_further_fold_is_whitened_once_time_is_up(monkeypatch):
    whitened, principal = [], ridge._principal

    def counted(inputs, shares):
        whitened.append(len(inputs))
        return principal(inputs, shares)

    monkeypatch.setattr(ridge, "_principal", counted)
    before_first_call(monkeypatch, ridge, "_principal", press)
    run_project(*WIDE[:2], ProjectOptions(), interruptible=True)
    assert whitened.count(20) == 1


@pytest.mark.parametrize(("interruptible", "n_presses"), [(False, 1), (True, 2)])
def test_ctrl_c_raises_if_not_allowed_or_pressed_again(interruptible, n_presses, monkeypatch):
    before_first_call(monkeypatch, fit, "measure", lambda: [press() for _ in range(n_presses)])
    with pytest.raises(KeyboardInterrupt):
        run_project(X, Y, ProjectOptions(), interruptible=interruptible)


def test_an_interruptible_fit_runs_outside_the_main_thread():
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(run_project, X, Y, ProjectOptions(), interruptible=True)
    assert running.result().n_components == 2


def test_a_time_limit_too_short_for_whitening_still_screens(monkeypatch):
    monkeypatch.setattr("fewest.projection.problem._FLOPS_PER_SECOND", 1.0)
    result = project(X, X[:, 0] + np.random.default_rng(0).normal(size=len(X)), time_limit=100)
    assert (result.shrinkage, result.timed_out, result.conserved) == ("screening", True, None)
    assert result.components[0, 0] > 0.99


def test_a_time_limit_is_owned_up_to():
    result = project(time_limit=0)
    assert (result.timed_out, result.conserved, result.information_outside) == (True, None, None)
    assert "time allowed" in result.headline
    assert project(time_limit=0, n_components=2).n_components == 2
