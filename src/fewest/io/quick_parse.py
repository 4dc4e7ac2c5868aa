"""Let polars type the plain columns as it parses, and make sure that it has altered nothing.

Parsing as text and casting takes twice as long. But polars pads short rows, reads 007 as 7, takes
a point for a decimal comma and rounds long numbers, all in silence. The first three leave a trace:
the text then has more separators, leading zeros or points than the columns account for.
"""

import io
import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import cast

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fewest.data.inference import MISSING_AMONG_VALUES
from fewest.io.cells import ReadOptions, whole_if_possible
from fewest.io.layout import column_names, empty_rows, folded

Type = type[pl.DataType]

_PIECE_BYTES = 2**17  # Stays in the processor's cache through several passes.
_PIECE_CELLS = 2**18
_WHOLE = r"-?(?:0|[1-9][0-9]{0,17})"


@dataclass(frozen=True)
class Text:
    """A text, and where its table is."""

    content: bytes
    separator: str
    header: list[str]
    lines_above: int  # Lines before the first row of data.
    first_rows: list[list[str]]

    def scan(self, types: Sequence[Type], decimal: str = ".", missing: str = "") -> pl.LazyFrame:
        schema = {str(at): dtype for at, dtype in enumerate(types)}
        nulls = {at: missing for at, dtype in schema.items() if missing and dtype is not pl.String}
        return pl.scan_csv(
            self.content,
            has_header=False,
            skip_lines=self.lines_above,
            separator=self.separator,
            schema=schema,
            null_values=nulls or None,
            decimal_comma=decimal == ",",
        )


def parse_quickly(text: Text, options: ReadOptions) -> tuple[list[pl.Series], str]:
    """The columns, or none if polars cannot be trusted with them, and their decimal mark."""
    start = sum(map(len, islice(io.BytesIO(text.content), text.lines_above)))
    if text.content.find(f'{text.separator} "'.encode(), start, start + _PIECE_BYTES) >= 0:
        return [], "."
    types, decimal, missing = _guess(text, options)
    # The second try allows for the usual surprises: NA, a late fraction, a padded boolean.
    is_safe = decimal == "." and text.separator != ";"
    wider: dict[Type, Type] = {pl.Boolean: pl.String, pl.Int64: pl.Float64 if is_safe else pl.Int64}
    usual = max(options.missing_or(["NA"]))
    tries = [(types, missing), ([wider.get(each, each) for each in types], missing or usual)]
    as_text: list[Type] = [pl.String] * len(types)
    for tried, spelling in (tries if types != as_text else []) + [(as_text, "")]:
        try:
            columns = text.scan(tried, decimal, spelling).collect().get_columns()
        except pl.exceptions.PolarsError:
            continue
        # A row that says NA throughout is data, but now looks empty.
        if _is_faithful(text, start, columns, decimal) and not (spelling and empty_rows(columns)):
            return [
                whole_if_possible(column) if was is pl.Int64 and now is pl.Float64 else column
                for column, was, now in zip(columns, types, tried, strict=True)
            ], decimal
    return [], "."


def _guess(text: Text, options: ReadOptions) -> tuple[list[Type], str, str]:
    """From the first rows: each column's type, the decimal mark, and the usual missing value."""
    rows = [row for row in text.first_rows if len(row) == len(text.header)]
    if not rows:
        return [pl.String] * len(text.header), ".", ""
    columns = list(zip(*rows, strict=True))
    spellings = set(options.missing_or(MISSING_AMONG_VALUES))
    lines = ["\n".join(set(cells) - spellings) for cells in columns]
    decimal = "," if text.separator != "," and any(map(_are_floats(","), lines)) else "."
    are_floats = _are_floats(decimal, must_show=decimal == "," or text.separator == ";")
    tests: dict[Type, Callable[[str], object]] = {
        pl.Int64: _all_match(_WHOLE),
        pl.Boolean: _all_match("(?i:true|false)"),
        pl.Float64: are_floats,
    }
    forced = {folded(name) for name, kind in options.types.items() if kind != "number"}
    types = [
        next(
            (t for t, fits in tests.items() if fits(cells) and folded(name) not in forced),
            pl.String,
        )
        for name, cells in zip(column_names(text.header), lines, strict=True)
    ]
    typed = (cells for cells, dtype in zip(columns, types, strict=True) if dtype is not pl.String)
    missing = Counter(cell for cells in typed for cell in spellings.intersection(cells))
    return types, decimal, max(missing.keys() - {""}, key=missing.__getitem__, default="")


def _all_match(cell: str) -> Callable[[str], object]:
    return re.compile(rf"{cell}(?:\n{cell})*").fullmatch


def _are_floats(decimal: str, *, must_show: bool = True) -> Callable[[str], object]:
    """A test of cells, one to a line, that leaves 1,234 and 250.10 to the slow reading."""
    fit = _all_match(rf"{_WHOLE}(?:[{decimal}][0-9]+)?(?:[eE][-+]?[0-9]+)?")
    shows = re.compile(rf"[{decimal}](?!\d{{3}}$)|^-?(0|\d{{4,}})[{decimal}]", re.MULTILINE).search
    fractions = re.compile(rf"[{decimal}](\d+)$", re.MULTILINE).findall

    def may_be_codes(cells: str) -> bool:
        found = fractions(cells) if "0\n" in cells + "\n" else ()
        return len(set(map(len, found))) > 1 and any(f[-1] == "0" and int(f) for f in found)

    return lambda cells: fit(cells) and (not must_show or shows(cells)) and not may_be_codes(cells)


def _is_faithful(text: Text, start: int, columns: list[pl.Series], decimal: str) -> bool:
    words = pl.concat([pl.Series(dtype=pl.String), *(c for c in columns if c.dtype == pl.String)])

    def outside_words(count: Callable[[bytes, int], int]) -> int:
        if not (total := count(text.content, start)):
            return 0
        pieces = (words.slice(at, _PIECE_CELLS) for at in range(0, len(words), _PIECE_CELLS))
        return total - sum(count(p.str.join("\n").cast(pl.Binary).item(), 0) for p in pieces)

    floats = [column for column in columns if column.dtype.is_float()]
    traces = [partial(_count, ".")] if floats and decimal == "," else []
    if floats or any(column.dtype == pl.Int64 for column in columns):
        traces += [partial(_count_codes, first, text.separator) for first in "0+"]
    if columns[-1].has_nulls():
        count = partial(_count, text.separator)
        found = outside_words(count) if b'"' in text.content else count(text.content, start)
        if found != (len(columns) - 1) * len(columns[0]):
            return False
    return all(map(_is_exact, floats)) and not any(map(outside_words, traces))


def _count(mark: str, text: bytes, start: int) -> int:
    if text.find(mark.encode(), start) < 0:
        return 0
    return sum(int(np.count_nonzero(piece == ord(mark))) for piece in _pieces(text, start))


def _count_codes(first: str, separator: str, text: bytes, start: int) -> int:
    """The words that open with this character and a digit, as 007 and +44 do, but not 08:15."""
    if text.find(first.encode(), start) < 0:
        return 0
    n_codes = int(bool(re.match(rb"[%b]\d(?!:)" % first.encode(), text[start : start + 3])))
    for piece in _pieces(text, start, overlap=3):
        # A cell follows a separator, or a line break, padding or a quote, which sort first.
        found = (piece[:-2] <= ord('"')) | (piece[:-2] == ord(separator))
        found &= piece[1:-1] == ord(first)
        found &= piece[2:] - ord("0") < 10
        if found.any():
            places = found[:_PIECE_BYTES].nonzero()[0]
            n_codes += int((piece.take(places + 3, mode="clip") != ord(":")).sum())
    return n_codes


def _pieces(text: bytes, start: int, overlap: int = 0) -> Iterator[NDArray[np.uint8]]:
    codes = np.frombuffer(text, np.uint8)
    return (codes[at : at + _PIECE_BYTES + overlap] for at in range(start, len(text), _PIECE_BYTES))


def _is_exact(floats: pl.Series) -> bool:
    """Whether no cell was NaN, which is missing, or so long that it may have lost digits."""
    low, high = cast(tuple[float, float], (floats.min() or 0, floats.max() or 0))
    return max(-low, high) < 2**53 and not math.isnan(floats.sum())
