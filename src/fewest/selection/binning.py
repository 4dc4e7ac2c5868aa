"""Columns as small integer codes, which the scans and the trees read."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewest.core.jit import kernel
from fewest.data.bins import quantile_edges

Floats = NDArray[np.floating[Any]]
Codes = NDArray[np.uint16]

MAX_CATEGORIES = 1024


@dataclass(frozen=True)
class Binned:
    """Columns by rows. Code 0 is missing, and an ordered column's codes rise with its values.

    Attributes
    ----------
    codes : ndarray of shape (n_columns, n_rows)
    values : ndarray of shape (n_columns, n_rows)
        Standardised numbers; zero for missing values and categories.
    ordered : ndarray of shape (n_columns,)
        False for categories.
    """

    codes: Codes
    values: NDArray[np.float32]
    ordered: NDArray[np.bool_]

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def n_rows(self) -> int:
        return self.codes.shape[1]

    @cached_property
    def n_bins(self) -> NDArray[np.intp]:
        return self.codes.max(axis=1).astype(np.intp) + 1

    @cached_property
    def counts(self) -> Floats:
        """The rows in each bin, of shape (n_columns, most bins)."""
        return self.sums(np.ones(self.n_rows))

    @cached_property
    def n_levels(self) -> NDArray[np.intp]:
        """The bins in use."""
        return np.count_nonzero(self.counts, axis=1)

    @cached_property
    def quantiles(self) -> Floats:
        """The share of the rows that lie below each bin's middle."""
        return (self.counts.cumsum(axis=1) - self.counts / 2) / self.n_rows

    def sums(self, per_row: Floats) -> Floats:
        """Add up a number for each row within each bin."""
        sums = np.zeros((len(self), self.n_bins.max(initial=1)))
        _add_to_bins(self.codes, np.ascontiguousarray(per_row, dtype=np.float64), sums)
        return sums

    def coarse(self, n_cells: int) -> NDArray[np.intp]:
        """Each bin's cell, where ordered bins merge to about `n_cells`, but for the missing."""
        merged = 1 + np.minimum(self.quantiles * n_cells, n_cells - 1).astype(np.intp)
        merged[:, 0] = 0
        as_they_are = ~self.ordered | (self.n_levels <= n_cells)
        return np.where(as_they_are[:, None], np.arange(merged.shape[1]), merged)

    def take(self, columns: Sequence[int] | NDArray[np.intp] | slice) -> "Binned":
        index = columns if isinstance(columns, slice) else np.asarray(columns, dtype=np.intp)
        return Binned(self.codes[index], self.values[index], self.ordered[index])

    def with_categories(self, categories: Sequence[Codes]) -> "Binned":
        """These columns, and more after them."""
        if not categories:
            return self
        added = np.array(categories, dtype=np.uint16)
        return Binned(
            np.vstack([self.codes, added]),
            np.vstack([self.values, np.zeros(added.shape, dtype=np.float32)]),
            np.append(self.ordered, np.zeros(len(added), dtype=bool)),
        )


def bin_columns(columns: Iterable[tuple[Floats, bool]], shape: tuple[int, int]) -> Binned:
    """Bin (values, ordered) pairs. NaN is missing, and categories are whole numbers from 0."""
    binned = Binned(
        np.zeros(shape, np.uint16), np.zeros(shape, np.float32), np.zeros(shape[0], bool)
    )
    n_bins = int(np.clip(shape[1] // 32, 16, 128))
    for place, (values, ordered) in enumerate(columns):
        binned.ordered[place] = ordered
        missing = np.isnan(values)
        present = ~missing if missing.any() else slice(None)
        if len(values := values[present]) == 0:
            continue
        if ordered:
            binned.codes[place, present] = _bin_numbers(values, n_bins)
            binned.values[place, present] = standardised(values)
        else:
            binned.codes[place, present] = code_categories(values.astype(np.intp))
    return binned


def code_categories(categories: NDArray[np.intp]) -> Codes:
    """Codes from 1, in the order given. Beyond the limit, the rarest categories share one."""
    counts = np.bincount(categories)
    own_code = counts > 0
    own_code[np.argsort(-counts, kind="stable")[MAX_CATEGORIES:]] = False
    codes = np.where(own_code, own_code.cumsum(), MAX_CATEGORIES + 1)
    return codes.astype(np.uint16)[categories]


def sums_by(ids: NDArray[np.intp], values: Floats, n_ids: int = 0) -> Floats:
    return np.bincount(ids, values, n_ids).astype(np.float64, copy=False)


def standardised(values: Floats) -> Floats:
    """Mean 0 and variance 1, whatever the magnitude; zeros for a constant."""
    centred = values / (np.abs(values).max() or 1.0)
    centred -= centred.sum() / len(values)
    spread = np.sqrt(centred @ centred / len(values))
    return centred / spread if spread > 1e-15 else np.zeros_like(centred)


def _bin_numbers(numbers: Floats, n_bins: int) -> NDArray[np.intp]:
    ordered = np.sort(numbers)
    edges = ordered[:-1][ordered[:-1] != ordered[1:]]
    if len(edges) >= n_bins:
        # A very common value, such as zero, takes one bin and leaves the others to the rest.
        run = max(1, len(ordered) // n_bins)
        edges = quantile_edges(
            ordered[np.append([True] * run, ordered[run:] != ordered[:-run])], n_bins
        )
    return edges.searchsorted(numbers) + 1


@kernel
def _add_to_bins(codes: Codes, per_row: Floats, sums: Floats) -> None:
    """Rows take turns among four totals, or each would wait for the last in a common bin."""
    lanes = np.zeros(4 * sums.shape[1])
    for column in range(len(codes)):
        bins, totals = codes[column], sums[column]
        for row in range(len(bins)):
            lanes[4 * np.intp(bins[row]) + (row & 3)] += per_row[row]
        for place in range(len(lanes)):
            totals[place >> 2] += lanes[place]
            lanes[place] = 0.0
