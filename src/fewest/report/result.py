"""What every result can do: become plain data, a sentence or a page."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar

from fewest.io.stored import FORMAT_VERSION, plain
from fewest.report.outline import Outline


class Result(ABC):
    """The answer of one job, with its evidence.

    Attributes
    ----------
    rows : int
        The rows that the job used.
    columns : tuple
        The chosen columns (for a projection, its inputs): names for a frame, positions for an
        array.
    notes : tuple of str
        What was left out or altered on the way, in sentences.
    """

    job: ClassVar[str]
    rows: int
    columns: tuple[Hashable, ...]
    notes: tuple[str, ...]

    @property
    @abstractmethod
    def headline(self) -> str:
        """The answer in one sentence."""

    @abstractmethod
    def evidence(self) -> dict[str, Any]:
        """The keys that this job adds to the stored format."""

    @abstractmethod
    def outline(self) -> Outline:
        """What the report says."""

    def to_dict(self) -> dict[str, Any]:
        """The result as plain data: what `--json` prints and `fewest apply` reads."""
        shared = {
            "format_version": FORMAT_VERSION,
            "job": self.job,
            "headline": self.headline,
            "rows": self.rows,
            "columns": self.columns or (),
            "notes": self.notes,
        }
        return plain(shared | self.evidence())

    def write_report(self, path: str | PathLike[str]) -> None:
        """Save the report as one HTML file, which needs no network to open.

        Examples
        --------
        >>> import fewest, pathlib, tempfile
        >>> path = pathlib.Path(tempfile.mkdtemp(), "why.html")
        >>> fewest.smallest_set([[0, 0], [0, 1]], ["a", "b"]).write_report(path)
        >>> path.read_text("utf-8")[:15]
        '<!doctype html>'
        """
        from fewest.report.html import render_page

        page = render_page(self.to_dict(), self.outline())
        Path(path).write_text(page, encoding="utf-8")

    def __str__(self) -> str:
        return "\n".join((self.headline, *self.notes))

    def _repr_html_(self) -> str:
        from fewest.report.html import render_fragment

        return render_fragment(self.to_dict(), self.outline())
