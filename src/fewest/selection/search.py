"""Fit all the columns of a sample, and decide whether there is any signal to select for."""

import math
from dataclasses import dataclass, replace

import numpy as np

from fewest.core.run import Run
from fewest.data.splits import Rows
from fewest.data.timeline import Timeline
from fewest.selection.binning import Floats, sums_by
from fewest.selection.dataset import Dataset
from fewest.selection.elimination import Elimination
from fewest.selection.features import MAX_CELLS, Features, is_target_coded, read_features
from fewest.selection.models.blend import LINEAR, Models
from fewest.selection.options import Constraints
from fewest.selection.scan.cells import Interaction
from fewest.selection.scan.interactions import scan_interactions
from fewest.selection.scoring import Score, skill

SAMPLE_ROWS = 10_000
_PRECISION = 25  # a sample is large enough once its score is this many standard errors
_LEAST_WIDTH = 200  # a narrow table is charged for this many columns, since models cost too
_CHARGE = 2.7  # parameters that tuning the models is worth, as the BIC charges for them
_FEW_UNITS = 40  # fewer are charged as much, or a perfect fit to a handful would pass
_RISK = 0.01  # that a test takes noise for signal


@dataclass(frozen=True)
class FirstStep:
    """An elimination that has taken its first step.

    Attributes
    ----------
    searched : dict
        For each order, the number of features among which its sets were swept.
    linked, unlinked : ndarray
        The blocks that drift in time, with and without a link to the target.
    """

    features: Features
    elimination: Elimination
    interactions: list[Interaction]
    searched: dict[int, int]
    linked: Rows
    unlinked: Rows

    @property
    def skill(self) -> Score:
        """Of all the columns."""
        elimination = self.elimination
        return skill(elimination.problem, elimination.predictions(elimination.n_blocks))

    @property
    def has_signal(self) -> bool:
        """Among many columns some fit any rows by luck, so it takes a test charged for them all."""
        tests = self.features.tests.values()
        by_one = bool(tests) and max(tests) > math.log(len(tests) / _RISK)
        score, level = self.skill, 0.999 if self.features.data.timeline else 0.95
        n_units = len(score.parts)
        by_all = score.is_positive(level) and score.value * n_units > _CHARGE * math.log(
            max(n_units, _FEW_UNITS)
        )
        by_sets = any(len(each.columns) > 1 for each in self.interactions)
        return by_one or by_all or by_sets or len(self.linked) > 0


def search(
    whole: Dataset, constraints: Constraints, identifiers: set[int], models: Models, run: Run
) -> FirstStep:
    """Search a small table whole. The fainter a large one's signal, the larger its sample grows."""

    def read(data: Dataset) -> Features:
        return read_features(data, constraints, identifiers, run, linear=models == LINEAR)

    def of_sample(size: float) -> FirstStep:
        data = whole.sample(int(size) if 2 * size <= whole.n_rows else whole.n_rows)
        features = read(data)
        if not data.is_task_given and is_target_coded(features):
            features = read(data.as_classes())
        return _start(features, models, run)

    found, most = of_sample(SAMPLE_ROWS), MAX_CELLS // max(_LEAST_WIDTH, len(whole.offered))
    while (size := found.features.data.n_rows) < whole.n_rows and 2 * size <= most:
        score = found.skill
        shortage = (_PRECISION * score.error / score.value) ** 2 if score.value > 0 else np.inf
        if shortage <= 1 or run.deadline.expired:
            break
        larger = of_sample(min(most, 2 * shortage * size))
        found = found if run.deadline.expired else larger
    return found


def _start(features: Features, models: Models, run: Run) -> FirstStep:
    problem, none = features.problem, np.zeros(0, np.intp)
    elimination = Elimination.start(problem, features.starts, models, run)
    found = FirstStep(features, elimination, [], {}, none, none)
    if timeline := features.data.timeline:
        found = _without_chance_drift(found, timeline)
        problem = found.features.problem
    blocks = found.elimination.rankings[-1]
    if models == LINEAR or len(blocks) < 2:
        return found
    # Where not every set can be swept, those of the blocks that rank highest are.
    ranks = np.full(problem.n_blocks, problem.n_blocks)
    ranks[blocks] = np.arange(len(blocks))
    places = ranks[problem.owners]
    ranking = np.argsort(places, kind="stable")[: np.count_nonzero(places < problem.n_blocks)]
    residuals = problem.residuals(found.elimination.predictions(found.elimination.n_blocks))
    interactions, searched = scan_interactions(problem, residuals, ranking, run)
    if interactions:
        cells = [each.cells(problem.features) for each in interactions]
        problem = problem.with_cells(cells, [each.columns for each in interactions])
        starts = found.elimination.rankings
        found = replace(found, elimination=Elimination.start(problem, starts, models, run))
    return replace(found, interactions=interactions, searched=searched)


def _without_chance_drift(found: FirstStep, timeline: Timeline) -> FirstStep:
    """Leave out drifting features that have no link to the target, unless together they do."""
    problem, every = found.features.problem, found.elimination
    linked, unlinked = timeline.drifters(problem.features.values, problem.deviations)
    unlinked = unlinked[~problem.is_kept[problem.owners[unlinked]]]
    found = replace(found, linked=np.unique(problem.owners[linked]))
    if len(unlinked) == 0:
        return found
    # A date may drift in one reading and tell in another.
    dropped = np.setdiff1d(problem.owners[unlinked], np.delete(problem.owners, unlinked))
    features = found.features.without(unlinked)
    starts = [each[~np.isin(each, dropped)] for each in features.starts]
    fewer = Elimination.start(features.problem, starts, every.models, every.run)

    def errors_of_changes(elimination: Elimination, size: int) -> Floats:
        residuals = problem.residuals(elimination.predictions(size))
        return sums_by(timeline.periods, (timeline.changes(residuals) ** 2).sum(axis=0))

    with_them = errors_of_changes(every, every.n_blocks)
    gains = (Score(errors_of_changes(fewer, size) - with_them) for size in (0, fewer.n_blocks))
    if all(gain.is_positive(0.999) for gain in gains):
        return replace(found, linked=np.union1d(found.linked, dropped))
    return replace(found, features=features, elimination=fewer, unlinked=dropped)
