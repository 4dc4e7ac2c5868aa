"""Split the columns into parts that share no conflict, and so can be searched one at a time."""

import numpy as np
from numpy.typing import NDArray

from fewest.core.bitsets import Bits, next_member, pack
from fewest.core.jit import inner_kernel, lean_kernel


def parts_of(pool: Bits, n_columns: int) -> list[Bits]:
    """The connected parts but for single columns and the largest part, from the smallest up."""
    leaders = np.arange(n_columns)
    _join(np.ascontiguousarray(pool.T), leaders)
    sizes = np.bincount(leaders)
    order = np.argsort(sizes, kind="stable")[:-1]
    return [pack(leaders == leader) for leader in order[sizes[order] > 1]]


@lean_kernel
def _join(conflicts: Bits, leaders: NDArray[np.intp]) -> None:
    for conflict in range(len(conflicts)):
        first = column = next_member(conflicts[conflict], 0)
        while column >= 0:
            leaders[_leader(leaders, column)] = _leader(leaders, first)
            column = next_member(conflicts[conflict], column + 1)
    for column in range(len(leaders)):
        leaders[column] = _leader(leaders, column)


@inner_kernel
def _leader(leaders: NDArray[np.intp], column: int) -> int:
    while leaders[column] != column:
        leaders[column] = leaders[leaders[column]]
        column = leaders[column]
    return column
