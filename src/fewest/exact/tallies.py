"""Check a set on a table that lies in blocks: a group-by whose summaries can be merged.

A block's summary has one row for each pair of a group and a label, with their count, and a second
row where those rows differ elsewhere. So it has a clash if and only if the block does, and the
summary of several summaries is that of their blocks.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fewest.core.bitsets import ALL, Bits
from fewest.exact.checker import missed_pairs
from fewest.exact.evidence import Fit, fit_of_groups
from fewest.exact.merged import merge
from fewest.exact.planes import join_planes
from fewest.exact.rows import Rows, group_leaders


@dataclass(frozen=True)
class Tally:
    """Rows with their positions in the table, and how many rows each stands for (None: one)."""

    rows: Rows
    positions: NDArray[np.int64]
    counts: NDArray[np.int64] | None = None

    def __len__(self) -> int:
        return len(self.positions)

    def __sizeof__(self) -> int:
        """Tells a cluster when to spill to disk."""
        return self.rows.planes.nbytes + 3 * self.positions.nbytes

    def take(self, places: NDArray[np.intp]) -> "Tally":
        counts = None if self.counts is None else self.counts[places]
        return Tally(self.rows.take(places), self.positions[places], counts)


def joined(tallies: list[Tally]) -> Tally:
    planes = join_planes([tally.rows.planes for tally in tallies], axis=2)
    labels = np.concatenate([tally.rows.labels for tally in tallies])
    rows = Rows(planes, labels, tallies[0].rows.kept.copy())
    counts = [np.ones(len(t), np.int64) if t.counts is None else t.counts for t in tallies]
    return Tally(rows, np.concatenate([t.positions for t in tallies]), np.concatenate(counts))


def summary(columns: Bits, tally: Tally) -> Tally:
    rows, places = tally.rows, np.arange(len(tally))
    cells = _cell_leaders(group_leaders(rows, columns), rows.labels)
    differs = (rows.planes != rows.planes.take(cells, axis=2)).any(axis=(0, 1))
    seconds = places.copy()
    seconds[cells[differs]] = places[differs]
    firsts = np.flatnonzero(cells == places)
    kept = np.union1d(firsts, seconds[firsts])
    counts = np.bincount(cells, tally.counts, len(tally)).astype(np.int64)
    return Tally(rows.take(kept), tally.positions[kept], counts[kept])


def clashing_rows(columns: Bits, tally: Tally) -> Tally:
    """Some close pairs of rows with different labels that `columns` does not separate."""
    merged = merge(tally.rows)
    pairs = missed_pairs(merged.distinct, columns).tolist()
    places = [merged.differently_labelled(*pair) for pair in pairs]
    return tally.take(np.unique(np.array(places, dtype=np.intp)))


def dealt(columns: Bits, tally: Tally, n_shares: int) -> list[Tally]:
    """Shares that keep each group whole, and in the same share from every block."""
    mixed = np.zeros(len(tally), dtype=np.uint64)
    masks = columns | tally.rows.kept
    for word, bit in np.ndindex(tally.rows.planes.shape[:2]):
        # A plane of zeros adds nothing, so blocks need not have the same number of planes.
        odd = np.uint64((64 * word + bit + 1) * 2 * 0x9E3779B97F4A7C15 % 2**64 + 1)
        product = (tally.rows.planes[word, bit] & masks[word]) * odd
        mixed += product ^ (product >> np.uint64(32))
    shares = (mixed * np.uint64(0xD6E8FEB86659FD93) >> np.uint64(32)) % np.uint64(n_shares)
    order = np.argsort(shares.astype(np.uint16), kind="stable")
    ends = np.cumsum(np.bincount(shares.astype(np.intp), minlength=n_shares))
    return [tally.take(places) for places in np.split(order, ends[:-1])]


def fit_of_summary(columns: Bits, tally: Tally) -> Fit:
    """The counts for whole groups. If `columns` determine the labels, mixed ones contradict."""
    groups = group_leaders(tally.rows, columns)
    return fit_of_groups(groups, tally.rows.labels, np.asarray(tally.counts))


def _cell_leaders(groups: NDArray[np.intp], labels: NDArray[np.int64]) -> NDArray[np.intp]:
    if (labels == labels[groups]).all():
        return groups
    keys = Rows(np.array([[groups, labels]], dtype=np.uint64), labels, np.zeros(1, np.uint64))
    return group_leaders(keys, np.full(1, ALL))
