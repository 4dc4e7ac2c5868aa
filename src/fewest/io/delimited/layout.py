"""The top of a delimited file: its separator, its header and its first rows."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

import clevercsv

from fewest.core.errors import InputError
from fewest.io.header import HEAD_ROWS, find_header, header_notes
from fewest.io.options import ReadOptions

_HEAD_BYTES, _SNIFF_BYTES = 2**18, 2**12
_QUOTED = re.compile(rb'(?<![^,;\t|\n])(?:"[^"]*")+')
_HEAD_CELLS = 50_000


@dataclass(frozen=True)
class Layout:
    """Where the table is in the text."""

    separator: str
    header: list[str]
    lines_above: int  # Lines before the first row of data.
    first_rows: list[list[str]]
    notes: tuple[str, ...] = ()


def find_layout(text: bytes, options: ReadOptions) -> Layout:
    """The layout that the options give, or else the one that the first rows show."""
    separator = options.separator or _find_separator(text)
    ends, rows, n_cells = [], [], 0
    for line, row in records(text, separator):
        ends.append(line)
        rows.append(row)
        n_cells += len(row)
        below = len(rows) - (options.header_row or 0)
        if below >= HEAD_ROWS or (below > 8 and n_cells > _HEAD_CELLS):
            break
    at = find_header(rows)
    if "\0" in "".join(rows[at]):
        raise InputError("The header is not text; check the file's suffix and --encoding.")
    if options.header_row == 0:
        return Layout(separator, [""] * len(rows[at]), 0, rows)
    if options.header_row is not None:
        at = options.header_row - 1
        if at >= len(rows) or not rows[at]:
            raise InputError(f"Row {options.header_row} is empty; check --header-row.")
    layout = Layout(separator, rows[at], ends[at], rows[at + 1 :])
    return layout if options.header_row else replace(layout, notes=header_notes(rows, at))


def records(text: bytes, separator: str, skip: int = 0) -> Iterator[tuple[int, list[str]]]:
    """Each record below the first `skip` lines, with the number of its last line."""
    csv.field_size_limit(2**31 - 1)
    lines = islice(io.TextIOWrapper(io.BytesIO(text), "utf-8", newline=""), skip, None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = skip
    try:
        for record in reader:
            line = skip + reader.line_num
            yield line, record
    except csv.Error as error:
        raise InputError(
            f'The quotes on line {line + 1} do not match; end each quoted cell with " just '
            'before its separator, and write a quote inside it as "".'
        ) from error


def _find_separator(text: bytes) -> str:
    # Quoted cells may hold anything, and the sample might end inside one.
    stream = io.BytesIO(_QUOTED.sub(b"x", text[:_HEAD_BYTES]))
    lines = [*islice(stream, 2), *stream.readlines(_SNIFF_BYTES)]
    if lines and len(lines[0]) > _SNIFF_BYTES:  # A wide table's first columns show as much as all.
        lines = [line[:_SNIFF_BYTES].rstrip() + b"\n" for line in lines]
    sample = b"".join(lines).decode(errors="ignore").replace("\0", "")
    dialect = clevercsv.Detector().detect(sample, delimiters=",;\t|")
    return dialect.delimiter if dialect and dialect.delimiter else ","
