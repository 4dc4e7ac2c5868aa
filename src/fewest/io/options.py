"""What a user can say about a file."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from fewest.core.errors import InputError

COLUMN_TYPES = ("number", "text", "date", "boolean")


@dataclass(frozen=True)
class ReadOptions:
    """The options of `read_table`, which documents them."""

    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    header_row: int | None = None
    decimal: str | None = None
    date_order: str | None = None
    missing: Sequence[str] | None = None
    types: Mapping[str, str] = field(default_factory=dict)
    merge_case: Sequence[str] = ()
    labels: Sequence[str] = ()

    def __post_init__(self) -> None:
        _check_choice("The decimal mark", self.decimal, (".", ","))
        _check_choice("The date order", self.date_order, ("dmy", "mdy"))
        for name, column_type in self.types.items():
            _check_choice(f"The type of {name!r}", column_type, COLUMN_TYPES)
        if self.separator is not None and len(self.separator.encode()) != 1:
            raise InputError(f"The separator must be one ASCII character, not {self.separator!r}.")
        if self.header_row is not None and self.header_row < 0:
            raise InputError("The header row counts from 1; use 0 for a file with no header.")

    def gaps(self, by_default: Collection[str]) -> Collection[str]:
        """The spellings of a missing value."""
        return by_default if self.missing is None else {"", *self.missing}


def _check_choice(what: str, value: str | None, choices: Sequence[str]) -> None:
    if value is not None and value not in choices:
        raise InputError(f"{what} must be one of {', '.join(map(repr, choices))}, not {value!r}.")
