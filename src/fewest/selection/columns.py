"""Decide which columns the engine sees, in an order that does not depend on the table's."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import blake2b

import numpy as np

from fewest.data.readings import Reading, cycles_of, is_constant
from fewest.data.roles import find_identifiers
from fewest.selection.effort import Effort
from fewest.selection.rows import Data
from fewest.selection.rules import Rules
from fewest.selection.sample.binning import Binned
from fewest.selection.sample.trial import Outcome, Trial
from fewest.selection.scan.marginal import has_telling_order, marginal_surprises

MAX_CELLS = 20_000_000  # held at once, at six bytes each
_MAX_COLUMNS = 25_000


@dataclass(frozen=True)
class Lineup:
    """The engine's columns as readings of the table's, and the columns that it is spared.

    Attributes
    ----------
    copies : dict
        For each column that is binned exactly as a reading is, that reading.
    n_offered : int
        The distinct readings among which the search picks, counting those screened out.
    ranked_targets : list of int
        The targets of ordered classes that are judged as numbers too.
    """

    readings: list[Reading]
    identifiers: set[int]
    constants: set[int]
    copies: dict[int, Reading]
    n_offered: int
    ranked_targets: list[int]

    @cached_property
    def columns(self) -> list[int]:
        """The table's column behind each of the engine's. A date can be behind several."""
        return [reading.column for reading in self.readings]

    @cached_property
    def places(self) -> dict[int, list[int]]:
        """The engine's positions of each column that it reads."""
        places: dict[int, list[int]] = {}
        for place, column in enumerate(self.columns):
            places.setdefault(column, []).append(place)
        return places

    def columns_at(self, places: Iterable[int]) -> list[int]:
        return sorted({self.columns[place] for place in places})

    def restate(self, rules: Rules) -> Rules:
        """The rules in the engine's positions. The readings of one column share its block."""
        blocks = {
            place: tuple(sorted(p for mate in rules.block_of(column) for p in self.places[mate]))
            for place, column in enumerate(self.columns)
        }
        cycles = frozenset(place for place, each in enumerate(self.readings) if each.is_cycle)
        keep = {place for column in rules.keep for place in self.places[column]} - cycles
        return replace(rules, keep=tuple(sorted(keep)), blocks=blocks, extras=cycles)

    def trial(self, data: Data) -> Trial:
        """The same columns on other rows."""
        return self.with_ranks(data.trial(data.binned(self.readings)), data)

    def with_ranks(self, trial: Trial, data: Data) -> Trial:
        ranks = (Outcome.of_ranks(data.targets[place]) for place in self.ranked_targets)
        return replace(trial, outcomes=(*trial.outcomes, *ranks))


def line_up(whole: Data, data: Data, rules: Rules, effort: Effort) -> tuple[Lineup, Trial]:
    """Bin `data`, a sample of `whole`. Of a table too wide to hold, keep the likeliest columns."""
    effort.progress(f"reading {len(data.offered):,} columns")
    identifiers = set(find_identifiers(whole.table, {*data.offered} - {*rules.keep}))
    plain = {c: Reading(c, "gaps" if c in identifiers else "values") for c in data.offered}
    # Of several copies the first is used, so the columns that the user named lead.
    named = [plain.pop(c) for c in data.offered if c in rules.keep or c in rules.blocks]
    others = [*plain.values(), *(each for c in data.offered for each in cycles_of(data.table, c))]
    trial, n_offered = data.trial(data.binned([])), len(named) + len(others)
    room, blanks = min(_MAX_COLUMNS, MAX_CELLS // data.n_rows), set[int]()
    if n_offered > room:
        others, blanks = _screen(data, trial, others, effort)
    readings = named + others[: max(0, room - len(named))]
    binned = data.binned(readings)

    blanks.update(readings[place].column for place in np.flatnonzero(binned.n_levels <= 1))
    used, copies = _distinct(binned, readings, len(named))
    trial = replace(trial, columns=binned.take(used))
    is_ranked = [has_telling_order(trial, target, effort.executor) for target in data.targets]
    lineup = Lineup(
        readings=[readings[place] for place in used],
        identifiers=identifiers,
        constants={column for column in blanks if is_constant(whole.table, column)},
        copies=copies,
        n_offered=n_offered - (len(readings) - len(used)),
        ranked_targets=np.flatnonzero(is_ranked).tolist(),
    )
    return lineup, lineup.with_ranks(trial, data)


def _distinct(
    binned: Binned, readings: list[Reading], n_named: int
) -> tuple[list[int], dict[int, Reading]]:
    """The places worth searching, ordered by their content, and the original of each copy."""
    used, copies = [], {}
    first_with: dict[bytes, Reading] = {}
    for place, reading in enumerate(readings):
        if place < n_named or binned.n_levels[place] > 1:
            digest = _digest(binned, place)
            if first_with.setdefault(digest, reading) == reading or place < n_named:
                used.append((digest, place))
            elif not reading.is_cycle:
                copies[reading.column] = first_with[digest]
    return [place for _, place in sorted(used)], copies


def _screen(
    data: Data, trial: Trial, readings: list[Reading], effort: Effort
) -> tuple[list[Reading], set[int]]:
    """Rank the readings by their own signal, a block at a time, and name columns with one value.

    Blocks still unread at the time limit come last.
    """
    blanks: set[int] = set()
    surprises, width = np.full(len(readings), -np.inf), max(1, MAX_CELLS // 4 // data.n_rows)
    for start in range(0, len(readings), width):
        effort.progress(f"screening column {start + 1:,} of {len(readings):,}")
        block = data.binned(readings[start : start + width])
        found = marginal_surprises(block, trial.deviations, trial.units, effort.executor)
        surprises[start : start + width] = np.where(block.n_levels > 1, found, -np.inf)
        blanks.update(readings[start + p].column for p in np.flatnonzero(block.n_levels <= 1))
        if effort.deadline.expired:
            break
    return [readings[place] for place in np.argsort(-surprises, kind="stable")], blanks


def _digest(binned: Binned, place: int) -> bytes:
    is_ordered = bool(binned.ordered[place] and binned.n_levels[place] > 2)
    return blake2b(binned.codes[place].tobytes() + bytes([is_ordered]), digest_size=16).digest()
