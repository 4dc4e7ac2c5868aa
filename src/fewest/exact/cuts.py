"""Cut ordered columns where the target changes (Boros and others' logical analysis of data).

Each cut is a column of yes and no, so choosing the fewest is the same search. A column that is
taken whole competes at the price of the cuts that would tell as many values apart. Where cuts are
too many to offer them all, those that tell most about the target are shortlisted.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewest.core.bitsets import bitset_of, members_of
from fewest.core.jit import inner_kernel, lean_kernel
from fewest.core.memory import require_memory
from fewest.data.levels import Coded, code_values
from fewest.exact.search.loop import Schedule
from fewest.exact.search.planes import bit_planes, join_planes
from fewest.exact.search.rows import PackedRows
from fewest.exact.solution import Problem, counts_of_groups

Ints = NDArray[np.int64]
Cut = tuple[int, int]
"""A column, and the last code below the cut, or else `WHOLE`."""

WHOLE = -1
_MAX_CUTS = 128
_FEW_CUTS, _FEW_CANDIDATES = 8, 1024  # few enough to be placed anew, and to be offered in full
_SHORTLISTED_PER_SCAN = 16
_MAX_TASKS = 24
_SPLITTING = 1e-6  # the worth of splitting rows at all, so that a parity gets started


class Offer(NamedTuple):
    """A column, and the ways in which it may be used."""

    coded: Coded
    price: int
    may_cut: bool
    may_be_whole: bool
    is_given: bool  # whole, for free


class _Tally(NamedTuple):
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
) -> tuple[list[Cut], bool, int | None]:
    """The cuts, whether the search among them ended, and any errors that no cuts could avoid."""
    require_memory(16 * len(offers) * len(labels))
    scanner, least = _Scanner(offers, labels, check_time), None
    wholes = [(place, WHOLE) for place in range(len(offers))]
    if extra_errors is not None:
        least = scanner.errors(scanner.groups(wholes))
    greedy = scanner.greedy(None if least is None else least + (extra_errors or 0))
    shortlist = scanner.shortlist
    if sum(len(offer.coded.levels) for offer in offers if offer.may_cut) <= _FEW_CANDIDATES:
        ordered = (place for place, offer in enumerate(offers) if offer.may_cut)
        shortlist |= {
            (place, code) for place in ordered for code in range(len(offers[place].coded.levels))
        }
    candidates = sorted(shortlist | {cut for cut in wholes if offers[cut[0]].may_be_whole})
    if not candidates:
        return [], True, least
    blocks = (candidates[start : start + 64] for start in range(0, len(candidates), 64))
    planes = join_planes([bit_planes(np.array(list(map(scanner.sides, b))).T) for b in blocks])
    given = [place for place, cut in enumerate(candidates) if offers[cut[0]].is_given]
    rows = PackedRows(planes, labels, bitset_of(given, len(candidates)))
    costs = np.array(list(map(scanner.cost, candidates)))
    problem = Problem(
        rows, costs // np.gcd.reduce(costs), _MAX_CUTS, extra_errors, least_errors=least
    )
    search = problem.search(replace(run, on_bounds=None, max_tasks=_MAX_TASKS))
    search.offer(bitset_of(map(candidates.index, greedy), len(costs)))
    search.solve()
    assert search.best is not None
    chosen = [candidates[place] for place in members_of(search.best)]
    return scanner.with_copies(chosen, candidates), search.finished, least


class _Scanner:
    """Finds each column's most informative cut, given the groups that other cuts make."""

    def __init__(
        self, offers: Sequence[Offer], labels: Ints, check_time: Callable[[], None]
    ) -> None:
        self._offers, self._labels, self._check_time = offers, labels, check_time
        self._orders, self._codes = np.empty((2, len(offers), len(labels)), dtype=np.int32)
        for offer, order, codes in zip(offers, self._orders, self._codes, strict=True):
            check_time()
            order[:] = offer.coded.codes.argsort()
            codes[:] = offer.coded.codes[order]
        self._ways = np.array([(len(o.coded.levels), o.may_cut, o.may_be_whole) for o in offers])
        self._costs = np.array(
            [[self.cost((p, 0)), self.cost((p, WHOLE))] for p in range(len(offers))]
        )
        sizes = np.arange(len(labels) + 1.0)
        self._n_log_n = sizes * np.log(np.maximum(sizes, 1))
        given = [(place, WHOLE) for place, offer in enumerate(offers) if offer.is_given]
        self._start = self.groups(given, np.zeros_like(labels))
        self.shortlist: set[Cut] = set()

    def cost(self, cut: Cut) -> int:
        offer = self._offers[cut[0]]
        n_cuts = (
            max(1, math.ceil(math.log2(len(offer.coded.levels) or 1))) if cut[1] == WHOLE else 1
        )
        return offer.price * n_cuts

    def sides(self, cut: Cut) -> NDArray[Any]:
        """Each row's side of a cut, missing being a third."""
        coded = self._offers[cut[0]].coded
        if cut[1] == WHOLE:
            return coded.codes.astype(np.min_scalar_type(len(coded.levels)))
        return (coded.codes > cut[1]).view(np.uint8) + coded.missing

    def groups(self, cuts: Sequence[Cut], start: Ints | None = None) -> Ints:
        groups = self._start if start is None else start
        for sides in map(self.sides, cuts):
            groups = code_values(groups * (int(sides.max()) + 1) + sides).codes
        return groups

    def errors(self, groups: Ints) -> int:
        firsts = np.unique(groups, return_index=True)[1]
        return counts_of_groups(firsts[groups], self._labels, np.ones_like(groups)).errors

    def with_copies(self, cuts: list[Cut], candidates: list[Cut]) -> list[Cut]:
        """Also the cuts that split the rows as a chosen one does, whose columns can stand in."""

        def split(cut: Cut) -> bytes:
            sides = self.sides(cut)
            return min(sides.tobytes(), (sides ^ (sides < 2)).tobytes())

        wanted = {split(cut) for cut in cuts if cut[1] != WHOLE}
        return [c for c in candidates if c in cuts or (c[1] != WHOLE and split(c) in wanted)]

    def greedy(self, max_errors: int | None) -> list[Cut]:
        """Add the best cut until the errors are few enough, and place the first few anew."""
        cuts: list[Cut] = []
        groups = self._start
        while len(cuts) < _MAX_CUTS and (max_errors is None or self.errors(groups) > max_errors):
            if (cut := self._best(groups, len(cuts) < 2 * _FEW_CUTS)) is None:
                break
            cuts, groups = [*cuts, cut], self.groups([cut], groups)
            if 1 < len(cuts) <= _FEW_CUTS:
                for _ in range(len(cuts)):
                    better = self._best(self.groups(cuts[1:]), True)
                    cuts = [*cuts[1:], better] if better else cuts[1:]
                groups = self.groups(cuts)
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
        tally = _Tally(mixed[cells.codes], of_cell, cell_sizes, group_sizes, self._n_log_n)
        gains, codes = np.zeros(self._costs.shape), np.full(self._costs.shape, WHOLE)
        _scan(self._orders, self._codes, self._ways, tally, gains, codes)
        ranked = np.argsort(-gains / self._costs, axis=None, kind="stable")
        ranked = ranked[: _SHORTLISTED_PER_SCAN if with_others else 1]
        cuts = [
            (k // 2, int(codes.flat[k])) for k in ranked.tolist() if gains.flat[k] > _SPLITTING / 2
        ]
        self.shortlist.update(cuts)
        return cuts[0] if cuts else None


@lean_kernel
def _scan(
    orders: NDArray[np.int32],
    codes: NDArray[np.int32],
    ways: Ints,
    tally: _Tally,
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
def _move_rows(tally: _Tally, rows: NDArray[np.int32]) -> float:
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
def _clear_below(tally: _Tally, rows: NDArray[np.int32]) -> None:
    for row in rows:
        cell = tally.cells[row]
        if cell >= 0:
            tally.cell_sizes[1, cell] = tally.group_sizes[1, tally.groups[cell]] = 0


@inner_kernel
def _restore(tally: _Tally) -> None:
    for sizes in (tally.cell_sizes, tally.group_sizes):
        for place in range(sizes.shape[1]):
            sizes[0, place], sizes[1, place] = sizes[2, place], 0
