"""Odd tables come back from every format as they went in."""

import os
import unicodedata
from datetime import date, datetime, time, timedelta

import numpy as np
import polars as pl
import pytest

from fewest.io.cells import ReadOptions
from fewest.io.reader import load_table
from fewest.io.writer import write_table

SCRIPTS = [(0xA1, 0x17F), (0x300, 0x4FF), (0x5D0, 0x6FF), (0x2010, 0x2027), (0x1F600, 0x1F64F)]
MARKUP = [
    "*",
    "^a.*$",
    'a"b',
    "a,b",
    "a;b",
    "a\nb",
    "=1+1",
    "'=1",
    "+A1&B1",
    "a|b",
    "{0}",
    "column_1",
    "x" * 300,
]


def word(rng):
    codes = (rng.integers(*SCRIPTS[at]) for at in rng.integers(len(SCRIPTS), size=3))
    return unicodedata.normalize("NFC", "".join(map(chr, codes)))


COLUMNS = [
    lambda rng, n: [float(f"{value:.3}e300") for value in rng.uniform(1, 9, n)],
    lambda rng, n: [float(f"{value:.3}e-300") for value in rng.uniform(1, 9, n)],
    lambda rng, n: rng.integers(-(2**63), 2**63, n).tolist(),
    lambda rng, n: [None] * n,
    lambda rng, n: [None] * (n - 1) + [0.5],
    lambda rng, n: (rng.random(n) < 0.5).tolist(),
    lambda rng, n: [word(rng) for _ in range(n)],
    lambda rng, n: rng.choice(MARKUP, n).tolist(),
    lambda rng, n: (rng.integers(1000, 10**6, n) / 1000).tolist(),
    lambda rng, n: [f"{code:05}" for code in rng.integers(0, 999, n)],
    lambda rng, n: [date(1899, 1, 1) + timedelta(int(days)) for days in rng.integers(0, 900, n)],
    lambda rng, n: [datetime(2020, 1, 1) + timedelta(0, int(s)) for s in rng.integers(1, 9999, n)],
    lambda rng, n: [time(*map(int, rng.integers(1, 24, 3))) for _ in range(n)],
    lambda rng, n: [timedelta(0, int(seconds)) for seconds in rng.integers(-(10**6), 10**6, n)],
]


def odd_table(rng):
    n_rows, width = rng.choice([1, 2, 150]), rng.integers(1, 5)
    names = rng.permutation([*MARKUP, *(word(rng) for _ in MARKUP)])[:width].tolist()
    columns = {name: pl.Series(COLUMNS[rng.integers(len(COLUMNS))](rng, n_rows)) for name in names}
    frame = pl.DataFrame(columns)
    # A row with no value at all is no row of data.
    has_values = any(not column.has_nulls() for column in frame)
    return frame if has_values else pl.DataFrame({"key": range(n_rows)} | columns)


@pytest.mark.parametrize("suffix", ["csv", "tsv.gz", "parquet", "xlsx"])
@pytest.mark.parametrize("seed", range(int(os.environ.get("FEWEST_ROUND_TRIPS", "16"))))
def test_round_trip(tmp_path, seed, suffix):
    frame = odd_table(np.random.default_rng(seed))
    frame.write_parquet(tmp_path / "in.parquet")
    table = load_table(tmp_path / "in.parquet", ReadOptions())
    write_table(tmp_path / f"out.{suffix}", table, frame.columns)
    again = load_table(tmp_path / f"out.{suffix}", ReadOptions()).frame
    assert again.to_dict(as_series=False) == frame.to_dict(as_series=False)
