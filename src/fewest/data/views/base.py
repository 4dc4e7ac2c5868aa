"""What every table offers: a column at a time, found by name or position."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Sequence
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewest.core.errors import InputError, suggest_name
from fewest.data.levels import Coded, Kind
from fewest.data.values import Values


class Table(ABC):
    """Columns that are read on demand, so that a table is never copied whole.

    Attributes
    ----------
    labels : tuple
        Names for a frame, positions for an array.
    named : bool
        Whether the labels are names.
    """

    def __init__(self, shape: tuple[int, ...], names: Sequence[Hashable] | None) -> None:
        self.n_rows, self.n_columns = shape
        self.named = names is not None
        self.labels: tuple[Hashable, ...] = tuple(names or range(self.n_columns))

    @abstractmethod
    def take(self, rows: NDArray[Any]) -> "Table":
        """The table of just the rows at these positions."""

    @abstractmethod
    def rows(self) -> Sequence[Sequence[Any]]:
        """Python values: the quick way to read a few rows."""

    @abstractmethod
    def kind(self, column: int) -> Kind:
        """Categoricals count as text, and durations as numbers."""

    @abstractmethod
    def _read(self, column: int) -> Values: ...

    def values(self, column: int) -> Values:
        """The column without loss. Do not write to it."""
        values = self._read(column)
        if values.any_infinite():
            raise infinite_values(self.labels[column])
        return values

    def codes(self, column: int) -> Coded:
        """The values as they are, of any kind."""
        return self.values(column).coded

    def numbers(self, column: int) -> NDArray[np.float64]:
        """Any kind but text, with NaN for gaps and times in seconds. Do not write to it."""
        return self.values(column).numbers()

    def positions(self, labels: Any, option: str) -> list[int]:
        """Find the columns that `option` lists: one label, or several, or None."""
        if isinstance(labels, str) or not isinstance(labels, Iterable):
            labels = () if labels is None else (labels,)
        return list(dict.fromkeys(self._position(label, option) for label in labels))

    def _position(self, label: Any, option: str) -> int:
        if isinstance(label, bool | np.bool_) or not isinstance(label, Hashable):
            raise InputError(f"{option} holds {label!r}; list the columns' names or positions.")
        if label in self._places:
            return self._places[label]
        if isinstance(label, Integral) and self._named_in_text and 0 <= int(label) < self.n_columns:
            return int(label)
        remedy = f"give positions from 0 to {self.n_columns - 1}."
        if self.named:
            remedy = suggest_name(label, self.labels)
        raise InputError(f"{option} names {label!r}, which is not a column; {remedy}")

    @cached_property
    def _places(self) -> dict[Hashable, int]:
        return {label: place for place, label in enumerate(self.labels)}

    @cached_property
    def _named_in_text(self) -> bool:
        return all(isinstance(label, str) for label in self.labels)


def infinite_values(label: Hashable) -> InputError:
    return InputError(
        f"Column {label!r} holds infinite values; replace them with finite or missing values."
    )
