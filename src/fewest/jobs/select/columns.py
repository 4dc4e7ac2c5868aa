"""Decide which columns the engine sees, in an order that does not depend on the table's."""

from dataclasses import dataclass, replace
from hashlib import blake2b

import numpy as np

from fewest.jobs.select.rows import Data
from fewest.selection.binning import Binned
from fewest.selection.rules import Rules
from fewest.selection.scan.marginal import has_telling_order, marginal_surprises
from fewest.selection.search import Effort
from fewest.selection.trial import Outcome, Trial
from fewest.tables.readings import is_constant, is_identifier

MAX_CELLS = 20_000_000  # held at once, at six bytes each
_MAX_COLUMNS = 25_000


@dataclass(frozen=True)
class Lineup:
    """The engine's columns as positions in the table, and those that it is spared.

    Attributes
    ----------
    copies : dict
        For each column that is binned exactly as another, that other.
    n_offered : int
        The distinct columns among which the search picks, counting those screened out.
    ranked_targets : list of int
        The targets of ordered classes that are judged as numbers too.
    """

    columns: list[int]
    identifiers: set[int]
    constants: set[int]
    copies: dict[int, int]
    n_offered: int
    ranked_targets: list[int]

    def restate(self, rules: Rules) -> Rules:
        """The rules in the engine's positions."""
        place = {column: place for place, column in enumerate(self.columns)}
        blocks = {
            place[c]: tuple(sorted(map(place.__getitem__, b))) for c, b in rules.blocks.items()
        }
        return replace(rules, keep=tuple(sorted(place[c] for c in rules.keep)), blocks=blocks)

    def trial(self, data: Data) -> Trial:
        """The same columns on other rows."""
        return self.with_ranks(data.trial(data.binned(self.columns, self.identifiers)), data)

    def with_ranks(self, trial: Trial, data: Data) -> Trial:
        ranks = (Outcome.of_ranks(data.targets[place]) for place in self.ranked_targets)
        return replace(trial, outcomes=(*trial.outcomes, *ranks))


def line_up(whole: Data, data: Data, rules: Rules, effort: Effort) -> tuple[Lineup, Trial]:
    """Bin `data`, a sample of `whole`. Of a table too wide to hold, keep the likeliest columns."""
    effort.progress(f"reading {len(data.offered):,} columns")
    named = {*rules.keep, *rules.blocks}
    # Of several copies the first is used, so the columns that the user named lead.
    offered = sorted(data.offered, key=lambda column: column not in named)
    identifiers = {
        c for c in {*offered} - {*rules.keep} if is_identifier(whole.table, data.table, c)
    }
    trial = data.trial(data.binned([], identifiers))
    room = min(_MAX_COLUMNS, MAX_CELLS // data.n_rows)
    columns, blanks = offered, set[int]()
    if len(offered) > room:
        ranked, blanks = _screen(data, trial, offered[len(named) :], identifiers, effort)
        columns = offered[: len(named)] + ranked[: max(0, room - len(named))]
    binned = data.binned(columns, identifiers)

    blanks.update(columns[place] for place in np.flatnonzero(binned.n_levels <= 1))
    constants = {column for column in blanks if is_constant(whole.table, column)}
    used, copies = _distinct(binned, columns, named)
    n_offered = len(used) + len(offered) - len(columns)
    trial = replace(trial, columns=binned.take(used))
    ranked_targets = [
        place
        for place, target in enumerate(data.targets)
        if has_telling_order(trial, target, effort.executor)
    ]
    columns = [columns[place] for place in used]
    lineup = Lineup(columns, identifiers, constants, copies, n_offered, ranked_targets)
    return lineup, lineup.with_ranks(trial, data)


def _distinct(
    binned: Binned, columns: list[int], named: set[int]
) -> tuple[list[int], dict[int, int]]:
    """The places worth searching, ordered by their content, and the original of each copy."""
    used, copies = [], {}
    first_with: dict[bytes, int] = {}
    for place, column in enumerate(columns):
        if column in named or binned.n_levels[place] > 1:
            digest = _digest(binned, place)
            if first_with.setdefault(digest, column) == column or column in named:
                used.append((digest, place))
            else:
                copies[column] = first_with[digest]
    return [place for _, place in sorted(used)], copies


def _screen(
    data: Data, trial: Trial, columns: list[int], identifiers: set[int], effort: Effort
) -> tuple[list[int], set[int]]:
    """Rank the columns by their own signal, a block at a time, and name those with one value.

    Blocks still unread at the time limit come last.
    """
    blanks: set[int] = set()
    surprises, width = np.full(len(columns), -np.inf), max(1, MAX_CELLS // 4 // data.n_rows)
    for start in range(0, len(columns), width):
        effort.progress(f"screening column {start + 1:,} of {len(columns):,}")
        block = data.binned(columns[start : start + width], identifiers)
        found = marginal_surprises(block, trial.deviations, trial.units, effort.executor)
        surprises[start : start + width] = np.where(block.n_levels > 1, found, -np.inf)
        blanks.update(columns[start + place] for place in np.flatnonzero(block.n_levels <= 1))
        if effort.deadline.expired:
            break
    return [columns[place] for place in np.argsort(-surprises, kind="stable")], blanks


def _digest(binned: Binned, place: int) -> bytes:
    is_ordered = bool(binned.ordered[place] and binned.n_levels[place] > 2)
    return blake2b(binned.codes[place].tobytes() + bytes([is_ordered]), digest_size=16).digest()
