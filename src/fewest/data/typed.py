"""A table with some columns read anew: text as what it spells, and infinities as extremes."""

import warnings
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fewest.core.errors import FewestWarning
from fewest.data.levels import Kind
from fewest.data.table import ArrayTable, SparseTable, Table, as_table
from fewest.data.values import Values

if TYPE_CHECKING:
    import polars as pl

_GLANCE = 32  # rows


def with_text_typed(table: Table, columns: Iterable[int] | None = None) -> Table:
    """The table with text that spells numbers, dates or times read as `read_table` reads it.

    Only these columns are looked at, if any are given. Categoricals stay categories. Where the
    reader would stop or remark, the column stays text, with a warning.
    """
    candidates = [
        column
        for column in (range(table.n_columns) if columns is None else columns)
        if table.kind(column) == "text" and not table.is_categorical(column)
    ]
    if not candidates:
        return table
    glance = table.take(np.arange(0, table.n_rows, max(1, table.n_rows // _GLANCE)))
    parsed = {
        column: series.alias(str(column))
        for column in candidates
        if _may_spell_values(glance.stored(column))
        if (series := _parsed(table, column)) is not None
    }
    if not parsed:
        return table
    import polars as pl

    return _Overlaid(table, as_table(pl.DataFrame(list(parsed.values()))), list(parsed))


def with_finite_extremes(table: Table) -> Table:
    """The table with each infinite value just beyond the finite ones of its column."""
    if isinstance(table, SparseTable):
        if not np.isinf(table.matrix.data).any():
            return table
        matrix = table.matrix.copy()
        matrix.data = _pulled_in(np.append(matrix.data, 0))[:-1]
        return SparseTable(matrix)
    columns: Iterable[int] = range(table.n_columns)
    if isinstance(table, ArrayTable) and table.array.dtype != object:
        is_float = table.array.dtype.kind == "f"
        columns = np.isinf(table.array).any(axis=0).nonzero()[0].tolist() if is_float else ()
    infinite = [c for c in columns if table.kind(c) == "number" and table.stored(c).any_infinite()]
    if not infinite:
        return table
    finite = np.array([_pulled_in(table.stored(column).numbers()) for column in infinite])
    return _Overlaid(table, ArrayTable(finite.T), infinite)


class _Overlaid(Table):
    """A table in which the columns of another stand at some positions."""

    def __init__(self, under: Table, over: Table, columns: Sequence[int]) -> None:
        super().__init__((under.n_rows, under.n_columns), under.labels if under.named else None)
        self._under, self._over = under, over
        self._columns = {column: place for place, column in enumerate(columns)}

    def take(self, rows: NDArray[Any]) -> Table:
        return _Overlaid(self._under.take(rows), self._over.take(rows), list(self._columns))

    def rows(self) -> Sequence[Sequence[Any]]:
        return [
            [over[self._columns[c]] if c in self._columns else cell for c, cell in enumerate(under)]
            for under, over in zip(self._under.rows(), self._over.rows(), strict=True)
        ]

    def kind(self, column: int) -> Kind:
        table, place = self._source(column)
        return table.kind(place)

    def is_categorical(self, column: int) -> bool:
        return self._under.is_categorical(column)

    def stored(self, column: int) -> Values:
        table, place = self._source(column)
        return table.stored(place)

    def _source(self, column: int) -> tuple[Table, int]:
        if column in self._columns:
            return self._over, self._columns[column]
        return self._under, column


def _may_spell_values(glance: Values) -> bool:
    """Words are told without loading polars. A glance at one value may have met only a blank."""
    cells = [str(cell) for cell in glance.stored]
    return any(map(str.isdigit, "".join(cells))) or (len(cells) <= 1 and len("".join(cells)) < 5)


def _parsed(table: Table, column: int) -> "pl.Series | None":
    import polars as pl

    from fewest.data.inference import DoubtError, TextColumn, doubtful_number

    values, name = table.stored(column), str(table.labels[column])
    places = values.spread(np.arange(len(values.stored)), len(values.stored))
    cells = pl.Series([*map(str, values.stored), None], dtype=pl.String).gather(places)
    try:
        typed = TextColumn(name, cells, lambda row: f"row {row}").typed()
        for doubt in typed.doubts:
            raise doubt
        if typed.spelling.get("decimal") and "," in (cell := doubtful_number(cells) or ""):
            raise DoubtError(f"In column {name!r}, {cell!r} may hold decimals or thousands")
    except DoubtError as doubt:
        remedy = "convert it first, or make it categorical if that is right"
        warnings.warn(f"{doubt.problem}, so it is used as text; {remedy}.", FewestWarning, 2)
        return None
    return typed.values


def _pulled_in(numbers: NDArray[Any]) -> NDArray[np.float64]:
    finite = numbers[np.isfinite(numbers)]
    low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 0.0)
    step = (high / 100 - low / 100) or abs(high) / 100 or 1.0
    return np.clip(numbers.astype(np.float64), low - step, high + step)
