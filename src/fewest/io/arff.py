"""ARFF, the format of Weka and OpenML."""

import re

import polars as pl

from fewest.core.errors import InputError
from fewest.data.spellings import cast_numbers, parse_dates
from fewest.io.cells import Cells, ReadOptions
from fewest.io.layout import name_columns

# As in Weka, commas and spaces both part values, and % starts a comment.
_TOKEN = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|%.*|[{}]|[^\s,%{}]+"""
_WEIGHT = "row_weight"
_JAVA_DATES = {
    "yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "M": "%m", "d": "%d", "H": "%H", "h": "%I",
    "m": "%M", "s": "%S", "S": "%3f", "a": "%p", "EEEE": "%A", "E": "%a", "Z": "%#z", "X": "%#z",
}  # fmt: skip


def read_arff(text: bytes, options: ReadOptions) -> Cells:
    """The cells of a dense or sparse ARFF file, in the types that it declares."""
    numbered = enumerate(map(str.strip, text.decode().split("\n")), start=1)
    lines = ((number, line) for number, line in numbered if line and line[0] != "%")
    attributes = []
    for _, line in lines:
        if line.lower().startswith("@data"):
            break
        if line.lower().startswith("@attribute") and len(tokens := _tokens(line)) > 2:
            attributes.append(tokens[1:])
    # A sparse row leaves out zeros, and the first level of each nominal attribute.
    zeros = [each[2] if each[1] == "{" and each[2:] else "0" for each in attributes]
    rows = {
        n: _dense(line, zeros) if "{" in line or "%" in line else f"{line} 1" for n, line in lines
    }
    if not (attributes and rows):
        raise InputError("The file has no @attribute lines or no rows of data; check its suffix.")
    line_numbers, width = list(rows), len(attributes)
    values = pl.Series(list(rows.values())).str.extract_all(_TOKEN)
    for at in (values.list.len() != width + 1).arg_true().head(1):
        raise InputError(
            f"The header has {width} attributes but line {line_numbers[at]} has "
            f"{len(values[at]) - 1} values; mend that line."
        )
    cells = _unquoted(values.explode())
    attributes.append([_WEIGHT, "numeric"])
    names = _unquoted(pl.Series([name for name, *_ in attributes])).fill_null("?").to_list()
    columns = []
    for at, (name, kind, *form) in enumerate(attributes):
        written = cells.gather_every(width + 1, at)
        columns.append(_as_declared(written, kind.lower(), form))
        for row in (columns[-1].is_null() & written.is_not_null()).arg_true().head(1):
            if names[at] not in options.types and written[row] not in (options.missing or ()):
                where = f"{written[row]!r} on line {line_numbers[row]}"
                raise InputError(f"{name} is declared {kind} but holds {where}; mend that line.")
    notes = tuple[str, ...]()
    if _WEIGHT not in (*options.wanted, *options.types) or _WEIGHT in names[:-1]:
        if (columns.pop() != 1).any():
            notes = (f"The rows' weights are left out, unless an option names {_WEIGHT!r}.",)
        names.pop()
    named = name_columns(names, columns)
    declared = {name for name, column in named.items() if column.dtype == pl.String}
    return Cells(named, lambda row: f"line {line_numbers[row]}", notes, declared=declared)


def _tokens(line: str) -> list[str]:
    return [token for token in re.findall(_TOKEN, line) if token[0] != "%"]


def _dense(line: str, zeros: list[str]) -> str:
    """A row with all its values and then its weight."""
    tokens, weight = _tokens(line), "1"
    if len(tokens) > 3 and (tokens[-3], tokens[-1]) == ("{", "}"):
        *tokens, _, weight, _ = tokens
    if tokens[:1] == ["{"]:
        given = dict(zip(tokens[1:-1:2], tokens[2:-1:2], strict=False))
        tokens = list(({str(at): zero for at, zero in enumerate(zeros)} | given).values())
    return " ".join([*tokens, weight])


def _as_declared(cells: pl.Series, kind: str, form: list[str]) -> pl.Series:
    if kind in ("numeric", "real", "integer"):
        return cast_numbers(cells)
    if kind != "date" or not form:
        return parse_dates(cells, "ymd") if kind == "date" else cells

    def strptime(part: re.Match[str]) -> str:
        return part[1] or _JAVA_DATES.get(part[0]) or _JAVA_DATES.get(part[0][0], part[0])

    spelt = re.sub(r"'([^']+)'|([A-Za-z])\2*", strptime, _unquoted(pl.Series(form))[0])
    times = cells.str.to_datetime(spelt, time_unit="us", strict=False).dt.replace_time_zone(None)
    return times if re.search("%[HI]", spelt) else times.dt.date()


def _unquoted(values: pl.Series) -> pl.Series:
    value = pl.first()
    is_quoted = pl.any_horizontal(value.str.starts_with(q) & value.str.ends_with(q) for q in "'\"")
    inside = value.str.slice(1).str.head(-1).str.replace_all(r"""\\([\\'"%])""", "$1")
    plain = pl.when(is_quoted).then(inside).when(value != "?").then(value)
    return values.to_frame().select(plain).to_series()
