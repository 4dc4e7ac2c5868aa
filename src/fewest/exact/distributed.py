"""The exact job on Dask: solve on some rows, check on all, and add the rows that the set fails on.

A set that is smallest for some of the rows and holds for all of them is smallest for all. A check
is a group-by whose summaries can be merged: each keeps one row for each pair of a group and a
label, and a second where those rows differ elsewhere, so it has a clash only if its block does.
"""

from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewest.core.bitsets import ALL, Bits, bitset_of
from fewest.core.clock import working_time
from fewest.core.cluster import ClusterExecutor, DaskBlocks, cluster_or_threads
from fewest.core.errors import InputError, option
from fewest.core.run import Deadline, Progress
from fewest.data.coder import Coder
from fewest.data.parts import Parts
from fewest.data.table import Table
from fewest.data.target import Labelled, labelled
from fewest.exact.coding import Coding, code_table
from fewest.exact.groups import RowCounts, row_counts
from fewest.exact.job import describe, new_schedule, uses_missing
from fewest.exact.options import ExactOptions, check_options, require_groups
from fewest.exact.result import ExactResult
from fewest.exact.search.checker import PATIENCE, check, logged, new_checker
from fewest.exact.search.planes import bit_planes, join_planes
from fewest.exact.search.rows import PackedRows, group_leaders, merge
from fewest.exact.solution import ExactProblem, ExactSolution, solve

MAX_LEVELS = 1_000_000
_SAMPLE_ROWS, _SAMPLE_CELLS, _SAMPLE_ROWS_PER_CLASS = 200_000, 20_000_000, 100
_FIRST_ROWS = 20_000  # that the search starts from; every task carries them to a worker
_ROWS_PER_SHARE = 1_000_000
_SLICE_SCALE = 10
_REPAIR_SECONDS = 0.3  # for each search after the time limit, which only has to find a valid set


@dataclass(frozen=True)
class RowBlock:
    """Rows with their positions in the table, and how many rows each stands for (None: one)."""

    rows: PackedRows
    positions: NDArray[np.int64]
    counts: NDArray[np.int64] | None = None

    def __len__(self) -> int:
        return len(self.positions)

    def __sizeof__(self) -> int:
        """Tells a cluster when to spill to disk."""
        return self.rows.planes.nbytes + 3 * self.positions.nbytes

    def take(self, places: NDArray[np.intp]) -> "RowBlock":
        counts = None if self.counts is None else self.counts[places]
        return RowBlock(self.rows.take(places), self.positions[places], counts)


@dataclass(frozen=True)
class _CodedPart:
    """A part's coded rows or, if it has values that the coders lack, rows that show them."""

    block: RowBlock | None
    novel: tuple[Table, Table] | None = None

    def __sizeof__(self) -> int:
        return 0 if self.block is None else self.block.__sizeof__()


def joined(blocks: list[RowBlock]) -> RowBlock:
    planes = join_planes([block.rows.planes for block in blocks], axis=2)
    labels = np.concatenate([block.rows.labels for block in blocks])
    rows = PackedRows(planes, labels, blocks[0].rows.kept.copy())
    counts = [np.ones(len(t), np.int64) if t.counts is None else t.counts for t in blocks]
    return RowBlock(rows, np.concatenate([t.positions for t in blocks]), np.concatenate(counts))


def summary(columns: Bits, block: RowBlock) -> RowBlock:
    rows, places = block.rows, np.arange(len(block))
    cells = group_leaders(rows, columns)
    if (rows.labels != rows.labels[cells]).any():
        keys = np.array([[cells, rows.labels]], dtype=np.uint64)
        cells = group_leaders(PackedRows(keys, rows.labels, rows.kept[:1]), np.full(1, ALL))
    differs = (rows.planes != rows.planes.take(cells, axis=2)).any(axis=(0, 1))
    seconds = places.copy()
    seconds[cells[differs]] = places[differs]
    firsts = np.flatnonzero(cells == places)
    kept = np.union1d(firsts, seconds[firsts])
    counts = np.bincount(cells, block.counts, len(block)).astype(np.int64)
    return RowBlock(rows.take(kept), block.positions[kept], counts[kept])


def clashing_rows(columns: Bits, block: RowBlock) -> RowBlock:
    """Some close pairs of rows with different labels that `columns` does not separate."""
    merged = merge(block.rows)
    check(checker := new_checker(merged.distinct), columns, PATIENCE)
    places = [merged.differently_labelled(*pair) for pair in logged(checker)[0].tolist()]
    return block.take(np.unique(np.array(places, dtype=np.intp)))


def dealt(columns: Bits, block: RowBlock, n_shares: int) -> list[RowBlock]:
    """Shares that keep each group whole, and in the same share from every block."""
    mixed = np.zeros(len(block), dtype=np.uint64)
    masks = columns | block.rows.kept
    for word, bit in np.ndindex(block.rows.planes.shape[:2]):
        # A plane of zeros adds nothing, so blocks need not have the same number of planes.
        odd = np.uint64((64 * word + bit + 1) * 2 * 0x9E3779B97F4A7C15 % 2**64 + 1)
        product = (block.rows.planes[word, bit] & masks[word]) * odd
        mixed += product ^ (product >> np.uint64(32))
    shares = (mixed * np.uint64(0xD6E8FEB86659FD93) >> np.uint64(32)) % np.uint64(n_shares)
    order = np.argsort(shares.astype(np.uint16), kind="stable")
    ends = np.cumsum(np.bincount(shares.astype(np.intp), minlength=n_shares))
    return [block.take(places) for places in np.split(order, ends[:-1])]


def run_exact_in_parts(X: Any, y: Any, options: ExactOptions, progress: Progress) -> ExactResult:
    """The time limit covers the searches, not the passes over the rows."""
    if options.max_errors:
        raise InputError(f"{option('max_errors')} needs the table in memory; give a sample.")
    if options.missing_target == "value" or (y is None and not isinstance(X, Parts)):
        raise InputError("On Dask every row needs a target; give one, or the table in memory.")
    check_options(options)
    require_groups(options, "Dask")
    parts, executor = Parts.of(X, y), cluster_or_threads(options.n_jobs)
    progress("Drawing a sample")
    size = min(_SAMPLE_ROWS, _SAMPLE_CELLS // max(1, len(parts.columns)))
    drawn = parts.draw(size, _SAMPLE_ROWS_PER_CLASS, seed=0)
    coding, problem = code_table(
        labelled(drawn.X, drawn.y), replace(options, n_jobs=executor, missing_as="value")
    )
    progress(f"Coding {parts.census.n_usable:,} rows")
    blocks = _coded_blocks(parts, coding, problem.rows.kept)
    known = joined(blocks.map(partial(_thinned, max(1, blocks.n_rows // _FIRST_ROWS))))
    known, solution = _solve_for_all(blocks, known, coding, problem, progress)
    coding = coding.for_rows(known.positions, parts.census.n_usable, parts.census.n_unlabelled)
    coding = replace(coding, options=replace(options, n_jobs=None))
    result = describe(coding, replace(problem, rows=known.rows), solution)
    if any(blocks.map(partial(_uses_missing, coding, solution.columns))):
        result = replace(result, missing_as="value")
    note = f"Searched {len(known):,} of the rows, and checked the answer on all of them."
    if len(known) == blocks.n_rows:
        return result
    return replace(result, notes=(*result.notes, note), has_all_pairs=not result.contradictory_rows)


def _solve_for_all(
    blocks: DaskBlocks[RowBlock],
    known: RowBlock,
    coding: Coding,
    problem: ExactProblem,
    progress: Progress,
) -> tuple[RowBlock, ExactSolution]:
    seconds, interrupted = Deadline(coding.options.time_limit).remaining, False
    while True:
        start = working_time()
        run = new_schedule(coding, progress, Deadline(max(seconds, _REPAIR_SECONDS)))
        if isinstance(run.executor, ClusterExecutor):
            run = replace(run, slice_scale=_SLICE_SCALE)
        with run.deadline.ended_by_ctrl_c():
            solution = solve(replace(problem, rows=known.rows), run)
        problem = replace(problem, lower_bound=solution.lower_bound)
        interrupted |= solution.interrupted
        seconds = 0 if interrupted else seconds - (working_time() - start)
        if solution.columns is None:
            return known, replace(solution, interrupted=interrupted)
        progress(f"Checking {len(solution.columns):,} columns on {blocks.n_rows:,} rows")
        outcome = _check(blocks, bitset_of(solution.columns, len(problem.costs)))
        if isinstance(outcome, RowCounts):
            # A row that is alone among those searched need not be so in the table.
            solution = replace(solution, counts=outcome, memorises_rare=False)
            return known, replace(solution, interrupted=interrupted)
        known = joined([known, outcome])


def _check(blocks: DaskBlocks[RowBlock], columns: Bits) -> RowBlock | RowCounts:
    """Rows that the set fails on, or else its counts. Blocks merge only if each one passes."""
    summaries = blocks.derive(partial(summary, columns)).held()
    sizes, clashes = zip(*summaries.map(partial(_size_and_clashes, columns)), strict=True)
    if any(clashes):
        return joined(list(clashes))
    n_shares = -(-sum(sizes) // _ROWS_PER_SHARE)
    shares = summaries.exchange(partial(dealt, columns), joined, n_shares)
    counts, clashes = zip(*shares.map(partial(_counts_and_clashes, columns)), strict=True)
    if any(clashes):
        return joined(list(clashes))
    return RowCounts(*np.sum(counts, axis=0).tolist())


def _size_and_clashes(columns: Bits, block: RowBlock) -> tuple[int, RowBlock]:
    return len(block), clashing_rows(columns, block)


def _counts_and_clashes(columns: Bits, share: RowBlock) -> tuple[RowCounts, RowBlock]:
    counts = row_counts(group_leaders(share.rows, columns), share.rows.labels, share.counts)
    return counts, clashing_rows(columns, share)


def _uses_missing(coding: Coding, columns: tuple[int, ...] | None, block: RowBlock) -> bool:
    return uses_missing(coding, columns, block.rows)


def _thinned(step: int, block: RowBlock) -> RowBlock:
    return block.take(np.arange(0, len(block), step))


def _coded_blocks(parts: Parts, coding: Coding, kept: Bits) -> DaskBlocks[RowBlock]:
    """Code every part alike. Those with values that the sample lacked are coded a second time."""
    coders = (coding.coder, coding.target_coder)
    coded = parts.blocks(partial(_code, coders, kept)).held()
    novelties = coded.map(attrgetter("novel"))
    for tables in filter(None, novelties):
        for coder, table in zip(coders, tables, strict=True):
            _check_levels(coder, coder.encode(table, grow=True), table)
    again = parts.blocks(partial(_code, coders, kept))
    each = zip(coded.blocks, again.blocks, novelties, strict=True)
    mended = replace(coded, blocks=[second if novel else first for first, second, novel in each])
    return mended.derive(attrgetter("block")).held()


def _code(coders: tuple[Coder, Coder], kept: Bits, data: Labelled, first: int) -> _CodedPart:
    tables = (data.table, data.y)
    codes, labels = (c.encode(table, grow=False) for c, table in zip(coders, tables, strict=True))
    if min(codes.min(), labels.min()) >= 0:
        rows = PackedRows(bit_planes(codes), labels[:, 0].astype(np.int64), kept)
        return _CodedPart(RowBlock(rows, first + data.rows))
    places = np.flatnonzero((codes < 0).any(axis=1) | (labels[:, 0] < 0))
    showing = [
        np.unique(column, return_index=True)[1]
        for coder, table in zip(deepcopy(coders), tables, strict=True)
        for column in coder.encode(table.take(places), grow=True).T
    ]
    places = places[np.unique(np.concatenate(showing))]
    return _CodedPart(None, (data.table.take(places), data.y.take(places)))


def _check_levels(coder: Coder, codes: Any, table: Table) -> None:
    if codes.max() > MAX_LEVELS:
        name = table.labels[coder.units[codes.max(axis=0).argmax()][0]]
        raise InputError(
            f"Column {name!r} has over {MAX_LEVELS:,} distinct values, the limit on Dask; exclude "
            "it, or do not take values as they are."
        )
