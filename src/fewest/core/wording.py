"""Small phrases that the terminal, the plots and the page share."""

import re
from collections.abc import Sequence

# Control codes, and the marks that reorder or break a line of text.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: object) -> str:
    """Text with its control codes spelt out."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], str(text))


def shortened(text: object, length: int) -> str:
    """Printable text within a length. Both ends stay, as names often differ only at one."""
    whole = printable(text)
    half = (length - 1) // 2
    return whole if len(whole) <= length else f"{whole[:half]}…{whole[-half:]}"


def counted(count: int, noun: str) -> str:
    """As in "1 row" and "2,000 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[object], most: int = 12) -> str:
    """Names parted by commas, with a count of those beyond the first few."""
    shown = ", ".join(map(str, names[:most])) or "none"
    return shown + (f" and {len(names) - most:,} more" if len(names) > most else "")


def figure(value: float | None, error: float | None = None) -> str:
    """A measurement to three decimals, fewer from 10 up, or three digits if very large or small."""
    if value is None:
        return "n/a"
    size = max(abs(value), error or 0)
    decimals = 3 - (size >= 10) - (size >= 100) - (size >= 1000)
    form = f",.{decimals}f" if value == 0 or 0.001 <= size < 1e12 else ".3g"
    return f"{value:z{form}}" + ("" if error is None else f" ± {error:{form}}")
