"""ARFF, the format of Weka and OpenML."""

import re

import polars as pl

from fewest.core.errors import InputError
from fewest.tables.files.cells import Cells, name_columns

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_VALUE = re.compile(rf"(?:^|,)\s*({_QUOTED}|[^,]*)")
_SPARSE_VALUE = re.compile(rf"(\d+)\s+({_QUOTED}|[^,]*)")
_TYPES = {"numeric": "number", "real": "number", "integer": "number", "date": "date"}


def read_arff(text: bytes) -> Cells:
    """The cells of a dense or sparse ARFF file, with the types that it declares."""
    numbered = enumerate(map(str.strip, text.decode().split("\n")), start=1)
    lines = ((number, line) for number, line in numbered if line and line[0] != "%")
    attributes = []
    for _, line in lines:
        if line.lower().startswith("@data"):
            break
        if found := _ATTRIBUTE.match(line):
            attributes.append((_unquote(found[1]) or "", found[2]))
    if not attributes:
        raise InputError("The file has no @attribute lines, so it is not ARFF; check its suffix.")

    # A sparse row leaves out zeros, and the first level of each nominal attribute.
    zeros = [_split(kind.strip("{}"))[0] if kind[0] == "{" else "0" for _, kind in attributes]
    line_numbers, rows = [], []
    for number, line in lines:
        row = _split_sparse(line, zeros) if line[0] == "{" else _split(line)
        if len(row) != len(attributes):
            raise InputError(
                f"The header has {len(attributes)} attributes but line {number} has "
                f"{len(row)} values; mend that line."
            )
        line_numbers.append(number)
        rows.append(row)

    frame = pl.DataFrame(rows, {str(at): pl.String for at in range(len(zeros))}, orient="row")
    columns = name_columns([name for name, _ in attributes], frame.get_columns())
    declared = {name: _TYPES.get(kind.split()[0].lower(), "text") for name, kind in attributes}
    return Cells(columns, lambda row: f"line {line_numbers[row]}", declared=declared)


def _split(line: str) -> list[str | None]:
    values = _VALUE.findall(line) if "'" in line or '"' in line else line.split(",")
    return [_unquote(value) for value in values]


def _split_sparse(line: str, zeros: list[str | None]) -> list[str | None]:
    given = {int(at): _unquote(value) for at, value in _SPARSE_VALUE.findall(line.strip("{}"))}
    return list((dict(enumerate(zeros)) | given).values())


def _unquote(value: str) -> str | None:
    value = value.strip()
    if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"":
        return re.sub(r"\\([\\'\"%])", r"\1", value[1:-1])
    return None if value == "?" else value
