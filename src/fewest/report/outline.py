"""What a report says, and the same as short, plain text."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from rich.cells import cell_len

from fewest.core.wording import printable, shortened

_MAX_CELL = 100

Stored = dict[str, Any]
"""A result in the stored format."""


class Fact(NamedTuple):
    """A key figure, and what to compare it with. Only a page has room for its `meaning`."""

    label: str
    value: str
    beside: str = ""
    meaning: str = ""


@dataclass(frozen=True)
class Table:
    """Rows under a header. A row in `marked` is part of the answer."""

    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    marked: Sequence[int] = ()


@dataclass(frozen=True)
class Section:
    """One piece of evidence."""

    title: str
    text: str = ""
    table: Table | None = None
    plot: Callable[[Stored, Any], object] | None = None  # draws the result on matplotlib axes
    wide: bool = True  # False lets a table sit beside a plot.


@dataclass(frozen=True)
class Outline:
    """A job's key figures and its evidence, in reading order."""

    title: str
    facts: Sequence[Fact]
    sections: Sequence[Section]
    summary: Table | None = None  # What the terminal shows in place of the sections.
    footnote: str = ""  # About the facts.


def render_text(stored: Stored, outline: Outline) -> str:
    """The answer, its key figures, the main evidence and the notes."""
    blocks = [printable(stored["headline"]), _aligned([[*fact[:3]] for fact in outline.facts])]
    if outline.summary and outline.summary.rows:
        blocks.insert(1, render_table(outline.summary))
    blocks.append("\n".join(map(printable, filter(None, (outline.footnote, *stored["notes"])))))
    return "\n\n".join(filter(None, blocks))


def render_table(table: Table) -> str:
    """A table in aligned columns. The first, which holds names, is never cut."""
    rows = [[str(row[0]), *(shortened(cell, _MAX_CELL) for cell in row[1:])] for row in table.rows]
    return _aligned([list(table.header), *rows])


def _aligned(rows: list[list[str]]) -> str:
    rows = [list(map(printable, row)) for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    padded = (
        (cell + " " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True))
        for row in rows
    )
    return "\n".join(("  " + "  ".join(cells)).rstrip() for cells in padded)
