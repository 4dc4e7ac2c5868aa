"""Split a text into cells.

polars parses a well-formed file, and types its plain columns on the way. It names no line in its
errors, so a file that it rejects or may have padded goes through the slower `csv` module.
"""

import io
from collections.abc import Iterator
from itertools import islice

import polars as pl

from fewest.core.errors import InputError
from fewest.io.cells import Cells
from fewest.io.column_types.numbers import whole_if_possible
from fewest.io.delimited.audit import Audit
from fewest.io.delimited.guesses import Guess, guesses
from fewest.io.delimited.layout import Layout, find_layout, records
from fewest.io.header import column_names, name_columns
from fewest.io.options import ReadOptions

_HEAD_BYTES = 2**17
_BATCH_CELLS = 2**20


def read_delimited(text: bytes, options: ReadOptions) -> Cells:
    """Split UTF-8 text into cells. Plain numbers are parsed on the way, unless typed as text."""
    if b"\n" not in text:
        text = text.replace(b"\r", b"\n")
    layout = find_layout(text, options)
    for guess in guesses(layout, options):
        if columns := _parse_quickly(text, layout, guess):
            break
    else:
        columns = _parse_carefully(text, layout)

    def place(row: int) -> str:
        texts = (column.alias("") for column in columns if column.dtype == pl.String)
        breaks = sum(cells.head(row).str.count_matches("\n").sum() for cells in texts)
        return f"line {layout.lines_above + row + 1 + int(breaks)}"

    def reparse(names: list[str]) -> list[pl.Series]:
        everyone = enumerate(column_names(layout.header))
        places = {name: at for at, name in everyone if columns[at].dtype != pl.String}
        rows = _scan(text, layout, Guess([pl.String] * len(columns)))
        found = rows.select(pl.nth([places[name] for name in names])).collect()
        return [column.alias(name) for column, name in zip(found, names, strict=True)]

    named = name_columns(layout.header, columns)
    decimal = guess.decimal if any(column.dtype.is_float() for column in named) else None
    return Cells(named, place, layout.notes, layout.separator, decimal, reparse=reparse)


def _parse_quickly(text: bytes, layout: Layout, guess: Guess) -> list[pl.Series]:
    """The columns as polars reads them, or none if that reading cannot be trusted."""
    start = sum(map(len, islice(io.BytesIO(text), layout.lines_above)))
    if text.find(f'{layout.separator} "'.encode(), start, start + _HEAD_BYTES) >= 0:
        return []
    try:
        columns = _scan(text, layout, guess).collect().get_columns()
    except pl.exceptions.PolarsError:
        return []
    if not Audit(text, start, layout.separator, columns).passes(guess):
        return []
    return [
        whole_if_possible(column) if guess.wary and dtype is pl.Int64 else column
        for column, dtype in zip(columns, guess.types, strict=True)
    ]


def _scan(text: bytes, layout: Layout, guess: Guess) -> pl.LazyFrame:
    types = (pl.Float64 if guess.wary and dtype is pl.Int64 else dtype for dtype in guess.types)
    schema = {str(at): dtype for at, dtype in enumerate(types)}
    gaps = {at: guess.gap for at, dtype in schema.items() if guess.gap and dtype is not pl.String}
    return pl.scan_csv(
        text,
        has_header=False,
        skip_lines=layout.lines_above,
        separator=layout.separator,
        schema=schema,
        null_values=gaps or None,
        decimal_comma=guess.decimal == ",",
    )


def _parse_carefully(text: bytes, layout: Layout) -> list[pl.Series]:
    width = len(layout.header)
    schema = {str(at): pl.String for at in range(width)}
    rows = _full_rows(text, layout)
    batches = [pl.DataFrame(schema=schema)]
    while batch := list(islice(rows, max(_BATCH_CELLS // width, 1))):
        batches.append(pl.DataFrame(batch, schema=schema, orient="row"))
    return pl.concat(batches).select(pl.all().replace("", None)).get_columns()


def _full_rows(text: bytes, layout: Layout) -> Iterator[list[str]]:
    width = len(layout.header)
    n_named = max((at + 1 for at, name in enumerate(layout.header) if name.strip()), default=width)
    # Some programs end every row, or only the header, with one more separator.
    usual = next((len(row) for row in layout.first_rows if any(row)), width)
    for line, row in records(text, layout.separator, layout.lines_above):
        if len(row) == width:
            yield row
        elif not any(map(str.strip, row)):
            yield [""] * width
        elif len(row) == usual >= n_named and not any(row[n_named:]):
            yield row[:n_named] + [""] * (width - n_named)
        else:
            raise InputError(
                f"The header has {width} cells but line {line} has {len(row)}; mend that line, "
                f"quoting any cell that holds {layout.separator!r}, or check --separator and "
                "--header-row."
            )
