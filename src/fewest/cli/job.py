"""From a job's flags to the data and options that the library takes, and from its result back."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, fields, replace
from functools import partial
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl

from fewest.cli.files import check_destinations, check_output_size, read, write_output, write_report
from fewest.cli.options import PerRowColumn
from fewest.cli.status import tell
from fewest.core.errors import InputError, option
from fewest.core.executor import executor_for
from fewest.io.apply import what_was_read
from fewest.io.cells import ReadOptions, columns_of, frame_of
from fewest.io.layout import find_column
from fewest.io.parquet import Piece
from fewest.io.reader import TableFile, staying_text
from fewest.io.stored import plain
from fewest.report.outline import render_text
from fewest.report.result import Result


@dataclass(frozen=True)
class Job:
    """A table, parted into the roles that the flags give its columns, and what to do with it."""

    table: TableFile
    reading: ReadOptions
    X: Any  # A frame, or the parts of a table on a cluster.
    y: pl.DataFrame | None
    per_row: dict[str, Any]  # The columns that flags of the type `PerRowColumn` name.
    options: dict[str, Any]  # The flags that are the method's own, in the library's terms.
    as_json: bool
    output: Path | None
    report: Path | None

    def describe(self) -> dict[str, Any]:
        """The `input` of the stored format."""
        types = self.table.types
        return {
            "file": self.table.name,
            "targets": [] if self.y is None else self.y.columns,
            "types": types,
            "excluded": [name for name in self.table.header if name not in types],
            "notes": list(self.table.notes),
        }

    def deliver(self, result: Result) -> None:
        """Print a result, and write the files that were asked for."""
        stored = result.to_dict()
        stored["input"] = self.describe() | what_was_read(stored, self.table, self.reading)
        text = json.dumps(plain(stored), indent=2) if self.as_json else None
        print(text or render_text(stored, result.outline()), flush=True)
        if self.report:
            write_report(self.report, stored, result.outline())
        if not stored.get("found", True):
            remedy = "--time-limit" if stored["stopped_by"] else "--max-size, or allow --max-errors"
            raise InputError(f"No set was found; raise {remedy}.")
        if self.output:
            write_output(self.output, stored, self.table)


@contextmanager
def open_job(
    file: str,
    *,
    target: Sequence[str] = (),
    exclude: Sequence[str] = (),
    as_is: bool = False,
    time_ordered: bool = False,
    scheduler: str | None = None,
    as_json: bool = False,
    output: Path | None = None,
    report: Path | None = None,
    **flags: Any,
) -> Iterator[Job]:
    """Check where a job's result is to go, and then load its table, in memory or on a cluster."""
    check_destinations(output, report, inputs=[file])
    if time_ordered:
        flags["cv"] = _time_splitter(flags)
    reading = {
        each.name: flags.pop(each.name) for each in fields(ReadOptions) if each.name in flags
    }
    per_row = [name for name, value in flags.items() if isinstance(value, PerRowColumn)]
    roles = {"target": target} | {role: [flags.pop(role)] for role in per_row}

    def without_excluded(header: list[str]) -> list[str]:
        for role, names in roles.items():
            roles[role] = list(dict.fromkeys(find_column(n, header, option(role)) for n in names))
        excluded = set(_listed(exclude, header, "exclude")).difference(*roles.values())
        return [name for name in header if name not in excluded]

    kept = [part for value in flags.get("keep", ()) for part in (value, *value.split(","))]
    wanted = [*kept, *chain(*roles.values())]
    read_options = ReadOptions(**reading, labels=() if as_is else target, wanted=wanted)
    table = read(file, read_options, without_excluded, for_cluster=bool(scheduler))
    if output:
        check_output_size(output, table)
    else:  # Nothing is copied from the file, so the job can have the memory of its text.
        table = replace(table, cells=None)
    X = _features(table.frame, set().union(*roles.values()))
    y = table.frame[list(roles["target"])] if target else None
    columns = {role: table.frame[roles[role][0]] for role in per_row}
    options = _method_options(flags, table.header, X.columns)
    job = Job(table, read_options, X, y, columns, options, as_json, output, report)
    with _on_cluster(job, scheduler) if table.pieces else nullcontext(job) as loaded:
        yield loaded


def _time_splitter(flags: dict[str, Any]) -> Any:
    if "groups" in flags:
        raise InputError("--time-ordered and --split-by split rows in two ways; give one.")
    from sklearn.model_selection import TimeSeriesSplit

    return TimeSeriesSplit()


def _features(frame: pl.DataFrame, taken: set[str]) -> pl.DataFrame:
    for column in frame:
        if column.dtype.is_nested():
            raise InputError(f"Column {column.name!r} holds lists or records; --exclude it.")
    X = frame_of({n: staying_text(c) for n, c in columns_of(frame).items() if n not in taken})
    if not X.width:
        raise InputError("No column is left beside the target; check --exclude and --separator.")
    return X


def _method_options(
    flags: dict[str, Any], header: list[str], features: list[str]
) -> dict[str, Any]:
    """Turn the names that flags hold into those of the table's columns."""

    def named(values: Sequence[str], flag: str) -> list[str]:
        names = _listed(values, header, flag)
        if others := set(names).difference(features):
            raise InputError(
                f"{option(flag)} names {min(others)!r}, which is excluded or has another role; "
                "name it only once."
            )
        return names

    # A command uses all the cores that it may. polars has counted them, which spares an import.
    options = {"n_jobs": pl.thread_pool_size()} | flags
    if keep := flags.get("keep"):
        options["keep"] = named(keep, "keep")
    if groups := flags.get("feature_groups"):
        options["feature_groups"] = [named([group], "feature_groups") for group in groups]
    if costs := flags.get("costs"):
        options["costs"] = {name: costs[key] for key in costs for name in named([key], "costs")}
    return options


def _listed(values: Sequence[str], header: list[str], flag: str) -> list[str]:
    """The columns of a repeatable flag. Commas part names, unless a name holds them."""
    parts = [
        part for value in values for part in ([value] if value in header else value.split(","))
    ]
    return list(dict.fromkeys(find_column(part, header, option(flag)) for part in parts))


@contextmanager
def _on_cluster(job: Job, scheduler: str | None) -> Iterator[Job]:
    """`job`, whose frames have no rows, with X as parts that workers read for themselves."""
    if not find_spec("distributed"):
        raise InputError("This table needs Dask; install Fewest with its extra [dask].")
    from dask import delayed

    from fewest.core.cluster import connected
    from fewest.data.parts import TARGET_ROLES, Parts, check_width

    def loaders(roles: dict[str, list[str]]) -> list[Any]:
        return [delayed(partial(_read_piece, piece, roles))() for piece in job.table.pieces]

    check_width(job.X.width)
    roles = {"X": job.X.columns} | ({} if job.y is None else {"y": job.y.columns})
    roles |= {role: [column.name] for role, column in job.per_row.items()}
    targets = {role: names for role, names in roles.items() if role in TARGET_ROLES}
    parts = Parts(job.X.columns, loaders(roles), loaders(targets))
    if scheduler is None:
        tell("The table is too large for memory, so it runs on a local cluster.")
    with connected(scheduler, executor_for(job.options["n_jobs"]).n_workers):
        yield replace(job, X=parts, per_row={})


def _read_piece(piece: Piece, roles: dict[str, list[str]]) -> dict[str, Any]:
    frames = {role: piece.read(names) for role, names in roles.items()}
    return {role: f if role in ("X", "y") else f.to_series() for role, f in frames.items()}
