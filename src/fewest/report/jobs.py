"""The outline of any job's result."""

from fewest.report import exact, projection, selection
from fewest.report.outline import Outline, Stored

_OUTLINES = {"select": selection.outline, "exact": exact.outline, "project": projection.outline}


def outline_of(stored: Stored) -> Outline:
    """What the report of this result says."""
    return _OUTLINES[stored["job"]](stored)
