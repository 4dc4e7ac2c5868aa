"""What a selection's result says in words."""

from typing import TYPE_CHECKING

from fewest.core.wording import listed
from fewest.selection.path import sufficient

if TYPE_CHECKING:
    from fewest.selection.result import SelectionResult

FEW_ROWS = 25  # below this, even a perfect predictor may pass no test
_MAX_NAMED = 8


def headline_of(result: "SelectionResult") -> str:
    names = listed(result.columns, _MAX_NAMED) if result.columns else ""
    if not result.within_tolerance:
        needed = sufficient(result.path, result.tolerance).size
        return (
            f"Of the sets of size {result.max_size} or less, none is within tolerance: that "
            f"takes {needed}. The best of them is {names or 'the empty set'}."
        )
    if not result.columns:
        return f"No columns are chosen: {_why_none(result)}."
    verb = "keeps" if len(result.columns) == 1 else "keep"
    return f"{len(result.columns):,} of {len(result.fates):,} columns {verb} the signal: {names}."


def notes_of(result: "SelectionResult") -> tuple[str, ...]:
    leaks = tuple(
        f"{suspect.column!r} alone scores {suspect.score:.3f}; check that it is not a leak "
        "of the target."
        for suspect in result.suspicious[:_MAX_NAMED]
    )
    identifiers = [each.column for each in result.fates if each.fate == "identifier"]
    if not identifiers:
        return result.remarks + leaks
    set_aside = (
        f"Set aside as identifiers: {listed(identifiers, _MAX_NAMED)}. To use one, list it in "
        "keep or, if it holds numbers or dates as text, convert it."
    )
    return (*result.remarks, set_aside, *leaks)


def _why_none(result: "SelectionResult") -> str:
    if result.best_score - result.score > result.automatic_tolerance:
        return "the empty set is within the tolerance given"
    if all(each.fate in ("excluded", "constant", "identifier") for each in result.fates):
        return "every column is excluded, constant, empty or an identifier"
    if not result.finished:
        return "no signal beyond chance was found in the time limit"
    if result.rows < FEW_ROWS:
        return "there are too few rows to tell signal from chance"
    return "no signal beyond chance was found"
