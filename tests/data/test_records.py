import numpy as np
import pandas as pd
import pytest

from benchmarks import tables as public
from fewest.data.records import copied_records
from fewest.data.table import as_table

rng = np.random.default_rng(0)
BITS = rng.integers(0, 2, (500, 3))


@pytest.mark.parametrize(
    "records", [rng.normal(size=(300, 1)), rng.normal(size=(300, 5)), rng.integers(0, 2, (300, 40))]
)
@pytest.mark.parametrize("copies", [2, 5])
def test_copies_share_an_id_even_with_identifiers_of_their_own(records, copies):
    frame = pd.DataFrame(np.tile(records, (copies, 1))).add_prefix("x")
    frame["id"] = [f"row {i}" for i in range(len(frame))]
    ids = copied_records(as_table(frame)).reshape(copies, -1)
    assert (ids == ids[0]).all()
    assert len(set(ids[0])) == 300


@pytest.mark.parametrize(
    "X",
    [
        rng.normal(size=(100, 3)),
        BITS,
        np.tile(BITS, 6),
        rng.integers(0, 2, (2000, 10)),
        rng.integers(0, 100, (3000, 1)),
        np.hstack([np.eye(6)[rng.integers(0, 6, 2000)] for _ in range(3)]),
    ],
    ids=["distinct", "narrow", "copied columns", "ten bits", "one column", "dummies"],
)
def test_rows_that_repeat_by_chance_are_not_records(X):
    assert copied_records(as_table(X)) is None


@pytest.mark.parametrize(
    ("records", "differing"),
    [
        *((rng.normal(size=(200, 10)), kinds) for kinds in ("f", "ff", "b", "fb", "bb", "t")),
        (rng.normal(size=(200, 12)), "fbt"),
        (rng.integers(0, 2, (300, 40)), "b"),
        (rng.normal(size=(25, 8)), "f"),
        (rng.integers(0, 2, (300, 40)), "f"),
        (rng.integers(0, 5, (300, 20)), "tf"),
    ],
)
@pytest.mark.parametrize("copies", [2, 4, 16])
def test_copies_may_differ_in_a_few_columns(records, differing, copies):
    frame = pd.DataFrame(np.tile(records, (copies, 1))).add_prefix("x")
    rows = np.arange(len(frame))
    for place, kind in enumerate(differing):
        floats, times = rng.normal(size=len(rows)), pd.to_datetime(rows, unit="s")
        frame[f"load {place}"] = {"f": floats, "t": times, "b": rows // len(records)}[kind]
    for columns in (frame.columns, frame.columns[::-1]):
        ids = copied_records(as_table(frame[columns]))
        np.testing.assert_array_equal(ids, rows % len(records))


@pytest.mark.parametrize(("n_levels", "n_edits"), [(2, 1), (5, 1), (5, 3), (1000, 5)])
def test_each_copy_may_be_edited_in_other_columns(n_levels, n_edits):
    records = rng.integers(0, n_levels, (300, 40))
    edited = records.copy()
    for row in edited:
        row[rng.choice(40, n_edits, replace=False)] += 1
    ids = copied_records(as_table(np.vstack([records, edited % n_levels])))
    assert np.array_equal(ids[:300], np.arange(300))
    assert np.mean(ids[300:] == ids[:300]) > 0.99


@pytest.mark.parametrize("name", ["mushroom", "kr-vs-kp", "nursery", "tic-tac-toe"])
def test_neighbours_in_a_dense_discrete_table_are_no_copies(tables, name):
    assert copied_records(as_table(public.load(name)[0])) is None


def test_a_few_inexact_copies_are_found_among_single_rows():
    originals = np.r_[:500, :20]
    X = np.column_stack([rng.normal(size=(500, 6))[originals], rng.normal(size=520)])
    np.testing.assert_array_equal(copied_records(as_table(X)), originals)


@pytest.mark.parametrize(("n_records", "width", "copies"), [(25, 8, 16), (40, 6, 25), (6, 3, 99)])
def test_few_records_of_measurements_are_copies_however_often_repeated(n_records, width, copies):
    X = np.tile(rng.normal(size=(n_records, width)), (copies, 1))
    np.testing.assert_array_equal(copied_records(as_table(X)), np.arange(len(X)) % n_records)


@pytest.mark.parametrize("n_shops", [8, 25, 100])
@pytest.mark.parametrize(
    "others",
    [rng.normal(size=(1000, 2)), rng.normal(size=(1000, 6)), rng.integers(0, 2, (1000, 3))],
)
def test_a_category_with_its_attributes_is_no_record(n_shops, others):
    shop = rng.integers(0, n_shops, 1000)
    X = np.column_stack([shop, rng.normal(size=(n_shops, 4))[shop], others])
    assert copied_records(as_table(X)) is None


@pytest.mark.parametrize("filler", [0.0, 0.37, np.nan])
@pytest.mark.parametrize("shape", [(1000, 1), (1000, 30)], ids=["rows", "cells"])
def test_rows_of_filler_are_no_record(filler, shape):
    X = np.where(rng.random(shape) < 0.95, filler, rng.normal(size=(1000, 30)))
    assert copied_records(as_table(X)) is None


@pytest.mark.parametrize("width", [3, 12])
@pytest.mark.parametrize("copies", [2, 5])
@pytest.mark.parametrize(
    "rounded",
    [np.float32, lambda X: X.round(6), lambda X: X.round(2), lambda X: X * (1 + 1e-7)],
    ids=["float32", "six decimals", "two decimals", "rescaled"],
)
def test_copies_may_differ_by_rounding_in_every_column(rounded, copies, width):
    rng = np.random.default_rng(1)
    X = np.tile(rng.normal(size=(400, width)), (copies, 1))
    X = np.where(rng.random((len(X), 1)) < 0.5, rounded(X), X)
    assert np.mean(copied_records(as_table(X)) == np.arange(len(X)) % 400) > 0.99
