"""Decide from a sample what each column of text holds: numbers, dates, booleans or words."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache

import polars as pl

from fewest.io.cells import Cells, type_of
from fewest.io.column_types.dates import date_format
from fewest.io.column_types.numbers import decimal_mark_in, find_style
from fewest.io.column_types.values import BOOLEANS, ValueReader
from fewest.io.column_types.words import MISSING_AMONG_VALUES, WordReader, levels_of, tidy
from fewest.io.options import ReadOptions

_SAMPLE = 60
_MAX_ASIDES = 10


def with_types(file: Cells, options: ReadOptions) -> Cells:
    """Every column in its type, with any further notes. Options must name columns exactly."""
    options = replace(options, types={**file.declared, **options.types})
    columns = {c.name: _as_text_to_retype(c, options.types.get(c.name)) for c in file.columns}
    texts = {
        name: column.alias("") for name, column in columns.items() if column.dtype == pl.String
    }
    samples = _samples([columns[name] for name in texts], options.gaps(MISSING_AMONG_VALUES))
    decimal = options.decimal or file.decimal or decimal_mark_in(set().union(*samples.values()))
    file, notes = replace(file, decimal=decimal), list(file.notes)

    propose = cache(_propose)  # The columns of a wide table tend to share their values.
    for name, sample in samples.items():
        kind = options.types.get(name) or propose(sample)
        if kind != "text":
            values = ValueReader(name, file, options, notes).read(texts[name], kind, sample)
            if values is not None:
                columns[name] = values.alias(name)
                del texts[name]
    asides: list[str] = []  # On words that stay as they are, which may concern every column.
    for (name, cells), levels in zip(texts.items(), levels_of([*texts.values()]), strict=True):
        is_named = name in options.labels or name in options.merge_case
        reader = WordReader(name, options, notes if is_named else asides)
        if (words := reader.read(cells, levels, samples[name])) is not cells:
            columns[name] = words.alias(name)
    if len(asides) > _MAX_ASIDES:
        asides[_MAX_ASIDES:] = [f"Notes like these, not shown: {len(asides) - _MAX_ASIDES:,}."]
    return replace(file, columns=list(columns.values()), notes=(*notes, *asides))


def _as_text_to_retype(column: pl.Series, wanted: str | None) -> pl.Series:
    if wanted is None or wanted == type_of(column):
        return column
    return column.alias("").cast(pl.String).alias(column.name)


def _samples(texts: list[pl.Series], gaps: Collection[str]) -> dict[str, tuple[str, ...]]:
    """Some distinct values from all over each column, none of which may stand for a gap."""

    @cache
    def values(cells: frozenset[str | None]) -> tuple[str, ...]:
        return tuple(sorted({tidy(cell) for cell in cells if cell}.difference(gaps)))

    frame = pl.DataFrame(texts)
    spread = frame[list(range(0, frame.height, frame.height // _SAMPLE + 1))]
    return {
        cells.name: values(frozenset(sampled.to_list()))
        or values(frozenset(cells.alias("").unique(maintain_order=True).head(_SAMPLE)))
        for cells, sampled in zip(texts, spread.get_columns(), strict=True)
    }


def _propose(sample: Sequence[str]) -> str:
    """The type of at least half of the sample."""
    with_digits = [cell for cell in sample if any(map(str.isdigit, cell))]
    counts = {
        "boolean": sum(cell.lower() in BOOLEANS for cell in sample),
        "date": sum(date_format(cell) is not None for cell in with_digits),
        "number": find_style(with_digits, ".").count(with_digits) if with_digits else 0,
    }
    kind = max(counts, key=counts.__getitem__)
    return kind if sample and 2 * counts[kind] >= len(sample) else "text"
