"""The held-out score at each size, and the rule that chooses among them."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field

from fewest.selection.scoring import Score, flattery

# Shares of the signal, which any step up and each doubling of the columns must add.
_LEAST_GAIN, _PRICE = 0.015, 0.02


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


def automatic_tolerance(scores: Mapping[int, Score], stake: float, n_rows: int) -> float:
    """A tolerance that admits the first size which no larger one beats by enough.

    `stake` is the signal, in units of the score.
    """
    best, most = max(score.value for score in scores.values()), max(scores)
    price = _PRICE / flattery(n_rows)

    def enough(size: int, larger: int) -> float:
        doublings = math.log2(max(larger, 1) / max(size, 1))
        # Of the many nearby sizes one will lead by chance, but all the columns are no lucky pick.
        is_near = 0 < size < larger < min(2 * size, most)
        by_chance = 2 * (scores[larger] - scores[size]).error if is_near else 0
        return max(_LEAST_GAIN * stake, price * stake * doublings, by_chance)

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
