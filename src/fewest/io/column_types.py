"""Give each column of a file its type, and tidy the words in those that stay text."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import replace

import polars as pl

from fewest.core.errors import InputError, option, setting
from fewest.core.executor import Threads
from fewest.core.wording import listed
from fewest.data.inference import (
    ALWAYS_MISSING,
    MISSING_AMONG_VALUES,
    DoubtError,
    TextColumn,
    doubtful_number,
)
from fewest.io.cells import Cells, ReadOptions, type_of, unguarded

_MAX_ASIDES = 10
_ROWS_FOR_THREADS = 20_000
_DTYPES = {"number": pl.Float64, "date": pl.Date, "time": pl.Time, "boolean": pl.Boolean}
_MAYBE_MISSING = frozenset({"?", "-", "--", ".", "None", "na"})
_MAX_LEVELS = 2000  # More values than this are names or free text, not categories.
# Below the combining accents, which start at U+0300, only the space has a second spelling.
_MAY_NEED_TIDYING = (r"^[\s\x1c-\x1f']", r"[\s\x1c-\x1f\x00]$", r"[^\x00-\x9f\xa1-\u02ff]")


def with_types(file: Cells, options: ReadOptions) -> Cells:
    """Every column in its type, with any further notes. Options must name columns exactly."""
    is_tall = any(len(cells) > _ROWS_FOR_THREADS for cells in file.columns.values())
    threads = Threads(pl.thread_pool_size() if is_tall else 1)
    columns = threads.map(lambda name: _Column(name, file, options), file.columns)
    with_commas = set(_need_decimal_commas(columns, file, options))
    columns = [_Column(c.name, file, options, ",") if c in with_commas else c for c in columns]

    notes, asides = list(file.notes), list[str]()  # Asides may concern every column.
    named = {*options.labels, *options.merge_case, *options.fitted}
    for column in columns:
        if not options.is_copied(column.name):
            (notes if column.name in named else asides).extend(column.notes)
    if len(asides) > _MAX_ASIDES:
        asides[_MAX_ASIDES:] = [f"Notes like these, not shown: {len(asides) - _MAX_ASIDES:,}."]
    return replace(
        file,
        columns={column.name: column.values for column in columns},
        notes=(*notes, *asides),
        spellings={column.name: column.spelling for column in columns},
    )


def _need_decimal_commas(
    columns: list["_Column"], file: Cells, options: ReadOptions
) -> Iterable["_Column"]:
    """The columns such as 1,234 whose own cells leave the mark open, where it is a comma.

    An option settles it, or the fit's file, or else the separator and the other columns if these
    agree.
    """
    doubts = {c: doubtful_number(c.cells) for c in columns if "decimal" in c.spelling}
    shown = {column.spelling["decimal"] for column, cell in doubts.items() if cell is None}
    for column, cell in doubts.items():
        if cell is None:
            continue
        earlier = column.fitted.get("decimal")
        mark = options.decimal or (earlier if shown <= {earlier} else None)
        mark = mark or _implied_mark("," if "," in cell else ".", shown, file.separator)
        if mark is None and not options.is_copied(column.name):
            raise InputError(
                f"In column {column.name!r}, the mark in {cell!r} may part decimals or thousands; "
                f"give the decimal mark as {setting('decimal', ',')} or {setting('decimal', '.')}."
            )
        if mark == ",":
            yield column


def _implied_mark(own: str, shown: set[str], separator: str | None) -> str | None:
    """The decimal mark, given a cell's `own` mark and the decimal marks of the other columns."""
    if shown == {own} and own != separator:
        return own
    # Semicolons part the cells where commas are decimal marks.
    if "," in shown or separator == ";":
        return None
    return "." if own == "." or shown or separator == "," else None


class _Column:
    """Reads one column into `values`, with their `spelling` and what it has to say in `notes`."""

    def __init__(self, name: str, file: Cells, options: ReadOptions, decimal: str = ".") -> None:
        self.name, self.options, self.notes = name, options, list[str]()
        self.fitted = options.fitted.get(name, {})
        self.spelling = dict(file.spellings.get(name, {}))
        self.values, forced = file.columns[name], options.types.get(name)
        if forced and forced != type_of(self.values):
            self.values = self.values.cast(pl.String)
        self.cells = file.respelt.get(name, self.values)
        if self.values.dtype == pl.String and (forced or name not in file.declared):
            self._read_values(file, decimal)
        if self.values.dtype == pl.String:
            self._read_words(file)
        meant = forced or self.fitted.get("type")
        if meant in _DTYPES and meant != type_of(self.values) and not self.values.count():
            self.values = pl.Series(dtype=_DTYPES[meant]).clear(len(self.values))
        elif self.values.dtype.is_numeric():
            self._read_as_fitted()

    def _read_values(self, file: Cells, decimal: str) -> None:
        name, options = self.name, self.options
        order = options.date_order or self.fitted.get("date_order")
        missing, forced = options.missing_or(MISSING_AMONG_VALUES), options.types.get(name)
        text = TextColumn(name, self.cells, file.place, missing, forced, decimal, order)
        try:
            typed = text.typed()
        except DoubtError:
            if options.is_copied(name):
                return
            raise
        self.notes += map(str, typed.doubts)
        self.spelling |= {key: value for key, value in typed.spelling.items() if value}
        if typed.values is not None:
            self.values = typed.values

    def _read_as_fitted(self) -> None:
        """Drop numbers that stand for a missing value, and take the fit's scale of percentages."""
        for text in self.options.missing or ():
            with suppress(ValueError):
                number = float(text.replace(self.spelling.get("decimal", "."), "."))
                self.values = self.values.set(self.values.eq_missing(number), None)
        then, now = self.fitted.get("percent"), self.spelling.get("percent")
        was, unit = self.fitted.get("unit"), self.spelling.get("unit")
        if then and now and then != now:
            self.values = (self.values * then / now).round_sig_figs(15)
            self._note(f"100% is read as {then}, as it was in the fit")
        elif was and was != unit and self.values.count():
            had = f"Column {self.name!r} had the unit {was!r} in the fit"
            self.notes.append(f"{had}, and now has {repr(unit) if unit else 'none'}.")

    def _read_words(self, file: Cells) -> None:
        """The cells without padding, and with each accent stored in one way."""
        is_declared, unguard = self.name in file.declared, unguarded if file.separator else str
        missing = self.options.missing_or(() if is_declared else ALWAYS_MISSING)
        # The first rows show free text, whose values would be costly to collect.
        is_free = self.values.head(2 * _MAX_LEVELS).n_unique() > _MAX_LEVELS
        is_free &= self.name not in self.options.merge_case
        cells = _suspects(self.values, missing) if is_free else self.values
        # A query costs as much as listing thousands of cells.
        distinct = set((cells if len(cells) < _MAX_LEVELS else cells.unique()).to_list()) - {None}
        tidy = {value: _in_one_spelling(unguard(value.rstrip("\0").strip())) for value in distinct}
        changes = {
            value: None if tidied in missing else tidied
            for value, tidied in tidy.items()
            if tidied != value or tidied in missing
        }
        if changes:
            self.values = self.values.replace(changes)
        if is_free:
            return
        if self.options.missing is None and not is_declared:
            self._point_out_missing(set(tidy.values()))
        self._settle_case(set(tidy.values()).difference(missing))

    def _note(self, text: str) -> None:
        self.notes.append(f"In column {self.name!r}, {text}.")

    def _point_out_missing(self, values: set[str]) -> None:
        is_label, doubtful = self.name in self.options.labels, sorted(values & _MAYBE_MISSING)
        codes = sorted(values - ALWAYS_MISSING) if "NA" in values else []
        if codes and all(re.fullmatch("[A-Z]{2}", code) for code in codes):
            remedy = f"if it is a code like {codes[0]!r}, give {setting('missing', [''])}"
            self._note(f"'NA' is read as missing; {remedy}")
        # Such a word matters only as a class of its own, or as a second kind of missing value.
        if doubtful and (is_label or self.values.has_nulls() or len(doubtful) > 1):
            words = " / ".join(map(repr, doubtful))
            self._note(f"{words} is read as a value; {option('missing')} can make it a missing one")

    def _settle_case(self, levels: set[str]) -> None:
        if len(set(map(_plainest, levels))) == len(levels):
            return
        if not (twins := _groups(levels, str.casefold)):
            self._note(f"similar values stay distinct: {_show(_groups(levels, _plainest))}")
            return
        shown, n_merged = _show(twins), len(set(map(str.casefold, levels)))
        asked = self.name in self.options.merge_case
        if not asked and (self.name not in self.options.labels or n_merged == 1):
            remedy = f"{setting('merge_case', [self.name])} merges them"
            self._note(f"values that differ only in case stay distinct: {shown}; {remedy}")
            return
        remedy = "" if asked or option("as_is") == "as_is" else "; --as-is keeps them distinct"
        self._note(f"values that differ only in case are merged: {shown}{remedy}")
        counts = dict(self.values.value_counts().iter_rows())
        commonest = {each: max(group, key=counts.__getitem__) for group in twins for each in group}
        self.values = self.values.replace(commonest)


def _suspects(cells: pl.Series, missing: Collection[str]) -> pl.Series:
    """The cells of free text that may change or be missing."""
    cell = pl.first()
    suspect = pl.any_horizontal(
        cell.is_in(list(missing)), *map(cell.str.contains, _MAY_NEED_TIDYING)
    )
    return cells.to_frame().filter(suspect).to_series()


def _in_one_spelling(value: str) -> str:
    return unicodedata.normalize("NFC", value).replace("\xa0", " ")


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
