"""The held-out score at each size, and the rule that chooses among them."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field

from fewest.selection.scoring import Score

_PRICE = 0.015  # the share of the signal that each doubling of the columns must add
_MOST_BY_CHANCE = 0.04


@dataclass(frozen=True)
class Step:
    """The best-ranked columns of one size.

    Attributes
    ----------
    size : int
        The number of columns, with a feature group counting as one.
    score, error : float
        The held-out score of choosing this many, ranked anew in each fold, and its standard error.
    loss_interval : pair of floats, or None
        A 90% interval for the score lost against all the columns.
    cost : float
    figures : dict
        The held-out "accuracy", "auc" or "rmse", as far as they apply.
    """

    size: int
    columns: tuple[Hashable, ...]
    score: float
    error: float
    loss_interval: tuple[float, float] | None
    cost: float
    figures: dict[str, float] = field(default_factory=dict)


def automatic_tolerance(scores: Mapping[int, Score], stake: float) -> float:
    """A tolerance that admits the first size which no larger one beats by enough.

    `stake` is the signal, in units of the score.
    """
    best = max(score.value for score in scores.values())

    def enough(size: int, larger: int) -> float:
        if larger >= 2 * size > 0:
            return _PRICE * stake * math.log2(larger / size)
        # Of the many nearby sizes, one will lead by chance.
        by_chance = min(2 * (scores[larger] - scores[size]).error, _MOST_BY_CHANCE * stake)
        return max(_PRICE * stake, by_chance)

    def allowance(size: int) -> float:
        """How far below the best this size may score."""
        return min(best - scores[k].value + enough(size, k) for k in scores if k >= size)

    shortfalls = {size: best - scores[size].value for size in sorted(scores)}
    chosen = next(size for size in shortfalls if shortfalls[size] <= allowance(size))
    refused = min((shortfalls[size] for size in scores if size < chosen), default=math.inf)
    return min(allowance(chosen), (shortfalls[chosen] + refused) / 2)


def sufficient(steps: Sequence[Step], tolerance: float) -> Step:
    """The smallest set within tolerance of the best."""
    best = max(step.score for step in steps)
    return next(step for step in steps if best - step.score <= tolerance)
