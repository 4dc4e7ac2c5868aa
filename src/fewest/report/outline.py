"""What a report says, apart from how it looks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

Stored = dict[str, Any]
"""A result in the stored format."""


class Fact(NamedTuple):
    """A key figure, and what to compare it with."""

    label: str
    value: str
    beside: str = ""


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
