"""The three jobs on up to 50,000,000 x 40 in Parquet, in memory and on two workers of 1.5 GB."""

import logging
import tempfile
import warnings
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import polars as pl
from distributed import Client, LocalCluster

import fewest
from benchmarks.measure import SEED, once
from benchmarks.suites.exact import parity
from benchmarks.suites.projection import subspace_error

PART_ROWS = 250_000
LEVELS, MEASURES = [f"level{j}" for j in range(20)], [f"measure{j}" for j in range(20)]
FEATURES = LEVELS + MEASURES
DIRECTION = np.isin(FEATURES, MEASURES[:3])[None] * 1.0


def write_part(folder, number):
    """`code` is a function of four columns, of which one matters in a row in a million."""
    rng = np.random.default_rng([SEED, number])
    levels = rng.integers(0, 4, (20, PART_ROWS), dtype=np.int8)
    levels[3] = (number * PART_ROWS + np.arange(PART_ROWS)) % 1_000_000 == 77
    measures = rng.standard_normal((20, PART_ROWS), dtype=np.float32)
    index, noise = measures[:3].sum(axis=0), rng.standard_normal(PART_ROWS, dtype=np.float32)
    targets = {"code": levels[:4].sum(axis=0) % 4, "amount": np.sin(index) + 0.3 * noise}
    frame = pl.DataFrame(dict(zip(FEATURES, [*levels, *measures], strict=True)) | targets)
    frame.write_parquet(folder / f"part.{number}.parquet", compression="lz4")


def exact(table):
    result = fewest.FocusSelector().fit(table[FEATURES], table["code"]).result_
    assert (result.columns, result.proved) == (tuple(LEVELS[:4]), True), result


def select(table):
    result = fewest.FewestSelector().fit(table[FEATURES], table["amount"]).result_
    assert result.columns == tuple(MEASURES[:3]), result


def project(table):
    pfs = fewest.PFS().fit(table[FEATURES], table["amount"])
    assert subspace_error(DIRECTION, pfs.components_) < 0.01, pfs.result_


@contextmanager
def workers(n_workers):
    settings = {
        "host": "127.0.0.1",
        "threads_per_worker": 1,
        "memory_limit": "1.5GB",
        "silence_logs": logging.ERROR,
    }
    with (
        LocalCluster(n_workers=n_workers, dashboard_address=None, **settings) as cluster,
        Client(cluster),
    ):
        yield


def growth(place, read, files, sizes):
    for job in (exact, select, project):
        job(read(files[:2]))  # loads the compiled code
        seconds = [once(partial(job, read(files[: size // PART_ROWS])))[0] for size in sizes]
        yield {
            "table": "Seconds by rows, 40 columns",
            "job": job.__name__,
            "where": place,
            **{f"{size:,}": each for size, each in zip(sizes, seconds, strict=True)},
            "worst growth for 10 times the rows": max(np.divide(seconds[1:], seconds[:-1])),
        }


def hard_search(n_relevant):
    """With 7 relevant columns there is no set of 6, and all of that size have to be ruled out."""
    X, y = parity(400, 300, n_relevant, SEED)
    table = dd.from_array(np.column_stack([X, y]), 200, [*map(str, range(300)), "y"])
    limits = {"max_size": 6, "time_limit": None}
    search = partial(fewest.smallest_set, table.drop(columns="y"), table["y"], **limits)
    seconds = []
    for n_workers in (1, 2):
        with workers(n_workers):
            search(time_limit=2)
            seconds.append(once(search)[0])
    times = {"one worker, s": seconds[0], "two workers, s": seconds[1]}
    row = {"table": "Hard searches, up to 6 columns", "problem": f"parity(400, 300, {n_relevant})"}
    return {**row, **times, "ratio": seconds[0] / seconds[1]}


def run(quick):
    sizes = (500_000, 5_000_000) if quick else (500_000, 5_000_000, 50_000_000)
    with tempfile.TemporaryDirectory() as name, warnings.catch_warnings(action="ignore"):
        for number in range(sizes[-1] // PART_ROWS):
            write_part(Path(name), number)
        files = [f"{name}/part.{number}.parquet" for number in range(sizes[-1] // PART_ROWS)]
        yield from growth("memory", pl.read_parquet, files, sizes[:2])
        with workers(2):
            yield from growth("two workers", dd.read_parquet, files, sizes)
    yield from map(hard_search, (6,) if quick else (6, 7))
