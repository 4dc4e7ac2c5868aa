"""Cut ordered columns where the target changes (Boros and others' logical analysis of data).

Each cut is a column of yes and no, so choosing the fewest is the same search. A column that is
taken whole competes at the price of the cuts that would tell as many values apart. Where cuts are
too many to offer them all, those that tell most about the target are shortlisted.

On a long table the cuts are chosen on a sample, to which the rows that they get wrong are added.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewest.core.bitsets import bitset_of, members_of
from fewest.core.jit import inner_kernel, lean_kernel
from fewest.core.memory import require_memory
from fewest.data.bins import bin_values, edge_after
from fewest.data.levels import Coded, code_values
from fewest.data.roles import FEW_LEVELS
from fewest.data.values import Values
from fewest.exact.groups import Ints, in_mixed, majorities, row_counts
from fewest.exact.search.loop import Schedule
from fewest.exact.search.planes import bit_planes, join_planes
from fewest.exact.search.rows import PackedRows
from fewest.exact.solution import ExactProblem

Cut = tuple[int, int]
"""A column, and the last code below the cut, or else `WHOLE`."""
Edges = NDArray[Any] | None
"""The values after which a column is cut; None if it is taken whole."""

WHOLE = -1
_MAX_CUTS = 128
_FEW_CUTS, _FEW_CANDIDATES = 8, 1024  # few enough to be placed anew, and to be offered in full
_SHORTLISTED_PER_SCAN = 16
_MAX_TASKS = 24
_SAMPLE_ROWS = 8192
_SPLITTING = 1e-6  # the worth of splitting rows at all, so that a parity gets started


class Offer(NamedTuple):
    """A column, and the price of one cut in it."""

    values: Values
    price: int
    is_measured: bool
    is_given: bool  # whole, for free


class _Cells(NamedTuple):
    """Cells are pairs of a group and a label. Sizes are those above a cut, below it, and in all."""

    cells: Ints  # per row; -1 where its group has one label
    groups: Ints  # per cell
    cell_sizes: Ints
    group_sizes: Ints
    n_log_n: NDArray[np.float64]


def choose_cuts(
    offers: Sequence[Offer],
    labels: Ints,
    extra_errors: int | None,
    run: Schedule,
    check_time: Callable[[], None],
) -> tuple[list[Edges], int | None]:
    """The edges of each column and, where errors are allowed, those that no cuts could avoid."""
    n_rows, least, allowed = len(labels), None, None
    if extra_errors is not None:
        measured_first = sorted(offers, key=lambda offer: not offer.is_measured)
        least = len(_failures(((offer.values, None) for offer in measured_first), labels)[0])
        allowed = least + extra_errors
    # A cut on a sample of s rows is off by about n / s rows, which must be far fewer than s.
    rows = np.arange(0, n_rows, max(1, min(n_rows // _SAMPLE_ROWS, math.isqrt(n_rows) // 8)))
    while True:
        scanner = _Scanner(offers, rows, labels[rows], check_time)
        edges, used, is_settled = scanner.fewest(allowed and allowed * len(rows) // n_rows, run)
        if len(rows) == n_rows:
            return edges, least
        wrong, mixed = _failures(((offers[place].values, edges[place]) for place in used), labels)
        if not len(more := np.setdiff1d(wrong, rows)):  # the sample may lack their rivals
            more = np.setdiff1d(mixed, rows)
        if len(wrong) <= (allowed or 0) or not len(more):
            return edges, least
        if allowed is None and len(more) <= len(rows) // (1 if is_settled else 8):
            rows = np.union1d(rows, more)
            continue
        # No small rule has shown. If the columns suffice as they are cut, search among them.
        as_cut = zip((offer.values for offer in offers), edges, strict=True)
        if not is_settled and len(_failures(as_cut, labels)[0]) <= (allowed or 0):
            return edges, least
        rows = np.arange(n_rows)


def _failures(columns: Iterable[tuple[Values, Edges]], labels: Ints) -> tuple[Ints, Ints]:
    """The rows that differ from their group's majority, and all the rows of such groups."""
    rows, groups = np.arange(len(labels)), np.zeros_like(labels)
    for values, edges in columns:
        codes = _coded(values, rows).codes if edges is None else bin_values(values, edges)[rows]
        groups = _refined(groups, codes)
        if not (is_mixed := in_mixed(groups, labels)).all():
            rows, groups, labels = rows[is_mixed], groups[is_mixed], labels[is_mixed]
        if not len(rows):
            break
    return rows[majorities(groups, labels) != labels], rows


def _coded(values: Values, rows: Ints) -> Coded:
    """Plain numbers are sorted only in these rows."""
    if values.places is None:
        return code_values(values.stored[rows])
    return Coded(values.coded.codes[rows], values.coded.levels)


def _refined(groups: Ints, codes: NDArray[Any]) -> Ints:
    return code_values(groups * (int(codes.max()) + 1) + codes).codes


class _Scanner:
    """Finds each column's most informative cut in some rows, given the groups that others make."""

    def __init__(
        self, offers: Sequence[Offer], rows: Ints, labels: Ints, check_time: Callable[[], None]
    ) -> None:
        require_memory(16 * len(offers) * len(rows))
        self._offers, self._labels, self._check_time = offers, labels, check_time
        self._orders, self._codes = np.empty((2, len(offers), len(rows)), dtype=np.int32)
        self._coded, self._ways = list[Coded](), np.empty((len(offers), 3), np.int64)
        for place, (values, _, is_measured, is_given) in enumerate(offers):
            check_time()
            self._coded.append(coded := _coded(values, rows))
            self._orders[place] = order = coded.codes.argsort()
            self._codes[place], n_levels = coded.codes[order], len(coded.levels)
            # Numbers with many values may be cut. If those repeat, they may also be codes.
            is_ordered = values.kind != "text" and coded.levels.dtype != object
            may_cut = is_measured or (is_ordered and n_levels > FEW_LEVELS and not is_given)
            may_be_whole = not is_measured or 2 * n_levels <= np.count_nonzero(~coded.missing)
            self._ways[place] = n_levels, may_cut, may_be_whole
        n_bits = np.ceil(np.log2(np.maximum(self._ways[:, 0], 2))).astype(np.int64)
        self._costs = np.array(
            [[o.price, o.price * n] for o, n in zip(offers, n_bits, strict=True)]
        )
        sizes = np.arange(len(rows) + 1.0)
        self._n_log_n = sizes * np.log(np.maximum(sizes, 1))
        self._given = [(place, WHOLE) for place, offer in enumerate(offers) if offer.is_given]
        self._shortlist: set[Cut] = set()

    def fewest(self, max_errors: int | None, run: Schedule) -> tuple[list[Edges], set[int], bool]:
        """Each column's edges, the columns that are used, and whether the search ended."""
        greedy, (n_levels, may_cut, may_be_whole) = self._greedy(max_errors), self._ways.T
        offered = self._shortlist | {(p, WHOLE) for p in np.flatnonzero(may_be_whole).tolist()}
        if n_levels @ may_cut <= _FEW_CANDIDATES:
            offered |= {(p, code) for p, n in enumerate(n_levels * may_cut) for code in range(n)}
        if not (candidates := sorted(offered)):
            return self._edges([], is_settled=True), set(), True
        blocks = (candidates[start : start + 64] for start in range(0, len(candidates), 64))
        planes = join_planes([bit_planes(np.array(list(map(self._sides, b))).T) for b in blocks])
        given = bitset_of(map(candidates.index, self._given), len(candidates))
        costs = np.array([self._costs[place, int(code == WHOLE)] for place, code in candidates])
        rows, costs = PackedRows(planes, self._labels, given), costs // np.gcd.reduce(costs)
        problem = ExactProblem(rows, costs, _MAX_CUTS, max_errors, least_errors=0)
        search = problem.search(replace(run, max_tasks=_MAX_TASKS))
        search.offer(bitset_of(map(candidates.index, greedy), len(costs)))
        search.solve()
        assert search.best is not None
        chosen = [candidates[place] for place in members_of(search.best | given)]
        edges = self._edges(self._with_copies(chosen, candidates), is_settled=search.finished)
        return edges, {place for place, _ in chosen}, search.finished

    def _edges(self, cuts: list[Cut], *, is_settled: bool) -> list[Edges]:
        """Codes are left whole unless cuts were shown to do better."""
        edges: list[Edges] = []
        for place, (offer, coded) in enumerate(zip(self._offers, self._coded, strict=True)):
            codes, levels = [code for where, code in cuts if where == place], coded.levels
            if WHOLE in codes or not (offer.is_measured or (is_settled and self._ways[place, 1])):
                edges.append(None)
            else:
                inner = [edge_after(levels, code) for code in codes if code < len(levels) - 1]
                edges.append(np.array(inner, levels.dtype))
        return edges

    def _sides(self, cut: Cut) -> NDArray[Any]:
        """Each row's side of a cut, missing being a third."""
        coded = self._coded[cut[0]]
        if cut[1] == WHOLE:
            return coded.codes.astype(np.min_scalar_type(len(coded.levels)))
        return (coded.codes > cut[1]).view(np.uint8) + coded.missing

    def _groups(self, cuts: Sequence[Cut]) -> Ints:
        return reduce(_refined, map(self._sides, [*self._given, *cuts]), 0 * self._labels)

    def _with_copies(self, cuts: list[Cut], candidates: list[Cut]) -> list[Cut]:
        """Also the cuts that split the rows as a chosen one does, whose columns can stand in."""

        def split(cut: Cut) -> bytes:
            sides = self._sides(cut)
            return min(sides.tobytes(), (sides ^ (sides < 2)).tobytes())

        wanted = {split(cut) for cut in cuts if cut[1] != WHOLE}
        return [c for c in candidates if c in cuts or (c[1] != WHOLE and split(c) in wanted)]

    def _greedy(self, max_errors: int | None) -> list[Cut]:
        """Add the best cut until the errors are few enough, and place the first few anew."""
        cuts: list[Cut] = []
        groups = self._groups(cuts)
        while len(cuts) < _MAX_CUTS and row_counts(groups, self._labels).errors > (max_errors or 0):
            if (cut := self._best(groups, len(cuts) < 2 * _FEW_CUTS)) is None:
                break
            cuts, groups = [*cuts, cut], _refined(groups, self._sides(cut))
            if 1 < len(cuts) <= _FEW_CUTS:
                for _ in range(len(cuts)):
                    better = self._best(self._groups(cuts[1:]), True)
                    cuts = [*cuts[1:], better] if better else cuts[1:]
                groups = self._groups(cuts)
        return cuts

    def _best(self, groups: Ints, with_others: bool) -> Cut | None:
        """The cut that gains most for its cost, if any gains. It is shortlisted."""
        self._check_time()
        n_labels = self._labels.max() + 1
        cells = code_values(groups * n_labels + self._labels)
        of_cell = cells.levels // n_labels
        mixed = np.where(np.bincount(of_cell)[of_cell] > 1, np.arange(len(of_cell)), -1)
        cell_sizes, group_sizes = (
            np.array([n := np.bincount(each), 0 * n, n]) for each in (cells.codes, groups)
        )
        tally = _Cells(mixed[cells.codes], of_cell, cell_sizes, group_sizes, self._n_log_n)
        gains, codes = np.zeros(self._costs.shape), np.full(self._costs.shape, WHOLE)
        _scan(self._orders, self._codes, self._ways, tally, gains, codes)
        ranked = np.argsort(-gains / self._costs, axis=None, kind="stable")
        ranked = ranked[: _SHORTLISTED_PER_SCAN if with_others else 1]
        cuts = [
            (k // 2, int(codes.flat[k])) for k in ranked.tolist() if gains.flat[k] > _SPLITTING / 2
        ]
        self._shortlist.update(cuts)
        return cuts[0] if cuts else None


@lean_kernel
def _scan(
    orders: NDArray[np.int32],
    codes: NDArray[np.int32],
    ways: Ints,
    tally: _Cells,
    gains: NDArray[np.float64],
    best: Ints,
) -> None:
    """Per column: the information gained by its best cut, and by taking it whole."""
    for column in range(len(orders)):
        order, sorted_codes, n_levels = orders[column], codes[column], ways[column, 0]
        n_known = len(order)
        while n_known and sorted_codes[n_known - 1] == n_levels:
            n_known -= 1
        if ways[column, 1]:
            gain, first, moved = _move_rows(tally, order[n_known:]), 0, True
            _clear_below(tally, order[n_known:])
            for i in range(n_known):
                if tally.cells[order[i]] >= 0:
                    gain, moved = gain + _move_rows(tally, order[i : i + 1]), True
                if i + 1 == n_known or sorted_codes[i + 1] != sorted_codes[i]:
                    if gain > gains[column, 0] + _SPLITTING / 2:
                        gains[column, 0], first, moved = gain, sorted_codes[i], False
                    if not moved:  # the rows passed since make no difference: cut in their middle
                        best[column, 0] = (first + sorted_codes[i]) // 2
            _restore(tally)
        if ways[column, 2]:
            start = 0
            for stop in range(1, len(order) + 1):
                if stop == len(order) or sorted_codes[stop] != sorted_codes[start]:
                    gains[column, 1] += _move_rows(tally, order[start:stop])
                    _clear_below(tally, order[start:stop])
                    start = stop
            _restore(tally)


@inner_kernel
def _move_rows(tally: _Cells, rows: NDArray[np.int32]) -> float:
    """Move rows below the cut, and return the fall in entropy."""
    gain = 0.0
    for row in rows:
        cell = tally.cells[row]
        if cell >= 0:
            gain += _move(tally.cell_sizes, cell, tally.n_log_n)
            gain -= _move(tally.group_sizes, tally.groups[cell], tally.n_log_n) * (1 + _SPLITTING)
    return gain


@inner_kernel
def _move(sizes: Ints, place: int, n_log_n: NDArray[np.float64]) -> float:
    above, below = sizes[0, place], sizes[1, place]
    sizes[0, place], sizes[1, place] = above - 1, below + 1
    return n_log_n[above - 1] - n_log_n[above] + n_log_n[below + 1] - n_log_n[below]


@inner_kernel
def _clear_below(tally: _Cells, rows: NDArray[np.int32]) -> None:
    for row in rows:
        cell = tally.cells[row]
        if cell >= 0:
            tally.cell_sizes[1, cell] = tally.group_sizes[1, tally.groups[cell]] = 0


@inner_kernel
def _restore(tally: _Cells) -> None:
    for sizes in (tally.cell_sizes, tally.group_sizes):
        for place in range(sizes.shape[1]):
            sizes[0, place], sizes[1, place] = sizes[2, place], 0
