"""Columns of words: padding, the spellings of a missing value, and letter case."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import compress

import polars as pl

from fewest.io.cells import distinct_values, unguarded
from fewest.io.options import ReadOptions

# What programs write for a gap. No category is spelt like this.
_ALWAYS_MISSING = frozenset(
    {"", "NA", "N/A", "n/a", "N.A.", "n.a.", "<NA>", "NaN", "nan", "NAN", "NaT", "NULL", "null"}
    | {"\\N", "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"}
)
# Among numbers or dates these are gaps too. Among words they may be categories: "None", "Na".
MISSING_AMONG_VALUES = _ALWAYS_MISSING | {
    spelling
    for word in ("na", "n/a", "nan", "null", "nil", "none", "missing", "unknown")
    for spelling in (word, word.upper(), word.capitalize())
} | {"?", "-", "--", ".", "..", "\u2013", "\u2014"}  # fmt: skip
_MAYBE_MISSING = frozenset({"?", "-", "--", ".", "None", "NA", "na"})

_MAX_LEVELS = 2000  # More values than this are names or free text, not categories.
# Nothing below the combining accents, which start at U+0300, has a second spelling.
_MAY_NEED_TIDYING = (r"^[\s\x1c-\x1f']", r"[\s\x1c-\x1f\x00]$", r"[^\x00-\u02ff]")
_TWO_LETTER_CODE = re.compile(r"(?!NA|NO|OK)[A-Z]{2}")


def tidy(cell: str) -> str:
    """A cell without padding, and with each accent stored in one way."""
    return unicodedata.normalize("NFC", unguarded(cell.rstrip("\0").strip()))


def levels_of(columns: Sequence[pl.Series]) -> list[list[str] | None]:
    """The distinct values of each column, or None where they are too many to be categories."""
    if not columns:
        return []
    if len(columns[0]) <= _MAX_LEVELS:
        # As one array, thousands of short columns take one call.
        stacked = pl.concat(columns, rechunk=True).reshape((len(columns), -1))
        return stacked.arr.unique().list.drop_nulls().to_list()
    # The first rows show free text, whose values would be costly to collect.
    few = [column.head(2 * _MAX_LEVELS).n_unique() <= _MAX_LEVELS + 1 for column in columns]
    found = iter(distinct_values(list(compress(columns, few))))
    distinct = (next(found) if has_few else None for has_few in few)
    return [None if v is None or len(v) > _MAX_LEVELS else v.to_list() for v in distinct]


@dataclass(frozen=True)
class WordReader:
    """Reads one column as words, and adds what it has to say to `notes`."""

    name: str
    options: ReadOptions
    notes: list[str]

    def read(self, cells: pl.Series, levels: list[str] | None, sample: Iterable[str]) -> pl.Series:
        """The tidy cells, given their `levels_of` and a sample of them."""
        gaps = self.options.gaps(_ALWAYS_MISSING)
        spellings = {value: tidy(value) for value in levels or _suspects(cells, gaps)}
        # Beside EU or ZA, NA is a code like them.
        if any(map(_TWO_LETTER_CODE.fullmatch, [*sample, *spellings.values()])):
            gaps = self.options.gaps(_ALWAYS_MISSING - {"NA"})
        changes = {
            value: None if tidied in gaps else tidied
            for value, tidied in spellings.items()
            if tidied != value or tidied in gaps
        }
        if changes:
            cells = cells.replace(changes)
        if levels is None and self.name not in self.options.merge_case:
            return cells
        values = spellings.values() if levels else cells.drop_nulls().unique().to_list()
        kept = set(values).difference(gaps)
        self._note_possible_gaps(cells, kept)
        return self._settle_case(cells, kept)

    def _note(self, text: str) -> None:
        self.notes.append(f"In column {self.name!r}, {text}.")

    def _note_possible_gaps(self, cells: pl.Series, levels: set[str]) -> None:
        doubtful = sorted(levels & _MAYBE_MISSING)
        if not doubtful or self.options.missing is not None:
            return
        # Such a word matters only as a class of its own, or as a second kind of gap.
        if self.name in self.options.labels or cells.has_nulls() or len(doubtful) > 1:
            self._note(
                f"{' / '.join(map(repr, doubtful))} is read as a value, not a gap; --missing, once "
                "for each spelling of a gap, changes that"
            )

    def _settle_case(self, cells: pl.Series, levels: set[str]) -> pl.Series:
        if len(set(map(_plainest, levels))) == len(levels):
            return cells
        twins = _groups(levels, str.casefold)
        asked = self.name in self.options.merge_case
        n_merged = len(levels) - sum(len(group) - 1 for group in twins)
        if not twins:
            self._note(f"similar values stay distinct: {_show(_groups(levels, _plainest))}")
        elif asked or (self.name in self.options.labels and n_merged > 1):
            remedy = "" if asked else "; --as-is keeps them distinct"
            self._note(f"values that differ only in case are merged: {_show(twins)}{remedy}")
            return _merged(cells, twins)
        else:
            self._note(
                f"values that differ only in case stay distinct: {_show(twins)}; "
                f"--merge-case {self.name!r} merges them"
            )
        return cells


def _suspects(cells: pl.Series, gaps: Collection[str]) -> list[str]:
    """The values of free text that may change or be missing."""
    cell = pl.first()
    suspect = pl.any_horizontal(cell.is_in(list(gaps)), *map(cell.str.contains, _MAY_NEED_TIDYING))
    return cells.to_frame().filter(suspect).to_series().unique().to_list()


def _plainest(value: str) -> str:
    """A value without its case, its letters' width and a final full stop."""
    return unicodedata.normalize("NFKC", value.casefold()).removesuffix(".").casefold()


def _groups(values: Iterable[str], key: Callable[[str], str]) -> list[list[str]]:
    groups = defaultdict(list)
    for value in values:
        groups[key(value)].append(value)
    return sorted(sorted(group) for group in groups.values() if len(group) > 1)


def _merged(cells: pl.Series, twins: list[list[str]]) -> pl.Series:
    """Spell each group of values as its commonest member is spelt."""
    counts = dict(cells.alias("value").value_counts().iter_rows())
    commonest = {value: max(group, key=counts.__getitem__) for group in twins for value in group}
    return cells.replace(commonest)


def _show(twins: list[list[str]]) -> str:
    shown = ", ".join(" / ".join(map(repr, group)) for group in twins[:3])
    return shown + (f" and {len(twins) - 3} more" if len(twins) > 3 else "")
