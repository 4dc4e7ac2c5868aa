"""Guess from a file's first rows which columns the parser can type by itself."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice

import polars as pl

from fewest.io.column_types.numbers import decimal_mark_in
from fewest.io.column_types.words import MISSING_AMONG_VALUES
from fewest.io.delimited.layout import Layout
from fewest.io.header import column_names, folded
from fewest.io.options import ReadOptions

_MARK_CELLS = 1000
_WHOLE = r"-?(?:0|[1-9][0-9]{0,17})"
_Patterns = dict[type[pl.DataType], re.Pattern[str]]


@dataclass(frozen=True)
class Guess:
    """A type for each column, and how those that are not text are spelt."""

    types: list[type[pl.DataType]]
    decimal: str | None = None
    gap: str | None = None  # Beside an empty cell.
    wary: bool = False  # Whether whole numbers may turn out to have fractions.


def guesses(layout: Layout, options: ReadOptions) -> Iterator[Guess]:
    """The quickest reading, one that allows for the usual surprises, and then plain text."""
    width = len(layout.header)
    as_text = Guess([pl.String] * width)
    rows = [row for row in layout.first_rows if len(row) == width]
    if rows and options.missing is None:
        guess = _first_guess(rows, layout, options)
        if guess.types != as_text.types:
            yield guess
            # polars reads no boolean that is padded.
            types = [pl.String if dtype is pl.Boolean else dtype for dtype in guess.types]
            yield replace(guess, types=types, gap=guess.gap or "NA", wary=bool(guess.decimal))
    yield as_text


def _first_guess(rows: list[list[str]], layout: Layout, options: ReadOptions) -> Guess:
    # Where commas may be decimal marks, the point in 1.234 may mark thousands.
    decimal = (
        options.decimal
        or decimal_mark_in(islice(chain.from_iterable(rows), _MARK_CELLS))
        or ("." if layout.separator == "," else None)
    )
    patterns = _patterns(decimal)
    types = [_plain_type(set(cells), patterns) for cells in zip(*rows, strict=True)]
    if forced := {folded(name) for name, kind in options.types.items() if kind != "number"}:
        for at, name in enumerate(column_names(layout.header)):
            if folded(name) in forced:
                types[at] = pl.String
    gaps = Counter(
        cell
        for row in rows
        for cell, dtype in zip(row, types, strict=True)
        if cell in MISSING_AMONG_VALUES and cell and dtype is not pl.String
    )
    return Guess(types, decimal, max(gaps, key=gaps.__getitem__, default=None))


def _patterns(decimal: str | None) -> _Patterns:
    """What the cells of each type look like, one to a line."""
    cells = {pl.Int64: _WHOLE, pl.Boolean: "(?i:true|false)"}
    if decimal:
        cells[pl.Float64] = rf"{_WHOLE}(?:[{decimal}][0-9]+)?(?:[eE][-+]?[0-9]+)?"
    return {dtype: re.compile(rf"{cell}(?:\n{cell})*") for dtype, cell in cells.items()}


def _plain_type(cells: set[str], patterns: _Patterns) -> type[pl.DataType]:
    lines = "\n".join(cells - MISSING_AMONG_VALUES)
    for dtype, pattern in patterns.items():
        if pattern.fullmatch(lines):
            return dtype
    return pl.String
