"""A set's cross-validated score, in a form that can be compared with another's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from fewest.selection.binning import Floats
from fewest.selection.cells import Interaction
from fewest.selection.trial import Columns

_LEAST_UNITS = 10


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

    @property
    def score(self) -> float:
        return float(self.parts.sum())

    @property
    def error(self) -> float:
        """The standard error of the score."""
        return _error_of_sum(self.parts)

    def error_against(self, other: "Verdict") -> float:
        """The standard error of the difference, in which the luck that both share cancels."""
        return _error_of_sum(self.parts - other.parts)

    def beats(self, other: "Verdict", n_errors: float) -> bool:
        """The margin widens as Student's t does, since few units misjudge their own spread."""
        margin = n_errors * (1 + 10 / len(self.parts)) * self.error_against(other)
        return len(self.parts) >= _LEAST_UNITS and self.score - other.score > margin + 1e-4


class Judge(Protocol):
    def __call__(
        self, columns: Columns, interactions: Sequence[Interaction], models: tuple[str, ...] = ()
    ) -> Verdict:
        """Score a set with the given model for each target, or else with the best of all."""
        ...

    def stake(self, explained: float) -> float:
        """The score of which a column must add a share, if the best set gains `explained`."""
        ...


def _error_of_sum(parts: Floats) -> float:
    return float(np.sqrt(len(parts) * parts.var(ddof=1))) if len(parts) > 1 else 0.0
