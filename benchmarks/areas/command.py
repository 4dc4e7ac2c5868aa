"""The command, beside the least that its work could cost."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.areas.reading import mixed_table
from benchmarks.measure import once, warm
from benchmarks.tables import TABLES
from fewest.exact.job import run_exact
from fewest.exact.options import ExactOptions
from fewest.projection.run import ProjectOptions, run_project
from fewest.report.html import render_page
from fewest.selection.run import SelectOptions, run_select

COMMAND = Path(sys.executable).with_name("fewest")
ENGINES = {
    "select": partial(run_select, options=SelectOptions()),
    "exact": partial(run_exact, options=ExactOptions()),
    "project": partial(run_project, options=ProjectOptions(), skip_text=True),
}


def run(quick):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        yield from start_up(folder, quick)
        yield from commands(folder, [2000] if quick else [2000, 500_000])


def command(*arguments, **environment):
    line = [COMMAND, *map(str, arguments)]
    subprocess.run(line, check=True, capture_output=True, env=os.environ | environment)


def start_up(folder, quick):
    def row(what, seconds):
        return {"table": "Start-up, as a whole process", "command": what, "seconds": seconds}

    yield row("python -c pass", warm(partial(subprocess.run, [sys.executable, "-c", "pass"]))[0])
    yield row("fewest --help", warm(partial(command, "--help"))[0])
    if (mushroom := TABLES / "mushroom.csv.gz").exists():
        call = partial(command, "exact", mushroom, "--target", "target")
        yield row("fewest exact on mushroom", warm(call, budget=2)[0])
    mixed_table(2000).write_csv(folder / "first.csv")
    for job in () if quick else ("exact", "select"):
        call = partial(command, job, folder / "first.csv", "--target", "target")
        cold = partial(call, NUMBA_CACHE_DIR=str(folder / f"cache-{job}"))
        yield row(f"fewest {job}, first run, compiling", once(cold)[0])


def commands(folder, sizes):
    for n_rows in sizes:
        table, path = mixed_table(n_rows), folder / "job.csv"
        table.write_csv(path)
        for job, engine in ENGINES.items():
            engine_seconds, result = warm(partial(engine, table.drop("target"), table["target"]))
            call = partial(command, job, path, "--target", "target", "--jobs", 1)
            seconds = once(call)[0]
            yield {
                "table": "Each command on a CSV file beside its job on a frame, in seconds",
                "job": job,
                "rows": n_rows,
                "job alone": engine_seconds,
                "command": seconds,
                "added": seconds - engine_seconds,
                "report": warm(partial(render_page, result.to_dict(), result.outline()))[0],
            }
