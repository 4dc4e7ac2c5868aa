"""The rows, targets and splits on which sets of columns are compared."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fewest.data.splits import Rows, Split
from fewest.data.target import Target
from fewest.selection.sample.binning import Binned, Floats, standardised

Columns = tuple[int, ...]
"""Positions in `Trial.columns`, ascending."""

_OUTLYING = 2  # times the distance from the median that holds nine values in ten


@dataclass(frozen=True)
class Outcome:
    """A target as rows of numbers: one for a number or two classes, else one for each class."""

    values: NDArray[np.float32]
    is_classes: bool

    @staticmethod
    def of(target: Target, *, tempered: bool = True) -> "Outcome":
        """`tempered` pulls outliers in, so that a few rows cannot decide every comparison."""
        if target.classes is None:
            numbers = standardised(target.values)
            numbers = standardised(_temper(numbers)) if tempered else numbers
            return Outcome(numbers[None].astype(np.float32), is_classes=False)
        present = np.unique(target.values)
        indicated = present[1:] if len(present) == 2 else present
        return Outcome((target.values == indicated[:, None]).astype(np.float32), is_classes=True)

    @staticmethod
    def of_ranks(target: Target) -> "Outcome":
        """Classes as numbers: their places in order."""
        return Outcome.of(Target(target.values.astype(np.float64)))

    @cached_property
    def by_row(self) -> Floats:
        """`values` transposed, from which rows are quicker to gather."""
        return self.values.T.copy()

    @cached_property
    def n_telling(self) -> float:
        """In effect, the rows that hold the variance: with a rare class, about its own."""
        squares = ((self.by_row - self.by_row.mean(axis=0, dtype=np.float64)) ** 2).sum(axis=1)
        return float(squares.sum() ** 2 / max(squares @ squares, 1e-9))

    def mean(self, weights: Floats, rows: Rows) -> Floats:
        """The best guess from no columns, of shape (n_outputs, 1)."""
        return (weights[rows] @ self.by_row.take(rows, axis=0) / weights[rows].sum())[:, None]

    def expected(self, raw: Floats) -> Floats:
        """Turn a model's sums into numbers or probabilities."""
        if not self.is_classes:
            return raw.copy()
        if len(raw) == 1:
            return 0.5 + 0.5 * np.tanh(raw / 2)
        odds = np.exp(np.maximum(raw - raw.max(axis=0), -30))
        return odds / odds.sum(axis=0)

    def raw(self, expected: Floats) -> Floats:
        """The inverse of `expected`."""
        if not self.is_classes:
            return expected
        shares = np.clip(expected, 1e-6, 1 - 1e-6)
        return np.log(shares / (1 - shares) if len(shares) == 1 else shares)


@dataclass(frozen=True)
class Trial:
    """One sample of a table, ready to be judged.

    Attributes
    ----------
    weights : ndarray
        About 1 on average. A row of weight 0 is predicted but sways no choice.
    units : ndarray
        Rows with the same number are not independent: they share a group or a record.
    """

    columns: Binned
    outcomes: tuple[Outcome, ...]
    weights: NDArray[np.float32]
    splits: list[Split]
    units: Rows

    @cached_property
    def times_tested(self) -> NDArray[np.intp]:
        tested = np.concatenate([test for _, test in self.splits])
        return np.bincount(tested, minlength=self.columns.n_rows)

    @cached_property
    def test_weights(self) -> Floats:
        """Zero for the rows that no split tests."""
        return self.weights * (self.times_tested > 0)

    @cached_property
    def deviations(self) -> Floats:
        """Every output's weighted distance from its mean: the residuals before any model."""
        values = np.vstack([outcome.values for outcome in self.outcomes])
        return (values - np.average(values, axis=1, weights=self.weights)[:, None]) * self.weights


def _temper(numbers: Floats) -> Floats:
    centred = numbers - np.median(numbers)
    if not centred.any():
        return centred
    reach = _OUTLYING * np.quantile(np.abs(centred[centred != 0]), 0.9)
    sizes = np.abs(centred) / reach
    return np.where(sizes > 1, np.sign(centred) * reach * (1 + np.log(sizes.clip(1))), centred)
