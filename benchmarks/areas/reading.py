"""`read_table` beside polars and pandas, which are told the dialect."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

import fewest
from benchmarks.measure import SEED, warm

READING_SECONDS = 1  # for each reader, as the first calls are slowed by touching fresh memory


def run(quick):
    with tempfile.TemporaryDirectory() as folder:
        yield from reading(Path(folder), 50_000 if quick else 500_000)


def mixed_table(n_rows, seed=SEED):
    """Measurements, counts and categories, of which three decide the target."""
    rng = np.random.default_rng(seed)
    colours = pl.Series(["red", "green", "blue", "dark yellow"])
    frame = pl.DataFrame(
        {f"measure{j}": rng.normal(size=n_rows).round(5) for j in range(12)}
        | {f"count{j}": rng.integers(0, 8, n_rows) for j in range(12)}
        | {f"colour{j}": colours[rng.integers(0, 4, n_rows)] for j in range(6)}
    )
    return frame.with_columns(target=pl.col("count0") + pl.col("count1") > 2 * pl.col("count2"))


def write_files(folder, n_rows):
    """Each file's name, with polars and pandas as they are told to read it."""
    table, rng = mixed_table(n_rows), np.random.default_rng(SEED + 1)
    times = pl.Series(rng.integers(10**9, 2 * 10**9, n_rows) * 10**6).cast(pl.Datetime("us"))
    words = np.array(["the", "café", "was", "quiet,", "and", "then", "it", "closed"])
    plain = {
        "mixed.csv": table,
        "integers.csv": pl.DataFrame(rng.integers(0, 300, (n_rows, 40))),
        "wide.csv": pl.DataFrame(rng.normal(size=(500, n_rows // 50)).round(4)),
        "wide-text.csv": pl.DataFrame(rng.choice(["AA", "AG", "GG"], (500, n_rows // 100))),
        "free-text.csv": table[: n_rows // 5, :4].with_columns(
            text=pl.Series(map(" ".join, rng.choice(words, (n_rows // 5, 60)).tolist()))
        ),
    }
    for name, frame in plain.items():
        frame.write_csv(folder / name)
        yield name, pl.read_csv, pd.read_csv

    european = {"separator": ";", "decimal_comma": True}
    table.write_csv(folder / "european.csv", **european)
    yield (
        "european.csv",
        partial(pl.read_csv, **european),
        partial(pd.read_csv, sep=";", decimal=","),
    )
    holes = (c.scatter(np.flatnonzero(rng.random(n_rows) < 0.05), None) for c in table.clone())
    pl.DataFrame(list(holes)).write_csv(folder / "missing.csv", null_value="NA")
    yield "missing.csv", partial(pl.read_csv, null_values="NA"), pd.read_csv
    dated = table[:, 10:14].with_columns(time=times, day=times.dt.date())
    dated.write_csv(folder / "dates.csv", datetime_format="%Y-%m-%d %H:%M:%S")
    yield (
        "dates.csv",
        partial(pl.read_csv, try_parse_dates=True),
        partial(pd.read_csv, parse_dates=["time", "day"]),
    )
    table.write_csv(folder / "mixed.csv.gz", compression="gzip")
    yield "mixed.csv.gz", pl.read_csv, pd.read_csv
    table.write_parquet(folder / "mixed.parquet")
    yield "mixed.parquet", pl.read_parquet, pd.read_parquet
    table.head(n_rows // 100).write_excel(folder / "mixed.xlsx")
    yield "mixed.xlsx", pl.read_excel, partial(pd.read_excel, engine="openpyxl")


def reading(folder, n_rows):
    for name, *readers in write_files(folder, n_rows):
        ours, frame = warm(partial(fewest.read_table, folder / name), READING_SECONDS)
        calls = (partial(read, folder / name) for read in readers)
        polars, pandas = (warm(call, READING_SECONDS)[0] for call in calls)
        yield {
            "table": "read_table, in seconds; the peers are told the dialect",
            "file": name,
            "shape": f"{frame.height:,} x {frame.width:,}",
            "fewest": ours,
            "polars": polars,
            "pandas": pandas,
            "fewest / pandas": ours / pandas,
        }
