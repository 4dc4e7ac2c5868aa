"""The values that a column has had, by which later rows are coded."""

import math
from collections.abc import Hashable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from fewest.core.errors import InputError
from fewest.data.table import infinite_values
from fewest.data.values import is_hashable, is_missing, plain, textuality

UNSEEN = -1


class Vocabulary:
    """The code of each of `values`. Every kind of missing value counts as None."""

    def __init__(self, values: list[Any], label: Hashable) -> None:
        self.values, self._label = values, label
        self._codes = {value: code for code, value in enumerate(values)}
        self._textual = textuality(values)

    def codes(self, values: Sequence[Any], grow: bool) -> list[int]:
        """A new value gets the next code if `grow`, and is otherwise `UNSEEN`."""
        try:
            return [self._codes[value] for value in values]
        except (KeyError, TypeError):
            self._check_type(values, grow)
            return [self._code(value, grow) for value in values]

    def _check_type(self, values: Sequence[Any], grow: bool) -> None:
        """Numbers given as text, or the reverse, would all pass for new values.

        A stream may bring a first word among numbers, though not one that spells a known number.
        """
        textual = textuality(values)
        other_type = textual and self._textual and textual.isdisjoint(self._textual)
        if other_type and (not grow or _spellings(values) & _spellings(self.values)):
            raise changed_type(self._label)
        if grow:
            self._textual |= textual

    def _code(self, value: Any, grow: bool) -> int:
        if not is_hashable(value):
            value = repr(value)
        if isinstance(value, float | np.floating) and math.isinf(value):
            raise infinite_values(self._label)
        key = None if is_missing(value) else value
        if key not in self._codes:
            key = plain(key)
        if grow and key not in self._codes:
            self._codes[key] = len(self.values)
            self.values.append(key)
        return self._codes.get(key, UNSEEN)


def changed_type(label: Hashable) -> InputError:
    return InputError(f"Column {label!r} has changed type; give it as it was at first.")


def _spellings(values: Sequence[Any]) -> set[Any]:
    """Each value in words, a time by its day, and as a number where it is one."""
    spellings: set[Any] = set()
    for value in values:
        if not is_missing(value):
            spellings.add(str(value).lower()[: len("2020-01-31")])
            with suppress(TypeError, ValueError, OverflowError):
                spellings.add(float(value))
    return spellings
