"""What every built-in judge takes and gives."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from fewest.data.splits import Split
from fewest.selection.sample.binning import Binned, Floats
from fewest.selection.sample.trial import Outcome

_FARTHEST = 6  # standard deviations; beyond them a value would act as a lever


@dataclass(frozen=True)
class Forecast:
    """One fold's test rows as predicted under each of a model's settings.

    Attributes
    ----------
    by_setting : list of ndarray of shape (n_outputs, n_test_rows)
    gains : ndarray or None
        How much the fit leaned on each column, if the model can tell.
    """

    by_setting: list[Floats]
    gains: Floats | None = None

    def at(self, setting: int) -> Floats:
        """If the list ends early, its last entry stands for the remaining settings."""
        return self.by_setting[min(setting, len(self.by_setting) - 1)]


class Model(Protocol):
    """A kind of model, prepared for one set of columns."""

    def forecast(self, outcome: Outcome, weights: Floats, split: Split) -> Forecast: ...


def squared_errors(truth: Floats, predicted: Floats) -> Floats:
    """Of each row, over all the outputs."""
    errors = truth - predicted
    return np.einsum("or,or->r", errors, errors)


def bounded(values: Floats) -> Floats:
    return values.clip(-_FARTHEST, _FARTHEST)


def n_features(columns: Binned) -> int:
    """The length of `features(columns)`."""
    has_gaps = columns.counts[:, 0] > 0
    return int(np.where(columns.ordered, 1 + has_gaps, columns.n_levels).sum())


def features(columns: Binned) -> Floats:
    """Numbers first, then a flag for each number's gaps and for each category."""
    flags = [
        codes == np.flatnonzero(counts[:1] if ordered else counts)[:, None]
        for codes, counts, ordered in zip(
            columns.codes, columns.counts, columns.ordered, strict=True
        )
    ]
    return np.vstack([bounded(columns.values[columns.ordered]), *flags])
