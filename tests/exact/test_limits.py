import pickle
import signal
from itertools import islice

import numpy as np
import pytest

import fewest
from benchmarks.suites.exact import parity, random_function, vertex_cover
from fewest.core.bitsets import members_of
from fewest.core.executor import Threads
from fewest.core.run import Deadline
from fewest.data.target import labelled
from fewest.exact.coding import code_table
from fewest.exact.job import describe, run_exact
from fewest.exact.options import ExactOptions
from fewest.exact.search import rows
from fewest.exact.search.checker import check, new_checker
from fewest.exact.search.loop import Schedule
from fewest.exact.search.space import NO_SET
from fewest.exact.solution import solve


@pytest.fixture(scope="module")
def hard():
    rng = np.random.default_rng(0)
    return rng.integers(0, 2, (600, 150)), rng.integers(0, 2, 600)


@pytest.mark.parametrize("options", [{}, {"n_jobs": 2}, {"time_limit": 0}])
def test_a_time_limit_gives_a_valid_unproved_set(hard, options):
    result = fewest.smallest_set(*hard, **{"time_limit": 0.2} | options)
    assert fewest.determines(*hard, result.columns)
    assert (result.proved, result.stopped_by) == (False, "time_limit")
    assert result.lower_bound < len(result.columns)
    assert "unproved" in result.headline


def test_a_time_limit_with_errors_allowed(hard):
    result = fewest.smallest_set(*hard, max_errors=5, time_limit=0.2)
    assert not result.proved
    assert result.errors <= 5


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_gives_the_best_so_far(hard, n_jobs):
    def interrupt(step):
        if "at least 4" in step:
            signal.raise_signal(signal.SIGINT)

    result = run_exact(*hard, ExactOptions(time_limit=None, n_jobs=n_jobs), progress=interrupt)
    assert (result.proved, result.stopped_by) == (False, "interrupt")
    assert 4 <= result.lower_bound < result.size
    assert fewest.determines(*hard, result.columns)


@pytest.mark.parametrize("sets", [fewest.smallest_sets, fewest.minimal_sets])
def test_an_iterator_does_not_end_early_in_silence(hard, sets):
    with pytest.raises(TimeoutError, match="time limit"):
        list(sets(*hard, time_limit=0.05))


def test_minimal_sets_come_lazily(hard):
    for columns in islice(fewest.minimal_sets(*hard), 3):
        assert fewest.determines(*hard, columns)
        assert not fewest.determines(*hard, columns[1:])


@pytest.mark.parametrize("seed", range(3))
def test_threads_do_not_change_the_answer(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(0, 2, (70, 64)), rng.integers(0, 2, 70)
    results = [fewest.smallest_set(X, y, n_jobs=n_jobs) for n_jobs in (1, 2, 5)]
    assert results[0].proved
    assert results[0] == results[1] == results[2]


def test_max_size_just_large_enough_and_just_too_small():
    X, y = random_function(300, 30, 4, 1)
    assert len(fewest.smallest_set(X, y, max_size=4).columns) == 4
    none = fewest.smallest_set(X, y, max_size=3)
    assert (none.columns, none.lower_bound, none.proved) == (None, 4, False)
    assert none.headline.startswith("None")
    with pytest.raises(fewest.InputError, match="None: no set of at most 3"):
        fewest.FocusSelector(max_size=3).fit(X, y)


def test_errors_allowed_recover_a_noisy_parity():
    clean, noisy = parity(600, 20, 4, 0), parity(600, 20, 4, 0, flipped=0.05)
    result = fewest.smallest_set(*noisy, max_errors=0.08)
    assert (result.columns, result.proved) == (fewest.smallest_set(*clean).columns, True)
    assert result.errors == np.count_nonzero(clean[1] != noisy[1])
    assert min(result.errors_without.values()) > result.errors_allowed


@pytest.mark.parametrize("max_errors", [0, 2])
@pytest.mark.parametrize("seed", range(3))
def test_the_walk_alone_improves_on_the_greedy_set(max_errors, seed):
    # The first column nearly gives the label, but the next two give it exactly.
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 2, (400, 12))
    y = X[:, 1] ^ X[:, 2]
    X[:, 0] = y ^ (rng.random(400) < 0.1)
    problem = code_table(labelled(X, y), ExactOptions(max_errors=max_errors))[1]
    space = problem.search(Schedule()).space
    space.learn([greedy := space.improver(NO_SET, 10**8, 0)()])
    walk = space.improver(space.cost_of(greedy.found[0]), 10**7, NO_SET)()
    assert members_of([*greedy.found, *walk.found][-1]) == (1, 2)


def test_pairs_that_time_left_uncompared_are_not_counted_as_none():
    X = np.where(np.eye(40, dtype=bool), np.nan, np.arange(40)[:, None] // 2)
    options = ExactOptions(missing_as="unknown", as_is=True)
    coding, problem = code_table(labelled(X, np.arange(40)), options)
    solution = solve(problem, Schedule())
    whole, late = (describe(coding, problem, solution, Deadline(s)) for s in (None, 0))
    assert (len(whole.inseparable), whole.has_all_pairs, late.has_all_pairs) == (20, True, False)
    assert "apart from 20 inseparable pairs" in whole.headline
    assert "apart from any rows that no column tells apart" in late.headline
    assert "Time ran out" in late.notes[-1]


def test_the_work_of_a_check_with_missing_values_grows_as_the_rows_do():
    def work(n_rows):
        X = np.random.default_rng(0).integers(0, 3, (n_rows, 20)).astype(float)
        X[::9, 5] = np.nan
        problem = code_table(labelled(X, X[:, 0]), ExactOptions())[1]
        checker = new_checker(problem.rows)
        assert not check(checker, np.ones(1, np.uint64), 1)
        return checker.work[0]

    assert work(5000) < 20 * work(500)


def test_a_full_list_of_pairs_is_not_passed_off_as_all():
    result = fewest.smallest_set([[np.nan]] * 50 + [[0], [1]], missing_as="unknown")
    assert "apart from at least 1,000 inseparable pairs" in result.headline


@pytest.mark.parametrize("max_errors", [0, 2])
def test_tasks_survive_pickling(max_errors, slicing):
    class Pickling(Threads):
        def map(self, task, items):
            return [pickle.loads(pickle.dumps(task(pickle.loads(pickle.dumps(i))))) for i in items]

    X, y = vertex_cover(14, 30, 0)
    problem = code_table(labelled(X, y), ExactOptions(max_errors=max_errors))[1]
    assert solve(problem, Schedule(executor=Pickling())) == solve(problem, Schedule())


def test_rows_stay_apart_when_every_hash_collides(monkeypatch):
    monkeypatch.setattr(rows, "table_size", lambda n_rows: 1)
    X = np.arange(255)[:, None] >> np.arange(8) & 1
    assert fewest.smallest_set(X, X.sum(axis=1) % 2).columns == tuple(range(8))


@pytest.mark.parametrize(
    "options",
    [
        {"keep": [9]},
        {"keep": [0], "exclude": [0]},
        {"keep": [0, 1], "max_size": 1},
        {"costs": [1, 2]},
        {"costs": {0: -1}},
        {"max_errors": 1.5},
        {"max_size": -1},
        {"time_limit": -1},
        {"n_jobs": 0},
    ],
    ids=str,
)
def test_bad_options_are_refused(options):
    with pytest.raises(fewest.InputError, match=next(iter(options)).removesuffix("s")):
        fewest.smallest_set(np.eye(3), [0, 1, 1], **options)
