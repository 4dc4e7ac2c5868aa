"""Score an elimination at each size, in the user's terms, and settle the tolerance."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fewest.core.errors import InputError, option
from fewest.data.splits import Rows
from fewest.selection.elimination import SIZES, Elimination
from fewest.selection.models.blend import LINEAR, cross_validate
from fewest.selection.options import SelectOptions, as_tolerance
from fewest.selection.path import automatic_tolerance
from fewest.selection.scoring import Score, Scorer
from fewest.selection.search import FirstStep

_ERROR_LEFT = 4
_FEW_SIZES = (1, 2, 3, 4, 6, 8, 10, 16, 32, 64, 256, 1024)  # where each is costly, or moot


@dataclass
class Curve:
    """The held-out score of each size, by the built-in models or by the user's `own`."""

    elimination: Elimination
    scorer: Scorer
    is_linked: bool  # whether drifting columns passed a test, though drift makes any score unsure
    own: Any = None
    scores: dict[int, Score] = field(default_factory=dict)

    @property
    def metric(self) -> str:
        return str((self.own or self.scorer).metric)

    @property
    def least(self) -> int:
        return int(self.elimination.problem.is_kept.sum())

    def add(self, sizes: Iterable[int]) -> None:
        """Sizes that the user's estimator cannot take are passed over."""
        for size in sizes:
            if size not in self.scores and size <= self.elimination.n_blocks:
                if self.own:
                    self.elimination.run.progress(f"trying the estimator on sets of {size:,}")
                    score = self.own(self.elimination.sets(size))
                else:
                    score = self.scorer(self.elimination.predictions(size))
                if math.isfinite(score.value):
                    self.scores[size] = score

    @property
    def values(self) -> dict[int, float]:
        """Of the sizes that may be chosen."""
        return {size: self.scores[size].value for size in sorted(self.scores) if size >= self.least}

    @property
    def nothing(self) -> float:
        """The score of no columns."""
        return self.scores[0].value if 0 in self.scores else min(self.values.values())

    @property
    def tolerance(self) -> float:
        size, best = max(self.values.items(), key=lambda pair: pair[1])
        data, stake = self.scorer.data, best - self.nothing
        may_be_empty = 0 in self.values and not self.is_linked
        if may_be_empty and stake <= (self.scores[size] - self.scores[0]).error:
            return stake
        if not data.survival and not data.targets[0].classes and best <= 1:
            # Near a perfect score, what is at stake is the small error that columns may yet halve.
            error = float(best > 0 or self.nothing >= 0) - best
            stake = max(min(stake, _ERROR_LEFT * error), 1e-3 * stake)
        return automatic_tolerance(
            {size: self.scores[size] for size in self.values}, stake, data.n_rows
        )

    def size_within(self, tolerance: float) -> int:
        best = max(self.values.values())
        return next(size for size, value in self.values.items() if best - value <= tolerance)

    def cost_to_reach(self, score: float) -> float:
        costs = self.elimination.problem.costs[self.elimination.rankings[-1]]
        sizes = (size for size, value in self.values.items() if value >= score)
        return next((float(costs[:size].sum()) for size in sizes), math.inf)

    def refine(self, tolerance: float | None) -> None:
        """Bisect below the choice, for as long as the next smaller size is clearly worse."""
        while not self.elimination.run.deadline.expired:
            size = self.size_within(self.tolerance if tolerance is None else tolerance)
            below = max((each for each in self.values if each < size), default=size)
            gain = self.scores[size] - self.scores[below]
            if size - below <= max(1, size // 32) or not gain.is_positive(0.99):
                return
            self.add([middle := (size + below) // 2])
            if middle not in self.scores:
                return

    def of_fixed(self, blocks: Rows, size: int) -> float:
        """The score of the same `blocks` in every fold, by the models that led at `size`."""
        problem, run = self.elimination.problem, self.elimination.run
        sets = [blocks] * len(problem.splits)
        if self.own:
            return float(self.own(sets).value)
        if len(blocks) == 0:
            return self.nothing
        models = [blend.leading for blend in self.elimination.blends[size]]
        blends, _ = cross_validate(problem, sets, models, run)
        return self.scorer.value([blend.predictions for blend in blends])


def trace(found: FirstStep, options: SelectOptions, own: Any) -> tuple[Curve, Curve]:
    """The curve in the user's terms, and that of the first ranking in the task's own."""
    first, data, run = found.elimination, found.features.data, found.elimination.run
    is_linked = len(found.linked) > 0
    asked = [size for size in (options.size, options.max_size) if size is not None]
    sizes = [
        k for k in (SIZES if found.has_signal else _FEW_SIZES) if k < 16 or 1.2 * k < first.n_blocks
    ]
    others = list(_other_rankings(found, has_own=bool(own))) if found.has_signal else []
    first.descend([*sizes, *asked])
    plain = Curve(first, Scorer(data, first.problem, None), is_linked)
    plain.add([0, *first.blends])

    def curve_of(elimination: Elimination, *known: int) -> Curve:
        elimination.descend([*sizes, *asked])
        curve = Curve(
            elimination, Scorer(data, elimination.problem, options.scoring), is_linked, own
        )
        curve.add([0, plain.least, plain.size_within(plain.tolerance), elimination.n_blocks])
        curve.add([*asked, *known])
        more = (k for k in _FEW_SIZES if k > plain.least and not run.deadline.expired)
        curve.add(more if own else list(elimination.blends))
        return curve

    curves = [curve for curve in map(curve_of, [first, *others]) if curve.values]
    if not curves:
        raise InputError(
            f"{option('scoring')} is undefined on these folds; use fewer folds or another scoring."
        )
    if options.size is not None:
        return max(curves, key=lambda curve: curve.values.get(options.size or 0, -math.inf)), plain
    best = max(curves, key=lambda curve: max(curve.values.values()))
    tolerance = as_tolerance(options.tolerance)
    least = max(best.values.values()) - (best.tolerance if tolerance is None else tolerance)
    cheapest = min(curves, key=lambda curve: curve.cost_to_reach(least))
    size = next(size for size, value in cheapest.values.items() if value >= least)
    if size > 1 and not cheapest.elimination.by_cost and any(each.by_cost for each in others):
        # The ranking that ignores costs won, but the sets below its answer should heed them.
        cheapest = curve_of(cheapest.elimination.by_cost_from(size), size)
    return cheapest, plain


def _other_rankings(found: FirstStep, *, has_own: bool) -> Iterator[Elimination]:
    """The user's model may be linear, and a few dear columns may or may not beat many cheap."""
    first = found.elimination
    starts, run = first.rankings, first.run
    is_priced = bool(np.ptp(first.problem.costs))
    if has_own:
        yield Elimination.start(found.features.problem, starts, LINEAR, run, by_cost=is_priced)
    if is_priced:
        yield Elimination.start(first.problem, starts, first.models, run, by_cost=True)
