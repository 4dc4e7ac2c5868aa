from dataclasses import dataclass, field

import numpy as np
import pytest

from fewest.core.executor import Threads
from fewest.data.splits import make_splits
from fewest.data.target import Target
from fewest.selection.judges.model import Forecast
from fewest.selection.judges.race import Race
from fewest.selection.sample.trial import Outcome, Trial
from tests.selection.columns import binned


@dataclass
class Blurred:
    """Predicts the truth with a given error under each setting, and counts its folds."""

    errors: tuple[float, ...]
    folds: list = field(default_factory=list)

    def forecast(self, outcome, weights, split):
        self.folds.append(split)
        noise = np.random.default_rng(len(self.folds)).normal(size=len(split[1]))
        return Forecast([outcome.values[:, split[1]] + error * noise for error in self.errors])


@pytest.mark.parametrize(("n_positive", "folds_of_loser"), [(500, 1), (3, 5)])
def test_a_loser_is_spared_only_if_one_fold_can_tell(n_positive, folds_of_loser):
    target = Target((np.arange(1000) < n_positive).astype(np.int64), (0, 1))
    outcome, weights = Outcome.of(target), np.ones(1000, np.float32)
    trial = Trial(
        binned(np.ones((1000, 1))), (outcome,), weights, make_splits(target), np.arange(1000)
    )
    models = {"loser": Blurred((0.4,)), "winner": Blurred((0.5, 0.2, 0.3))}
    prediction = Race(trial, outcome, Threads()).run(models)
    assert prediction.model == "winner"
    assert np.std(prediction.values - outcome.values) == pytest.approx(0.2, rel=0.1)
    assert [len(model.folds) for model in models.values()] == [folds_of_loser, 5]
