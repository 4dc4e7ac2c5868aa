"""Restate what the engine found in the table's own names."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property

from fewest.core.executor import Executor
from fewest.jobs.select.rows import Data
from fewest.jobs.select.stages import Selection
from fewest.results.selection import FEW_ROWS, Fate, FateName, Suspect, Sweep
from fewest.selection.evidence import contributions, stand_ins, suspects
from fewest.selection.judges.panel import Panel
from fewest.selection.path import Step


@dataclass(frozen=True)
class Named:
    """Each method gives the field of `SelectionResult` that it is named after."""

    selection: Selection
    data: Data

    def path(self) -> tuple[Step[Hashable], ...]:
        return tuple(
            Step(s.size, self._names(s.columns), s.score, s.error)
            for s in self.selection.search.ledger.steps
        )

    def fates(self) -> tuple[Fate, ...]:
        ledger, labels = self.selection.search.ledger, self.data.table.labels
        adds, chosen = contributions(ledger), ledger.chosen.columns
        kept = {place: self.selection.lineup.columns[place] for place in chosen}
        serves = stand_ins(self.selection.trial, chosen) | {place: place for place in chosen}
        offered, fates = set(self.data.offered), []
        for column, label in enumerate(labels):
            place = self._places.get(column, -1)
            if kept.get(place) == column:
                fates.append(Fate(label, "kept", adds.get(place)))
            elif place in serves and column not in self.selection.lineup.identifiers:
                fates.append(Fate(label, "stand-in", stands_in_for=labels[kept[serves[place]]]))
            else:
                fates.append(Fate(label, self._reason(column) if column in offered else "excluded"))
        return tuple(fates)

    def suspicious(self, executor: Executor) -> tuple[Suspect, ...]:
        scores = suspects(Panel(self.selection.trial, executor))
        if self.data.n_rows < FEW_ROWS:  # noise can score as well, so it must also pass a test
            scores = {
                p: score for p, score in scores.items() if self.selection.search.has_signal[p]
            }
        found = [(c, scores[place]) for c, place in sorted(self._places.items()) if place in scores]
        return tuple(Suspect(self.data.table.labels[column], score) for column, score in found)

    def interactions(self) -> tuple[tuple[Hashable, ...], ...]:
        ledger = self.selection.search.ledger
        chosen = set(ledger.chosen.columns)
        return tuple(self._names(i.columns) for i in ledger.interactions if chosen >= {*i.columns})

    def searched(self) -> tuple[Sweep, ...]:
        n_offered = self.selection.lineup.n_offered
        counts = {each.order: each.n_columns for each in self.selection.search.searched}
        counts[1] = n_offered  # screening has tested those that the engine never saw
        return tuple(Sweep(order, n, n == n_offered) for order, n in counts.items())

    @cached_property
    def _places(self) -> dict[int, int]:
        """The engine's position of each column; a copy has that of its original."""
        lineup = self.selection.lineup
        places = {column: place for place, column in enumerate(lineup.columns)}
        return places | {copy: places[original] for copy, original in lineup.copies.items()}

    def _names(self, places: Iterable[int]) -> tuple[Hashable, ...]:
        columns = sorted(self.selection.lineup.columns[place] for place in places)
        return tuple(self.data.table.labels[column] for column in columns)

    def _reason(self, column: int) -> FateName:
        if column in self.selection.lineup.identifiers:
            return "identifier"
        if column in self.selection.lineup.constants:
            return "constant"
        has_signal = (
            column in self._places and self.selection.search.has_signal[self._places[column]]
        )
        return "redundant" if has_signal else "no signal"
