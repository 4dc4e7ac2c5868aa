"""What the engine works on: features, outcomes and folds, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from fewest.data.splits import Rows, Split
from fewest.selection.binning import Binned, Codes, Floats, standardised, sums_by

_FARTHEST = 6  # standard deviations; beyond them a value would act as a lever
_MAX_DUMMIES = 32  # trees see the rarer categories


@dataclass(frozen=True)
class Outcome:
    """A target as rows of numbers: one for a number or two classes, else one for each class."""

    values: NDArray[np.float32]
    is_classes: bool
    centre: float = 0.0
    spread: float = 1.0

    @staticmethod
    def of_numbers(numbers: Floats) -> "Outcome":
        values, low, high = standardised(numbers), numbers.argmin(), numbers.argmax()
        spread = (numbers[high] / 2 - numbers[low] / 2) / (np.ptp(values) / 2 or 1)
        centre = numbers[low] - spread * values[low]
        return Outcome(values[None].astype(np.float32), False, float(centre), float(spread))

    @staticmethod
    def of_classes(codes: Rows) -> "Outcome":
        present = np.unique(codes)
        indicated = present[1:] if len(present) == 2 else present
        return Outcome((codes == indicated[:, None]).astype(np.float32), is_classes=True)

    def mean(self, weights: Floats, rows: Rows) -> Floats:
        """The best guess from no columns, of shape (n_outputs, 1)."""
        return (self.values.take(rows, axis=1) @ weights[rows] / weights[rows].sum())[:, None]


class Design(NamedTuple):
    """The terms of a linear model by rows, and the feature behind each term, ascending."""

    terms: NDArray[np.float32]
    features: Rows


@dataclass(frozen=True)
class Problem:
    """One sample of a table. A block is what is kept or dropped: a column, or a group of them.

    Attributes
    ----------
    needs : sparse array of shape (n_features, n_blocks)
        A feature reads one block, or several if it holds the cells of an interaction.
    costs, is_kept : ndarray of shape (n_blocks,)
    weights : ndarray
        About 1 on average.
    units : ndarray
        Rows with the same number are not independent: they share a group, a record or a period.
    n_cells : int
        The features at the end that hold cells.
    """

    features: Binned
    needs: csr_array
    costs: Floats
    is_kept: NDArray[np.bool_]
    outcomes: tuple[Outcome, ...]
    weights: NDArray[np.float32]
    splits: list[Split]
    units: Rows
    n_cells: int = 0

    @property
    def n_blocks(self) -> int:
        return len(self.costs)

    @cached_property
    def design(self) -> Design:
        """Numbers, a flag for their missing values, and dummies beside the commonest category."""
        binned = self.features
        flags, owners = [], [np.flatnonzero(binned.ordered)]
        for feature in np.flatnonzero(~binned.ordered | (binned.counts[:, 0] > 0)):
            commonest = np.argsort(-binned.counts[feature], kind="stable")
            rest = commonest[1 : min(binned.n_levels[feature], _MAX_DUMMIES + 1)]
            levels = np.zeros(1) if binned.ordered[feature] or not len(rest) else rest
            # Doubled, an even flag has the variance of a number.
            flags.append(np.float32(2) * (binned.codes[feature] == levels[:, None]))
            owners.append(np.full(len(levels), feature))
        terms = np.vstack([binned.values[binned.ordered].clip(-_FARTHEST, _FARTHEST), *flags])
        features = np.concatenate(owners)
        order = np.argsort(features, kind="stable") if flags else slice(None)
        return Design(terms[order], features[order])

    @cached_property
    def owners(self) -> Rows:
        """The block that each feature reads, or -1 for an interaction of several."""
        starts = self.needs.indptr
        return np.where(np.diff(starts) == 1, self.needs.indices[starts[:-1]], -1)

    @cached_property
    def relative_costs(self) -> Floats:
        """Against the dearest block's. A free block counts as very cheap."""
        return (self.costs / (self.costs.max() or 1)).clip(1e-6)

    @cached_property
    def tested(self) -> Rows:
        """The test rows of all the splits in turn, which is how predictions are laid out."""
        return np.concatenate([test for _, test in self.splits])

    @cached_property
    def tested_units(self) -> Rows:
        return np.unique(self.units[self.tested], return_inverse=True)[1]

    @cached_property
    def deviations(self) -> Floats:
        """Every output's weighted distance from its mean: the residuals before any model."""
        values = np.vstack([outcome.values for outcome in self.outcomes])
        return (values - np.average(values, axis=1, weights=self.weights)[:, None]) * self.weights

    @cached_property
    def baselines(self) -> list[Floats]:
        """For each outcome, the predictions of the tested rows from no columns."""
        return [
            np.hstack([each.mean(self.weights, a).repeat(len(b), axis=1) for a, b in self.splits])
            for each in self.outcomes
        ]

    def features_of(self, blocks: Rows) -> Rows:
        is_absent = np.ones(self.n_blocks)
        is_absent[blocks] = 0
        return np.flatnonzero(self.needs @ is_absent == 0)

    def residuals(self, predictions: Sequence[Floats]) -> Floats:
        """Weighted, of shape (n_outputs, n_rows). A row that no split tests has none."""
        n_rows, truth = len(self.weights), np.vstack([each.values for each in self.outcomes])
        errors = truth[:, self.tested] - np.vstack(predictions)
        sums = np.array([sums_by(self.tested, output, n_rows) for output in errors])
        return sums / np.bincount(self.tested, minlength=n_rows).clip(1) * self.weights

    def with_cells(self, cells: Sequence[Codes], members: Sequence[Sequence[int]]) -> "Problem":
        """With a categorical feature for each interaction of the features in `members`."""
        needs = csr_array(np.array([self.needs[list(each)].sum(axis=0) > 0 for each in members]))
        features = self.features.with_categories(cells)
        return replace(
            self,
            features=features,
            n_cells=len(cells),
            needs=vstack([self.needs, needs], format="csr"),
        )
