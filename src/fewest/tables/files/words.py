"""Text cells: padding, the spellings of a missing value, and letter case."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable

import polars as pl

from fewest.tables.files.cells import unguarded

# What programs write for a gap. No category is spelt like this.
ALWAYS_MISSING = frozenset(
    {"", "NA", "N/A", "n/a", "N.A.", "n.a.", "<NA>", "NaN", "nan", "NAN", "NaT", "NULL", "null"}
    | {"\\N", "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"}
)
# Among numbers or dates these are gaps too. Among words they may be categories: "None", "Na".
MISSING_AMONG_VALUES = ALWAYS_MISSING | {
    spelling
    for word in ("na", "n/a", "nan", "null", "nil", "none", "missing", "unknown")
    for spelling in (word, word.upper(), word.capitalize())
} | {"?", "-", "--", ".", "..", "\u2013", "\u2014"}  # fmt: skip

MAYBE_MISSING = frozenset({"?", "-", "--", ".", "None", "NA", "na"})

MAX_LEVELS = 2000  # More values than this are names or free text, not categories.
_MAY_NEED_TIDYING = r"^[\s']|[\s\x00]$|[^\x00-\x7f]"
_TWO_LETTER_CODE = re.compile(r"(?!NA|NO|OK)[A-Z]{2}")


def tidy(cell: str) -> str:
    """A cell without padding, and with each accent stored in one way."""
    return unicodedata.normalize("NFC", unguarded(cell.rstrip("\0").strip()))


def tidy_spellings(distinct: pl.Series, missing: Collection[str]) -> dict[str, str]:
    """The tidy spelling of each value that may change or be missing."""
    if len(distinct) > MAX_LEVELS:
        suspect = distinct.str.contains(_MAY_NEED_TIDYING) | distinct.is_in(list(missing))
        distinct = distinct.filter(suspect)
    return {value: tidy(value) for value in distinct.to_list() if value is not None}


def missing_among_words(sample: Iterable[str]) -> frozenset[str]:
    """The spellings of a gap in a text column. Beside EU or ZA, NA is a code like them."""
    if any(map(_TWO_LETTER_CODE.fullmatch, sample)):
        return ALWAYS_MISSING - {"NA"}
    return ALWAYS_MISSING


def near_twins(values: Iterable[str], *, case_only: bool) -> list[list[str]]:
    """Groups of values that differ only in case, or also in width or a final full stop."""
    groups = defaultdict(list)
    for value in values:
        plain = value if case_only else unicodedata.normalize("NFKC", value).removesuffix(".")
        groups[plain.casefold()].append(value)
    return sorted(sorted(group) for group in groups.values() if len(group) > 1)


def merge_twins(cells: pl.Series, twins: list[list[str]]) -> pl.Series:
    """Spell each group of values as its commonest member is spelt."""
    counts = dict(cells.alias("value").value_counts().iter_rows())
    commonest = {value: max(group, key=counts.__getitem__) for group in twins for value in group}
    return cells.replace(commonest)
