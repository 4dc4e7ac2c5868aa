"""Give each column of a file its type, and tidy the words in those that stay text."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import compress

import polars as pl

from fewest.core.errors import InputError, option, setting
from fewest.core.wording import listed
from fewest.data.inference import (
    ALWAYS_MISSING,
    MISSING_AMONG_VALUES,
    DoubtError,
    TextColumn,
    Typed,
    doubtful_number,
    sample_of,
)
from fewest.io.cells import Cells, ReadOptions, Spelling, distinct_values, type_of, unguarded

_MAX_ASIDES = 10
_DTYPES = {"number": pl.Float64, "date": pl.Date, "time": pl.Time, "boolean": pl.Boolean}
_MAYBE_MISSING = frozenset({"?", "-", "--", ".", "None", "na"})
_MAX_LEVELS = 2000  # More values than this are names or free text, not categories.
# Below the combining accents, which start at U+0300, only the space has a second spelling.
_MAY_NEED_TIDYING = (r"^[\s\x1c-\x1f']", r"[\s\x1c-\x1f\x00]$", r"[^\x00-\x9f\xa1-\u02ff]")


def with_types(file: Cells, options: ReadOptions) -> Cells:
    """Every column in its type, with any further notes. Options must name columns exactly."""
    columns = {column.name: column for column in file.columns}
    for name, kind in options.types.items():
        if name in columns and kind != type_of(columns[name]):
            columns[name] = columns[name].alias("").cast(pl.String).alias(name)
    texts = {name: column for name, column in columns.items() if column.dtype == pl.String}
    typed = {
        name: _typed(file, options, name, cells)
        for name, cells in texts.items()
        if name not in file.declared or name in options.types
    }
    spellings = {name: file.spellings[name] for name in columns if name in file.spellings}
    spellings |= {name: spellings.get(name, {}) | _spelling(each) for name, each in typed.items()}
    for name, cells, mark in _overruled_marks(file, options, spellings):
        typed[name] = _typed(file, options, name, cells, mark)
        spellings[name] |= _spelling(typed[name])

    notes, asides = list(file.notes), list[str]()  # Asides may concern every column.
    for name, each in typed.items():
        asides += map(str, each.doubts)
        if each.values is not None:
            columns[name] = each.values.alias(name)
            texts.pop(name, None)
    for name, levels in zip(texts, _levels_of([*texts.values()]), strict=True):
        is_named = name in options.labels or name in options.merge_case
        told = [] if options.is_copied(name) else notes if is_named else asides
        columns[name] = _Words(name, options, told).read(texts[name], levels, file)
    for name, column in columns.items():
        meant = options.types.get(name) or options.fitted.get(name, {}).get("type")
        if meant in _DTYPES and meant != type_of(column) and not column.count():
            columns[name] = pl.Series(name, dtype=_DTYPES[meant]).clear(len(column))
        elif (options.missing or name in options.fitted) and column.dtype.is_numeric():
            columns[name] = _as_fitted(column, spellings.get(name, {}), options, notes)
    if len(asides) > _MAX_ASIDES:
        asides[_MAX_ASIDES:] = [f"Notes like these, not shown: {len(asides) - _MAX_ASIDES:,}."]
    all_notes = (*notes, *asides)
    return replace(file, columns=list(columns.values()), notes=all_notes, spellings=spellings)


def _typed(file: Cells, options: ReadOptions, name: str, cells: pl.Series, mark: str = "") -> Typed:
    missing, cells = options.missing_or(MISSING_AMONG_VALUES), file.respelt.get(name, cells)
    order = options.date_order or options.fitted.get(name, {}).get("date_order")
    column = TextColumn(
        name, cells, file.place, missing, options.types.get(name), mark or ".", order
    )
    try:
        typed = column.typed(sample_of(cells, missing))
    except DoubtError:
        if not options.is_copied(name):
            raise
        return Typed(None)
    return replace(typed, doubts=()) if options.is_copied(name) else typed


def _spelling(typed: Typed) -> Spelling:
    shown: Spelling = {key: getattr(typed, key) for key in ("decimal", "date_order", "unit")}
    shown["percent"] = 100 * (typed.unit == "%")
    return {key: value for key, value in shown.items() if value}


def _overruled_marks(
    file: Cells, options: ReadOptions, spellings: dict[str, Spelling]
) -> Iterable[tuple[str, pl.Series, str]]:
    """The columns such as 1,234 that were read with a decimal point, and need a decimal comma.

    Their own cells leave the mark open. An option settles it, or the fit's file, or else the
    separator and the other columns if these agree.
    """
    marks = {name: each["decimal"] for name, each in spellings.items() if "decimal" in each}
    fitted = {name: each.get("decimal") for name, each in options.fitted.items()}
    may_be_commas = "," in (options.decimal, *marks.values(), *fitted.values())
    is_text = {column.name for column in file.columns if column.dtype == pl.String}
    suspects = [name for name in marks if name in is_text or (may_be_commas and marks[name] == ".")]
    cells = dict(zip(suspects, file.as_written(suspects), strict=True))
    doubts = {name: doubtful_number(file.respelt.get(name, cells[name])) for name in suspects}
    shown = {mark for name, mark in marks.items() if not doubts.get(name)}
    for name, cell in doubts.items():
        if cell is None:
            continue
        earlier = fitted.get(name)
        mark = options.decimal or (earlier if shown <= {earlier} else None)
        mark = mark or _implied_mark("," if "," in cell else ".", shown, file.separator)
        if mark is None and not options.is_copied(name):
            raise InputError(
                f"In column {name!r}, the mark in {cell!r} may part decimals or thousands; give "
                f"the decimal mark as {setting('decimal', ',')} or {setting('decimal', '.')}."
            )
        if mark == ",":
            yield name, cells[name], ","


def _implied_mark(own: str, shown: set[str], separator: str | None) -> str | None:
    """The decimal mark, given a cell's `own` mark and the decimal marks of the other columns."""
    if shown == {own} and own != separator:
        return own
    # Semicolons part the cells where commas are decimal marks.
    if "," in shown or separator == ";":
        return None
    return "." if own == "." or shown or separator == "," else None


def _as_fitted(
    numbers: pl.Series, spelling: Spelling, options: ReadOptions, notes: list[str]
) -> pl.Series:
    """Numbers without those that stand for a missing value, on the fit's scale of percentages."""
    name, numbers = numbers.name, numbers.alias("")
    for text in options.missing or ():
        with suppress(ValueError):
            numbers = numbers.set((numbers == float(text)).fill_null(False), None)
    fitted = options.fitted.get(name, {})
    then, now = fitted.get("percent"), spelling.get("percent")
    if then and now and then != now:
        numbers = (numbers * then / now).round_sig_figs(15)
        notes.append(f"In column {name!r}, 100% is read as {then}, as it was in the fit.")
    elif (was := fitted.get("unit")) and was != spelling.get("unit") and numbers.count():
        unit = repr(spelling["unit"]) if "unit" in spelling else "none"
        notes.append(f"Column {name!r} had the unit {was!r} in the fit, and now has {unit}.")
    return numbers.alias(name)


def _levels_of(columns: Sequence[pl.Series]) -> list[list[str] | None]:
    """The distinct values of each column, or None where they are too many to be categories."""
    if not columns:
        return []
    if len(columns[0]) <= _MAX_LEVELS:
        # As one array, thousands of short columns take one call.
        stacked = pl.concat(columns, rechunk=True).alias("").reshape((len(columns), -1))
        return stacked.arr.unique().list.drop_nulls().to_list()
    # The first rows show free text, whose values would be costly to collect.
    few = [
        column.alias("").head(2 * _MAX_LEVELS).n_unique() <= _MAX_LEVELS + 1 for column in columns
    ]
    found = iter(distinct_values(list(compress(columns, few))))
    distinct = (next(found) if has_few else None for has_few in few)
    return [None if v is None or len(v) > _MAX_LEVELS else v.to_list() for v in distinct]


@dataclass(frozen=True)
class _Words:
    """Reads one column as words, and adds what it has to say to `notes`."""

    name: str
    options: ReadOptions
    notes: list[str]

    def read(self, column: pl.Series, levels: list[str] | None, file: Cells) -> pl.Series:
        """The cells without padding, and with each accent stored in one way."""
        is_declared, unguard = self.name in file.declared, unguarded if file.separator else str
        missing = self.options.missing_or(() if is_declared else ALWAYS_MISSING)
        tidy = {
            value: unicodedata.normalize("NFC", unguard(value.rstrip("\0").strip())).replace(
                "\xa0", " "
            )
            for value in levels or _suspects(column.alias(""), missing)
        }
        changes = {
            value: None if tidied in missing else tidied
            for value, tidied in tidy.items()
            if tidied != value or tidied in missing
        }
        if changes:
            column = column.alias("").replace(changes).alias(self.name)
        if levels is None and self.name not in self.options.merge_case:
            return column
        values = set(tidy.values() if levels else column.alias("").drop_nulls().unique())
        if self.options.missing is None and not is_declared:
            self._point_out_missing(values, has_nulls=column.has_nulls())
        return self._settle_case(column, values.difference(missing))

    def _note(self, text: str) -> None:
        self.notes.append(f"In column {self.name!r}, {text}.")

    def _point_out_missing(self, values: set[str], *, has_nulls: bool) -> None:
        is_label, doubtful = self.name in self.options.labels, sorted(values & _MAYBE_MISSING)
        codes = sorted(values - ALWAYS_MISSING) if "NA" in values else []
        if codes and all(re.fullmatch("[A-Z]{2}", code) for code in codes):
            remedy = f"if it is a code like {codes[0]!r}, give {setting('missing', [''])}"
            self._note(f"'NA' is read as missing; {remedy}")
        # Such a word matters only as a class of its own, or as a second kind of missing value.
        if doubtful and (is_label or has_nulls or len(doubtful) > 1):
            words = " / ".join(map(repr, doubtful))
            self._note(f"{words} is read as a value; {option('missing')} can make it a missing one")

    def _settle_case(self, column: pl.Series, levels: set[str]) -> pl.Series:
        if len(set(map(_plainest, levels))) == len(levels):
            return column
        if not (twins := _groups(levels, str.casefold)):
            self._note(f"similar values stay distinct: {_show(_groups(levels, _plainest))}")
            return column
        shown, n_merged = _show(twins), len(set(map(str.casefold, levels)))
        asked = self.name in self.options.merge_case
        if not asked and (self.name not in self.options.labels or n_merged == 1):
            remedy = f"{setting('merge_case', [self.name])} merges them"
            self._note(f"values that differ only in case stay distinct: {shown}; {remedy}")
            return column
        remedy = "" if asked or option("as_is") == "as_is" else "; --as-is keeps them distinct"
        self._note(f"values that differ only in case are merged: {shown}{remedy}")
        counts = dict(column.alias("value").value_counts().iter_rows())
        commonest = {each: max(group, key=counts.__getitem__) for group in twins for each in group}
        return column.alias("").replace(commonest).alias(self.name)


def _suspects(cells: pl.Series, missing: Collection[str]) -> list[str]:
    """The values of free text that may change or be missing."""
    cell = pl.first()
    suspect = pl.any_horizontal(
        cell.is_in(list(missing)), *map(cell.str.contains, _MAY_NEED_TIDYING)
    )
    return cells.to_frame().filter(suspect).to_series().unique().to_list()


def _plainest(value: str) -> str:
    """A value without its case, its letters' width and a final full stop."""
    return unicodedata.normalize("NFKC", value).removesuffix(".").casefold()


def _groups(values: Iterable[str], key: Callable[[str], str]) -> list[list[str]]:
    groups = defaultdict(list)
    for value in values:
        groups[key(value)].append(value)
    return sorted(sorted(group) for group in groups.values() if len(group) > 1)


def _show(groups: list[list[str]]) -> str:
    return listed([" / ".join(map(repr, group)) for group in groups], 3)
