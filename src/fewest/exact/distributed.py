"""The exact job on Dask: solve on some rows, check on all, and add the rows that the set fails on.

A set that is smallest for some of the rows and holds for all of them is smallest for all.
"""

from copy import deepcopy
from dataclasses import astuple, dataclass, replace
from functools import partial
from operator import attrgetter
from typing import Any

import numpy as np

from fewest.core.bitsets import Bits, bitset_of
from fewest.core.clock import working_time
from fewest.core.cluster import ClusterExecutor, DaskBlocks, cluster_or_threads
from fewest.core.errors import InputError
from fewest.core.run import Deadline, Progress
from fewest.data.coder import Coder
from fewest.data.parts import Parts
from fewest.data.table import Table
from fewest.data.target import Labelled, labelled
from fewest.exact.describe import describe, new_run
from fewest.exact.evidence import Fit
from fewest.exact.planes import bit_planes
from fewest.exact.problem import Problem
from fewest.exact.result import ExactResult
from fewest.exact.rows import Rows
from fewest.exact.setup import ExactOptions, Setup, set_up
from fewest.exact.solution import Solution, solve
from fewest.exact.tallies import Tally, clashing_rows, dealt, fit_of_summary, joined, summary

MAX_LEVELS = 1_000_000
_SAMPLE_ROWS, _SAMPLE_CELLS, _SAMPLE_ROWS_PER_CLASS = 200_000, 20_000_000, 100
_FIRST_ROWS = 20_000  # that the search starts from; every task carries them to a worker
_ROWS_PER_SHARE = 1_000_000
_SLICE_SCALE = 10
_REPAIR_SECONDS = 0.3  # for each search after the time limit, which only has to find a valid set


@dataclass(frozen=True)
class _Coded:
    """A part's coded rows or, if it has values that the coders lack, rows that show them."""

    tally: Tally | None
    novel: tuple[Table, Table] | None = None

    def __sizeof__(self) -> int:
        return 0 if self.tally is None else self.tally.__sizeof__()


def run_exact_in_parts(X: Any, y: Any, options: ExactOptions, progress: Progress) -> ExactResult:
    """The time limit covers the searches, not the passes over the rows."""
    if options.max_errors:
        raise InputError("max_errors needs the table in memory; give a sample, or use selection.")
    parts, executor = Parts.of(X, y), cluster_or_threads(options.n_jobs)
    progress("Drawing a sample")
    size = min(_SAMPLE_ROWS, _SAMPLE_CELLS // max(1, len(parts.columns)))
    drawn = parts.draw(size, _SAMPLE_ROWS_PER_CLASS, seed=0)
    setup, problem = set_up(labelled(drawn.X, drawn.y), replace(options, n_jobs=executor))
    progress(f"Coding {parts.census.n_usable:,} rows")
    blocks = _coded_blocks(parts, setup, problem.rows.kept)
    known = joined(blocks.map(partial(_thinned, max(1, blocks.n_rows // _FIRST_ROWS))))
    known, solution = _solve_for_all(blocks, known, setup, problem, progress)
    setup = setup.for_rows(known.positions, parts.census.n_usable, parts.census.n_unlabelled)
    result = describe(setup, known.rows, solution)
    note = f"Searched {len(known):,} of the rows, and checked the answer on all of them."
    return replace(result, notes=(*result.notes, note)) if len(known) < blocks.n_rows else result


def _solve_for_all(
    blocks: DaskBlocks[Tally], known: Tally, setup: Setup, problem: Problem, progress: Progress
) -> tuple[Tally, Solution]:
    seconds, interrupted = Deadline(setup.options.time_limit).remaining, False
    while True:
        start = working_time()
        run = new_run(setup, progress, Deadline(max(seconds, _REPAIR_SECONDS)))
        if isinstance(run.executor, ClusterExecutor):
            run = replace(run, slice_scale=_SLICE_SCALE)
        solution = solve(replace(problem, rows=known.rows), run)
        problem = replace(problem, lower_bound=solution.lower_bound)
        interrupted |= solution.interrupted
        seconds = 0 if interrupted else seconds - (working_time() - start)
        if solution.columns is None:
            return known, replace(solution, interrupted=interrupted)
        progress(f"Checking {len(solution.columns):,} columns on {blocks.n_rows:,} rows")
        outcome = _check(blocks, bitset_of(solution.columns, len(problem.costs)))
        if isinstance(outcome, Fit):
            return known, replace(solution, fit=outcome, interrupted=interrupted)
        known = joined([known, outcome])


def _check(blocks: DaskBlocks[Tally], columns: Bits) -> Tally | Fit:
    """Rows that the set fails on, or else its fit. Blocks are merged only if each alone passes."""
    summaries = blocks.derive(partial(summary, columns)).held()
    sizes, clashes = zip(*summaries.map(partial(_size_and_clashes, columns)), strict=True)
    if any(clashes):
        return joined(list(clashes))
    n_shares = -(-sum(sizes) // _ROWS_PER_SHARE)
    shares = summaries.exchange(partial(dealt, columns), joined, n_shares)
    fits, clashes = zip(*shares.map(partial(_fit_and_clashes, columns)), strict=True)
    if any(clashes):
        return joined(list(clashes))
    return Fit(*map(sum, zip(*map(astuple, fits), strict=True)))


def _size_and_clashes(columns: Bits, tally: Tally) -> tuple[int, Tally]:
    return len(tally), clashing_rows(columns, tally)


def _fit_and_clashes(columns: Bits, share: Tally) -> tuple[Fit, Tally]:
    merged = summary(columns, share)
    return fit_of_summary(columns, merged), clashing_rows(columns, merged)


def _thinned(step: int, tally: Tally) -> Tally:
    return tally.take(np.arange(0, len(tally), step))


def _coded_blocks(parts: Parts, setup: Setup, kept: Bits) -> DaskBlocks[Tally]:
    """Code every part alike. Those with values that the sample lacked are coded a second time."""
    coders = (setup.coder, setup.target_coder)
    coded = parts.blocks(partial(_code, coders, kept)).held()
    novelties = coded.map(attrgetter("novel"))
    for tables in filter(None, novelties):
        for coder, table in zip(coders, tables, strict=True):
            _check_levels(coder, coder.encode(table, grow=True), table)
    again = parts.blocks(partial(_code, coders, kept))
    each = zip(coded.blocks, again.blocks, novelties, strict=True)
    mended = replace(coded, blocks=[second if novel else first for first, second, novel in each])
    return mended.derive(attrgetter("tally")).held()


def _code(coders: tuple[Coder, Coder], kept: Bits, data: Labelled, first: int) -> _Coded:
    tables = (data.table, data.y)
    codes, labels = (c.encode(table, grow=False) for c, table in zip(coders, tables, strict=True))
    if min(codes.min(), labels.min()) >= 0:
        rows = Rows(bit_planes(codes), labels[:, 0].astype(np.int64), kept)
        return _Coded(Tally(rows, first + data.rows))
    places = np.flatnonzero((codes < 0).any(axis=1) | (labels[:, 0] < 0))
    showing = [
        np.unique(column, return_index=True)[1]
        for coder, table in zip(deepcopy(coders), tables, strict=True)
        for column in coder.encode(table.take(places), grow=True).T
    ]
    places = places[np.unique(np.concatenate(showing))]
    return _Coded(None, (data.table.take(places), data.y.take(places)))


def _check_levels(coder: Coder, codes: Any, table: Table) -> None:
    if codes.max() > MAX_LEVELS:
        name = table.labels[coder.units[codes.max(axis=0).argmax()][0]]
        raise InputError(
            f"Column {name!r} has over {MAX_LEVELS:,} distinct values, the limit on Dask; exclude "
            "it, or do not take values as they are."
        )
