"""The errors of column sets, and good sets from above where some errors are allowed."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewest.core.bitsets import ONE, Bits, bitset_of, unpack
from fewest.core.jit import lean_kernel
from fewest.exact.approximate.partitions import Cases, Ints, count_errors, new_partitions, split
from fewest.exact.frontier import Slice
from fewest.exact.rows import Rows, group_leaders

_NO_LIMIT = 1 << 62


class Sample(NamedTuple):
    """A table's cases: as rows, and as codes of shape (columns, cases), all below `n_codes`."""

    rows: Rows
    cases: Cases
    codes: NDArray[Any]
    n_codes: int


class Swaps(NamedTuple):
    """Where a walk stands."""

    chosen: Bits
    flipped_at: NDArray[np.int64]  # per column: the step that last added or dropped it
    best_cost: int


def sample_of(rows: Rows, n_columns: int) -> Sample:
    keys = rows.labels * len(rows.labels) + group_leaders(rows, ~np.zeros_like(rows.kept))
    _, firsts, counts = np.unique(keys, return_index=True, return_counts=True)
    rows = rows.take(firsts)
    codes = np.zeros((n_columns, len(firsts)), np.uint8 if rows.planes.shape[1] <= 8 else np.int32)
    _read_codes(rows.planes, codes)
    cases = Cases(rows.labels.astype(np.int32), counts.astype(np.int32))
    return Sample(rows, cases, codes, max(len(firsts), int(codes.max()) + 1))


class ErrorCounter:
    """Counts errors in scratch space of its own."""

    def __init__(self, sample: Sample) -> None:
        self._sample = sample
        self._parts = new_partitions(len(sample.cases.labels), sample.n_codes, 1)

    def joint(self, columns: Bits) -> Ints:
        """One code for each group of cases that agree on these columns and the kept ones."""
        return group_leaders(self._sample.rows, columns).astype(np.int32)

    def errors(self, columns: Bits) -> int:
        return count_errors(self._sample.cases, self._parts, 0, self.joint(columns), _NO_LIMIT)

    def errors_with(self, columns: Bits, additions: Iterable[int]) -> Iterator[int]:
        """The errors after adding each one of several columns."""
        cases, codes = self._sample.cases, self._sample.codes
        split(cases, self._parts, 0, self.joint(columns))
        return (count_errors(cases, self._parts, 1, codes[c], _NO_LIMIT) for c in additions)


def swap_on(
    sample: Sample, costs: NDArray[np.int64], max_errors: int, swaps: Swaps, work: int
) -> Slice:
    """Look below `swaps.best_cost`: drop the least useful column, add the most useful, and repeat.

    On a large table, a step weighs only the columns that have been left alone the longest.
    """
    counter, (chosen, flipped_at, best_cost) = ErrorCounter(sample), swaps
    flipped_at, best = flipped_at.copy(), chosen[None][:0]
    per_column = 5000 + len(sample.cases.labels) * (10 + sample.rows.planes[..., 0].size // 2)
    free = ~unpack(sample.rows.kept, len(costs))
    for _ in range(1 + work // (per_column * len(costs))):
        flags, errors = unpack(chosen, len(costs)), counter.errors(chosen)
        cost = int(costs[flags].sum())
        if errors <= max_errors and cost < best_cost:
            best, best_cost = chosen[None], cost
        adding = errors > max_errors and cost + costs.min() < best_cost
        columns = _unhurried(np.flatnonzero(free & (flags != adding)), flipped_at)
        if not (candidates := columns[: max(2, work // per_column)].tolist()):
            break
        if adding:
            after = list(counter.errors_with(chosen, candidates))
        else:
            after = [counter.errors(chosen ^ bitset_of([c], len(costs))) for c in candidates]
        column = candidates[np.argmin((np.array(after) - errors) / (costs[candidates] + 1e-9))]
        chosen, flipped_at[column] = chosen ^ bitset_of([column], len(costs)), flipped_at.max() + 1
    return Slice(best, walk=Swaps(chosen, flipped_at, best_cost))


def _unhurried(columns: NDArray[np.intp], flipped_at: NDArray[np.int64]) -> NDArray[np.intp]:
    """From the longest unchanged on, and if possible without those flipped in the last steps."""
    step = int(flipped_at.max())
    columns = columns[np.argsort(flipped_at[columns], kind="stable")]
    rested = columns[flipped_at[columns] <= max(0, step - 1 - step * step % 11 // 2)]
    return rested if len(rested) else columns


@lean_kernel
def _read_codes(planes: Bits, codes: NDArray[Any]) -> None:
    for column in range(len(codes)):
        out, shift = codes[column], np.uint64(column & 63)
        for bit in range(planes.shape[1]):
            plane = planes[column >> 6, bit]
            for case in range(len(out)):
                out[case] |= (plane[case] >> shift & ONE) << np.uint64(bit)
