"""ARFF, the format of Weka and OpenML."""

import re

import polars as pl

from fewest.core.errors import InputError
from fewest.io.cells import Cells
from fewest.io.header import name_columns

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*["]"""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_VALUE = rf"\s*(?:{_QUOTED})\s*,|[^,]*,"  # With the comma after it.
_SPARSE_VALUE = re.compile(rf"(\d+)\s+({_QUOTED}|[^,]*)")
_TYPES = {"numeric": "number", "real": "number", "integer": "number", "date": "date"}


def read_arff(text: bytes) -> Cells:
    """The cells of a dense or sparse ARFF file, with the types that it declares."""
    numbered = enumerate(map(str.strip, text.decode().split("\n")), start=1)
    lines = ((number, line) for number, line in numbered if line and line[0] != "%")
    spelt_names, kinds = [], []
    for _, line in lines:
        if line.lower().startswith("@data"):
            break
        if found := _ATTRIBUTE.match(line):
            spelt_names.append(found[1])
            kinds.append(found[2])
    if not kinds:
        raise InputError("The file has no @attribute lines, so it is not ARFF; check its suffix.")

    # A sparse row leaves out zeros, and the first level of each nominal attribute.
    zeros = [re.findall(_VALUE, f"{k[1:-1]},")[0][:-1] if k[0] == "{" else "0" for k in kinds]
    rows = {number: _dense(line, zeros) if line[0] == "{" else line for number, line in lines}
    names = _unquoted(pl.Series(spelt_names)).fill_null("").to_list()
    columns = name_columns(names, _split(rows, len(kinds)))
    types = (_TYPES.get(kind.split()[0].lower(), "text") for kind in kinds)
    line_numbers = list(rows)
    return Cells(
        columns,
        lambda row: f"line {line_numbers[row]}",
        declared=dict(zip(names, types, strict=True)),
    )


def _dense(line: str, zeros: list[str]) -> str:
    given = {int(at): value for at, value in _SPARSE_VALUE.findall(line.strip("{}"))}
    return ",".join((dict(enumerate(zeros)) | given).values())


def _split(rows: dict[int, str], width: int) -> list[pl.Series]:
    """Columns, from the rows by their line numbers."""
    values = (pl.Series(list(rows.values()), dtype=pl.String) + ",").str.extract_all(_VALUE)
    for at in (values.list.len() != width).arg_true().head(1):
        raise InputError(
            f"The header has {width} attributes but line {list(rows)[at]} has "
            f"{len(values[at])} values; mend that line."
        )
    cells = _unquoted(values.explode().str.strip_suffix(","))
    return [cells.gather_every(width, offset) for offset in range(width)]


def _unquoted(values: pl.Series) -> pl.Series:
    value = pl.first().str.strip_chars()
    is_quoted = pl.any_horizontal(value.str.starts_with(q) & value.str.ends_with(q) for q in "'\"")
    inside = value.str.slice(1).str.head(-1).str.replace_all(r"""\\([\\'"%])""", "$1")
    plain = pl.when(is_quoted).then(inside).when(value != "?").then(value)
    return values.to_frame().select(plain).to_series()
