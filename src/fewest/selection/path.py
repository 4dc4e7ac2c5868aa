"""The best set of each size, and the rule that chooses among them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from fewest.selection.verdict import Verdict

Label = TypeVar("Label")

# The automatic tolerance is the larger of what is too small to matter and what may be luck.
_SHARE_OF_EXPLAINED, _SHARE_OF_UNEXPLAINED = 0.015, 0.25
_N_ERRORS = 1.0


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
    automatic_tolerance : float
        How far below the best score this one may be under `tolerance="auto"`.
    """

    size: int
    columns: tuple[Label, ...]
    score: float
    error: float
    automatic_tolerance: float

    def allowance(self, tolerance: float | None) -> float:
        return self.automatic_tolerance if tolerance is None else tolerance


def steps_of(by_size: Mapping[int, Verdict], nothing: Verdict) -> tuple[Step[int], ...]:
    best = max(by_size.values(), key=lambda verdict: verdict.score)
    least = negligible(best, nothing)
    return tuple(
        Step(size, v.columns, v.score, v.error, max(least, _N_ERRORS * v.error_against(best)))
        for size, v in sorted(by_size.items())
    )


def negligible(best: Verdict, nothing: Verdict) -> float:
    """A loss of score too small to matter. Near a perfect score, smaller losses matter."""
    explained = best.score - nothing.score
    if best.residuals is None:  # a user's score, whose scale and ceiling are unknown
        return _SHARE_OF_EXPLAINED * explained
    return max(1e-4, min(_SHARE_OF_EXPLAINED * explained, _SHARE_OF_UNEXPLAINED * (1 - best.score)))


def sufficient(steps: Sequence[Step[Label]], tolerance: float | None) -> Step[Label]:
    """The smallest set within tolerance of the best; None stands for the automatic one."""
    best = max(step.score for step in steps)
    return next(step for step in steps if best - step.score <= step.allowance(tolerance))


def choose(
    steps: Sequence[Step[Label]], tolerance: float | None, max_size: int | None
) -> Step[Label]:
    """The sufficient set or, if that is too large, the best of those that are allowed."""
    step = sufficient(steps, tolerance)
    if max_size is None or step.size <= max_size:
        return step
    return max((step for step in steps if step.size <= max_size), key=lambda step: step.score)
