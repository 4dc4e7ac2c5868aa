"""Numbers as people write them: 1.234,5 or $1,234.50 or (12) or 7 kg."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

import polars as pl

_CURRENCY = "[$€£¥₹]"
_SPACING = " \u00a0\u202f\u2009'\u2019"
_UNIT = re.compile(
    r"[-+(\u2212]?[\d.,\s]*\d\s?([^\W\d_]{1,4}[²³]?|°[CF]?|[a-z]{1,2}/[a-zA-Z]{1,2})"
)
_EITHER_MARK = re.compile(r"\D*[1-9]\d{0,2}[.,]\d{3}\D*")
_CODE = r"^\+?0[0-9]+$"


def _digits(decimal: str) -> str:
    """The pattern of an unsigned number. Thousands come in threes, or as in 12,34,567."""
    mark, other = re.escape(decimal), "," if decimal == "." else "."
    threes = f"[1-9][0-9]{{0,2}}(?:(?:[{other}][0-9]{{3}})+|(?:[{_SPACING}][0-9]{{3}})+)"
    grouped = threes + ("|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if decimal == "." else "")
    return f"(?:(?:{grouped}|[0-9]+)(?:{mark}[0-9]*)?|{mark}[0-9]+)(?:[eE][-+]?[0-9]+)?"


@dataclass(frozen=True)
class NumberStyle:
    """How one column writes its numbers."""

    decimal: str = "."
    unit: str = ""  # On every cell, so that one 12k among plain numbers is not taken for 12.

    @property
    def pattern(self) -> str:
        """A regular expression, for Python and polars alike."""
        after = rf"\s?{self.unit}" if self.unit else rf"(?:\s?(?:%|{_CURRENCY}))?"
        amount = rf"(?:{_CURRENCY}\s?)?[-\u2212]?{_digits(self.decimal)}{after}"
        return rf"^(?:[-+\u2212]?{amount}|\({amount}\)|{amount}-)$"

    def count(self, sample: Iterable[str]) -> int:
        """How many of the cells are numbers in this style."""
        return sum(map(bool, map(_matcher(self).match, sample)))

    def parse(self, cells: pl.Series) -> pl.Series:
        """Numbers, with null for what is not one. Whole numbers stay exact."""
        if not self.unit:
            # Bare digits and a decimal mark need no pattern, which costs ten times as much.
            swapped = cells if self.decimal == "." else cells.str.replace(",", ".", literal=True)
            if self.decimal == "." or not cells.str.contains(".", literal=True).any():
                numbers = _cast(swapped)
                if numbers.null_count() == cells.null_count():
                    return numbers
        return _cast(self._as_plain(cells))

    def _as_plain(self, cells: pl.Series) -> pl.Series:
        cell = pl.first()
        bare = cell.str.strip_suffix(self.unit).str.replace_all("\u2212", "-", literal=True)
        digits = (
            bare.str.strip_chars("-")
            .str.replace_all(f"[^-0-9eE{self.decimal}]", "")
            .str.strip_chars("-")
            .str.replace(self.decimal, ".", literal=True)
        )
        sign = (
            pl.when(bare.str.contains(r"^[^0-9]*[-(]|-$")).then(pl.lit("-")).otherwise(pl.lit(""))
        )
        plain = (
            pl.when(cell.str.contains(self.pattern))
            .then(sign + digits)
            .when(cell.str.contains(r"(?i)^[-+]?inf(inity)?$"))
            .then(cell)
        )
        return cells.to_frame().select(plain).to_series()


def _cast(plain: pl.Series) -> pl.Series:
    for part in (plain.head(100), plain):
        whole = part.cast(pl.Int64, strict=False)
        if whole.null_count() > part.null_count():
            return plain.cast(pl.Float64, strict=False)
    return whole


def whole_if_possible(floats: pl.Series) -> pl.Series:
    """Integers, if the floats have no fractions and are exact."""
    values = floats.drop_nulls().to_numpy()
    is_whole = (values == values.round()) & (abs(values) < 2**53)
    return floats.cast(pl.Int64) if is_whole.all() else floats


@cache
def _matcher(style: NumberStyle) -> re.Pattern[str]:
    return re.compile(style.pattern)


def find_style(sample: Sequence[str], decimal: str) -> NumberStyle:
    """The style that reads the most cells; `decimal` settles a tie."""
    units = Counter(found[1] for found in map(_UNIT.fullmatch, sample) if found)
    common = [unit for unit, _ in units.most_common(1)]
    marks = (decimal, "," if decimal == "." else ".")
    styles = [NumberStyle(mark, unit) for unit in ("", *common) for mark in marks]
    return max(styles, key=lambda style: style.count(sample))


def decimal_mark_in(sample: Iterable[str]) -> str | None:
    """The decimal mark that most cells need, or None if they read either way."""
    marked = [cell for cell in sample if "," in cell or "." in cell]
    lead = NumberStyle(".").count(marked) - NumberStyle(",").count(marked)
    return None if not lead else "." if lead > 0 else ","


def reads_either_way(cells: pl.Series) -> str | None:
    """A cell such as 1,234, if no other cell shows whether its mark is the decimal one."""
    marked = cells.filter(cells.str.contains("[.,]"))
    if marked.is_empty() or not marked.str.contains(f"^{_EITHER_MARK.pattern}$").all():
        return None
    return marked[0]


def mixed_symbols(cells: pl.Series, sample: Iterable[str]) -> list[str]:
    """Two cells whose numbers are not on one scale, such as $5 and €5, or 10% and 0.2."""
    symbol = f"(%|{_CURRENCY})"
    if not any(re.search(symbol, cell) for cell in sample):
        return []
    amounts = cells.filter(cells.str.contains("[1-9]"))
    symbols = amounts.str.extract(symbol)
    # A currency is often written on just some of the cells.
    symbols = symbols.fill_null("" if "%" in symbols else symbols.drop_nulls().first() or "")
    firsts = amounts.filter(symbols.is_first_distinct())
    return firsts.head(2).to_list() if len(firsts) > 1 else []


def are_codes(cells: pl.Series, numbers: pl.Series) -> bool:
    """Whether digits are labels that numbers would merge: 007, or 20 digits on end."""
    if numbers.dtype == pl.Float64:
        too_long = cells.filter(numbers.abs() >= 2**53)
        if len(too_long) and too_long.str.contains(r"^[-+]?[0-9]+$").all():
            return True
    return bool(cells.str.contains(_CODE).any())
