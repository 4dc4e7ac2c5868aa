"""CSV, TSV and their kin, as cells of text.

polars parses a well-formed file. It names no line in its errors, so a file that it rejects or has
padded goes through the slower `csv` module.
"""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice

import polars as pl

from fewest.core.errors import InputError, option
from fewest.core.memory import require_memory
from fewest.io.cells import Cells, ReadOptions, unguarded
from fewest.io.layout import (
    CLOSING_ROWS,
    HEAD_ROWS,
    find_header,
    is_comment,
    name_columns,
)

_HEAD_BYTES, _SNIFF_BYTES = 2**18, 2**12
_HEAD_CELLS, _BATCH_CELLS = 50_000, 2**20
_CELL_BYTES = 24  # as text and as a number
_QUOTED = re.compile(rb'(?<![^,;\t|\n])(?:"[^"]*")+')


@dataclass(frozen=True)
class _Text:
    """A text, and where its table is."""

    content: bytes
    separator: str
    header: list[str]
    lines_above: int  # Lines before the first row of data.


def read_delimited(content: bytes, options: ReadOptions) -> Cells:
    """Split UTF-8 text into cells."""
    if re.match(rb"[^\r\n]*\r[^\n]", content):
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if content.endswith((b"\n\n", b"\n\r\n")):
        content = content.rstrip(b"\r\n")
    limit, blank_lines = csv.field_size_limit(2**31 - 1), list[int]()
    try:
        text, notes = _find_table(content, options)
        columns = _parse_quickly(text) or _parse_carefully(text, blank_lines)
    finally:
        csv.field_size_limit(limit)

    def place(row: int) -> str:
        breaks = sum(cells.head(row).str.count_matches("\n").sum() for cells in columns)
        return f"line {text.lines_above + row + 1 + int(breaks)}"

    named = name_columns(text.header, columns)
    return Cells(named, place, notes, text.separator, blank_lines=blank_lines)


def _find_table(content: bytes, options: ReadOptions) -> tuple[_Text, tuple[str, ...]]:
    """Where the options say it is, or else where the first rows show it."""
    separator = options.separator or _find_separator(content)
    ends, rows, n_cells = [], [], 0
    for line, row in _records(content, separator):
        ends.append(line)
        rows.append(row)
        n_cells += len(row)
        below = len(rows) - (options.header_row or 0)
        if below >= HEAD_ROWS or (below > 8 and n_cells > _HEAD_CELLS):
            break
    at, notes = find_header(rows, options.header_row)
    if at < 0:
        return _Text(content, separator, [""] * len(next(filter(None, rows))), 0), notes
    if "\0" in "".join(rows[at]):
        raise InputError(f"The header is not text; check the suffix and {option('encoding')}.")
    return _Text(content, separator, list(map(unguarded, rows[at])), ends[at]), notes


def _find_separator(content: bytes) -> str:
    # Quoted cells may hold anything, and the sample might end inside one.
    stream = io.BytesIO(_QUOTED.sub(b"x", content[:_HEAD_BYTES]))
    lines = [*islice(stream, 2), *stream.readlines(_SNIFF_BYTES)]
    # The sniffer is slow on long cells, and a wide table's first columns show as much as all.
    starts = (re.sub(rb"[^,;\t|\r\n]{99,}", b"x", line)[:_SNIFF_BYTES] for line in lines)
    texts = [line.decode(errors="ignore").rstrip("\r\n") + "\n" for line in starts]
    sample = "".join(text for text in texts if not is_comment(text)).replace("\0", "")
    if not set(";\t|").intersection(sample):
        return ","
    import clevercsv  # which takes longer to load than most files do to read

    dialect = clevercsv.Detector().detect(sample, delimiters=",;\t|")
    return dialect.delimiter if dialect and dialect.delimiter else ","


def _parse_quickly(text: _Text) -> list[pl.Series]:
    """The columns, or none if polars cannot be trusted with them."""
    content, separator, width = text.content, text.separator, len(text.header)
    start = sum(map(len, islice(io.BytesIO(content), text.lines_above)))
    n_cells = content.count(separator.encode(), start, start + _HEAD_BYTES) * len(content)
    require_memory(_CELL_BYTES * n_cells / _HEAD_BYTES, "convert the file to Parquet")
    if start == len(content) or f'{separator} "'.encode() in content[start : start + _HEAD_BYTES]:
        return []
    schema = {str(at): pl.String for at in range(width)}
    try:
        frame = pl.read_csv(
            content,
            has_header=False,
            skip_lines=text.lines_above,
            separator=separator,
            schema=schema,
        )
    except pl.exceptions.PolarsError:
        return []
    # polars pads a short row in silence, which leaves the text too few separators.
    if frame.to_series(-1).has_nulls():
        n_separators = content.count(separator.encode(), start)
        if b'"' in content:
            n_separators -= int(pl.concat(frame).str.count_matches(separator, literal=True).sum())
        if n_separators != (width - 1) * frame.height:
            return []
    # Each later call pays for every chunk, which adds up over thousands of short columns.
    return (frame.rechunk() if width > frame.height else frame).get_columns()


def _records(content: bytes, separator: str, skip: int = 0) -> Iterator[tuple[int, list[str]]]:
    """Each record below the first `skip` lines, with the number of its last line."""
    lines = islice(io.TextIOWrapper(io.BytesIO(content), "utf-8", newline=""), skip, None)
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


def _parse_carefully(text: _Text, blank_lines: list[int]) -> list[pl.Series]:
    width = len(text.header)
    schema = {str(at): pl.String for at in range(width)}
    rows = _full_rows(text, blank_lines)
    batches = [pl.DataFrame(schema=schema)]
    while batch := list(islice(rows, max(_BATCH_CELLS // width, 1))):
        batches.append(pl.DataFrame(batch, schema=schema, orient="row"))
    return pl.concat(batches).select(pl.all().replace("", None)).get_columns()


def _full_rows(text: _Text, blank_lines: list[int]) -> Iterator[list[str]]:
    width = len(text.header)
    n_named = max((at + 1 for at, name in enumerate(text.header) if name.strip()), default=width)
    # Some programs end every row, or only the header, with one more separator.
    records = partial(_records, text.content, text.separator, text.lines_above)
    usual = next((len(row) for _, row in records() if any(row)), width)
    for at, (line, row) in enumerate(records()):
        if len(row) == width:
            yield row
        elif not any(map(str.strip, row)):
            blank_lines += [at] * (width > 1 and len(row) <= 1)
            yield [""] * width
        elif len(row) == usual >= n_named and not any(row[n_named:]):
            yield row[:n_named] + [""] * (width - n_named)
        elif at - 1 in blank_lines[-1:] and (remarks := _remarks(text, line, [row])):
            yield from ([remark] + [""] * (width - 1) for remark in remarks)
            return
        else:
            raise InputError(
                f"The header has {width} cells but line {line} has {len(row)}; mend that line, "
                f"quoting any cell that holds {text.separator!r}, or check "
                f"{option('separator')} and {option('header_row')}."
            )


def _remarks(text: _Text, line: int, rows: list[list[str]]) -> list[str]:
    """These rows and those below `line` as lone cells, if all are words of another width."""
    rows += (row for _, row in islice(_records(text.content, text.separator, line), CLOSING_ROWS))
    are_words = all(
        len(row) != len(text.header) and any(map(str.isalpha, row[0])) for row in rows if row
    )
    return list(map(text.separator.join, rows)) if are_words and len(rows) < CLOSING_ROWS else []
