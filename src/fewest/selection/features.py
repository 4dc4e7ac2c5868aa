"""Decide which features the engine sees, in an order that does not depend on the table's."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from hashlib import blake2b

import numpy as np
from scipy.sparse import csr_array

from fewest.core.run import Run
from fewest.data.roles import are_whole
from fewest.data.splits import Rows
from fewest.selection.binning import MAX_CATEGORIES, Binned, Floats, bin_columns
from fewest.selection.dataset import MAX_CLASSES, Dataset
from fewest.selection.options import Block, Constraints
from fewest.selection.problem import Outcome, Problem
from fewest.selection.readings import Reading, cycles_of
from fewest.selection.scan.cells import FEW_LEVELS
from fewest.selection.scan.marginal import are_codes, marginal_tests, table_scores
from fewest.selection.scan.significance import Residual

MAX_CELLS = 20_000_000  # held at once, at ten bytes each
_MAX_FEATURES = 25_000


@dataclass(frozen=True)
class Features:
    """A sample as the engine's problem, and how that relates to the table.

    Attributes
    ----------
    readings, blocks : list
        What each of the problem's features and blocks is in the table.
    copies : dict
        For each column that is binned exactly as another is, that other.
    tests : dict
        Each reading's minus log p-value against the targets. Constant ones are absent.
    starts : list of ndarray
        The blocks that each split, and lastly the whole sample, starts from.
    """

    data: Dataset
    problem: Problem
    readings: list[Reading]
    blocks: list[Block]
    copies: dict[int, int]
    tests: dict[Reading, float]
    starts: list[Rows]

    @property
    def is_screened(self) -> bool:
        return len(self.starts[-1]) < len(self.blocks) or len(self.tests) > len(self.readings)

    def without(self, features: Rows) -> "Features":
        """With these features made constant."""
        binned = self.problem.features
        codes, values = binned.codes.copy(), binned.values.copy()
        codes[features], values[features] = 1, 0
        problem = replace(self.problem, features=Binned(codes, values, binned.ordered))
        tests = self.tests | {self.readings[feature]: 0.0 for feature in features}
        return replace(self, problem=problem, tests=tests)

    def columns_of(self, blocks: Iterable[int]) -> list[int]:
        return sorted(column for block in blocks for column in self.blocks[block])


def read_features(
    data: Dataset, constraints: Constraints, identifiers: set[int], run: Run, *, linear: bool
) -> Features:
    """Bin a sample. A `linear` model gets only the columns' plain values."""
    run.progress(f"reading {len(data.offered):,} columns")
    weights = (data.weights / data.weights.mean()).astype(np.float32)
    nothing = _binned(data, []), csr_array((0, 0)), np.zeros(0), np.zeros(0, bool)
    problem = Problem(*nothing, data.outcomes(), weights, data.splits(), data.dependence.units)
    # Of several copies the first is used, so the named and the cheap ones lead.
    is_named = (constraints.keep | constraints.groups.keys()).__contains__
    columns = sorted(data.offered, key=lambda c: (not is_named(c), constraints.cost_of((c,))))
    readings = [Reading(c, "missing" if c in identifiers else "values") for c in columns]
    if not linear:
        readings += [each for column in columns for each in cycles_of(data.table, column)]
    n_named, room = sum(map(is_named, columns)), min(_MAX_FEATURES, MAX_CELLS // data.n_rows)

    tests, shortlists = dict[Reading, float](), None
    if len(readings) > room:
        tests, shortlists = _screen(data, problem, readings[n_named:], room // 3, run)
        listed = set().union(*shortlists)
        readings[n_named:] = [each for each in readings[n_named:] if each in listed]
    binned = _binned(data, readings)
    if not linear:
        readings, binned = _with_codes(data, problem, readings, binned)
    used, copies = _distinct(binned, readings, n_named)
    readings, binned = [readings[place] for place in used], binned.take(used)

    blocks = list(dict.fromkeys(constraints.block_of(each.column) for each in readings))
    place_of = {column: place for place, block in enumerate(blocks) for column in block}
    owners = np.array([place_of[each.column] for each in readings], dtype=np.intp)
    problem = replace(
        problem,
        features=binned,
        needs=csr_array(
            (np.ones(len(owners)), (np.arange(len(owners)), owners)), (len(owners), len(blocks))
        ),
        costs=np.array([constraints.cost_of(block) for block in blocks]),
        is_kept=np.array([not constraints.keep.isdisjoint(block) for block in blocks], bool),
    )
    problem, found = _tested(data, problem, run)
    tests = {each: test for each, test in tests.items() if each.column not in copies}
    starts = [np.arange(len(blocks))] * (len(problem.splits) + 1)
    if shortlists:
        wanted = ({*columns[:n_named], *(each.column for each in own)} for own in shortlists)
        starts = [np.unique([place_of[copies.get(c, c)] for c in own]) for own in wanted]
    tests |= zip(readings, found.tolist(), strict=True)
    return Features(data, problem, readings, blocks, copies, tests, starts)


def is_target_coded(features: Features) -> bool:
    """Whether a lone target's whole numbers are the names of many classes."""
    target, *others = features.data.targets
    levels, codes = np.unique(target.values, return_inverse=True)
    if others or target.classes or len(levels) > min(MAX_CLASSES, len(codes) // 3):
        return False
    return are_whole(levels) and _do_neighbours_differ(codes, features.problem)


def _do_neighbours_differ(codes: Rows, problem: Problem) -> bool:
    """Whether the features tell a target's neighbouring levels apart as well as any others."""
    if not len(values := problem.features.values):
        return False
    sums = values @ (codes[:, None] == np.arange(codes.max() + 1)).astype(np.float32)
    telling = np.argsort(-(sums**2 / np.bincount(codes).clip(1)).sum(axis=1))[:FEW_LEVELS]
    labels = bin_columns([(codes.astype(float), False)], (1, len(codes)))
    residuals = [Residual(values[feature], problem.units) for feature in telling]
    return bool(are_codes(labels, residuals, n_tried=len(values))[0])


def _binned(data: Dataset, readings: list[Reading]) -> Binned:
    return bin_columns((each.of(data.table) for each in readings), (len(readings), data.n_rows))


def _screen(
    data: Dataset, problem: Problem, readings: list[Reading], size: int, run: Run
) -> tuple[dict[Reading, float], list[list[Reading]]]:
    """Test a table too wide to hold, a part at a time, and shortlist readings for each split.

    Each split screens on its own training rows, or noise would fit the rows that it holds out.
    """
    masks = [np.isin(np.arange(data.n_rows), train) * 1.0 for train, _ in problem.splits]
    scores, tests = np.full((len(masks) + 1, len(readings)), -np.inf), dict[Reading, float]()
    width = max(1, MAX_CELLS // 4 // data.n_rows)
    for start in range(0, len(readings), width):
        run.progress(f"screening column {start + 1:,} of {len(readings):,}")
        part = readings[start : start + width]
        binned = _binned(data, part)
        varied = np.flatnonzero(binned.n_levels > 1)
        found = marginal_tests(binned, problem.deviations, problem.units, run.executor)
        tests |= {part[place]: float(found[place]) for place in varied}
        for row, mask in enumerate([*masks, np.ones(data.n_rows)]):
            scores[row, start + varied] = table_scores(binned, problem.deviations, mask)[varied]
        if run.deadline.expired:
            break
    best = [np.argsort(-each, kind="stable")[: min(size, len(tests))] for each in scores]
    return tests, [[readings[place] for place in places] for places in best]


def _with_codes(
    data: Dataset, problem: Problem, readings: list[Reading], binned: Binned
) -> tuple[list[Reading], Binned]:
    """Read whole numbers as categories too, where neighbouring values differ, as stores' do."""
    candidates = []
    for place in np.flatnonzero(binned.ordered & (binned.n_levels > FEW_LEVELS)):
        values = data.table.values(readings[place].column)
        if readings[place].aspect == "values" and are_whole(values.stored[:32]):
            n_levels = len(values.coded.levels)
            if n_levels <= min(MAX_CATEGORIES, data.n_rows // 3):
                candidates.append(place)
    if not candidates:
        return readings, binned
    extra = [Reading(readings[place].column, "codes") for place in candidates]
    codes = _binned(data, extra)
    residuals = [Residual(each, problem.units) for each in problem.deviations]
    found = np.flatnonzero(are_codes(codes, residuals, len(codes) * len(residuals)))
    return readings + [extra[at] for at in found], binned.with_categories([*codes.codes[found]])


def _distinct(
    binned: Binned, readings: list[Reading], n_named: int
) -> tuple[list[int], dict[int, int]]:
    """The places worth searching, ordered by their content, and the original of each copy."""
    used, copies = [], {}
    first_with: dict[bytes, Reading] = {}
    for place, reading in enumerate(readings):
        if (place < n_named or binned.n_levels[place] > 1) and reading.column not in copies:
            is_ordered = bool(binned.ordered[place] and binned.n_levels[place] > 2)
            content = binned.codes[place].tobytes() + bytes([is_ordered])
            digest = blake2b(content, digest_size=16).digest()
            if first_with.setdefault(digest, reading) == reading or place < n_named:
                used.append((digest, place))
            elif not reading.is_extra:
                copies[reading.column] = first_with[digest].column
    return [place for _, place in sorted(used)], copies


def _tested(data: Dataset, problem: Problem, run: Run) -> tuple[Problem, Floats]:
    """Test each feature. Classes, such as ratings, whose order shows more count as numbers too."""

    def test(outcomes: tuple[Outcome, ...]) -> Floats:
        deviations = replace(problem, outcomes=outcomes).deviations
        return marginal_tests(problem.features, deviations, problem.units, run.executor)

    if not len(problem.features):
        return problem, np.zeros(0)
    found = test(problem.outcomes)
    for target in data.targets:
        if target.ordered:
            ranks = Outcome.of_numbers(target.values.astype(np.float64))
            in_order = test((ranks,))
            shows_more = in_order.max() > max(found.max(), np.log(len(found)) + 3)
            if shows_more and not _do_neighbours_differ(target.values, problem):
                problem = replace(problem, outcomes=(*problem.outcomes, ranks))
                found = np.maximum(found, in_order) - np.log(2)
    return problem, found
