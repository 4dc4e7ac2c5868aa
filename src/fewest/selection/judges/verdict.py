"""A set's cross-validated score, in a form that can be compared with another's."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

from fewest.selection.sample.binning import Floats
from fewest.selection.sample.trial import Columns
from fewest.selection.scan.cells import Interaction

_LEAST_UNITS = 10
_ROUNDING = 1e-4


@dataclass(frozen=True)
class Verdict:
    """What a judge found. Higher scores are better.

    Attributes
    ----------
    parts : ndarray
        What each independent unit (a row, a group or a fold) adds to the score.
    models : tuple of str
        The model that did best for each target.
    residuals : ndarray of shape (n_outputs, n_rows), or None
        Weighted and out of fold.
    gains : mapping
        Each column's share of the trees' gain, if trees were fitted.
    """

    columns: Columns
    parts: Floats
    models: tuple[str, ...] = ()
    residuals: Floats | None = None
    gains: Mapping[int, float] = field(default_factory=dict)

    @cached_property
    def score(self) -> float:
        return float(self.parts.sum())

    @cached_property
    def error(self) -> float:
        """The standard error of the score."""
        return _error_of_sum(self.parts)

    def without(self, block: Columns) -> Columns:
        return tuple(column for column in self.columns if column not in block)

    def gain_of(self, block: Columns) -> float:
        return sum(self.gains.get(column, 0) for column in block)

    def error_against(self, other: "Verdict") -> float:
        """The standard error of the difference, in which the luck that both share cancels."""
        return _error_of_sum(self.parts - other.parts)

    def beats(self, other: "Verdict", n_errors: float, least: float = 0.0) -> bool:
        """By `n_errors` standard errors, and by `least`."""
        is_enough = self.score - other.score > max(least, _ROUNDING)
        return is_enough and is_clearly_positive(self.parts - other.parts, n_errors)


class Judge(Protocol):
    def __call__(
        self, columns: Columns, interactions: Sequence[Interaction], models: tuple[str, ...] = ()
    ) -> Verdict:
        """Score a set with the given model for each target, or else with the best of all."""
        ...

    def stake(self, explained: float) -> float:
        """The score of which a column must add a share, if the best set gains `explained`."""
        ...


def is_clearly_positive(parts: Floats, n_errors: float) -> bool:
    """Of their sum. The margin widens as Student's t does: few units misjudge their spread."""
    margin = n_errors * (1 + 10 / len(parts)) * _error_of_sum(parts)
    return len(parts) >= _LEAST_UNITS and bool(parts.sum() > margin)


def _error_of_sum(parts: Floats) -> float:
    centred = parts - parts.sum() / len(parts)
    return math.sqrt(centred @ centred * len(parts) / max(1, len(parts) - 1))
