"""A result as short, plain text."""

from rich.cells import cell_len

from fewest.core.wording import printable, shortened
from fewest.report.outline import Outline, Stored, Table

_MAX_CELL = 100


def render_text(stored: Stored, outline: Outline) -> str:
    """The answer, its key figures, the main evidence and the notes."""
    blocks = [printable(stored["headline"]), _aligned([list(fact) for fact in outline.facts])]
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
