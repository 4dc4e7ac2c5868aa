"""Ctrl-C gives the answer so far, or a short message and no partial file."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import polars as pl
import pytest

COMMAND = Path(sys.executable).with_name("fewest")


def test_ctrl_c_on_a_terminal_gives_the_best_set_so_far(tmp_path):
    pty = pytest.importorskip("pty")
    bits = np.random.default_rng(0).integers(0, 2, (1500, 200))
    pl.DataFrame(bits).write_csv(tmp_path / "hard.csv")
    screen, terminal = pty.openpty()
    with subprocess.Popen(
        [COMMAND, "exact", tmp_path / "hard.csv", "-t", "column_0", "--json"],
        stdout=subprocess.PIPE,
        stderr=terminal,
        env=os.environ | {"TERM": "xterm"},
    ) as process:
        os.close(terminal)
        shown = b""
        while b"at most" not in shown:
            shown += os.read(screen, 4096)
        process.send_signal(signal.SIGINT)
        result = json.load(process.stdout)
    os.close(screen)
    assert (result["stopped_by"], result["proved"]) == ("interrupt", False)
    assert result["lower_bound"] < result["size"]


def press(*_, **__):
    signal.raise_signal(signal.SIGINT)


@pytest.mark.parametrize(
    ("during", "options"),
    [
        ("polars.read_csv", "-o out.csv"),
        ("polars.DataFrame.write_csv", "-o out.csv.gz"),
        ("polars.DataFrame.write_parquet", "-o out.parquet"),
        ("xlsxwriter.Workbook.close", "-o out.xlsx"),
        ("matplotlib.figure.Figure.savefig", "--report out.html"),
        ("os.fsync", "--report out.html"),
        ("sys.stdout.writelines", "--list minimal"),
    ],
)
def test_outside_a_search_it_ends_the_command(fewest, logic, monkeypatch, during, options):
    monkeypatch.setattr(during, press)
    run = fewest(f"exact logic.csv -t y {options}")
    assert (run.status, run.err.splitlines()[-1]) == (130, "Interrupted.")
    assert list(Path().iterdir()) == [Path("logic.csv")]


def test_it_is_not_lost_in_a_destructor(fewest, logic, monkeypatch):
    class Doomed:
        __del__ = press

    def read_slowly(*_, **__):
        Doomed()
        for _ in range(1000):
            time.sleep(0.01)

    monkeypatch.setattr("polars.read_csv", read_slowly)
    assert fewest("columns logic.csv").status == 130


def test_during_compilation_it_ends_the_command(logic, tmp_path):
    with subprocess.Popen(
        [COMMAND, "exact", tmp_path / "logic.csv", "-t", "y"],
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "empty")},
    ) as process:
        next(line for line in process.stderr if line.startswith("Compiling"))
        process.send_signal(signal.SIGINT)
        assert (process.stderr.read().strip(), process.wait()) == ("Interrupted.", 130)
