"""Rank the blocks by recursive elimination, on all the rows and again within every fold.

The folds shrink in step. At each size their models predict the held-out rows, which scores that
size, and say which blocks they lean on least, which go next.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from fewest.core.run import Deadline, Run
from fewest.data.splits import Rows, Split
from fewest.selection.binning import Floats
from fewest.selection.models.blend import Blend, Fits, Models, cross_validate, fit_fold
from fewest.selection.problem import Problem
from fewest.selection.scoring import skill

SIZES = (*range(1, 13), 14, 16, 20, 25, 32, 45, 64, 100, 160, 256, 512, 1024, 4096)
_MAX_REFITTED = 16  # blocks, of which each is left out in turn where costs matter
_NEGLIGIBLE = 0.01  # the share of the error by which a block that is needed must lower it
_MEMORY = 0.5  # the part of an importance that comes from earlier steps, which steadies it


@dataclass
class Elimination:
    """The rankings as they stand, and what the models made of each size.

    Attributes
    ----------
    rankings : list of ndarray
        The blocks from best to worst, for each split and lastly for all the rows.
    importances : ndarray of shape (n_splits + 1, n_features)
    by_cost : bool
        Whether dear blocks go first where others can do their work.
    blends : dict
        For each size tried, the blend of each outcome.
    shares : dict
        For each step, the features' importances on all the rows.
    """

    problem: Problem
    models: Models
    run: Run
    rankings: list[Rows]
    importances: Floats
    by_cost: bool
    blends: dict[int, list[Blend]] = field(default_factory=dict)
    shares: dict[int, Floats] = field(default_factory=dict)

    @staticmethod
    def start(
        problem: Problem, blocks: Sequence[Rows], models: Models, run: Run, *, by_cost: bool = False
    ) -> "Elimination":
        """Take the first step, on all the `blocks` of each split and of the whole."""
        importances = np.zeros((len(blocks), len(problem.features)))
        started = Elimination(
            problem, models, run, [each.copy() for each in blocks], importances, by_cost
        )
        if started.n_blocks:
            started._step(started.n_blocks)
        return started

    @property
    def n_blocks(self) -> int:
        return len(self.rankings[-1])

    def descend(self, sizes: Iterable[int]) -> None:
        """Through those of `sizes` that are below the last step and hold the kept blocks."""
        least = max(1, int(self.problem.is_kept.sum()))
        refitted = range(_MAX_REFITTED if self.by_cost else 0)
        for size in sorted({*sizes, *refitted, least}, reverse=True):
            if least <= size < min(self.shares, default=0):
                self._step(size)

    def by_cost_from(self, size: int) -> "Elimination":
        """A copy with the same sets of `size` and above, which goes on from there by cost."""
        other = replace(
            self,
            rankings=[each.copy() for each in self.rankings],
            importances=np.zeros_like(self.importances),
            by_cost=True,
            blends={k: blends for k, blends in self.blends.items() if k > size},
            shares={},
        )
        other._step(size)
        return other

    def sets(self, size: int) -> list[Rows]:
        """Each split's choice of `size` blocks."""
        return [ranking[:size] for ranking in self.rankings[:-1]]

    def predictions(self, size: int) -> list[Floats]:
        """Of the tested rows, for each outcome. A size between the steps is fitted as it ranks."""
        if size == 0:
            return self.problem.baselines
        if size not in self.blends:
            self._fit(size)
        return [blend.predictions for blend in self.blends[size]]

    def _fit(self, size: int) -> list[Fits]:
        self.run.progress(f"scoring sets of {size:,}")
        models = [self.models] * len(self.problem.outcomes)
        self.blends[size], folds = cross_validate(self.problem, self.sets(size), models, self.run)
        return folds

    def _step(self, size: int) -> None:
        """Score the first `size` blocks of each ranking, and put them in a better order."""
        problem, folds = self.problem, self._fit(size)
        blends, rows = self.blends[size], np.arange(len(problem.weights))
        settled = [{name: each.settings[name] for name in each.ranking_weights} for each in blends]
        whole = self.rankings[-1][:size], (rows, rows[:0])
        folds.append(fit_fold(problem, settled, self.run.deadline, whole))
        for ranking, importances, fits in zip(self.rankings, self.importances, folds, strict=True):
            used = problem.features_of(ranking[:size])
            now, before = np.sum([*map(Blend.importances, blends, fits)], axis=0), importances[used]
            importances[:] = 0
            importances[used] = _shares(now) * (1 - _MEMORY) + _shares(before) * _MEMORY
        # The folds' rows are the whole's own, so their importances can steady its ranking.
        self.shares[size] = (self.importances[-1] + self.importances[:-1].mean(axis=0)) / 2
        # An interaction needs all its blocks, so each gets all its importance.
        worths = np.vstack([self.importances[:-1], self.shares[size]]) @ problem.needs
        if self.by_cost and size <= _MAX_REFITTED and not self.run.deadline.expired:
            worths = self._worth_by_refitting(size, worths)
        elif self.by_cost:
            worths = worths / problem.relative_costs
        for ranking, worth in zip(self.rankings, worths, strict=True):
            blocks = ranking[:size]
            blocks[:] = blocks[np.lexsort((-worth[blocks], ~problem.is_kept[blocks]))]

    def _worth_by_refitting(self, size: int, shares: Floats) -> Floats:
        """For each ranking, the error that each block saves for its cost in the other splits.

        Importances cannot tell that one block could do another's work. Of the blocks that are not
        needed, the dearest is worth least.
        """
        problem = self.problem
        # A block saves no more than its share of what the models explain, so most need no refit.
        explained = skill(problem, self.predictions(size)).value
        may_be_needed = shares.max(axis=0) * explained > _NEGLIGIBLE * (1 - explained)
        models = [each.leading for each in self.blends[size]]
        task = partial(_rises_in_error, problem, models, may_be_needed)
        folds = zip(self.sets(size), problem.splits, strict=True)
        own = np.array(self.run.executor.map(task, folds))
        total = own.sum(axis=0)
        rises, squares, errors = np.swapaxes([*(total - own * (len(own) > 1)), total], 0, 1)
        is_needed = rises > 2 * np.sqrt(squares.clip(0)) + _NEGLIGIBLE * errors
        costs = problem.relative_costs
        return np.where(is_needed, rises / errors.clip(1e-12) / costs, -costs)


def _rises_in_error(
    problem: Problem, models: list[Models], is_tried: NDArray[np.bool_], fold: tuple[Rows, Split]
) -> Floats:
    """For each block left out: the test rows' summed rises in error, their squares, the error."""
    blocks, (train, test) = fold

    def errors(kept: Rows) -> Floats:
        """By the model and setting that do best."""
        fitted, total = fit_fold(problem, models, Deadline(), (kept, fold[1])), np.zeros(len(test))
        for outcome, fits in zip(problem.outcomes, fitted, strict=True):
            left = outcome.values[:, test] - outcome.mean(problem.weights, train)
            guesses = np.concatenate([fit.predictions for fit in fits.values()])
            tried = ((left - guesses) ** 2).sum(axis=1) * problem.weights[test]
            total += tried[tried.sum(axis=1).argmin()]
        return total

    sums, whole = np.zeros((3, problem.n_blocks)), errors(blocks)
    for block in blocks[is_tried[blocks]] if len(blocks) > 1 else ():
        rises = errors(blocks[blocks != block]) - whole
        sums[:, block] = rises.sum(), rises @ rises, whole.sum()
    return sums


def _shares(amounts: Floats) -> Floats:
    return amounts / (np.sum(amounts) or 1)
