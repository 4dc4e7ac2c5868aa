import signal

import numpy as np
import pytest

import fewest
from fewest.exact.job import run_exact
from fewest.exact.options import ExactOptions

X, Y = np.eye(4), [0, 0, 1, 1]


@pytest.fixture
def slow_coding(monkeypatch):
    monkeypatch.setattr("fewest.exact.coding._GRACE_SECONDS", 0)


@pytest.mark.usefixtures("slow_coding")
def test_a_limit_during_coding_leaves_every_usable_column_unproved():
    result = fewest.smallest_set(X, Y, keep=[0], exclude=[1], costs={0: 2.5}, time_limit=0)
    assert (result.columns, result.cost, result.lower_bound) == ((0, 2, 3), 4.5, 2.5)
    assert (result.proved, result.stopped_by) == (False, "time_limit")
    assert "not counted" in result.notes[0]
    assert "unproved" in result._repr_html_()
    assert fewest.smallest_set(X, Y, max_size=3, time_limit=0).columns is None
    with pytest.raises(TimeoutError, match="time limit"):
        fewest.count_minimal_sets(X, Y, time_limit=0)


@pytest.mark.usefixtures("slow_coding")
def test_the_estimators_warn_and_go_on_with_every_column():
    with pytest.warns(fewest.FewestWarning, match="time limit"):
        assert fewest.FocusClassifier(time_limit=0).fit(X, Y).score(X, Y) == 1
    with pytest.warns(fewest.FewestWarning, match="unproved"):
        selector = fewest.FocusSelector(time_limit=0).fit(X, Y)
    assert selector.get_support().all()
    with pytest.raises(fewest.InputError, match="kept no rows"):
        selector.partial_fit(X, Y)


def test_ctrl_c_during_coding_does_the_same():
    result = run_exact(X, Y, ExactOptions(), progress=lambda _: signal.raise_signal(signal.SIGINT))
    assert (result.columns, result.proved, result.stopped_by) == ((0, 1, 2, 3), False, "interrupt")
