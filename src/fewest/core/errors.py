"""The errors and warnings that users see."""

import shlex
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from difflib import get_close_matches
from types import MappingProxyType

_spellings: ContextVar[Mapping[str, str]] = ContextVar("spellings", default=MappingProxyType({}))


class InputError(ValueError):
    """The data or an option cannot be used. The message names the cause and the remedy.

    Examples
    --------
    >>> import fewest
    >>> try:
    ...     fewest.smallest_set([[0, 1], [1, 1]], ["a", "b", "c"])
    ... except fewest.InputError as error:
    ...     print(error)
    X has 2 rows but y has 3; give one target per row.
    """


class FewestWarning(UserWarning):
    """The result is valid but probably not what was hoped for, such as no column at all.

    Examples
    --------
    >>> import warnings, fewest
    >>> with warnings.catch_warnings(record=True, action="always") as caught:
    ...     selector = fewest.FocusSelector().fit([[0, 1], [0, 1]], ["a", "b"])
    >>> caught[0].category is fewest.FewestWarning, selector.result_.columns
    (True, ())
    """


def suggest_name(name: object, known: Iterable[object]) -> str:
    """End a sentence about an unknown name with the nearest known one, or with the first few."""
    names = [str(label) for label in known]
    by_folded = {label.casefold(): label for label in names}
    if nearest := get_close_matches(str(name).casefold(), by_folded, n=1):
        return f"did you mean {by_folded[nearest[0]]!r}?"
    more = ", ..." if len(names) > 8 else "."
    return "choose from " + ", ".join(map(repr, names[:8])) + more


def option(name: str) -> str:
    """An option's name for a message, as the caller spells it: `max_size` or `--max-size`."""
    return _spellings.get().get(name, name)


def setting(name: str, value: object) -> str:
    """An option with a value: `types={'age': 'text'}` or `--type age=text`."""
    flag = option(name)
    if not flag.startswith("-"):
        return f"{flag}={value!r}"
    if isinstance(value, dict):
        value = [f"{key}={item}" for key, item in value.items()]
    values = value if isinstance(value, list) else [value]
    return " ".join(f"{flag} {shlex.quote(str(each))}" for each in values)


@contextmanager
def spelling_options(spellings: Mapping[str, str]) -> Iterator[None]:
    """Within this, messages name options in these words."""
    token = _spellings.set(spellings)
    try:
        yield
    finally:
        _spellings.reset(token)
