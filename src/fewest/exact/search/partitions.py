"""Count the rows that differ from their group's majority."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewest.core.bitsets import Bits
from fewest.core.jit import inner_kernel, lean_kernel
from fewest.exact.search.planes import read_codes
from fewest.exact.search.rows import PackedRows, group_leaders

Ints = NDArray[np.int32]

_NO_LIMIT = 1 << 62


class Cases(NamedTuple):
    """The distinct pairs of a row and a label, in order of label, and how often each occurs.

    `codes` has the shape (columns, cases).
    """

    rows: PackedRows
    labels: Ints
    counts: Ints
    codes: NDArray[Any]

    def joint(self, columns: Bits) -> Ints:
        """One code for each group of cases that agree on these columns and the kept ones."""
        return group_leaders(self.rows, columns).astype(np.int32)

    def errors(self, columns: Bits) -> int:
        return count_errors(self, new_partitions(self, 1), 0, self.joint(columns), _NO_LIMIT)

    def errors_with(self, columns: Bits, additions: Iterable[int]) -> Iterator[int]:
        """The errors after adding each one of several columns."""
        split(self, parts := new_partitions(self, 1), 0, self.joint(columns))
        return (count_errors(self, parts, 1, self.codes[c], _NO_LIMIT) for c in additions)


class Partitions(NamedTuple):
    """For each level, the groups that still mix labels; pure ones can make no error.

    Group g of a level is `members[level, starts[level, g] : starts[level, g + 1]]`, in order of
    label. The other arrays are scratch with one entry per code.
    """

    members: Ints
    starts: Ints
    n_groups: NDArray[np.int64]
    tallies: NDArray[np.int64]
    seen: Ints
    clock: NDArray[np.int64]  # stamps the tallies, so that they never need clearing


def cases_of(rows: PackedRows, n_columns: int) -> Cases:
    keys = rows.labels * len(rows.labels) + group_leaders(rows, ~np.zeros_like(rows.kept))
    _, firsts, counts = np.unique(keys, return_index=True, return_counts=True)
    rows = rows.take(firsts)
    codes = np.ascontiguousarray(read_codes(rows.planes, n_columns).T)
    return Cases(rows, rows.labels.astype(np.int32), counts.astype(np.int32), codes)


def new_partitions(cases: Cases, depth: int) -> Partitions:
    """Level 0 is one group of all cases."""
    n_cases = len(cases.labels)
    n_codes = max(n_cases, 1 << cases.rows.planes.shape[1])
    members = np.empty((depth + 1, n_cases), dtype=np.int32)
    starts = np.empty((depth + 1, n_cases // 2 + 2), dtype=np.int32)
    members[0], starts[0, :2] = np.arange(n_cases), (0, n_cases)
    tallies, seen = np.zeros((n_codes, 4), dtype=np.int64), np.empty(n_cases, dtype=np.int32)
    return Partitions(members, starts, np.ones(depth + 1, np.int64), tallies, seen, np.ones(1, int))


@lean_kernel
def count_errors(cases: Cases, parts: Partitions, level: int, codes: Ints, limit: int) -> int:
    """The errors if a level's groups were split by `codes`; any number above `limit` if more."""
    members, starts, tallies = parts.members[level], parts.starts[level], parts.tallies
    errors, clock, n_labels = 0, parts.clock[0], cases.labels[-1] + 1
    for group in range(parts.n_groups[level]):
        for case in members[starts[group] : starts[group + 1]]:
            code, count = np.uint32(codes[np.uint32(case)]), cases.counts[np.uint32(case)]
            stamp, previous = clock + cases.labels[np.uint32(case)], tallies[code, 0]
            run = tallies[code, 1] * (previous == stamp) + count
            longest = tallies[code, 2] * (previous >= clock)
            tallies[code, 0], tallies[code, 1], tallies[code, 2] = stamp, run, max(run, longest)
            errors += count - max(0, run - longest)
        clock += n_labels
        if errors > limit:
            break
    parts.clock[0] = clock
    return errors


@lean_kernel
def split(cases: Cases, parts: Partitions, level: int, codes: Ints) -> None:
    """Fill the next level with a level's groups, split by `codes`."""
    starts, tallies = parts.starts[level], parts.tallies
    out, out_starts, n_groups = parts.members[level + 1], parts.starts[level + 1], 0
    out_starts[0] = 0
    for group in range(parts.n_groups[level]):
        members = parts.members[level, starts[group] : starts[group + 1]]
        for code in parts.seen[: _tally(cases, parts, members, codes)]:
            size, mixed = tallies[code, 1], tallies[code, 2] != tallies[code, 3]
            tallies[code, 1] = out_starts[n_groups] if mixed else -1
            if mixed:
                out_starts[n_groups + 1] = out_starts[n_groups] + size
                n_groups += 1
        for case in members:
            code = np.uint32(codes[np.uint32(case)])
            if tallies[code, 1] >= 0:
                out[np.uint64(tallies[code, 1])] = case
                tallies[code, 1] += 1
    parts.n_groups[level + 1] = n_groups


@inner_kernel
def _tally(cases: Cases, parts: Partitions, members: Ints, codes: Ints) -> int:
    """Note each code's size and its first and last label in one group, and count the codes."""
    tallies, clock, n_seen = parts.tallies, parts.clock[0], 0
    for case in members:
        code, label = np.uint32(codes[np.uint32(case)]), cases.labels[np.uint32(case)]
        if tallies[code, 0] != clock:
            tallies[code, 0], tallies[code, 1], tallies[code, 2] = clock, 0, label
            parts.seen[n_seen] = code
            n_seen += 1
        tallies[code, 1] += 1
        tallies[code, 3] = label
    parts.clock[0] += 1
    return n_seen
