"""Gather the columns that show signal, until the residuals hold no more.

A judge cannot guard against noise by itself: among many columns, some fit the very rows that it
judges on. So a column enters the pool on a test that is charged for the whole search.
"""

import math

import numpy as np

from fewest.data.splits import Rows
from fewest.selection.judges.verdict import Verdict
from fewest.selection.sample.binning import Floats
from fewest.selection.sample.likeness import rank_correlations
from fewest.selection.sample.trial import Trial
from fewest.selection.scan.cells import Interaction
from fewest.selection.scan.interactions import MAX_ORDER, find_interactions, plan_sweep
from fewest.selection.scan.marginal import marginal_surprises
from fewest.selection.scan.significance import Residual, surprise
from fewest.selection.walk.ledger import Ledger

# The chance that a round lets noise in: by the single columns, and by each higher order.
_RISK_OF_SINGLES, _RISK_OF_ORDER = 0.01, 0.0015
_MAX_ROUNDS = 16
_N_ENTRANTS, _N_RELATIVES, _N_INTERACTIONS, _N_NEAR_MISSES = 24, 8, 4, 2
_N_DIRECTIONS = 3
_CLEARLY = 2.5  # standard errors
_MAX_CELLS_JUDGED = 4_000_000


class Pool:
    """The candidates so far, with the verdict on them all together.

    Attributes
    ----------
    has_signal : ndarray of bool
        The columns that passed a test, whether or not there was room for them.
    searched : dict
        For each order, the number of columns among which its sets were swept.
    """

    def __init__(self, trial: Trial, ledger: Ledger, n_offered: int) -> None:
        self.trial, self.ledger, self.effort = trial, ledger, ledger.effort
        self.verdict = ledger.path[0]
        self.has_signal = np.zeros(len(trial.columns), dtype=bool)
        self.searched: dict[int, int] = {}
        self._everything: Verdict | None = None
        self._bar = math.log(max(1, n_offered) / _RISK_OF_SINGLES)
        self._surprises: Floats = np.zeros(len(trial.columns))

    def grow(self) -> None:
        """Lower orders come first, since their leftovers would pass for higher ones."""
        steps = (self._add_singles, self._add_interactions, self._add_near_miss, self._add_the_rest)
        for _ in range(_MAX_ROUNDS):
            if not any(step() for step in steps):
                return

    def promising(self, verdict: Verdict) -> list[int]:
        """The columns outside a set, from the one that best explains its residuals."""
        self._surprises = marginal_surprises(
            self.trial.columns, self._residuals(verdict), self.trial.units, self.effort.executor
        )
        return self._ranked_outside(verdict)

    def _ranked_outside(self, verdict: Verdict) -> list[int]:
        inside = set(verdict.columns)
        return [c for c in np.argsort(-self._surprises, kind="stable").tolist() if c not in inside]

    def _residuals(self, verdict: Verdict) -> Floats:
        if verdict.residuals is None or not verdict.columns:
            return self.trial.deviations
        return verdict.residuals

    def _add_singles(self) -> bool:
        self.effort.progress(f"testing {len(self.trial.columns):,} columns")
        ranked = self.promising(self.verdict)
        self.searched[1] = len(self.trial.columns)
        passed = [column for column in ranked if self._surprises[column] > self._bar]
        self.has_signal[passed] = True
        if passed:
            entrants = passed[: max(_N_ENTRANTS, len(self.verdict.columns) // 2)]
            members = [*self.verdict.columns, *entrants]
            self.verdict = self.ledger.enter([*members, *self._relatives(entrants, members)])
        return bool(passed)

    def _relatives(self, entrants: list[int], members: list[int]) -> list[int]:
        """Columns correlated with the entrants, which can cancel their noise."""
        columns = self.trial.columns
        likeness = np.max([rank_correlations(columns, c) for c in entrants[:_N_RELATIVES]], axis=0)
        likeness[members] = 0
        n_units = self.trial.units.max() + 1
        is_related = surprise(likeness * n_units) > self._bar + math.log(100)
        return [c for c in np.argsort(-likeness, kind="stable")[:_N_RELATIVES] if is_related[c]]

    def _add_interactions(self) -> bool:
        directions = _main_directions(self._residuals(self.verdict))
        residuals = [Residual(values, self.trial.units) for values in directions]
        ranking = np.array([*self.verdict.columns, *self._ranked_outside(self.verdict)], np.intp)
        for order in range(2, MAX_ORDER + 1):
            found = self._sweep(order, residuals, ranking)
            if found and self._admit(found):
                return True
        return False

    def _sweep(self, order: int, residuals: list[Residual], ranking: Rows) -> list[Interaction]:
        """The significant interactions of this order that are not yet known."""
        if (plan := plan_sweep(self.trial.columns, order, ranking)) is None:
            return []
        self.effort.progress(f"searching sets of {order} among {len(plan.columns):,} columns")
        found = []
        for residual in residuals:
            self.effort.deadline.check()
            found += find_interactions(
                self.trial.columns, residual, plan, self.effort.executor, self.effort.deadline
            )
        self.effort.deadline.check()
        self.searched[order] = len(plan.columns)
        bar = math.log(len(residuals) / _RISK_OF_ORDER) + (math.log(4) if order > 4 else 0)
        known = {interaction.columns for interaction in self.ledger.interactions}
        new: dict[tuple[int, ...], Interaction] = {}
        for amount, interaction in sorted(found, key=lambda pair: -pair[0]):
            if amount > bar and interaction.columns not in known:
                new.setdefault(interaction.columns, interaction)
        return list(new.values())[:_N_INTERACTIONS]

    def _admit(self, found: list[Interaction]) -> bool:
        """Keep interactions if the judge does better with them."""
        members = [column for interaction in found for column in interaction.columns]
        self.ledger.hidden.update(column for column in members if not self.has_signal[column])
        self.has_signal[members] = True
        self.ledger.interactions += found
        verdict = self.ledger.try_out([*self.verdict.columns, *members])
        is_wider = verdict.columns != self.verdict.columns
        if not (is_wider or verdict.score > self.verdict.score + self.ledger.negligible):
            del self.ledger.interactions[-len(found) :]
            return False
        self.verdict = self.ledger.record(verdict)
        return True

    def _add_near_miss(self) -> bool:
        """The tests undervalue a column that matters in few rows, so ask the judge."""
        if not self.verdict.columns:
            return False
        for column in self._ranked_outside(self.verdict)[:_N_NEAR_MISSES]:
            verdict = self.ledger.try_out([*self.verdict.columns, column], self.verdict.models)
            # Fits vary by more than the rows' errors show, so a slight gain proves nothing.
            if verdict.beats(self.verdict, _CLEARLY, least=2 * self.ledger.negligible):
                self.has_signal[column] = True
                self.verdict = self.ledger.record(verdict)
                return True
        return False

    def _add_the_rest(self) -> bool:
        """Many weak columns can pass no test, yet beat the pool together."""
        outside, columns = self._ranked_outside(self.verdict), self.trial.columns
        if not outside or columns.codes.size > _MAX_CELLS_JUDGED:
            return False
        by_chance = 0.05 * len(outside)
        n_hints = np.count_nonzero(self._surprises[outside] > -math.log(0.05))
        is_cheap = len(outside) <= max(12, 2 * len(self.verdict.columns))
        if not is_cheap and n_hints < by_chance + 2 * math.sqrt(by_chance):
            return False
        everything = self._everything = self._everything or self.ledger.try_out(range(len(columns)))
        # No search favours this verdict, so it needs less of a margin, once there is any signal.
        if not everything.beats(self.verdict, 0.5 if self.has_signal.any() else _CLEARLY):
            return False
        by_gain = sorted(outside, key=lambda column: -everything.gains[column])
        entrants = [*by_gain[: _N_ENTRANTS // 2], *outside[: _N_ENTRANTS // 2]]
        self.verdict = self.ledger.enter([*self.verdict.columns, *entrants])
        return True


def _main_directions(residuals: Floats) -> Floats:
    if len(residuals) <= _N_DIRECTIONS:
        return residuals
    return np.linalg.eigh(residuals @ residuals.T)[1][:, -_N_DIRECTIONS:].T @ residuals
