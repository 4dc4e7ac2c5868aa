"""The jobs on worker processes, against the same jobs in memory."""

import json
import os
import signal
import socket
import time
from functools import partial

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import psutil
import pytest

import fewest
from benchmarks.suites.projection import subspace_error
from fewest.cli import main
from fewest.core import cluster, memory
from fewest.exact import distributed as exact_parts
from fewest.exact.job import run_exact
from fewest.exact.options import ExactOptions
from fewest.io import reader
from fewest.projection import distributed as project_parts
from fewest.selection import run as select_parts

N_ROWS = 60_000
NEEDED = ("b0", "b1", "rare")


@pytest.fixture(autouse=True)
def small_samples(monkeypatch):
    monkeypatch.setattr(exact_parts, "_SAMPLE_ROWS", 2000)
    monkeypatch.setattr(exact_parts, "_FIRST_ROWS", 2000)
    monkeypatch.setattr(project_parts, "most_rows", lambda n_columns: 3000)
    monkeypatch.setattr(select_parts, "_MOST_ROWS", 4000)


@pytest.fixture(scope="module")
def table():
    """`code` needs `rare` only to tell two rows apart, which lie in the first and last parts."""
    rng = np.random.default_rng(0)
    bits, normal = rng.integers(0, 2, (N_ROWS, 8)), rng.normal(size=(N_ROWS, 5))
    frame = pd.DataFrame(bits).add_prefix("b").join(pd.DataFrame(normal).add_prefix("x"))
    frame = frame.assign(rare="usual", code=bits[:, 0] ^ bits[:, 1])
    frame.loc[[7, N_ROWS - 7], [f"b{j}" for j in range(8)]] = 2
    frame.loc[[7, N_ROWS - 7], ["rare", "code"]] = [["usual", 0], ["odd", 1]]
    frame["amount"] = np.sin(normal[:, 0] + normal[:, 1]) + 0.3 * rng.normal(size=N_ROWS)
    frame["fraud"] = (normal[:, 2] > 1.7) & (normal[:, 3] > 1.4)
    return frame


@pytest.fixture(scope="module")
def folder(table, tmp_path_factory):
    path = tmp_path_factory.mktemp("table")
    dd.from_pandas(table, npartitions=12).to_parquet(path, write_index=False)
    return path


def discrete(frame):
    return frame[[*(f"b{j}" for j in range(8)), "rare"]], frame["code"]


def measurements(frame, target):
    return frame[[f"x{j}" for j in range(5)]], frame[target]


def test_a_column_that_two_distant_rows_need_is_found(client, table, folder):
    X, y = discrete(dd.read_parquet(folder))
    selector = fewest.FocusSelector().fit(X, y)
    assert (selector.result_.columns, selector.result_.proved) == (NEEDED, True)
    assert fewest.smallest_set(*discrete(table)).size == len(NEEDED)
    lazy = selector.set_output(transform="pandas").transform(X)
    assert isinstance(lazy, dd.DataFrame)
    assert lazy.compute().shape == (N_ROWS, 3)


def test_a_killed_worker_changes_nothing(client, folder):
    killed = []

    def kill_one(step):
        if step.startswith("Checking") and not killed:
            killed.append(min(client.run(os.getpid).values()))
            os.kill(killed[0], signal.SIGKILL)

    X, y = discrete(dd.read_parquet(folder))
    assert run_exact(X, y, ExactOptions(), progress=kill_one) == run_exact(X, y, ExactOptions())
    assert killed[0] not in client.run(os.getpid).values()


class Sending:
    """An executor that sends every task to the workers, however short."""

    n_workers, n_sent = 2, 0

    def __init__(self, client):
        self.client = client

    def map(self, task, items):
        sent = [self.client.submit(partial(task, item), pure=False) for item in items]
        self.n_sent += len(sent)
        return self.client.gather(sent)


@pytest.mark.parametrize(("seconds", "sent"), [(0, False), (0.05, True)])
def test_only_tasks_that_are_worth_it_are_sent(client, seconds, sent):
    def task(item):
        time.sleep(seconds)
        return item, os.getpid()

    items, processes = zip(*cluster.cluster_or_threads(None).map(task, range(7)), strict=True)
    assert items == tuple(range(7))
    assert (set(processes) != {os.getpid()}) == sent


def test_subtrees_run_on_the_workers(client):
    rng, executor = np.random.default_rng(0), Sending(client)
    X, y = rng.integers(0, 2, (110, 64)), rng.integers(0, 2, 110)
    assert fewest.smallest_set(X, y, n_jobs=executor).size == fewest.smallest_set(X, y).size
    assert executor.n_sent


@pytest.mark.parametrize(("target", "columns"), [("amount", ("x0", "x1")), ("fraud", ("x2", "x3"))])
@pytest.mark.sweep
def test_selection_finds_the_same_columns(client, table, folder, target, columns):
    result = fewest.FewestSelector().fit(*measurements(dd.read_parquet(folder), target)).result_
    in_memory = fewest.FewestSelector().fit(*measurements(table, target)).result_
    assert result.columns == in_memory.columns == columns
    assert result.rows == N_ROWS > 10 * result.stages["sample"]


def test_models_give_the_same_answer_on_the_workers(client, table):
    (X, y), executor = measurements(table[:200], "amount"), Sending(client)
    on_workers = fewest.FewestSelector(n_jobs=executor).fit(X, y).result_
    assert on_workers.path == fewest.FewestSelector().fit(X, y).result_.path
    assert executor.n_sent


def test_pfs_finishes_on_all_rows(client, table, folder):
    X, y = measurements(dd.read_parquet(folder), "amount")
    pfs, in_memory = fewest.PFS().fit(X, y), fewest.PFS().fit(*measurements(table, "amount"))
    assert pfs.result_.rows == N_ROWS
    assert subspace_error(in_memory.components_, pfs.components_) < 0.002  # the sample alone: 0.02
    lazy = pfs.transform(X)
    assert isinstance(lazy, dd.DataFrame)
    np.testing.assert_allclose(lazy.compute(), pfs.transform(measurements(table, "amount")[0]))


def exact_command(folder, *options):
    ignored = "x0,x1,x2,x3,x4,amount,fraud"
    return main(["exact", str(folder), "-t", "code", "--exclude", ignored, *map(str, options)])


@pytest.mark.parametrize("where", ["memory", "scheduler"])
def test_the_command_takes_a_folder(client, table, folder, tmp_path, capsys, where):
    options = ["--scheduler", client.scheduler.address] if where == "scheduler" else []
    assert exact_command(folder, "--json", "-o", tmp_path / "out.parquet", *options) == 0
    assert tuple(json.loads(capsys.readouterr().out)["columns"]) == NEEDED
    assert pl.read_parquet(tmp_path / "out.parquet").equals(
        pl.from_pandas(table[[*NEEDED, "code"]])
    )


def test_a_table_beyond_memory_runs_on_a_local_cluster(folder, monkeypatch, capsys):
    monkeypatch.setattr(reader, "fits_in_memory", lambda n_bytes: False)
    hosts, draw = set(), exact_parts.Parts.draw

    def note_hosts(*arguments, **keywords):
        processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
        sockets = [each for process in processes for each in process.net_connections()]
        hosts.update(each.laddr.ip for each in sockets if each.status == "LISTEN")
        return draw(*arguments, **keywords)

    monkeypatch.setattr(exact_parts.Parts, "draw", note_hosts)
    assert exact_command(folder, "--jobs", "1") == 0
    assert "local cluster" in capsys.readouterr().err
    assert hosts == {"127.0.0.1"}


@pytest.mark.parametrize("accepts", [False, True])
def test_an_unreachable_scheduler_is_one_sentence(folder, monkeypatch, capsys, accepts):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        if accepts:
            unanswered.listen()
        address = f"tcp://127.0.0.1:{unanswered.getsockname()[1]}"
        assert exact_command(folder, "--scheduler", address) == 1
    assert f"Error: No Dask scheduler answers at {address}" in capsys.readouterr().err


def test_a_job_that_cannot_fit_is_refused_at_once():
    assert not memory.fits_in_memory(2**60)
    huge = np.broadcast_to(np.int8(0), (200_000, 1_000_000))
    with pytest.raises(fewest.InputError, match="more than is free; pass a Dask frame"):
        fewest.smallest_set(huge, np.zeros(len(huge)), max_errors=1)
