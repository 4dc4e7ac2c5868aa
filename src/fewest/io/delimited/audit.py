"""Find out whether polars has altered anything in parsing a text.

It pads short rows, reads 007 as 7, takes a point for a decimal comma and rounds long numbers, all
in silence. The first three leave a trace: the text then has more separators, leading zeros or
points than the columns account for.
"""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import cast

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fewest.io.cells import empty_rows
from fewest.io.delimited.guesses import Guess

_PIECE_BYTES = 2**17  # Stays in the processor's cache through several passes.
_PIECE_CELLS = 2**18
_EMPTY_LINE = re.compile(rb"\n(?=\r?\n)")

Counter = Callable[[bytes, int], int]
"""Counts something in a text, from a position on."""


@dataclass(frozen=True)
class Audit:
    """A text from `start` on, and the columns that it was parsed into."""

    text: bytes
    start: int
    separator: str
    columns: list[pl.Series]

    def passes(self, guess: Guess) -> bool:
        """Whether the columns hold what the text says."""
        floats = [column for column in self.columns if column.dtype.is_float()]
        traces = [partial(_count, ".")] if floats and guess.decimal == "," else []
        if floats or pl.Int64 in guess.types:
            traces += [partial(_count_codes, first, self.separator) for first in "0+"]
        return (
            all(map(_is_exact, floats))
            and (not self.columns[-1].has_nulls() or self._rows_are_full())
            and not (guess.gap and self._has_row_of_gaps())
            and not any(map(self._outside_text_cells, traces))
        )

    def _rows_are_full(self) -> bool:
        count = partial(_count, self.separator)
        quoted = b'"' in self.text
        found = self._outside_text_cells(count) if quoted else count(self.text, self.start)
        n_rows, per_row = len(self.columns[0]), len(self.columns) - 1
        if found == per_row * n_rows:
            return True
        if quoted and self._text_cells.str.contains(r"\n\r?\n").any():
            return False  # These would pass for empty lines.
        return found == per_row * (n_rows - self._n_empty_lines)

    def _has_row_of_gaps(self) -> bool:
        """A row that says NA throughout is data, but now looks like an empty line."""
        rows = empty_rows(self.columns)
        return bool(rows) and len(rows) > self._n_empty_lines

    def _outside_text_cells(self, count: Counter) -> int:
        if not (total := count(self.text, self.start)):
            return 0
        cells = self._text_cells
        pieces = (cells.slice(at, _PIECE_CELLS) for at in range(0, len(cells), _PIECE_CELLS))
        return total - sum(count(p.str.join("\n").cast(pl.Binary).item(), 0) for p in pieces)

    @cached_property
    def _text_cells(self) -> pl.Series:
        texts = (column for column in self.columns if column.dtype == pl.String)
        return pl.concat([pl.Series(dtype=pl.String), *texts])

    @cached_property
    def _n_empty_lines(self) -> int:
        return len(_EMPTY_LINE.findall(self.text, max(self.start - 1, 0)))


def _count(mark: str, text: bytes, start: int) -> int:
    if text.find(mark.encode(), start) < 0:
        return 0
    return sum(int(np.count_nonzero(piece == ord(mark))) for piece in _pieces(text, start))


def _count_codes(first: str, separator: str, text: bytes, start: int) -> int:
    """The words that open with this character and then a digit, as 007 and +44 do."""
    if text.find(first.encode(), start) < 0:
        return 0
    n_codes = int(text.startswith(first.encode(), start) and text[start + 1 : start + 2].isdigit())
    for piece in _pieces(text, start, overlap=2):
        # A cell follows a separator, or a line break, padding or a quote, which sort first.
        found = (piece[:-2] <= ord('"')) | (piece[:-2] == ord(separator))
        found &= piece[1:-1] == ord(first)
        found &= piece[2:] - ord("0") < 10
        n_codes += int(np.count_nonzero(found))
    return n_codes


def _pieces(text: bytes, start: int, overlap: int = 0) -> Iterator[NDArray[np.uint8]]:
    codes = np.frombuffer(text, np.uint8)
    return (codes[at : at + _PIECE_BYTES + overlap] for at in range(start, len(text), _PIECE_BYTES))


def _is_exact(floats: pl.Series) -> bool:
    """Whether no cell was NaN, which is a gap, or so long that it may have lost digits."""
    low, high = cast(tuple[float, float], (floats.min() or 0, floats.max() or 0))
    return max(-low, high) < 2**53 and not math.isnan(floats.sum())
