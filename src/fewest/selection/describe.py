"""Restate what the engine found in the table's own names."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fewest.selection.evidence import contributions, stand_ins, suspects
from fewest.selection.headline import FEW_ROWS
from fewest.selection.judges.panel import Panel
from fewest.selection.path import Step
from fewest.selection.result import Fate, FateName, SelectionResult, Suspect, Sweep
from fewest.selection.rows import Data
from fewest.selection.stages import Selection


@dataclass(frozen=True)
class Named:
    """Each private method that is named after a field of `SelectionResult` gives that field."""

    selection: Selection
    data: Data

    def result(self, targets: tuple[Hashable, ...], own_metric: str | None) -> SelectionResult:
        ledger = self.selection.search.ledger
        chosen = set(ledger.chosen.columns)
        joint = [self._names(i.columns) for i in ledger.interactions if chosen >= {*i.columns}]
        return SelectionResult(
            rows=self.data.n_rows,
            targets=targets,
            tasks=tuple(target.task for target in self.data.targets),
            metric=own_metric or self._metric(),
            path=tuple(
                Step(s.size, self._names(s.columns), s.score, s.error) for s in ledger.steps
            ),
            given_tolerance=ledger.rules.tolerance,
            automatic_tolerance=ledger.automatic_tolerance,
            max_size=ledger.rules.max_size,
            fates=tuple(self._fates()),
            suspicious=self._suspicious(),
            interactions=tuple(dict.fromkeys(names for names in joint if len(names) > 1)),
            searched=self._searched(),
            stages=self.selection.stages,
            finished=self.selection.search.finished,
            held_out=None,
            remarks=tuple(self._remarks()),
        )

    def _metric(self) -> str:
        outcomes = self.selection.trial.outcomes
        names = dict.fromkeys("Brier skill" if each.is_classes else "R²" for each in outcomes)
        return ("mean " if len(outcomes) > 1 else "") + " and ".join(names)

    def _fates(self) -> Iterator[Fate]:
        ledger, lineup = self.selection.search.ledger, self.selection.lineup
        labels, offered = self.data.table.labels, set(self.data.offered)
        adds, chosen = contributions(ledger), ledger.chosen.columns
        kept = {lineup.columns[place]: adds.get(place) for place in chosen}
        serves = stand_ins(self.selection.trial, chosen) | {place: place for place in chosen}
        for column, label in enumerate(labels):
            served = [serves[place] for place in self._places.get(column, ()) if place in serves]
            if column in kept:
                yield Fate(label, "kept", kept[column])
            elif served and column not in lineup.identifiers:
                yield Fate(label, "stand-in", stands_in_for=labels[lineup.columns[served[0]]])
            else:
                yield Fate(label, self._reason(column) if column in offered else "excluded")

    def _reason(self, column: int) -> FateName:
        if column in self.selection.lineup.identifiers:
            return "identifier"
        if column in self.selection.lineup.constants:
            return "constant"
        has_signal = self.selection.search.has_signal[self._places.get(column, [])].any()
        return "redundant" if has_signal else "no signal"

    def _suspicious(self) -> tuple[Suspect, ...]:
        found = self.selection.search
        scores = suspects(Panel(self.selection.trial, found.ledger.effort.executor))
        if self.data.n_rows < FEW_ROWS:  # noise can score as well, so it must also pass a test
            scores = {place: score for place, score in scores.items() if found.has_signal[place]}
        return tuple(
            Suspect(self.data.table.labels[column], max(scores.get(place, 0) for place in places))
            for column, places in sorted(self._places.items())
            if scores.keys() & places
        )

    def _searched(self) -> tuple[Sweep, ...]:
        lineup = self.selection.lineup
        counts = dict(self.selection.search.searched)
        counts[1] = lineup.n_offered  # screening has tested those that the engine never saw
        n_columns = lineup.n_offered - len(lineup.columns) + len(lineup.places)
        return tuple(Sweep(k, min(n, n_columns), n == lineup.n_offered) for k, n in counts.items())

    def _remarks(self) -> Iterator[str]:
        selection, data = self.selection, self.data
        if any(np.ptp(target.values) == 0 for target in data.targets):
            yield "A target has a single value, so no column can tell anything about it."
        if selection.lineup.ranked_targets:
            yield "The order of the classes carries signal, so they were judged as numbers too."
        yield from self._remarks_on_cycles()
        units = selection.trial.units
        n_copies = len(units) - units.max() - 1
        if n_copies and data.groups is None and not isinstance(data.cv, list):
            yield f"Found {n_copies:,} copies of other rows, and kept each in its original's fold."
        if (n_searched := selection.stages["search"]) < data.n_rows:
            n_others = selection.stages.get("confirm")
            ending = f", and confirmed on {n_others:,} others." if n_others else "."
            yield f"Searched a sample of {n_searched:,} rows{ending}"
        if not selection.search.finished:
            yield "The search was ended early, so this is the best set so far."

    def _remarks_on_cycles(self) -> Iterator[str]:
        found = self.selection.search
        with_signal = (p for p in found.ledger.best.columns if found.has_signal[p])
        for reading in sorted(self.selection.lineup.readings[place] for place in with_signal):
            if reading.is_cycle:
                name = self.data.table.labels[reading.column]
                yield f"The {reading.aspect} of {name!r} carries signal; derive it for your model."

    @cached_property
    def _places(self) -> dict[int, list[int]]:
        """The engine's positions of each column; a copy has that of its original."""
        lineup = self.selection.lineup
        place_of = {reading: place for place, reading in enumerate(lineup.readings)}
        return lineup.places | {copy: [place_of[first]] for copy, first in lineup.copies.items()}

    def _names(self, places: Iterable[int]) -> tuple[Hashable, ...]:
        return tuple(self.data.table.labels[c] for c in self.selection.lineup.columns_at(places))
