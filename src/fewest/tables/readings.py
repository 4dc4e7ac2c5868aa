"""A table's columns as the numbers that selection bins."""

import numpy as np
from numpy.typing import NDArray

from fewest.tables.columns import nature_of
from fewest.tables.table import Table

_GLANCE = 32  # values, which are enough to show that most numbers are no row numbers


def read_column(table: Table, column: int) -> tuple[NDArray[np.float64], bool]:
    """Numbers or category codes with NaN for gaps, and whether their order means anything."""
    if table.kind(column) != "text":
        return table.numbers(column), True
    coded = table.codes(column)
    return np.where(coded.gaps, np.nan, coded.codes), False


def is_identifier(table: Table, sample: Table, column: int) -> bool:
    """The sample clears most columns, so that few are read whole."""
    kind = sample.kind(column)
    if kind == "number":
        numbers = sample.numbers(column)
        first = numbers[~np.isnan(numbers)][:_GLANCE].tolist()
        if 2 * len(set(first)) < len(first) or not all(number.is_integer() for number in first):
            return False
    coded = sample.codes(column)
    if kind not in ("number", "text") or nature_of(coded, kind) == "discrete":
        return False
    return nature_of(coded if sample is table else table.codes(column), kind) == "identifier"


def is_constant(table: Table, column: int) -> bool:
    """A gap counts as one more value."""
    codes = table.codes(column).codes
    return bool((codes == codes[0]).all())
