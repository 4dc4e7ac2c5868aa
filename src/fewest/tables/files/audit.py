"""Find out whether polars has altered anything in parsing a text.

It pads short rows, reads 007 as 7, takes a point for a decimal comma and rounds long numbers, all
in silence. The first three leave a trace: the text then has more separators, leading zeros or
points than the columns account for.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fewest.tables.files.cells import empty_rows
from fewest.tables.files.guesses import Guess

_PIECE_BYTES = 2**17  # Stays in the processor's cache through several passes.
_EMPTY_LINE = re.compile(rb"\n(?=\r?\n)")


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
        return (
            all(map(_is_exact, floats))
            and not (self.columns[-1].has_nulls() and self._has_short_row())
            and not (guess.gap and self._has_row_of_gaps())
            and not (floats and guess.decimal == "," and self._has_point_in_number())
            and not (pl.Int64 in guess.types and any(map(self._has_code_in_number, "0+")))
        )

    def _has_short_row(self) -> bool:
        n_separators = self._in_text(self.separator)
        if b'"' in self.text:
            if self._in_cells(r"\n\r?\n"):
                return True  # Or not, but these would pass for empty lines.
            n_separators -= self._in_cells(pl.escape_regex(self.separator))
        n_rows = len(self.columns[0]) - self._n_empty_lines()
        return n_separators != (len(self.columns) - 1) * n_rows

    def _has_row_of_gaps(self) -> bool:
        """A row that says NA throughout is data, but now looks like an empty line."""
        rows = empty_rows(self.columns)
        return bool(rows) and len(rows) > self._n_empty_lines()

    def _has_point_in_number(self) -> bool:
        return b"." in self.text and self._in_text(".") != self._in_cells(r"\.")

    def _has_code_in_number(self, first: str) -> bool:
        """Whether a number opened with this character and then a digit, as 007 and +44 do."""
        if first.encode() not in self.text:
            return False
        # A cell follows a separator, a line break, padding or a quote. A file's first follows none.
        n_codes = int(
            self.start == 0 and re.match(rf"\A[{first}]\d".encode(), self.text) is not None
        )
        for piece in self._pieces(max(self.start - 1, 0), overlap=2):
            opens = (piece[:-2] <= ord('"')) | (piece[:-2] == ord(self.separator))
            opens &= piece[1:-1] == ord(first)
            opens &= piece[2:] - ord("0") < 10
            n_codes += int(np.count_nonzero(opens))
        code = rf'(?:^|[\x00-"\x{ord(self.separator):02x}])[{first}][0-9]'
        return n_codes > 0 and n_codes != self._in_cells(code)

    def _n_empty_lines(self) -> int:
        return len(_EMPTY_LINE.findall(self.text, max(self.start - 1, 0)))

    def _in_text(self, mark: str) -> int:
        return sum(int(np.count_nonzero(piece == ord(mark))) for piece in self._pieces(self.start))

    def _in_cells(self, pattern: str) -> int:
        texts = [column.alias("") for column in self.columns if column.dtype == pl.String]
        if not texts:
            return 0
        return int(pl.concat(texts).str.count_matches(pattern).cast(pl.Int64).sum())

    def _pieces(self, start: int, overlap: int = 0) -> Iterator[NDArray[np.uint8]]:
        codes = np.frombuffer(self.text, np.uint8)
        for at in range(start, len(codes), _PIECE_BYTES):
            yield codes[at : at + _PIECE_BYTES + overlap]


def _is_exact(floats: pl.Series) -> bool:
    """Whether no cell was NaN, which is a gap, or so long that it may have lost digits."""
    low, high, total = floats.min(), floats.max(), floats.sum()
    return total == total and (low is None or -(2**53) < low <= high < 2**53)  # type: ignore[operator]
