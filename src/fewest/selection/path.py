"""The best set of each size, and the rule that chooses among them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

Label = TypeVar("Label")


@dataclass(frozen=True)
class Step(Generic[Label]):
    """The best set found of one size.

    Attributes
    ----------
    size : int
        The number of columns, with a feature group counting as one.
    score, error : float
        The cross-validated score and its standard error. These rows also chose the set, so it
        is a selection score and may flatter.
    """

    size: int
    columns: tuple[Label, ...]
    score: float
    error: float


def sufficient(steps: Sequence[Step[Label]], tolerance: float) -> Step[Label]:
    """The smallest set within tolerance of the best."""
    best = max(step.score for step in steps)
    return next(step for step in steps if best - step.score <= tolerance)


def choose(steps: Sequence[Step[Label]], tolerance: float, max_size: int | None) -> Step[Label]:
    """The sufficient set or, if that is too large, the best of those that are allowed."""
    step = sufficient(steps, tolerance)
    if max_size is None or step.size <= max_size:
        return step
    return max((step for step in steps if step.size <= max_size), key=lambda step: step.score)
