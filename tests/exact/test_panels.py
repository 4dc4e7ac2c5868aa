"""Missing values, panels, keys and proofs, against brute force and an integer program."""

from itertools import combinations

import highspy
import numpy as np
import pytest
from scipy.optimize import Bounds, LinearConstraint, milp

import fewest
from benchmarks.suites.exact import marker_panel
from benchmarks.tables import PANELS, load_panel
from tests.naive import exact as naive

READINGS = ["auto", "value", "unknown"]


@pytest.fixture
def questions(small_tables, draw_costs):
    """Tables with missing cells, options for them, and their minimal and cheapest sets."""

    def ask(X, y, rng):
        X = np.where(rng.random(X.shape) < rng.choice([0, 0.1, 0.4]), np.nan, X)[
            : rng.choice([6, 45])
        ]
        n_rows, n_columns = X.shape
        is_key, n_grouped = rng.random() < 0.3, min(n_columns, rng.choice([1, 1, 3]))
        y = np.arange(n_rows) if is_key else y[:n_rows]
        units = [tuple(range(n_grouped)), *((j,) for j in range(n_grouped, n_columns))]
        keep = np.flatnonzero(rng.random(len(units)) < 0.15).tolist()
        costs = draw_costs(rng, len(units)) if rng.random() < 0.5 else None
        rule = {"missing_as": rng.choice(READINGS), "min_separation": rng.choice([1, 1, 2, 3])}
        options = rule | {
            "keep": [units[k][0] for k in keep],
            "feature_groups": units[:1],
            "costs": None
            if costs is None
            else {u[0]: c for u, c in zip(units, costs, strict=True)},
        }
        sets = naive.separating_sets(naive.demands(X, y, **rule, units=units), len(units), keep)
        minimal = naive.minimal(sets, keep)
        named = [
            sorted(sum((units[k] for k in s), ()) for s in each)
            for each in (minimal, naive.cheapest(minimal, costs))
        ]
        return X, None if is_key else y, options, *named

    return lambda n_tables: (ask(*table) for table in small_tables(n_tables))


def optimum_of(path):
    solver = highspy.Highs()
    solver.silent()
    assert solver.readModel(str(path)) == highspy.HighsStatus.kOk
    solver.run()
    return solver.getObjectiveValue()


def test_every_mode_against_brute_force(questions, slicing):
    for X, y, options, minimal, cheapest in questions(50):
        result = fewest.smallest_set(X, y, **options)
        assert result.proved
        assert {result.columns, *result.alternatives} <= set(cheapest)
        assert sorted(fewest.smallest_sets(X, y, **options)) == cheapest
        assert sorted(fewest.minimal_sets(X, y, **options)) == minimal
        assert set(fewest.core_columns(X, y, **options)) == set.intersection(*map(set, minimal))


def test_determines_and_inseparable_pairs(small_tables):
    for X, y, rng in small_tables(90):
        X = np.where(rng.random(X.shape) < 0.15, np.nan, X)
        rule = {"missing_as": rng.choice(READINGS), "min_separation": rng.choice([1, 1, 2])}
        columns = np.flatnonzero(rng.random(X.shape[1]) < 0.8).tolist()
        demands = naive.demands(X, y, **rule)
        holds = all(len(units.intersection(columns)) >= n for units, n in demands)
        assert fewest.determines(X, y, columns, **rule) == holds
        pairs = map(list, combinations(range(len(y)), 2))
        alike = [
            tuple(p) for p in pairs if {n for _, n in naive.demands(X[p], y[p], **rule)} == {0}
        ]
        if len(y) > 8:
            assert list(fewest.smallest_set(X, y, **rule).inseparable) == alike


@pytest.mark.parametrize("missing_as", READINGS)
def test_pairs_that_cannot_reach_the_separation_are_named(missing_as):
    rng = np.random.default_rng(0)
    X = np.where(rng.random((30, 7)) < 0.1, np.nan, rng.integers(0, 3, (30, 7)))
    known = np.nan_to_num(X, nan=-1) if missing_as == "value" else X
    close = [
        p for p in combinations(range(30), 2) if (abs(known[p[0]] - known[p[1]]) > 0).sum() < 3
    ]
    result = fewest.smallest_set(X, missing_as=missing_as, min_separation=3)
    assert close
    assert list(result.too_close) == close
    assert "even if any 2 should fail, where the table allows" in result.headline
    first = f"rows (from 1) {close[0][0] + 1} and {close[0][1] + 1}"
    assert f"Fewer than 3 columns are known to differ for {first}" in str(result)
    assert "could not be told apart" not in result._repr_html_()


def test_a_cost_is_stated_in_full():
    result = fewest.smallest_set([[0], [1]], costs=[1234567.5])
    assert "at a cost of 1,234,567.5," in result.headline


def test_another_solver_confirms_the_proof(questions, tmp_path):
    for X, y, options, *_ in questions(60):
        result = fewest.smallest_set(X, y, **options)
        result.write_proof(tmp_path / "proof.lp")
        if max((options["costs"] or {0: 1}).values()) < 1e9:
            assert optimum_of(tmp_path / "proof.lp") == pytest.approx(result.lower_bound)


def test_the_proof_of_an_open_bound_and_of_no_set(tmp_path):
    rng = np.random.default_rng(0)
    X, y = rng.integers(0, 2, (24, 16)), rng.integers(0, 2, 24)
    for options in ({"max_size": 2}, {"time_limit": 0}):
        result = fewest.smallest_set(X, y, **options)
        result.write_proof(tmp_path / "proof.lp")
        assert optimum_of(tmp_path / "proof.lp") >= result.lower_bound - 1e-6
    with pytest.raises(fewest.InputError, match="no folder"):
        result.write_proof(tmp_path / "absent" / "proof.lp")
    with pytest.raises(fewest.InputError, match="max_errors"):
        fewest.smallest_set(X, y, max_errors=1).write_proof(tmp_path / "proof.lp")


@pytest.mark.parametrize("seed", range(6))
def test_panels_against_an_integer_program(seed):
    X, rng = marker_panel(24, 90, seed), np.random.default_rng(seed)
    rule = {"missing_as": READINGS[seed % 3], "min_separation": 1 + seed % 2 + seed // 5}
    costs = rng.integers(1, 2 + 5 * (seed > 2), 90)
    conflicts, needs = zip(*naive.demands(X, np.arange(24), **rule), strict=True)
    matrix = [[column in conflict for column in range(90)] for conflict in conflicts]
    bounds = Bounds(np.arange(90) == 7, 1)
    best = milp(costs, constraints=LinearConstraint(matrix, needs), integrality=1, bounds=bounds)
    result = fewest.smallest_set(X, costs=costs, keep=[7], **rule)
    assert (result.cost, result.proved) == (round(best.fun), True)
    assert fewest.determines(X, None, result.columns, **rule)


@pytest.mark.skipif(not PANELS.is_dir(), reason=f"no panels at {PANELS}; set FEWEST_TABLES")
def test_real_panels():
    X, names = load_panel("apple")
    for k, size in ((1, 16), (2, 31), (3, 46)):
        result = fewest.smallest_set(X, names, missing_as="unknown", min_separation=k)
        assert (result.size, result.proved, len(result.inseparable)) == (size, True, 1)
        assert sorted(name[:5] for name in result.inseparable[0]) == ["Conni", "Willy"]
    result = fewest.smallest_set(*load_panel("chlamydia"))
    assert (result.size, result.proved, result.memorises) == (17, True, False)


def test_the_default_holds_either_way_and_names_a_smaller_set(frame_type):
    X = frame_type({"a": [0, 1, None], "b": [0, 0, 1], "c": [0, 0, 0]})
    result = fewest.smallest_set(X, ["p", "q", "r"])
    assert (result.columns, result.smaller_sets) == (("a", "b"), {"value": ("a",)})
    assert "missing_as='value'" in result.notes[-1]
    assert result.headline.endswith("proved smallest. If missing is a value, 1 column would do.")
    result = fewest.smallest_set(X[["a", "c"]], ["p", "q", "r"], missing_as="unknown")
    assert result.inseparable == (("p", "r"), ("q", "r"))
    assert "apart from 2 inseparable pairs" in result.headline


def test_modes_that_group_rows_say_so_or_refuse():
    X, y = np.array([[0, 0], [1, 0], [np.nan, 1]] * 3), [0, 1, 2] * 3
    streamed = fewest.FocusSelector().fit(X, y)
    assert streamed.smallest_sets_ == [(0, 1)]
    for result in (streamed.partial_fit(X, y).result_, fewest.smallest_set(X, y, max_errors=1)):
        assert result.columns == (0,)
        assert "Missing counts as a value" in result.headline
    assert (
        "Missing" not in fewest.smallest_set(X, [0, 0, 1] * 3, exclude=[0], max_errors=1).headline
    )
    for options in ({"missing_as": "unknown"}, {"min_separation": 2}):
        with pytest.raises(fewest.InputError, match="max_errors"):
            fewest.smallest_set(X, y, max_errors=1, **options)
        with pytest.raises(fewest.InputError, match="partial_fit"):
            fewest.FocusSelector(**options).partial_fit(X, y)


def test_columns_that_split_the_rows_alike_stand_in():
    X = np.array([list("AGCAA"), list("CTAAA"), list("CTATA")])
    result = fewest.smallest_set(X, ["p", "q", "r"], costs={2: 3})
    assert (result.columns, result.equivalents) == ((0, 3), {0: (1,)})
    assert result.alternatives == ((1, 3),)


def test_keys_report_duplicates_and_take_values_as_they_are(frame_type):
    times = np.random.default_rng(0).random(60)
    X = frame_type({"time": np.tile(times, 2)[[*range(120), 5]], "site": [0] * 60 + [1] * 60 + [0]})
    result = fewest.smallest_set(X)
    assert (
        result.headline
        == "2 of 2 columns form a key, apart from 2 rows that have a duplicate, proved smallest."
    )
    assert result.inseparable == ((5, 120),)


def test_a_missing_target_is_a_value_on_request():
    X, y = [[0, 0], [1, 0], [1, 1]], ["a", "b", None]
    assert fewest.smallest_set(X, y).columns == (0,)
    assert fewest.smallest_set(X, y, missing_target="value").columns == (0, 1)
    selector = fewest.FocusSelector(missing_target="value").partial_fit(X[2:], y[2:])
    assert selector.partial_fit(X[:2], y[:2]).partial_fit(X[2:], y[2:]).result_.rows == 4


def test_a_wide_frame_gives_the_panel_of_its_array(frame_type):
    X = marker_panel(20, 300, 0, missing=0.1)
    letters = np.array([*"ACG", None])[np.nan_to_num(X, nan=3).astype(int)]
    frame = frame_type({f"m{column}": cells.tolist() for column, cells in enumerate(letters.T)})
    result = fewest.smallest_set(frame, exclude=["m0"], missing_as="unknown")
    expected = fewest.smallest_set(X, exclude=[0], missing_as="unknown")
    assert result.columns == tuple(f"m{column}" for column in expected.columns)
    for witness in result.witnesses:
        assert witness.values == tuple(letters[witness.rows, int(witness.column[1:])])
    selector = fewest.FocusSelector().fit(frame, np.arange(20) % 2)
    assert selector.partial_fit(frame[:5], np.arange(5) % 2).result_.contradictory_rows == 0


def test_failed_calls_under_a_code_get_a_note():
    calls, names = [["AA", "--"], ["AB", "BB"]], ["Cox", "Gala"]
    assert "No cell is missing" in str(fewest.smallest_set(calls, names, missing_as="unknown"))
    calls[0][1] = None
    assert "No cell" not in str(fewest.smallest_set(calls, names, missing_as="unknown"))
