"""Odd tables come back from every format as they went in."""

import unicodedata

import numpy as np
import polars as pl
import pytest

from fewest.io.options import ReadOptions
from fewest.io.reader import load_table
from fewest.io.writer import write_table

SCRIPTS = [(0xA1, 0x17F), (0x300, 0x4FF), (0x5D0, 0x6FF), (0x2010, 0x2027), (0x1F600, 0x1F64F)]
MARKUP = ["*", "^a.*$", 'a"b', "a,b", "a;b", "a\nb", "=1+1", "{0}", "column_1", "x" * 300]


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
]


def odd_table(rng):
    n_rows, width = rng.choice([1, 2, 150]), rng.integers(1, 5)
    names = rng.permutation([*MARKUP, *(word(rng) for _ in MARKUP)])[:width].tolist()
    columns = {name: COLUMNS[rng.integers(len(COLUMNS))](rng, n_rows) for name in names}
    return pl.DataFrame({"key": range(n_rows)} | columns)


@pytest.mark.parametrize("suffix", ["csv", "tsv.gz", "parquet", "xlsx"])
@pytest.mark.parametrize("seed", range(15))
def test_round_trip(tmp_path, seed, suffix):
    frame = odd_table(np.random.default_rng(seed))
    frame.write_parquet(tmp_path / "in.parquet")
    table = load_table(tmp_path / "in.parquet", ReadOptions())
    write_table(tmp_path / f"out.{suffix}", table, frame.columns)
    again = load_table(tmp_path / f"out.{suffix}", ReadOptions()).frame
    assert again.to_dict(as_series=False) == frame.to_dict(as_series=False)
